//! The sparse products, as dense ones, for a pattern that is full blocks along its diagonal.

use pulp::Simd;

use super::matmul::{Left, Right, multiply, product_over_rows};
use crate::pattern::Block;

pub fn rows<'a>(matrix: &'a [f32], span: &std::ops::Range<usize>, d: usize) -> &'a [f32] {
    &matrix[span.start * d..span.end * d]
}

/// y += P x
#[inline(always)]
pub fn add_products<S: Simd>(
    simd: S,
    blocks: &[Block],
    [weights, x]: [&[f32]; 2],
    y: &mut [f32],
    d: usize,
) {
    for block in blocks {
        let left = Left::plain(&weights[block.entries.clone()], block.columns.len());
        let right = Right::plain::<S>(rows(x, &block.columns, d), d);
        multiply::<S, true>(simd, left, &right, &mut y[block.rows.start * d..block.rows.end * d]);
    }
}

/// y += Pᵀ x
#[inline(always)]
pub fn add_transposed_products<S: Simd>(
    simd: S,
    blocks: &[Block],
    [weights, x]: [&[f32]; 2],
    y: &mut [f32],
    d: usize,
) {
    for block in blocks {
        let (left, right) = (&weights[block.entries.clone()], rows(x, &block.rows, d));
        let sums = product_over_rows(simd, left, right, [block.columns.len(), d]);
        for (y, sum) in y[block.columns.start * d..].iter_mut().zip(sums) {
            *y += sum;
        }
    }
}

/// The blocks of left · rightᵀ.
#[inline(always)]
pub fn write_dots<S: Simd>(
    simd: S,
    blocks: &[Block],
    [left, right]: [&[f32]; 2],
    dots: &mut [f32],
    d: usize,
) {
    for block in blocks {
        let right = Right::transposed::<S>(rows(right, &block.columns, d), d);
        let left = Left::plain(rows(left, &block.rows, d), d);
        multiply::<S, false>(simd, left, &right, &mut dots[block.entries.clone()]);
    }
}

/// B + Bᵀ for each of the square blocks that lie one above the other.
pub fn plus_transposes(blocks: &[f32], side: usize) -> Vec<f32> {
    let mut sums = blocks.to_vec();
    let area = side * side;
    for (sums, block) in sums.chunks_exact_mut(area).zip(blocks.chunks_exact(area)) {
        for (at, sums) in sums.chunks_exact_mut(side).enumerate() {
            for (sum, row) in sums.iter_mut().zip(block.chunks_exact(side)) {
                *sum += row[at];
            }
        }
    }
    sums
}
