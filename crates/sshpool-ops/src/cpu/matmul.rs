//! Dense products for the tall, thin matrices of graph networks, on one thread.
#![allow(unsafe_code, reason = "the inner loop reads unchecked, after one check of its extremes")]

use std::borrow::Cow;

use pulp::Simd;

/// The left factor, which may be read transposed.
#[derive(Clone, Copy)]
pub struct Left<'a> {
    values: &'a [f32],
    rows: usize,
    row_step: usize,
    inner_step: usize,
}

impl<'a> Left<'a> {
    pub fn plain(values: &'a [f32], width: usize) -> Self {
        Self { values, rows: values.len() / width, row_step: width, inner_step: 1 }
    }

    pub fn transposed(values: &'a [f32], width: usize) -> Self {
        Self { values, rows: width, row_step: 1, inner_step: width }
    }
}

/// The right factor, its rows padded with zeros to whole vectors.
pub struct Right<'a> {
    values: Cow<'a, [f32]>,
    inner: usize,
    width: usize,
    stride: usize,
}

impl<'a> Right<'a> {
    #[inline(always)]
    pub fn plain<S: Simd>(values: &'a [f32], width: usize) -> Self {
        let (inner, stride) = (values.len() / width, width.next_multiple_of(S::F32_LANES));
        if stride == width {
            return Self { values: values.into(), inner, width, stride };
        }
        let mut padded = vec![0.0; inner * stride];
        for (padded, row) in padded.chunks_exact_mut(stride).zip(values.chunks_exact(width)) {
            padded[..width].copy_from_slice(row);
        }
        Self { values: padded.into(), inner, width, stride }
    }

    /// Counts the padding as columns.
    pub fn with_padding(self) -> Self {
        Self { width: self.stride, ..self }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn transposed<S: Simd>(values: &[f32], inner: usize) -> Self {
        let width = values.len() / inner;
        let stride = width.next_multiple_of(S::F32_LANES);
        let mut padded = vec![0.0; inner * stride];
        for (column, row) in values.chunks_exact(inner).enumerate() {
            for (padded, &value) in padded.chunks_exact_mut(stride).zip(row) {
                padded[column] = value;
            }
        }
        Self { values: padded.into(), inner, width, stride }
    }
}

/// `out += left · right` if `ADD`, else `out = left · right`.
#[inline(always)]
pub fn multiply<S: Simd, const ADD: bool>(simd: S, left: Left, right: &Right, out: &mut [f32]) {
    if left.rows == 0 || right.inner == 0 {
        return;
    }
    // Saturating, as a product that wrapped around could pass these checks.
    let last_row = (left.rows - 1).saturating_mul(left.row_step);
    let last = last_row.saturating_add((right.inner - 1).saturating_mul(left.inner_step));
    assert!(last < left.values.len(), "the left factor is too short");
    let padded_size = right.inner.saturating_mul(right.stride);
    assert_eq!(right.values.len(), padded_size, "the right factor must have whole rows");
    assert!(right.stride.is_multiple_of(S::F32_LANES), "rows must be padded to whole vectors");
    assert_eq!(out.len(), left.rows.saturating_mul(right.width), "the result has another size");
    let mut row = 0;
    while row + 4 <= left.rows {
        band::<S, ADD, 4>(simd, left, right, out, row);
        row += 4;
    }
    for row in row..left.rows {
        band::<S, ADD, 1>(simd, left, right, out, row);
    }
}

#[inline(always)]
fn band<S: Simd, const ADD: bool, const ROWS: usize>(
    simd: S,
    left: Left,
    right: &Right,
    out: &mut [f32],
    row: usize,
) {
    let mut column = 0;
    while column < right.stride {
        let vectors = (right.stride - column) / S::F32_LANES;
        column += if vectors >= 4 && S::REGISTER_COUNT >= 32 {
            block::<S, ADD, ROWS, 4>(simd, left, right, out, [row, column])
        } else if vectors >= 2 {
            block::<S, ADD, ROWS, 2>(simd, left, right, out, [row, column])
        } else {
            block::<S, ADD, ROWS, 1>(simd, left, right, out, [row, column])
        };
    }
}

/// One block of the result, held in registers. Returns its width.
#[inline(always)]
fn block<S: Simd, const ADD: bool, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    left: Left,
    right: &Right,
    out: &mut [f32],
    [row, column]: [usize; 2],
) -> usize {
    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
    for inner in 0..right.inner {
        // SAFETY: `band` keeps the block within a padded row, and `multiply` checked the size.
        let factors: [S::f32s; VECTORS] = unsafe {
            let start = right.values.as_ptr().add(inner * right.stride + column);
            start.cast::<[S::f32s; VECTORS]>().read_unaligned()
        };
        for (offset, sums) in sums.iter_mut().enumerate() {
            let at = (row + offset) * left.row_step + inner * left.inner_step;
            // SAFETY: `multiply` checked the last row's last entry.
            let value = simd.splat_f32s(unsafe { *left.values.get_unchecked(at) });
            for (sum, &factor) in sums.iter_mut().zip(&factors) {
                *sum = simd.mul_add_e_f32s(value, factor, *sum);
            }
        }
    }
    let width = VECTORS * S::F32_LANES;
    for (offset, &sums) in sums.iter().enumerate() {
        let sums: &[f32] = bytemuck::cast_slice(&sums);
        let out = &mut out[(row + offset) * right.width..][column..right.width];
        // Lengths known when compiling become vector moves; any other would be a library call.
        if out.len() >= width {
            store::<ADD>(&mut out[..width], sums);
        } else {
            let (quads, rest) = out.as_chunks_mut::<4>();
            for quad in 0..width / 4 {
                if let Some(out) = quads.get_mut(quad) {
                    store::<ADD>(out, &sums[4 * quad..][..4]);
                }
            }
            for lane in 0..3 {
                if let Some(out) = rest.get_mut(lane..=lane) {
                    store::<ADD>(out, &sums[4 * quads.len() + lane..][..1]);
                }
            }
        }
    }
    width
}

