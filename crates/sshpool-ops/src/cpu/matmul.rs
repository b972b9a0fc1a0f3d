//! Dense products for the tall, thin matrices of graph networks, on one thread.
#![allow(unsafe_code, reason = "the inner loop reads unchecked, after one check of its extremes")]

use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::ops::Range;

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

    /// Only these of its rows.
    pub fn narrow(self, rows: Range<usize>) -> Self {
        Self { values: &self.values[rows.start * self.row_step..], rows: rows.len(), ..self }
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
        Self::with_stride(values, width, width.next_multiple_of(S::F32_LANES))
    }

    /// For a factor that many rows are multiplied by: see [`spread`].
    #[inline(always)]
    pub fn packed<S: Simd>(values: &'a [f32], width: usize) -> Self {
        Self::with_stride(values, width, spread(width.next_multiple_of(S::F32_LANES)))
    }

    #[inline(always)]
    fn with_stride(values: &'a [f32], width: usize, stride: usize) -> Self {
        Self {
            values: restrided(values, width, stride),
            inner: values.len() / width,
            width,
            stride,
        }
    }

    /// Counts the padding as columns.
    pub fn with_padding<S: Simd>(self) -> Self {
        Self { width: self.width.next_multiple_of(S::F32_LANES), ..self }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn transposed<S: Simd>(values: &[f32], inner: usize) -> Self {
        let width = values.len() / inner;
        let stride = spread(width.next_multiple_of(S::F32_LANES));
        let mut padded = vec![0.0; inner * stride];
        for (column, row) in values.chunks_exact(inner).enumerate() {
            for (padded, &value) in padded.chunks_exact_mut(stride).zip(row) {
                padded[column] = value;
            }
        }
        Self { values: padded.into(), inner, width, stride }
    }
}

/// Rows that lie a large power of two apart compete for the same few places in the cache.
pub fn spread(stride: usize) -> usize {
    if stride.is_multiple_of(256) { stride + 16 } else { stride }
}

/// The rows of a matrix, each padded with zeros to `stride`.
#[inline(always)]
pub fn restrided(values: &[f32], width: usize, stride: usize) -> Cow<'_, [f32]> {
    if stride == width {
        return values.into();
    }
    let mut padded = vec![0.0; values.len() / width * stride];
    for (padded, row) in padded.chunks_exact_mut(stride).zip(values.chunks_exact(width)) {
        padded[..width].copy_from_slice(row);
    }
    padded.into()
}

/// Where a product goes, a vector at a time.
trait Sink {
    type Cell;

    /// `cells` are those from `column` on of one row: as many as the vector has, or the last few.
    fn put<S: Simd>(&self, simd: S, sums: S::f32s, column: usize, cells: &mut [Self::Cell]);
}

/// Adds to numbers if `ADD`, and else replaces them.
struct Numbers<const ADD: bool>;

impl<const ADD: bool> Sink for Numbers<ADD> {
    type Cell = f32;

    #[inline(always)]
    fn put<S: Simd>(&self, simd: S, sums: S::f32s, _: usize, cells: &mut [f32]) {
        if let ([whole], []) = S::as_mut_simd_f32s(cells) {
            *whole = if ADD { simd.add_f32s(*whole, sums) } else { sums };
        } else {
            let sums = if ADD { simd.add_f32s(simd.partial_load_f32s(cells), sums) } else { sums };
            simd.partial_store_f32s(cells, sums);
        }
    }
}

/// Adds a bias and scales what is negative, while the sums are still in registers.
pub struct Epilogue<'a> {
    pub bias: Option<&'a [f32]>,
    pub slope: f32,
}

impl Sink for Epilogue<'_> {
    type Cell = MaybeUninit<f32>;

    #[inline(always)]
    fn put<S: Simd>(&self, simd: S, mut sums: S::f32s, column: usize, cells: &mut [Self::Cell]) {
        if let Some(bias) = self.bias {
            sums = simd.add_f32s(sums, S::as_simd_f32s(&bias[column..][..S::F32_LANES]).0[0]);
        }
        let is_negative = simd.less_than_f32s(sums, simd.splat_f32s(0.0));
        let scaled = simd.mul_f32s(sums, simd.splat_f32s(self.slope));
        let result = [simd.select_f32s(is_negative, scaled, sums)];
        cells.write_copy_of_slice(bytemuck::cast_slice(&result));
    }
}

/// `out += left · right` if `ADD`, else `out = left · right`.
#[inline(always)]
pub fn multiply<S: Simd, const ADD: bool>(simd: S, left: Left, right: &Right, out: &mut [f32]) {
    if right.inner > 0 {
        multiply_into(simd, left, right, &Numbers::<ADD>, out);
    }
}

/// Writes every cell of `out`, whose rows must be whole vectors.
#[inline(always)]
pub fn multiply_then<S: Simd>(
    simd: S,
    left: Left,
    right: &Right,
    epilogue: &Epilogue,
    out: &mut [MaybeUninit<f32>],
) {
    assert!(right.width.is_multiple_of(S::F32_LANES), "rows must be whole vectors");
    multiply_into(simd, left, right, epilogue, out);
}

