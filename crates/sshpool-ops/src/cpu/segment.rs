//! Softmax and maximum over runs of entries.

use pulp::Simd;

use crate::pattern::Pattern;
use crate::simd::{by_tiles, dot, exp, max, sum, tile, vectorised};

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

/// The row of x that each entry stands for; `None` if that is the entry's own number.
type Sources<'a> = Option<&'a [u32]>;

#[inline(always)]
fn start_of(entry: usize, sources: Sources, d: usize) -> usize {
    sources.map_or(entry, |rows| rows[entry] as usize) * d
}

pub fn maxima(pattern: &Pattern, sources: Sources, x: &[f32], d: usize) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(_: S, p: &Pattern, sources: Sources, x: &[f32], y: &mut [f32], d: usize) {
        by_tiles!(d, of_tile::<S>(p, sources, x, y, d));
    }
    #[inline(always)]
    #[allow(clippy::extra_unused_type_parameters, reason = "`by_tiles` passes it")]
    fn of_tile<S, const W: usize>(
        start: usize,
        pattern: &Pattern,
        sources: Sources,
        x: &[f32],
        y: &mut [f32],
        d: usize,
    ) {
        for (row, y) in y.chunks_exact_mut(d).enumerate() {
            let span = pattern.span(row);
            let mut tops = [if span.is_empty() { 0.0 } else { f32::NEG_INFINITY }; W];
            for entry in span {
                let member: [f32; W] = tile(x, start_of(entry, sources, d) + start);
                for (top, value) in tops.iter_mut().zip(member) {
                    // A NaN stays, so that a diverged fit is noticed.
                    *top = if (value > *top) | value.is_nan() { value } else { *top };
                }
            }
            y[start..start + W].copy_from_slice(&tops);
        }
    }
    let mut maxima = vec![0.0; pattern.rows() * d];
    vectorised!(kernel(pattern, sources, x, &mut maxima, d));
    maxima
}

/// `inputs` are x, its maxima and their gradient.
pub fn maxima_gradient(
    pattern: &Pattern,
    sources: Sources,
    inputs: [&[f32]; 3],
    d: usize,
) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(_: S, p: &Pattern, from: Sources, x: [&[f32]; 3], dx: &mut [f32], d: usize) {
        by_tiles!(d, of_tile::<S>(p, from, x, dx, d));
    }
    #[inline(always)]
    #[allow(clippy::extra_unused_type_parameters, reason = "`by_tiles` passes it")]
    fn of_tile<S, const W: usize>(
        start: usize,
        pattern: &Pattern,
        sources: Sources,
        [x, maxima, grad]: [&[f32]; 3],
        dx: &mut [f32],
        d: usize,
    ) {
        for row in 0..pattern.rows() {
            let (tops, mut ties): ([f32; W], _) = (tile(maxima, row * d + start), [0.0f32; W]);
            for entry in pattern.span(row) {
                let member: [f32; W] = tile(x, start_of(entry, sources, d) + start);
                for lane in 0..W {
                    ties[lane] += if member[lane] == tops[lane] { 1.0 } else { 0.0 };
                }
            }
            let mut shares: [f32; W] = tile(grad, row * d + start);
            for lane in 0..W {
                shares[lane] /= ties[lane];
            }
            for entry in pattern.span(row) {
                let at = start_of(entry, sources, d) + start;
                let (member, mut sums): ([f32; W], [f32; W]) = (tile(x, at), tile(dx, at));
                for lane in 0..W {
                    sums[lane] += if member[lane] == tops[lane] { shares[lane] } else { 0.0 };
                }
                dx[at..at + W].copy_from_slice(&sums);
            }
        }
    }
    let mut dx = vec![0.0; inputs[0].len()];
    vectorised!(kernel(pattern, sources, inputs, &mut dx, d));
    dx
}
