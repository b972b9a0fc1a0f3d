//! Sparse products, a tile of columns at a time so that each row's tile stays in registers.
#![allow(unsafe_code, reason = "`Pattern::new` has checked every index once; see `tile`")]

use std::mem::MaybeUninit;
use std::ops::Range;

use pulp::Simd;

use super::blocks::{add_products, add_transposed_products, write_dots};
use super::fresh::{summed, written};
use crate::pattern::Pattern;
use crate::simd::{by_tiles, fma, vectorised};
use crate::threads::{self, Parts};

/// A pattern, and the rows of the result that one thread makes.
type Part<'a> = (&'a Pattern, &'a Range<usize>);

/// The size of a matrix. A product that wrapped around would pass for that of a small one.
fn cells(rows: usize, d: usize) -> usize {
    rows.checked_mul(d).expect("a matrix has more numbers than memory has places")
}

/// About how long a product over this pattern takes.
fn cycles(pattern: &Pattern, d: usize) -> usize {
    (pattern.entries() + pattern.rows()).saturating_mul(d) / 3
}

/// `W` numbers of a row-major matrix, from `at`.
///
/// # Safety
/// `at + W` is within the matrix. The callers below assert each matrix's size against the pattern,
/// whose rows and columns are in range, and `by_tiles` keeps tiles within a row.
#[inline(always)]
unsafe fn tile<const W: usize>(matrix: &[f32], at: usize) -> [f32; W] {
    unsafe { matrix.as_ptr().add(at).cast::<[f32; W]>().read() }
}

/// # Safety
/// As for [`tile`].
#[inline(always)]
unsafe fn set_tile<const W: usize>(matrix: &mut [f32], at: usize, values: [f32; W]) {
    unsafe { matrix.as_mut_ptr().add(at).cast::<[f32; W]>().write(values) }
}

#[inline(always)]
fn add_scaled<S: Simd, const W: usize>(mut sum: [f32; W], weight: f32, row: [f32; W]) -> [f32; W] {
    for lane in 0..W {
        sum[lane] = fma::<S>(weight, row[lane], sum[lane]);
    }
    sum
}

pub fn propagate(
    pattern: &Pattern,
    weights: Option<&[f32]>,
    plus_x: bool,
    x: &[f32],
    d: usize,
) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(
        _: S,
        p: Part,
        w: Option<&[f32]>,
        plus_x: bool,
        x: &[f32],
        y: &mut [MaybeUninit<f32>],
        d: usize,
    ) {
        by_tiles!(d, gather_tile::<S>(p, w, plus_x, x, y, d));
    }
    assert_eq!(x.len(), cells(pattern.width(), d), "x needs a row per column");
    assert!(!plus_x || pattern.rows() == pattern.width(), "the pattern must be square");
    if let Some((blocks, weights)) = pattern.as_blocks().zip(weights) {
        let mut y = if plus_x { x.to_vec() } else { vec![0.0; cells(pattern.rows(), d)] };
        vectorised!(add_products(blocks, [weights, x], &mut y, d));
        return y;
    }
    let write = |rows, y: &mut [MaybeUninit<f32>]| {
        vectorised!(kernel((pattern, &rows), weights, plus_x, x, y, d));
    };
    // SAFETY: the tiles cover every column, and each is written for every row.
    unsafe { written([pattern.rows(), d], (cycles(pattern, d), Parts::Many), write) }
}

#[inline(always)]
fn gather_tile<S: Simd, const W: usize>(
    start: usize,
    (pattern, rows): Part,
    weights: Option<&[f32]>,
    plus_x: bool,
    x: &[f32],
    y: &mut [MaybeUninit<f32>],
    d: usize,
) {
    let columns = pattern.columns();
    for (row, ends) in rows.clone().zip(pattern.offsets()[rows.start..].windows(2)) {
        // SAFETY: see `tile`.
        let mut sum = if plus_x { unsafe { tile(x, row * d + start) } } else { [0.0; W] };
        for entry in ends[0] as usize..ends[1] as usize {
            let weight = weights.map_or(1.0, |weights| weights[entry]);
            // SAFETY: see `tile`.
            let source = unsafe { tile(x, columns[entry] as usize * d + start) };
            sum = add_scaled::<S, W>(sum, weight, source);
        }
        y[(row - rows.start) * d + start..][..W].write_copy_of_slice(&sum);
    }
}

pub fn propagate_back(
    pattern: &Pattern,
    weights: Option<&[f32]>,
    plus_x: bool,
    x: &[f32],
    d: usize,
) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(_: S, p: Part, w: Option<&[f32]>, x: &[f32], y: &mut [f32], d: usize) {
        by_tiles!(d, scatter_tile::<S>(p, w, x, y, d));
    }
    let size = cells(pattern.width(), d);
    let fits = x.len() == cells(pattern.rows(), d) && (!plus_x || x.len() == size);
    assert!(fits, "the matrices must fit the pattern");
    if let Some((blocks, weights)) = pattern.as_blocks().zip(weights) {
        let mut y = if plus_x { x.to_vec() } else { vec![0.0; size] };
        vectorised!(add_transposed_products(blocks, [weights, x], &mut y, d));
        return y;
    }
    summed([pattern.width(), d], plus_x.then_some(x), cycles(pattern, d), |columns, y| {
        assert_eq!(y.len(), columns.len() * d, "a part must have a row for each of its columns");
        vectorised!(kernel((pattern, &columns), weights, x, y, d));
    })
}

