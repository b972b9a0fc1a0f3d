//! Dense products, pointwise kernels, Select, the loss and the optimiser.

use cubecl::prelude::*;

use crate::gpu::team::{combined, share_of_sum};

#[cube]
pub fn activated(x: f32, slope: f32, #[comptime] curved: bool) -> f32 {
    // Some drivers overflow inside tanh.
    if curved { clamp(x, -15.0, 15.0).tanh() } else { select(x < 0.0, x * slope, x) }
}

/// activation(left · right + bias), whose factors are read by steps, and so may be transposed.
#[cube(launch)]
pub fn product(
    left: &[f32],
    right: &[f32],
    bias: &[f32],
    out: &mut [f32],
    cells: usize,
    inner: usize,
    lanes: usize,
    width: usize,
    left_row_step: usize,
    left_inner_step: usize,
    right_inner_step: usize,
    right_column_step: usize,
    slope: f32,
    #[comptime] biased: bool,
    #[comptime] curved: bool,
) {
    let share = share_of_sum(cells, inner, lanes);
    let row = share.cell / width * left_row_step;
    let column = share.cell % width * right_column_step;
    let mut sum = 0.0f32;
    for at in range_stepped(share.first, share.end, share.step) {
        sum += left[row + at * left_inner_step] * right[column + at * right_inner_step];
    }
    sum = combined(sum, lanes, false);
    if share.writes {
        if biased {
            sum += bias[share.cell % width];
        }
        out[share.cell] = activated(sum, slope, curved);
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
        let mut value = grad[ABSOLUTE_POS];
        if curved {
            value *= 1.0 - y[ABSOLUTE_POS] * y[ABSOLUTE_POS];
        } else if y[ABSOLUTE_POS] <= 0.0 {
            value *= slope;
        }
        result[ABSOLUTE_POS] = value;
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
