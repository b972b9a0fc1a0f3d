//! Select, a run of nodes at a time: their logits never leave the first-level cache.

use pulp::Simd;

use super::matmul::{Left, Right, multiply};
use crate::simd::{exp, max, sum};

const RUN: usize = 32;

#[inline(always)]
pub fn choose<S: Simd>(simd: S, x: &[f32], weight: &[f32], [d, k]: [usize; 2]) -> Vec<u32> {
    let (weight, mut logits) = (Right::plain::<S>(weight, k), vec![0.0; RUN * k]);
    let mut chosen = Vec::with_capacity(x.len() / d);
    for x in x.chunks(RUN * d) {
        let logits = &mut logits[..x.len() / d * k];
        multiply::<S, false>(simd, Left::plain(x, d), &weight, logits);
        for row in logits.chunks_exact(k) {
            chosen.push(first_largest(simd, row));
        }
    }
    chosen
}

#[inline(always)]
fn first_largest<S: Simd>(simd: S, row: &[f32]) -> u32 {
    let (top, mut first) = (max(simd, row), row.len() as u32 - 1);
    for (at, &logit) in (0..row.len() as u32).zip(row) {
        first = first.min(if logit == top { at } else { u32::MAX });
    }
    first
}

/// With P = softmax(logits) and p = P\[chosen\]: ∂p/∂logits = p (one-hot(chosen) − P).
#[inline(always)]
pub fn gradients<S: Simd>(
    simd: S,
    [x, weight, grad]: [&[f32]; 3],
    chosen: &[u32],
    [d, k]: [usize; 2],
) -> [Vec<f32>; 2] {
    let (forward, back) = (Right::plain::<S>(weight, k), Right::transposed::<S>(weight, k));
    let (mut dx, mut dw, mut slopes) = (vec![0.0; x.len()], vec![0.0; d * k], vec![0.0; RUN * k]);
    let nodes = chosen.chunks(RUN).zip(grad.chunks(RUN));
    for ((x, dx), (chosen, grad)) in x.chunks(RUN * d).zip(dx.chunks_mut(RUN * d)).zip(nodes) {
        let slopes = &mut slopes[..chosen.len() * k];
        multiply::<S, false>(simd, Left::plain(x, d), &forward, slopes);
        for (row, &chosen) in slopes.chunks_exact_mut(k).zip(chosen) {
            let top = row[chosen as usize];
            for logit in row {
                *logit -= top;
            }
        }
        for slope in slopes.iter_mut() {
            *slope = exp::<S>(*slope);
        }
        for ((row, &chosen), grad) in slopes.chunks_exact_mut(k).zip(chosen).zip(grad) {
            let p = 1.0 / sum(row);
            for slope in row.iter_mut() {
                *slope *= -grad * p * p;
            }
            row[chosen as usize] = grad * p * (1.0 - p);
        }
        multiply::<S, false>(simd, Left::plain(slopes, k), &back, dx);
        multiply::<S, true>(simd, Left::transposed(x, d), &Right::plain::<S>(slopes, k), &mut dw);
    }
    [dx, dw]
}
