//! Normalisation of rows, by their deviation or their length. Below, z = (x − mean) / deviation.

use pulp::Simd;

use super::pointwise::column_sums;
use crate::floors::{EPSILON, SHORTEST};
use crate::simd::{dot, sum, vectorised};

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
        let mut d_shift = vec![0.0; d];
        column_sums(simd, grad, d, 0, &mut d_shift);
        [dx, d_scale, d_shift]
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
