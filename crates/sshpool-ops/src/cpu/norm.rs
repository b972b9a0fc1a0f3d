//! Normalisation by column (batch) and by row (layer, length). Below, z = (x − mean) / deviation.

use pulp::Simd;

use super::pointwise::{activate, column_sums};
use crate::activation::Activation;
use crate::floors::{EPSILON, SHORTEST};
use crate::simd::{dot, sum, vectorised};

/// Column means, then variances.
pub fn moments(x: &[f32], d: usize) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, x: &[f32], d: usize) -> Vec<f32> {
        let share = d as f32 / x.len() as f32;
        let means: Vec<f32> = column_sums(simd, x, d).iter().map(|sum| sum * share).collect();
        let mut variances = vec![0.0; d];
        for row in x.chunks_exact(d) {
            for ((variance, value), mean) in variances.iter_mut().zip(row).zip(&means) {
                *variance += (value - mean) * (value - mean) * share;
            }
        }
        [means, variances].concat()
    }
    vectorised!(kernel(x, d))
}

fn means_and_inverse_deviations(moments: &[f32]) -> (&[f32], Vec<f32>) {
    let (means, variances) = moments.split_at(moments.len() / 2);
    (means, variances.iter().map(|variance| 1.0 / (variance + EPSILON).sqrt()).collect())
}

pub fn by_column(
    x: &[f32],
    moments: &[f32],
    scale: &[f32],
    shift: &[f32],
    activation: Activation,
) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, x: &[f32], columns: [&[f32]; 3], then: Activation) -> Vec<f32> {
        let d = columns[0].len();
        let (mean, factor, shift) = (columns[0], &columns[1][..d], &columns[2][..d]);
        let mut y = vec![0.0; x.len()];
        for (y, x) in y.chunks_exact_mut(d).zip(x.chunks_exact(d)) {
            for c in 0..d {
                y[c] = (x[c] - mean[c]) * factor[c] + shift[c];
            }
        }
        activate(simd, &mut y, None, then);
        y
    }
    let (means, mut factors) = means_and_inverse_deviations(moments);
    factors.iter_mut().zip(scale).for_each(|(factor, scale)| *factor *= scale);
    vectorised!(kernel(x, [means, &factors, shift], activation))
}

/// The gradients of x, the scale and the shift: dx = scale (g − mean g − z mean(g z)) / deviation.
pub fn by_column_gradient(
    x: &[f32],
    moments: &[f32],
    scale: &[f32],
    grad: &[f32],
) -> [Vec<f32>; 3] {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, x: &[f32], grad: &[f32], columns: [&[f32]; 3]) -> [Vec<f32>; 3] {
        let d = columns[0].len();
        let (mean, inverse, scale) = (columns[0], &columns[1][..d], &columns[2][..d]);
        let (d_shift, mut d_scale) = (column_sums(simd, grad, d), vec![0.0; d]);
        for (x, grad) in x.chunks_exact(d).zip(grad.chunks_exact(d)) {
            for c in 0..d {
                d_scale[c] += grad[c] * (x[c] - mean[c]) * inverse[c];
            }
        }
        let (share, mut dx) = (d as f32 / x.len() as f32, vec![0.0; x.len()]);
        let rows = x.chunks_exact(d).zip(grad.chunks_exact(d));
        for (dx, (x, grad)) in dx.chunks_exact_mut(d).zip(rows) {
            for c in 0..d {
                let common = share * (d_shift[c] + (x[c] - mean[c]) * inverse[c] * d_scale[c]);
                dx[c] = scale[c] * inverse[c] * (grad[c] - common);
            }
        }
        [dx, d_scale, d_shift]
    }
    let (means, inverses) = means_and_inverse_deviations(moments);
    vectorised!(kernel(x, grad, [means, &inverses, scale]))
}

/// Writes a row's z, and returns 1 / deviation.
#[inline(always)]
fn standardise<S: Simd>(row: &[f32], z: &mut [f32]) -> f32 {
    let mean = sum(row) / row.len() as f32;
    for (z, value) in z.iter_mut().zip(row) {
        *z = value - mean;
    }
    let inverse = 1.0 / (dot::<S>(z, z) / row.len() as f32 + EPSILON).sqrt();
    for z in z {
        *z *= inverse;
    }
    inverse
}

pub fn by_row(x: &[f32], scale: &[f32], shift: &[f32]) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(_: S, x: &[f32], scale: &[f32], shift: &[f32]) -> Vec<f32> {
        let (d, mut y) = (scale.len(), vec![0.0; x.len()]);
        for (y, x) in y.chunks_exact_mut(d).zip(x.chunks_exact(d)) {
            standardise::<S>(x, y);
            for ((y, scale), shift) in y.iter_mut().zip(scale).zip(shift) {
                *y = *y * scale + shift;
            }
        }
        y
    }
    vectorised!(kernel(x, scale, shift))
}

/// The gradients of x, the scale and the shift.
pub fn by_row_gradient(x: &[f32], scale: &[f32], grad: &[f32]) -> [Vec<f32>; 3] {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, x: &[f32], scale: &[f32], grad: &[f32]) -> [Vec<f32>; 3] {
        let d = scale.len();
        let (mut dx, mut d_scale, mut z) = (vec![0.0; x.len()], vec![0.0; d], vec![0.0; d]);
        let rows = x.chunks_exact(d).zip(grad.chunks_exact(d));
        for (dx, (x, grad)) in dx.chunks_exact_mut(d).zip(rows) {
            let inverse = standardise::<S>(x, &mut z);
            for c in 0..d {
                d_scale[c] += grad[c] * z[c];
                dx[c] = grad[c] * scale[c];
            }
            let (mean, along) = (sum(dx) / d as f32, dot::<S>(dx, &z) / d as f32);
            for (dx, z) in dx.iter_mut().zip(&z) {
                *dx = inverse * (*dx - mean - z * along);
            }
        }
        [dx, d_scale, column_sums(simd, grad, d)]
    }
    vectorised!(kernel(x, scale, grad))
}

/// The rows scaled to length 1, and what each was divided by.
pub fn units(x: &[f32], d: usize) -> (Vec<f32>, Vec<f32>) {
    #[inline(always)]
    fn kernel<S: Simd>(_: S, x: &[f32], d: usize) -> (Vec<f32>, Vec<f32>) {
        let (mut y, mut lengths) = (x.to_vec(), vec![0.0; x.len() / d]);
        for (row, length) in x.chunks_exact(d).zip(&mut lengths) {
            *length = dot::<S>(row, row).sqrt().clamp(SHORTEST, f32::INFINITY);
        }
        for (row, length) in y.chunks_exact_mut(d).zip(&lengths) {
            let inverse = 1.0 / length;
            row.iter_mut().for_each(|value| *value *= inverse);
        }
        (y, lengths)
    }
    vectorised!(kernel(x, d))
}

/// dx = (g − y (y·g)) / length, without the second term where the length was clamped.
pub fn units_gradient(y: &[f32], lengths: &[f32], grad: &[f32], d: usize) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(_: S, y: &[f32], lengths: &[f32], grad: &[f32], d: usize) -> Vec<f32> {
        let mut dx = grad.to_vec();
        for ((dx, y), &length) in dx.chunks_exact_mut(d).zip(y.chunks_exact(d)).zip(lengths) {
            let along = if length > SHORTEST { dot::<S>(y, dx) } else { 0.0 };
            let inverse = 1.0 / length;
            for (dx, y) in dx.iter_mut().zip(y) {
                *dx = (*dx - y * along) * inverse;
            }
        }
        dx
    }
    vectorised!(kernel(y, lengths, grad, d))
}
