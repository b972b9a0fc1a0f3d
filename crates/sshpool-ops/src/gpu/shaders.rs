//! CubeCL kernels. A thread owns each number that it writes, so none needs an atomic.
//!
//! Sizes are run-time arguments: each kernel compiles once, whatever the batch.
#![allow(clippy::too_many_arguments, reason = "a kernel's arguments are its bindings")]
#![allow(clippy::needless_range_loop, reason = "kernels have no slice iterators")]

use cubecl::prelude::*;

/// y\[row\] = Σ weights\[order\[e\]\] · x\[columns\[e\]\]; a thread per number of y.
#[cube(launch)]
pub fn propagate(
    offsets: &[u32],
    columns: &[u32],
    order: &[u32],
    weights: &[f32],
    x: &[f32],
    y: &mut [f32],
    count: usize,
    d: usize,
    #[comptime] weighted: bool,
    #[comptime] reordered: bool,
    #[comptime] plus_x: bool,
) {
    if ABSOLUTE_POS < count {
        let row = ABSOLUTE_POS / d;
        let mut sum = 0.0f32;
        if plus_x {
            sum += x[ABSOLUTE_POS];
        }
        for entry in offsets[row] as usize..offsets[row + 1] as usize {
            let mut value = x[columns[entry] as usize * d + ABSOLUTE_POS % d];
            if weighted {
                if reordered {
                    value *= weights[order[entry] as usize];
                } else {
                    value *= weights[entry];
                }
            }
            sum += value;
        }
        y[ABSOLUTE_POS] = sum;
    }
}

#[cube(launch)]
pub fn entry_dots(
    rows: &[u32],
    columns: &[u32],
    left: &[f32],
    right: &[f32],
    dots: &mut [f32],
    count: usize,
    d: usize,
) {
    if ABSOLUTE_POS < count {
        let row = rows[ABSOLUTE_POS] as usize * d;
        let column = columns[ABSOLUTE_POS] as usize * d;
        let mut sum = 0.0f32;
        for lane in 0..d {
            sum += left[row + lane] * right[column + lane];
        }
        dots[ABSOLUTE_POS] = sum;
    }
}

/// A thread per row.
#[cube(launch)]
pub fn softmax(offsets: &[u32], scores: &[f32], shares: &mut [f32], count: usize) {
    if ABSOLUTE_POS < count {
        let start = offsets[ABSOLUTE_POS] as usize;
        let end = offsets[ABSOLUTE_POS + 1] as usize;
        let mut top = f32::min_value();
        for entry in start..end {
            top = max(top, scores[entry]);
        }
        let mut total = 0.0f32;
        for entry in start..end {
            total += (scores[entry] - top).exp();
        }
        for entry in start..end {
            shares[entry] = (scores[entry] - top).exp() / total;
        }
    }
}

#[cube(launch)]
pub fn softmax_gradient(
    offsets: &[u32],
    shares: &[f32],
    grad: &[f32],
    result: &mut [f32],
    count: usize,
) {
    if ABSOLUTE_POS < count {
        let start = offsets[ABSOLUTE_POS] as usize;
        let end = offsets[ABSOLUTE_POS + 1] as usize;
        let mut mean = 0.0f32;
        for entry in start..end {
            mean += shares[entry] * grad[entry];
        }
        for entry in start..end {
            result[entry] = shares[entry] * (grad[entry] - mean);
        }
    }
}

/// A thread per segment and column.
#[cube(launch)]
pub fn maxima(offsets: &[u32], x: &[f32], tops: &mut [f32], count: usize, d: usize) {
    if ABSOLUTE_POS < count {
        let start = offsets[ABSOLUTE_POS / d] as usize;
        let mut top = 0.0f32;
        for entry in start..offsets[ABSOLUTE_POS / d + 1] as usize {
            let value = x[entry * d + ABSOLUTE_POS % d];
            if entry == start || value > top {
                top = value;
            }
        }
        tops[ABSOLUTE_POS] = top;
    }
}

#[cube(launch)]
pub fn maxima_gradient(
    offsets: &[u32],
    x: &[f32],
    tops: &[f32],
    grad: &[f32],
    result: &mut [f32],
    count: usize,
    d: usize,
) {
    if ABSOLUTE_POS < count {
        let start = offsets[ABSOLUTE_POS / d] as usize;
        let end = offsets[ABSOLUTE_POS / d + 1] as usize;
        let mut ties = 0.0f32;
        for entry in start..end {
            if x[entry * d + ABSOLUTE_POS % d] == tops[ABSOLUTE_POS] {
                ties += 1.0;
            }
        }
        for entry in start..end {
            let cell = entry * d + ABSOLUTE_POS % d;
            let mut share = 0.0f32;
            if x[cell] == tops[ABSOLUTE_POS] {
                share = grad[ABSOLUTE_POS] / ties;
            }
            result[cell] = share;
        }
    }
}

/// A [rows, width] product for each `run` of the inner dimension; the factors are read by steps.
#[cube(launch)]
pub fn product(
    left: &[f32],
    right: &[f32],
    out: &mut [f32],
    count: usize,
    rows: usize,
    width: usize,
    inner: usize,
    run: usize,
    left_row_step: usize,
    left_inner_step: usize,
    right_inner_step: usize,
    right_column_step: usize,
) {
    if ABSOLUTE_POS < count {
        let start = ABSOLUTE_POS / (rows * width) * run;
        let row = ABSOLUTE_POS / width % rows * left_row_step;
        let column = ABSOLUTE_POS % width * right_column_step;
        let mut sum = 0.0f32;
        for at in start..min(start + run, inner) {
            sum += left[row + at * left_inner_step] * right[column + at * right_inner_step];
        }
        out[ABSOLUTE_POS] = sum;
    }
}

/// The column sums of each `run` of rows.
#[cube(launch)]
pub fn column_sums(x: &[f32], sums: &mut [f32], count: usize, rows: usize, d: usize, run: usize) {
    if ABSOLUTE_POS < count {
        let start = ABSOLUTE_POS / d * run;
        let mut sum = 0.0f32;
        for row in start..min(start + run, rows) {
            sum += x[row * d + ABSOLUTE_POS % d];
        }
        sums[ABSOLUTE_POS] = sum;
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
        if curved {
            // Some drivers overflow inside tanh.
            value = clamp(value, -15.0, 15.0).tanh();
        } else if value < 0.0 {
            value *= slope;
        }
        y[ABSOLUTE_POS] = value;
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

/// A thread per node.
#[cube(launch)]
pub fn choose(logits: &[f32], chosen: &mut [u32], ones: &mut [f32], count: usize, k: usize) {
    if ABSOLUTE_POS < count {
        let row = ABSOLUTE_POS * k;
        let mut best = 0usize;
        for cluster in 1..k {
            if logits[row + cluster] > logits[row + best] {
                best = cluster;
            }
        }
        chosen[ABSOLUTE_POS] = best as u32;
        ones[ABSOLUTE_POS] = 1.0;
    }
}

/// grad · p · (one-hot(chosen) − softmax(logits)); a thread per node.
#[cube(launch)]
pub fn choice_slopes(
    logits: &[f32],
    chosen: &[u32],
    grad: &[f32],
    slopes: &mut [f32],
    count: usize,
    k: usize,
) {
    if ABSOLUTE_POS < count {
        let row = ABSOLUTE_POS * k;
        let best = row + chosen[ABSOLUTE_POS] as usize;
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
