//! Select, a run of nodes at a time: their logits never leave the first-level cache.

use pulp::Simd;

use super::blocks::rows;
use super::matmul::{Left, Right, multiply};
use crate::simd::{exp, max, sum, vectorised};
use crate::threads::{self, Parts};

const RUN: usize = 32;

pub fn choose(x: &[f32], weight: &[f32], [d, k]: [usize; 2]) -> Vec<u32> {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, [x, weight]: [&[f32]; 2], [d, k]: [usize; 2], chosen: &mut [u32]) {
        let (weight, mut logits) = (Right::plain::<S>(weight, k), vec![0.0; RUN * k]);
        for (x, chosen) in x.chunks(RUN * d).zip(chosen.chunks_mut(RUN)) {
            let logits = &mut logits[..chosen.len() * k];
            multiply::<S, false>(simd, Left::plain(x, d), &weight, logits);
            for (row, chosen) in logits.chunks_exact(k).zip(chosen) {
                *chosen = first_largest(simd, row);
            }
        }
    }
    let mut chosen = vec![0; x.len() / d];
    let work = (x.len() * (k + 16) / 16, Parts::Many);
    threads::by_rows(&mut chosen, 1, work, |nodes, chosen| {
        vectorised!(kernel([rows(x, &nodes, d), weight], [d, k], chosen));
    });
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
        exponentiate::<S>(slopes, chosen, k);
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

/// e^(logit − the chosen logit) for each row.
#[inline(always)]
fn exponentiate<S: Simd>(logits: &mut [f32], chosen: &[u32], k: usize) {
    // Short rows fill the vectors only as one long run.
    let is_by_row = k.is_multiple_of(64);
    for (row, &chosen) in logits.chunks_exact_mut(k).zip(chosen) {
        let top = row[chosen as usize];
        if is_by_row {
            for run in row.as_chunks_mut::<64>().0 {
                for logit in run {
                    *logit = exp::<S>(*logit - top);
                }
            }
        } else {
            row.iter_mut().for_each(|logit| *logit -= top);
        }
    }
    if !is_by_row {
        for logit in logits {
            *logit = exp::<S>(*logit);
        }
    }
}
