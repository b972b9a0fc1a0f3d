//! Kernels over the rows of a pattern, whose lists `super::super::lists` describes.

use cubecl::prelude::*;

use crate::gpu::team::{combined, share_of_row};

/// y\[row\] = Σ weight(e) · x\[column(e)\]
#[cube(launch)]
pub fn propagate(
    rows: &[u32],
    columns: &[u32],
    order: &[u32],
    weights: &[f32],
    x: &[f32],
    y: &mut [f32],
    count: usize,
    long_rows: usize,
    d: usize,
    lanes: usize,
    #[comptime] weighted: bool,
    #[comptime] reordered: bool,
    #[comptime] blocks: bool,
    #[comptime] plus_x: bool,
) {
    let share = share_of_row(rows, count, long_rows, d, lanes);
    let row = share.cell / d;
    let mut sum = 0.0f32;
    for entry in range_stepped(share.first, share.end, share.step) {
        let mut column = entry;
        let mut weight = entry;
        if blocks {
            let along = entry - rows[row] as usize;
            column = columns[3 * row] as usize + along;
            weight = columns[3 * row + 1] as usize + along * columns[3 * row + 2] as usize;
        } else {
            column = columns[column] as usize;
            if reordered {
                weight = order[entry] as usize;
            }
        }
        let mut value = x[column * d + share.cell % d];
        if weighted {
            value *= weights[weight];
        }
        sum += value;
    }
    sum = combined(sum, share.lanes, false);
    if share.writes {
        if plus_x {
            sum += x[share.cell];
        }
        y[share.cell] = sum;
    }
}

/// A thread per entry, which finds its row by bisection.
#[cube(launch)]
pub fn entry_dots(
    rows: &[u32],
    columns: &[u32],
    left: &[f32],
    right: &[f32],
    dots: &mut [f32],
    entries: usize,
    count: usize,
    d: usize,
    #[comptime] blocks: bool,
) {
    if ABSOLUTE_POS < entries {
        let mut row = 0usize;
        let mut beyond = count;
        while row + 1 < beyond {
            let middle = (row + beyond) / 2;
            if rows[middle] as usize <= ABSOLUTE_POS {
                row = middle;
            } else {
                beyond = middle;
            }
        }
        let column = if blocks {
            columns[3 * row] as usize + ABSOLUTE_POS - rows[row] as usize
        } else {
            columns[ABSOLUTE_POS] as usize
        };
        let mut sum = 0.0f32;
        for lane in 0..d {
            sum += left[row * d + lane] * right[column * d + lane];
        }
        dots[ABSOLUTE_POS] = sum;
    }
}

/// e^(x − top), where `top` is no smaller. Some drivers make NaN of an infinite difference.
#[cube]
fn power_below(x: f32, top: f32) -> f32 {
    max(x - top, -100.0).exp()
}

#[cube(launch)]
pub fn softmax(
    rows: &[u32],
    scores: &[f32],
    shares: &mut [f32],
    count: usize,
    long_rows: usize,
    d: usize,
    lanes: usize,
) {
    let share = share_of_row(rows, count, long_rows, d, lanes);
    // The largest score and the total in one pass: the total is rescaled when the largest rises.
    let mut own_top = (-1e30f32).runtime();
    let mut own_total = 0.0f32;
    for entry in range_stepped(share.first, share.end, share.step) {
        let top = max(own_top, scores[entry]);
        own_total = own_total * power_below(own_top, top) + power_below(scores[entry], top);
        own_top = top;
    }
    let top = combined(own_top, share.lanes, true);
    let total = combined(own_total * power_below(own_top, top), share.lanes, false);
    for entry in range_stepped(share.first, share.end, share.step) {
        shares[entry] = (scores[entry] - top).exp() / total;
    }
}

#[cube(launch)]
pub fn softmax_gradient(
    rows: &[u32],
    shares: &[f32],
    grad: &[f32],
    result: &mut [f32],
    count: usize,
    long_rows: usize,
    d: usize,
    lanes: usize,
) {
    let share = share_of_row(rows, count, long_rows, d, lanes);
    let mut mean = 0.0f32;
    for entry in range_stepped(share.first, share.end, share.step) {
        mean += shares[entry] * grad[entry];
    }
    mean = combined(mean, share.lanes, false);
    for entry in range_stepped(share.first, share.end, share.step) {
        result[entry] = shares[entry] * (grad[entry] - mean);
    }
}

#[cube(launch)]
pub fn maxima(
    rows: &[u32],
    x: &[f32],
    tops: &mut [f32],
    count: usize,
    long_rows: usize,
    d: usize,
    lanes: usize,
) {
    let share = share_of_row(rows, count, long_rows, d, lanes);
    let mut top = f32::min_value();
    for entry in range_stepped(share.first, share.end, share.step) {
        top = max(top, x[entry * d + share.cell % d]);
    }
    top = combined(top, share.lanes, true);
    if share.writes {
        tops[share.cell] = select(share.first < share.end, top, 0.0);
    }
}

#[cube(launch)]
pub fn maxima_gradient(
    rows: &[u32],
    x: &[f32],
    tops: &[f32],
    grad: &[f32],
    result: &mut [f32],
    count: usize,
    long_rows: usize,
    d: usize,
    lanes: usize,
) {
    let share = share_of_row(rows, count, long_rows, d, lanes);
    let mut ties = 0.0f32;
    for entry in range_stepped(share.first, share.end, share.step) {
        if x[entry * d + share.cell % d] == tops[share.cell] {
            ties += 1.0;
        }
    }
    ties = combined(ties, share.lanes, false);
    for entry in range_stepped(share.first, share.end, share.step) {
        let cell = entry * d + share.cell % d;
        result[cell] = select(x[cell] == tops[share.cell], grad[share.cell] / ties, 0.0);
    }
}
