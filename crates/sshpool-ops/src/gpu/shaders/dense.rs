//! Dense products, pointwise kernels, Select, the loss and the optimiser.

use cubecl::prelude::*;

use crate::gpu::team::{combined, share_in_cube, share_of_sum};

#[cube]
pub fn activated(x: f32, slope: f32, #[comptime] curved: bool) -> f32 {
    // Some drivers overflow inside tanh.
    if curved { clamp(x, -15.0, 15.0).tanh() } else { select(x < 0.0, x * slope, x) }
}

/// The gradient of an activation's input, given that of its output `y`.
#[cube]
fn before_activation(y: f32, grad: f32, slope: f32, #[comptime] curved: bool) -> f32 {
    if curved { grad * (1.0 - y * y) } else { select(y <= 0.0, grad * slope, grad) }
}

/// y = activation(x w + bias), with w: [d, e].
#[cube(launch)]
pub fn linear(
    x: &[f32],
    w: &[f32],
    bias: &[f32],
    y: &mut [f32],
    cells: usize,
    d: usize,
    lanes: usize,
    e: usize,
    slope: f32,
    #[comptime] biased: bool,
    #[comptime] curved: bool,
) {
    let share = share_of_sum(cells, d, lanes);
    let mut sum = 0.0f32;
    for at in range_stepped(share.first, share.end, share.step) {
        sum += x[share.cell / e * d + at] * w[at * e + share.cell % e];
    }
    sum = combined(sum, lanes, false);
    if share.writes {
        if biased {
            sum += bias[share.cell % e];
        }
        y[share.cell] = activated(sum, slope, curved);
    }
}

/// With g the gradient before the activation, the first cubes make dx = g wᵀ. The others make
/// \[dw; dbias\] = \[x 1\]ᵀ g.
#[cube(launch)]
pub fn linear_gradient(
    x: &[f32],
    w: &[f32],
    y: &[f32],
    grad: &[f32],
    dx: &mut [f32],
    dw: &mut [f32],
    d_bias: &mut [f32],
    n: usize,
    d: usize,
    e: usize,
    dx_cubes: usize,
    dx_lanes: usize,
    dw_lanes: usize,
    slope: f32,
    #[comptime] curved: bool,
) {
    let is_dx = CUBE_POS < dx_cubes;
    let share = share_in_cube(
        select(is_dx, CUBE_POS, CUBE_POS - dx_cubes),
        select(is_dx, n * d, (d + 1) * e),
        select(is_dx, e, n),
        select(is_dx, dx_lanes, dw_lanes),
    );
    let mut sum = 0.0f32;
    for at in range_stepped(share.first, share.end, share.step) {
        let mut factor = 1.0f32;
        let mut cell = at * e + share.cell % e;
        if is_dx {
            factor = w[share.cell % d * e + at];
            cell = share.cell / d * e + at;
        } else if share.cell < d * e {
            factor = x[at * d + share.cell / e];
        }
        sum += factor * before_activation(y[cell], grad[cell], slope, curved);
    }
    sum = combined(sum, share.lanes, false);
    if share.writes {
        if is_dx {
            dx[share.cell] = sum;
        } else if share.cell < d * e {
            dw[share.cell] = sum;
        } else {
            d_bias[share.cell % e] = sum;
        }
    }
}

#[cube(launch)]
pub fn column_sums(x: &[f32], sums: &mut [f32], d: usize, rows: usize, lanes: usize) {
    let share = share_of_sum(d, rows, lanes);
    let mut sum = 0.0f32;
    for row in range_stepped(share.first, share.end, share.step) {
        sum += x[row * d + share.cell];
    }
    sum = combined(sum, lanes, false);
    if share.writes {
        sums[share.cell] = sum;
    }
}

#[cube(launch)]
pub fn activate(
    x: &[f32],
    bias: &[f32],
    y: &mut [f32],
    count: usize,
    d: usize,
    slope: f32,
    #[comptime] biased: bool,
    #[comptime] curved: bool,
) {
    if ABSOLUTE_POS < count {
        let mut value = x[ABSOLUTE_POS];
        if biased {
            value += bias[ABSOLUTE_POS % d];
        }
        y[ABSOLUTE_POS] = activated(value, slope, curved);
    }
}

#[cube(launch)]
pub fn activate_gradient(
    y: &[f32],
    grad: &[f32],
    result: &mut [f32],
    count: usize,
    slope: f32,
    #[comptime] curved: bool,
) {
    if ABSOLUTE_POS < count {
        result[ABSOLUTE_POS] =
            before_activation(y[ABSOLUTE_POS], grad[ABSOLUTE_POS], slope, curved);
    }
}

