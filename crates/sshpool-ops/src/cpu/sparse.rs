//! Sparse products, a tile of columns at a time so that each row's tile stays in registers.
#![allow(unsafe_code, reason = "`Pattern::new` has checked every index once; see `tile`")]

use std::mem::MaybeUninit;

use pulp::Simd;

use super::blocks::{add_products, add_transposed_products, write_dots};
use super::simd::{by_tiles, fma, vectorised};
use crate::Pattern;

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
        p: &Pattern,
        w: Option<&[f32]>,
        plus_x: bool,
        x: &[f32],
        y: &mut [MaybeUninit<f32>],
        d: usize,
    ) {
        by_tiles!(d, gather_tile::<S>(p, w, plus_x, x, y, d));
    }
    assert!(x.len() == pattern.width() * d && (!plus_x || pattern.rows() == pattern.width()));
    if let Some((blocks, weights)) = pattern.as_blocks().zip(weights) {
        let mut y = if plus_x { x.to_vec() } else { vec![0.0; pattern.rows() * d] };
        vectorised!(add_products(blocks, [weights, x], &mut y, d));
        return y;
    }
    let mut y = Vec::with_capacity(pattern.rows() * d);
    vectorised!(kernel(pattern, weights, plus_x, x, y.spare_capacity_mut(), d));
    // SAFETY: the tiles cover every column, and each was written for every row.
    unsafe { y.set_len(pattern.rows() * d) };
    y
}

#[inline(always)]
fn gather_tile<S: Simd, const W: usize>(
    start: usize,
    pattern: &Pattern,
    weights: Option<&[f32]>,
    plus_x: bool,
    x: &[f32],
    y: &mut [MaybeUninit<f32>],
    d: usize,
) {
    let columns = pattern.columns();
    for (row, ends) in pattern.offsets().windows(2).enumerate() {
        // SAFETY: see `tile`.
        let mut sum = if plus_x { unsafe { tile(x, row * d + start) } } else { [0.0; W] };
        for entry in ends[0] as usize..ends[1] as usize {
            let weight = weights.map_or(1.0, |weights| weights[entry]);
            // SAFETY: see `tile`.
            let source = unsafe { tile(x, columns[entry] as usize * d + start) };
            sum = add_scaled::<S, W>(sum, weight, source);
        }
        y[row * d + start..][..W].write_copy_of_slice(&sum);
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
    fn kernel<S: Simd>(_: S, p: &Pattern, w: Option<&[f32]>, x: &[f32], y: &mut [f32], d: usize) {
        by_tiles!(d, scatter_tile::<S>(p, w, x, y, d));
    }
    let mut y = if plus_x { x.to_vec() } else { vec![0.0; pattern.width() * d] };
    assert_eq!([x.len(), y.len()], [pattern.rows() * d, pattern.width() * d]);
    match pattern.as_blocks().zip(weights) {
        Some((blocks, w)) => vectorised!(add_transposed_products(blocks, [w, x], &mut y, d)),
        None => vectorised!(kernel(pattern, weights, x, &mut y, d)),
    }
    y
}

#[inline(always)]
fn scatter_tile<S: Simd, const W: usize>(
    start: usize,
    pattern: &Pattern,
    weights: Option<&[f32]>,
    x: &[f32],
    y: &mut [f32],
    d: usize,
) {
    let columns = pattern.columns();
    for (row, ends) in pattern.offsets().windows(2).enumerate() {
        // SAFETY: see `tile`.
        let source = unsafe { tile(x, row * d + start) };
        for entry in ends[0] as usize..ends[1] as usize {
            let weight = weights.map_or(1.0, |weights| weights[entry]);
            let at = columns[entry] as usize * d + start;
            // SAFETY: see `tile`.
            unsafe {
                let sum = add_scaled::<S, W>(tile(y, at), weight, source);
                set_tile(y, at, sum);
            }
        }
    }
}

pub fn entry_dots(pattern: &Pattern, left: &[f32], right: &[f32], d: usize) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(_: S, p: &Pattern, left: &[f32], right: &[f32], y: &mut [f32], d: usize) {
        by_tiles!(d, dot_tile::<S>(p, left, right, y, d));
    }
    assert_eq!([left.len(), right.len()], [pattern.rows() * d, pattern.width() * d]);
    let mut dots = vec![0.0; pattern.entries()];
    match pattern.as_blocks() {
        Some(blocks) => vectorised!(write_dots(blocks, [left, right], &mut dots, d)),
        None => vectorised!(kernel(pattern, left, right, &mut dots, d)),
    }
    dots
}

#[inline(always)]
fn dot_tile<S: Simd, const W: usize>(
    start: usize,
    pattern: &Pattern,
    left: &[f32],
    right: &[f32],
    dots: &mut [f32],
    d: usize,
) {
    // Four partial sums per entry go to a buffer and are added later, many at once.
    const RUN: usize = 64;
    let (columns, mut partial) = (pattern.columns(), [[0.0; 4]; RUN]);
    let mut row = 0;
    let offsets = pattern.offsets();
    for (run, dots) in dots.chunks_mut(RUN).enumerate() {
        for (entry, lanes) in (run * RUN..).zip(&mut partial[..dots.len()]) {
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
