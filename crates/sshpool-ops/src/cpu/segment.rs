//! Softmax and maximum over runs of entries.

use pulp::Simd;

use super::simd::{dot, exp, max, sum};
use crate::Pattern;

#[inline(always)]
pub fn softmax<S: Simd>(simd: S, pattern: &Pattern, scores: &[f32]) -> Vec<f32> {
    let mut shares = scores.to_vec();
    for row in 0..pattern.rows() {
        let shares = &mut shares[pattern.span(row)];
        let top = max(simd, shares);
        for share in shares {
            *share -= top;
        }
    }
    // One long run fills the vectors, however short the rows are.
    for share in &mut shares {
        *share = exp::<S>(*share);
    }
    for row in 0..pattern.rows() {
        let shares = &mut shares[pattern.span(row)];
        let factor = 1.0 / sum(shares);
        for share in shares {
            *share *= factor;
        }
    }
    shares
}

#[inline(always)]
pub fn softmax_gradient<S: Simd>(
    _: S,
    pattern: &Pattern,
    shares: &[f32],
    grad: &[f32],
) -> Vec<f32> {
    let mut result = grad.to_vec();
    for row in 0..pattern.rows() {
        let (result, shares) = (&mut result[pattern.span(row)], &shares[pattern.span(row)]);
        let mean = dot::<S>(result, shares);
        for (result, share) in result.iter_mut().zip(shares) {
            *result = share * (*result - mean);
        }
    }
    result
}

#[inline(always)]
pub fn maxima<S: Simd>(_: S, pattern: &Pattern, x: &[f32], d: usize) -> Vec<f32> {
    let mut maxima = vec![0.0; pattern.rows() * d];
    for (row, tops) in maxima.chunks_exact_mut(d).enumerate() {
        let span = pattern.span(row);
        if !span.is_empty() {
            tops.fill(f32::NEG_INFINITY);
        }
        for member in x[span.start * d..span.end * d].chunks_exact(d) {
            for (top, &value) in tops.iter_mut().zip(member) {
                // A NaN stays, so that a diverged fit is noticed.
                *top = if value > *top || value.is_nan() { value } else { *top };
            }
        }
    }
    maxima
}

#[inline(always)]
pub fn maxima_gradient<S: Simd>(
    _: S,
    pattern: &Pattern,
    [x, maxima, grad]: [&[f32]; 3],
    d: usize,
) -> Vec<f32> {
    let (mut result, mut shares) = (vec![0.0; x.len()], vec![0.0f32; d]);
    for (row, (tops, grad)) in maxima.chunks_exact(d).zip(grad.chunks_exact(d)).enumerate() {
        let span = pattern.span(row);
        let cells = span.start * d..span.end * d;
        shares.fill(0.0);
        for member in x[cells.clone()].chunks_exact(d) {
            for ((ties, top), value) in shares.iter_mut().zip(tops).zip(member) {
                *ties += if value == top { 1.0 } else { 0.0 };
            }
        }
        for (share, grad) in shares.iter_mut().zip(grad) {
            *share = grad / *share;
        }
        let members = x[cells.clone()].chunks_exact(d);
        for (result, member) in result[cells].chunks_exact_mut(d).zip(members) {
            for (((result, value), top), &share) in
                result.iter_mut().zip(member).zip(tops).zip(&shares)
            {
                *result = if value == top { share } else { 0.0 };
            }
        }
    }
    result
}
