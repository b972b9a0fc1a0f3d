//! Batch and layer normalisation. Below, z = (x − mean) / deviation.

use cubecl::prelude::*;

use super::dense::activated;
use crate::floors::EPSILON;
use crate::gpu::team::{combined, share_of_sum};

/// The columns' means above their variances. A team has a column.
#[cube(launch)]
pub fn moments(x: &[f32], result: &mut [f32], d: usize, rows: usize, lanes: usize) {
    let share = share_of_sum(d, rows, lanes);
    let mut sum = 0.0f32;
    for row in range_stepped(share.first, share.end, share.step) {
        sum += x[row * d + share.cell];
    }
    let mean = combined(sum, lanes, false) / rows as f32;
    let mut squares = 0.0f32;
    for row in range_stepped(share.first, share.end, share.step) {
        let centred = x[row * d + share.cell] - mean;
        squares += centred * centred;
    }
    squares = combined(squares, lanes, false);
    if share.writes {
        result[share.cell] = mean;
        result[d + share.cell] = squares / rows as f32;
    }
}

#[cube]
fn inverse_deviation(variance: f32) -> f32 {
    1.0 / (variance + EPSILON).sqrt()
}

#[cube(launch)]
pub fn batch_norm(
    x: &[f32],
    moments: &[f32],
    scale: &[f32],
    shift: &[f32],
    y: &mut [f32],
    count: usize,
    d: usize,
    slope: f32,
) {
    if ABSOLUTE_POS < count {
        let c = ABSOLUTE_POS % d;
        let z = (x[ABSOLUTE_POS] - moments[c]) * inverse_deviation(moments[d + c]);
        y[ABSOLUTE_POS] = activated(z * scale[c] + shift[c], slope, false);
    }
}

/// With g the gradient before the activation: dx = scale (g − mean g − z mean(g z)) / deviation.
#[cube(launch)]
pub fn batch_norm_gradient(
    x: &[f32],
    moments: &[f32],
    scale: &[f32],
    shift: &[f32],
    grad: &[f32],
    dx: &mut [f32],
    d_scale: &mut [f32],
    d_shift: &mut [f32],
    d: usize,
    rows: usize,
    lanes: usize,
    slope: f32,
) {
    let share = share_of_sum(d, rows, lanes);
    let c = share.cell % d;
    let inverse = inverse_deviation(moments[d + c]);
    let mut along = 0.0f32;
    let mut total = 0.0f32;
    for row in range_stepped(share.first, share.end, share.step) {
        let z = (x[row * d + c] - moments[c]) * inverse;
        let g = grad[row * d + c] * select(z * scale[c] + shift[c] > 0.0, 1.0, slope);
        along += g * z;
        total += g;
    }
    along = combined(along, lanes, false);
    total = combined(total, lanes, false);
    for row in range_stepped(share.first, share.end, share.step) {
        let z = (x[row * d + c] - moments[c]) * inverse;
        let g = grad[row * d + c] * select(z * scale[c] + shift[c] > 0.0, 1.0, slope);
        dx[row * d + c] = scale[c] * inverse * (g - (total + z * along) / rows as f32);
    }
    if share.writes {
        d_scale[c] = along;
        d_shift[c] = total;
    }
}

/// The mean and 1 / deviation of the `d` numbers from `start` on.
#[cube]
fn of_row(x: &[f32], start: usize, d: usize) -> (f32, f32) {
    let mut sum = 0.0f32;
    for c in 0..d {
        sum += x[start + c];
    }
    let mean = sum / d as f32;
    let mut squares = 0.0f32;
    for c in 0..d {
        squares += (x[start + c] - mean) * (x[start + c] - mean);
    }
    (mean, inverse_deviation(squares / d as f32))
}

/// A thread per row.
#[cube(launch)]
pub fn layer_norm(x: &[f32], scale: &[f32], shift: &[f32], y: &mut [f32], rows: usize, d: usize) {
    if ABSOLUTE_POS < rows {
        let start = ABSOLUTE_POS * d;
        let (mean, inverse) = of_row(x, start, d);
        for c in 0..d {
            y[start + c] = (x[start + c] - mean) * inverse * scale[c] + shift[c];
        }
    }
}

/// A thread per row. It also leaves z for [`layer_norm_sums`].
#[cube(launch)]
pub fn layer_norm_gradient(
    x: &[f32],
    scale: &[f32],
    grad: &[f32],
    dx: &mut [f32],
    z: &mut [f32],
    rows: usize,
    d: usize,
) {
    if ABSOLUTE_POS < rows {
        let start = ABSOLUTE_POS * d;
        let (mean, inverse) = of_row(x, start, d);
        let mut along = 0.0f32;
        let mut total = 0.0f32;
        for c in 0..d {
            let own = (x[start + c] - mean) * inverse;
            z[start + c] = own;
            along += grad[start + c] * scale[c] * own;
            total += grad[start + c] * scale[c];
        }
        for c in 0..d {
            let common = (total + z[start + c] * along) / d as f32;
            dx[start + c] = inverse * (grad[start + c] * scale[c] - common);
        }
    }
}

/// The gradients of the scale and the shift. A team has a column.
#[cube(launch)]
pub fn layer_norm_sums(
    z: &[f32],
    grad: &[f32],
    d_scale: &mut [f32],
    d_shift: &mut [f32],
    d: usize,
    rows: usize,
    lanes: usize,
) {
    let share = share_of_sum(d, rows, lanes);
    let mut along = 0.0f32;
    let mut total = 0.0f32;
    for row in range_stepped(share.first, share.end, share.step) {
        along += grad[row * d + share.cell] * z[row * d + share.cell];
        total += grad[row * d + share.cell];
    }
    along = combined(along, lanes, false);
    total = combined(total, lanes, false);
    if share.writes {
        d_scale[share.cell] = along;
        d_shift[share.cell] = total;
    }
}