#[inline(always)]
fn store<const ADD: bool>(out: &mut [f32], sums: &[f32]) {
    for (out, &sum) in out.iter_mut().zip(sums) {
        *out = if ADD { *out + sum } else { sum };
    }
}

/// `left · right`, or `left · rightᵀ`. `inner` is the width of `left`.
#[inline(always)]
pub fn product<S: Simd>(
    simd: S,
    left: &[f32],
    right: &[f32],
    inner: usize,
    flip: bool,
) -> Vec<f32> {
    let width = right.len() / inner;
    let right =
        if flip { Right::transposed::<S>(right, inner) } else { Right::plain::<S>(right, width) };
    let mut out = vec![0.0; left.len() / inner * width];
    multiply::<S, false>(simd, Left::plain(left, inner), &right, &mut out);
    out
}

/// `leftᵀ · right`, over runs of rows that stay in the first-level cache.
#[inline(always)]
pub fn product_over_rows<S: Simd>(
    simd: S,
    left: &[f32],
    right: &[f32],
    [d, e]: [usize; 2],
) -> Vec<f32> {
    const RUN: usize = 96;
    let mut out = vec![0.0; d * e];
    for (left, right) in left.chunks(RUN * d).zip(right.chunks(RUN * e)) {
        multiply::<S, true>(
            simd,
            Left::transposed(left, d),
            &Right::plain::<S>(right, e),
            &mut out,
        );
    }
    out
}

/// One test for each condition that the `unsafe` blocks rely on.
#[cfg(test)]
mod tests {
    use pulp::Scalar;

    use super::*;

    #[test]
    #[should_panic(expected = "the left factor is too short")]
    fn a_short_left_factor_is_refused() {
        let right = Right::plain::<Scalar>(&[0.0; 3], 1);
        multiply::<_, false>(Scalar, Left::plain(&[0.0; 2], 2), &right, &mut [0.0]);
    }

    #[test]
    #[should_panic(expected = "the left factor is too short")]
    fn a_step_that_wraps_around_is_refused() {
        let left =
            Left { values: &[0.0], rows: 1, row_step: 1, inner_step: 1 << (usize::BITS - 1) };
        multiply::<_, false>(Scalar, left, &Right::plain::<Scalar>(&[0.0; 3], 1), &mut [0.0]);
    }

    #[test]
    #[should_panic(expected = "whole rows")]
    fn a_ragged_right_factor_is_refused() {
        let right = Right::plain::<Scalar>(&[0.0; 3], 2);
        multiply::<_, false>(Scalar, Left::plain(&[0.0], 1), &right, &mut [0.0; 2]);
    }

    #[test]
    fn rows_padded_for_narrower_vectors_are_refused() {
        #[inline(always)]
        fn is_refused_if_vectors_are_wider<S: Simd>(simd: S) -> bool {
            let (left, right) = (Left::plain(&[0.0], 1), Right::plain::<Scalar>(&[0.0; 3], 3));
            let attempt = || multiply::<S, false>(simd, left, &right, &mut [0.0; 3]);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt));
            outcome.is_err() == (S::F32_LANES > 1)
        }
        assert!(crate::simd::vectorised!(is_refused_if_vectors_are_wider()));
    }
}