#[cube(launch)]
pub fn blend(x: &[f32], y: &[f32], result: &mut [f32], count: usize, a: f32, b: f32) {
    if ABSOLUTE_POS < count {
        result[ABSOLUTE_POS] = a * x[ABSOLUTE_POS] + b * y[ABSOLUTE_POS];
    }
}

#[cube(launch)]
pub fn times_number(x: &[f32], number: &[f32], result: &mut [f32], count: usize) {
    if ABSOLUTE_POS < count {
        result[ABSOLUTE_POS] = x[ABSOLUTE_POS] * number[0];
    }
}

/// The position of the first of the largest numbers among the `k` from `start` on.
#[cube]
fn first_largest(logits: &[f32], start: usize, k: usize) -> usize {
    let mut best = start;
    for cell in start + 1..start + k {
        if logits[cell] > logits[best] {
            best = cell;
        }
    }
    best
}

/// A thread per node.
#[cube(launch)]
pub fn choose(logits: &[f32], chosen: &mut [u32], ones: &mut [f32], count: usize, k: usize) {
    if ABSOLUTE_POS < count {
        chosen[ABSOLUTE_POS] = (first_largest(logits, ABSOLUTE_POS * k, k) % k) as u32;
        ones[ABSOLUTE_POS] = 1.0;
    }
}

/// grad · p · (one-hot(chosen) − softmax(logits)). It chooses again, which spares an upload.
#[cube(launch)]
pub fn choice_slopes(logits: &[f32], grad: &[f32], slopes: &mut [f32], count: usize, k: usize) {
    if ABSOLUTE_POS < count {
        let row = ABSOLUTE_POS * k;
        let best = first_largest(logits, row, k);
        let mut total = 0.0f32;
        for cell in row..row + k {
            total += (logits[cell] - logits[best]).exp();
        }
        let factor = grad[ABSOLUTE_POS] / total;
        for cell in row..row + k {
            slopes[cell] = -factor * (logits[cell] - logits[best]).exp() / total;
        }
        slopes[best] += factor;
    }
}

/// Each row's loss, and its gradient by the logits. A team has a row.
#[cube(launch)]
pub fn cross_entropy(
    logits: &[f32],
    targets: &[f32],
    losses: &mut [f32],
    slopes: &mut [f32],
    rows: usize,
    classes: usize,
    lanes: usize,
) {
    let share = share_of_sum(rows, classes, lanes);
    let start = share.cell * classes;
    let mut top = f32::min_value();
    let mut weight = 0.0f32;
    for class in range_stepped(share.first, share.end, share.step) {
        top = max(top, logits[start + class]);
        weight += targets[start + class];
    }
    top = combined(top, lanes, true);
    weight = combined(weight, lanes, false);
    let mut total = 0.0f32;
    for class in range_stepped(share.first, share.end, share.step) {
        total += (logits[start + class] - top).exp();
    }
    let log_total = combined(total, lanes, false).ln();
    let mut loss = 0.0f32;
    for class in range_stepped(share.first, share.end, share.step) {
        let log_share = logits[start + class] - top - log_total;
        loss -= targets[start + class] * log_share;
        slopes[start + class] = weight * log_share.exp() - targets[start + class];
    }
    loss = combined(loss, lanes, false);
    if share.writes {
        losses[share.cell] = loss;
    }
}

#[cube(launch)]
pub fn adam(
    weights: &[f32],
    grad: &[f32],
    moments: &[f32],
    new_weights: &mut [f32],
    new_moments: &mut [f32],
    count: usize,
    beta_1: f32,
    beta_2: f32,
    epsilon: f32,
    keep: f32,
    rate: f32,
    variance_correction: f32,
) {
    if ABSOLUTE_POS < count {
        let slope = grad[ABSOLUTE_POS];
        let mean = beta_1 * moments[ABSOLUTE_POS] + (1.0 - beta_1) * slope;
        let square = beta_2 * moments[count + ABSOLUTE_POS] + (1.0 - beta_2) * slope * slope;
        let spread = (square * variance_correction).sqrt() + epsilon;
        new_weights[ABSOLUTE_POS] = weights[ABSOLUTE_POS] * keep - rate * mean / spread;
        new_moments[ABSOLUTE_POS] = mean;
        new_moments[count + ABSOLUTE_POS] = square;
    }
}