/// Each thread reads the whole pattern, and takes the entries in its own columns.
#[inline(always)]
fn scatter_tile<S: Simd, const W: usize>(
    start: usize,
    (pattern, own): Part,
    weights: Option<&[f32]>,
    x: &[f32],
    y: &mut [f32],
    d: usize,
) {
    let (columns, first, count) = (pattern.columns(), own.start, own.len());
    for (row, ends) in pattern.offsets().windows(2).enumerate() {
        for entry in ends[0] as usize..ends[1] as usize {
            let column = (columns[entry] as usize).wrapping_sub(first);
            if column >= count {
                continue;
            }
            let (weight, at) = (weights.map_or(1.0, |weights| weights[entry]), column * d + start);
            // SAFETY: see `tile`.
            unsafe {
                let sum = add_scaled::<S, W>(tile(y, at), weight, tile(x, row * d + start));
                set_tile(y, at, sum);
            }
        }
    }
}

pub fn entry_dots(pattern: &Pattern, left: &[f32], right: &[f32], d: usize) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(_: S, p: Part, left: &[f32], right: &[f32], y: &mut [f32], d: usize) {
        by_tiles!(d, dot_tile::<S>(p, left, right, y, d));
    }
    assert_eq!(
        [left.len(), right.len()],
        [cells(pattern.rows(), d), cells(pattern.width(), d)],
        "the matrices must fit the pattern"
    );
    let mut dots = vec![0.0; pattern.entries()];
    match pattern.as_blocks() {
        Some(blocks) => vectorised!(write_dots(blocks, [left, right], &mut dots, d)),
        None => {
            threads::by_rows(&mut dots, 1, (cycles(pattern, d), Parts::Many), |entries, dots| {
                vectorised!(kernel((pattern, &entries), left, right, dots, d));
            })
        }
    }
    dots
}

#[inline(always)]
fn dot_tile<S: Simd, const W: usize>(
    start: usize,
    (pattern, entries): Part,
    left: &[f32],
    right: &[f32],
    dots: &mut [f32],
    d: usize,
) {
    // Four partial sums per entry go to a buffer and are added later, many at once.
    const RUN: usize = 64;
    let (columns, mut partial) = (pattern.columns(), [[0.0; 4]; RUN]);
    let offsets = pattern.offsets();
    let mut row = offsets.partition_point(|&start| start as usize <= entries.start) - 1;
    for (run, dots) in dots.chunks_mut(RUN).enumerate() {
        for (entry, lanes) in (entries.start + run * RUN..).zip(&mut partial[..dots.len()]) {
            while offsets[row + 1] as usize <= entry {
                row += 1;
            }
            // SAFETY: see `tile`.
            let (a, b): ([f32; W], [f32; W]) = unsafe {
                (tile(left, row * d + start), tile(right, columns[entry] as usize * d + start))
            };
            let mut sums = [0.0; 4];
            for lane in 0..W {
                sums[lane % 4] = fma::<S>(a[lane], b[lane], sums[lane % 4]);
            }
            *lanes = sums;
        }
        for (dot, lanes) in dots.iter_mut().zip(&partial) {
            *dot += (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
        }
    }
}

/// One test for each condition that the `unsafe` blocks rely on.
#[cfg(test)]
mod tests {
    use super::*;

    /// Two rows and four columns.
    fn pattern() -> Pattern {
        Pattern::new(vec![0, 1, 2], vec![0, 3], 4)
    }

    /// Two or four rows of this width wrap around to no numbers at all.
    const WRAPPING: usize = 1 << (usize::BITS - 1);

    #[test]
    #[should_panic(expected = "more numbers than memory")]
    fn a_product_whose_size_wraps_is_refused() {
        propagate(&pattern(), None, false, &[], WRAPPING);
    }

    #[test]
    #[should_panic(expected = "more numbers than memory")]
    fn a_transposed_product_whose_size_wraps_is_refused() {
        propagate_back(&pattern(), None, false, &[], WRAPPING);
    }

    #[test]
    #[should_panic(expected = "more numbers than memory")]
    fn dots_of_matrices_whose_size_wraps_are_refused() {
        entry_dots(&pattern(), &[], &[], WRAPPING);
    }

    #[test]
    #[should_panic(expected = "a row per column")]
    fn a_short_matrix_is_not_gathered_from() {
        propagate(&pattern(), None, false, &[0.0; 3], 1);
    }

    #[test]
    #[should_panic(expected = "must be square")]
    fn a_tall_pattern_has_no_diagonal_to_add() {
        propagate(&pattern().transposed().0, None, true, &[0.0; 2], 1);
    }

    #[test]
    #[should_panic(expected = "must fit the pattern")]
    fn a_short_matrix_is_not_scattered_from() {
        propagate_back(&pattern(), None, false, &[0.0], 1);
    }

    #[test]
    #[should_panic(expected = "must fit the pattern")]
    fn a_short_matrix_is_not_scattered_into() {
        propagate_back(&pattern(), None, true, &[0.0; 2], 1);
    }

    #[test]
    #[should_panic(expected = "must fit the pattern")]
    fn a_short_matrix_gives_no_dots() {
        entry_dots(&pattern(), &[0.0; 2], &[0.0; 3], 1);
    }

    #[test]
    fn tiles_cover_each_column_once() {
        fn visit<S, const W: usize>(start: usize, _: S, seen: &mut Vec<usize>) {
            seen.extend(start..start + W);
        }
        for width in 0..200 {
            let mut seen = Vec::new();
            by_tiles!(width, visit::<()>((), &mut seen));
            assert_eq!(seen, Vec::from_iter(0..width));
        }
    }
}