#[inline(always)]
fn multiply_into<S: Simd, K: Sink>(
    simd: S,
    left: Left,
    right: &Right,
    sink: &K,
    out: &mut [K::Cell],
) {
    assert_eq!(out.len(), left.rows.saturating_mul(right.width), "the result has another size");
    if left.rows == 0 {
        return;
    }
    // Saturating, as a product that wrapped around could pass these checks.
    let last_row = (left.rows - 1).saturating_mul(left.row_step);
    let last_inner = right.inner.saturating_sub(1).saturating_mul(left.inner_step);
    assert!(
        last_row.saturating_add(last_inner) < left.values.len(),
        "the left factor is too short"
    );
    let padded_size = right.inner.saturating_mul(right.stride);
    assert_eq!(right.values.len(), padded_size, "the right factor must have whole rows");
    let is_padded = right.width.next_multiple_of(S::F32_LANES) <= right.stride;
    assert!(is_padded, "rows must be padded to whole vectors");
    let mut row = 0;
    // Blocks of two vectors need six rows to keep both multipliers busy.
    while S::REGISTER_COUNT < 32 && row + 6 <= left.rows {
        band::<S, K, 6>(simd, left, right, sink, out, row);
        row += 6;
    }
    while row + 4 <= left.rows {
        band::<S, K, 4>(simd, left, right, sink, out, row);
        row += 4;
    }
    for row in row..left.rows {
        band::<S, K, 1>(simd, left, right, sink, out, row);
    }
}

#[inline(always)]
fn band<S: Simd, K: Sink, const ROWS: usize>(
    simd: S,
    left: Left,
    right: &Right,
    sink: &K,
    out: &mut [K::Cell],
    row: usize,
) {
    // With 16 registers, a block of three vectors spills its sums to memory.
    let has_room = S::REGISTER_COUNT >= 32;
    let mut column = 0;
    while column < right.width {
        let (vectors, at) = ((right.width - column).div_ceil(S::F32_LANES), [row, column]);
        column += if vectors >= 4 && has_room {
            block::<S, K, ROWS, 4>(simd, left, right, sink, out, at)
        } else if vectors >= 3 && has_room {
            block::<S, K, ROWS, 3>(simd, left, right, sink, out, at)
        } else if vectors >= 2 {
            block::<S, K, ROWS, 2>(simd, left, right, sink, out, at)
        } else {
            block::<S, K, ROWS, 1>(simd, left, right, sink, out, at)
        };
    }
}

/// One block of the result, held in registers. Returns its width.
#[inline(always)]
fn block<S: Simd, K: Sink, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    left: Left,
    right: &Right,
    sink: &K,
    out: &mut [K::Cell],
    [row, column]: [usize; 2],
) -> usize {
    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
    for inner in 0..right.inner {
        // SAFETY: `band` keeps the block within a padded row, and `multiply_into` checked the size.
        let factors: [S::f32s; VECTORS] = unsafe {
            let start = right.values.as_ptr().add(inner * right.stride + column);
            start.cast::<[S::f32s; VECTORS]>().read_unaligned()
        };
        for (offset, sums) in sums.iter_mut().enumerate() {
            let at = (row + offset) * left.row_step + inner * left.inner_step;
            // SAFETY: `multiply_into` checked the last row's last entry.
            let value = simd.splat_f32s(unsafe { *left.values.get_unchecked(at) });
            for (sum, &factor) in sums.iter_mut().zip(&factors) {
                *sum = simd.mul_add_e_f32s(value, factor, *sum);
            }
        }
    }
    let lanes = S::F32_LANES;
    // Lengths known when compiling become plain vector moves. Only the last can be another.
    let last = lanes.min(right.width - column - (VECTORS - 1) * lanes);
    for (offset, sums) in sums.into_iter().enumerate() {
        for (vector, sums) in sums.into_iter().enumerate() {
            let (column, count) =
                (column + vector * lanes, if vector + 1 < VECTORS { lanes } else { last });
            let at = (row + offset) * right.width + column;
            // SAFETY: the cells are within a row of `out`, whose size `multiply_into` checked.
            sink.put(simd, sums, column, unsafe { out.get_unchecked_mut(at..at + count) });
        }
    }
    VECTORS * lanes
}

/// A sum over rows is made in runs of this many, which stay in the first-level cache.
pub const RUN: usize = 96;

/// `leftᵀ · right`, over runs of rows that stay in the first-level cache.
#[inline(always)]
pub fn product_over_rows<S: Simd>(
    simd: S,
    left: &[f32],
    right: &[f32],
    [d, e]: [usize; 2],
) -> Vec<f32> {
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
    #[should_panic(expected = "another size")]
    fn a_short_result_is_refused() {
        let right = Right::plain::<Scalar>(&[0.0; 2], 2);
        multiply::<_, false>(Scalar, Left::plain(&[0.0], 1), &right, &mut [0.0]);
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
