//! Biases, activations and the optimiser.

use pulp::Simd;

use crate::activation::Activation;
use crate::adam_step::{AdamStep, BETA_1, BETA_2, EPSILON, NEGLIGIBLE};
use crate::simd::{by_tiles, exp, fma};

#[inline(always)]
pub fn activate<S: Simd>(_: S, x: &mut [f32], bias: Option<&[f32]>, activation: Activation) {
    #[inline(always)]
    fn add_bias<S: Simd, const W: usize>(start: usize, x: &mut [f32], bias: &[f32]) {
        let tile: [f32; W] = *bias[start..].first_chunk().expect("a tile lies within the row");
        for row in x.chunks_exact_mut(bias.len()) {
            for (value, bias) in row[start..start + W].iter_mut().zip(tile) {
                *value = fma::<S>(1.0, bias, *value);
            }
        }
    }
    if let Some(bias) = bias {
        by_tiles!(bias.len(), add_bias::<S>(x, bias));
    }
    match activation.slope() {
        Some(1.0) => {}
        Some(slope) => {
            for value in x {
                *value = if *value < 0.0 { slope * *value } else { *value };
            }
        }
        None => {
            for value in x {
                let power = exp::<S>(-2.0 * value.abs());
                *value = ((1.0 - power) / (1.0 + power)).copysign(*value);
            }
        }
    }
}

/// Turns the gradient of an activation's output `y` into that of its input.
#[inline(always)]
pub fn activate_gradient<S: Simd>(_: S, y: &[f32], grad: &mut [f32], activation: Activation) {
    let cells = grad.iter_mut().zip(y);
    match activation.slope() {
        Some(slope) => {
            for (grad, &y) in cells {
                *grad = if y > 0.0 { *grad } else { slope * *grad };
            }
        }
        None => {
            for (grad, y) in cells {
                *grad *= 1.0 - y * y;
            }
        }
    }
}

/// x ← a x + b y
#[inline(always)]
pub fn blend<S: Simd>(_: S, [a, b]: [f32; 2], x: &mut [f32], y: &[f32]) {
    for (x, y) in x.iter_mut().zip(y) {
        *x = a * *x + b * y;
    }
}

/// The sums of the columns from `first` on, of a matrix of width `d`.
#[inline(always)]
pub fn column_sums<S: Simd>(_: S, x: &[f32], d: usize, first: usize, sums: &mut [f32]) {
    #[inline(always)]
    fn sum_tile<S: Simd, const W: usize>(
        at: usize,
        x: &[f32],
        [d, first]: [usize; 2],
        sums: &mut [f32],
    ) {
        let mut tile = [0.0; W];
        for row in x.chunks_exact(d) {
            for (sum, &value) in tile.iter_mut().zip(&row[first + at..][..W]) {
                *sum = fma::<S>(1.0, value, *sum);
            }
        }
        sums[at..at + W].copy_from_slice(&tile);
    }
    by_tiles!(sums.len(), sum_tile::<S>(x, [d, first], sums));
}

#[inline(always)]
pub fn adam<S: Simd>(
    _: S,
    step: AdamStep,
    old: &[f32],
    grad: &[f32],
    moments: [&mut [f32]; 2],
) -> Vec<f32> {
    const RUN: usize = 128;
    let ([means, squares], mut new) =
        (moments.map(|all| all.chunks_mut(RUN)), Vec::with_capacity(old.len()));
    for ((old, grad), (means, squares)) in
        old.chunks(RUN).zip(grad.chunks(RUN)).zip(means.zip(squares))
    {
        let start = new.len();
        new.extend(old.iter().map(|w| w * step.keep));
        // Most clusters never hold a node, and their weights only decay. A first square of −0 marks
        // a run whose moments are all 0, so that they need not even be read.
        if is_zero(grad) && (squares[0].is_sign_negative() || is_zero(means) && is_zero(squares)) {
            squares[0] = -0.0;
            continue;
        }
        let w = &mut new[start..];
        for ((w, grad), (mean, square)) in w.iter_mut().zip(grad).zip(means.iter_mut().zip(squares))
        {
            let new_mean = BETA_1 * *mean + (1.0 - BETA_1) * grad;
            let new_square = BETA_2 * *square + (1.0 - BETA_2) * grad * grad;
            let spread = (new_square * step.variance_correction).sqrt() + EPSILON;
            *w -= step.rate * new_mean / spread;
            *mean = if new_mean.abs() < NEGLIGIBLE { 0.0 } else { new_mean };
            *square = if new_square < NEGLIGIBLE { 0.0 } else { new_square };
        }
    }
    new
}

#[inline(always)]
fn is_zero(numbers: &[f32]) -> bool {
    numbers.iter().fold(0, |bits, number| bits | number.to_bits()) == 0
}
