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

#[inline(always)]
pub fn activate_gradient<S: Simd>(
    _: S,
    y: &[f32],
    grad: &[f32],
    activation: Activation,
) -> Vec<f32> {
    let mut result = vec![0.0; grad.len()];
    let cells = result.iter_mut().zip(y.iter().zip(grad));
    match activation.slope() {
        Some(slope) => {
            for (result, (&y, &grad)) in cells {
                *result = if y > 0.0 { grad } else { slope * grad };
            }
        }
        None => {
            for (result, (y, grad)) in cells {
                *result = grad * (1.0 - y * y);
            }
        }
    }
    result
}

#[inline(always)]
pub fn column_sums<S: Simd>(_: S, x: &[f32], d: usize) -> Vec<f32> {
    #[inline(always)]
    fn sum_tile<S: Simd, const W: usize>(start: usize, x: &[f32], sums: &mut [f32]) {
        let mut tile = [0.0; W];
        for row in x.chunks_exact(sums.len()) {
            for (sum, &value) in tile.iter_mut().zip(&row[start..start + W]) {
                *sum = fma::<S>(1.0, value, *sum);
            }
        }
        sums[start..start + W].copy_from_slice(&tile);
    }
    let mut sums = vec![0.0; d];
    by_tiles!(d, sum_tile::<S>(x, &mut sums));
    sums
}

#[inline(always)]
pub fn adam<S: Simd>(
    _: S,
    step: AdamStep,
    w: &[f32],
    grad: &[f32],
    moments: &mut [f32],
) -> Vec<f32> {
    let (means, squares) = moments.split_at_mut(w.len());
    let mut updated = vec![0.0; w.len()];
    for (((updated, w), grad), (mean, square)) in
        updated.iter_mut().zip(w).zip(grad).zip(means.iter_mut().zip(squares))
    {
        let new_mean = BETA_1 * *mean + (1.0 - BETA_1) * grad;
        let new_square = BETA_2 * *square + (1.0 - BETA_2) * grad * grad;
        let spread = (new_square * step.variance_correction).sqrt() + EPSILON;
        *updated = w * step.keep - step.rate * new_mean / spread;
        *mean = if new_mean.abs() < NEGLIGIBLE { 0.0 } else { new_mean };
        *square = if new_square < NEGLIGIBLE { 0.0 } else { new_square };
    }
    updated
}
