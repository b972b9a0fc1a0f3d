//! Whole dense products: packed for the cache, fused with what follows, and shared among threads.
#![allow(unsafe_code, reason = "results are written only once, and reads are announced early")]

use std::mem::MaybeUninit;
use std::ops::Range;

use pulp::Simd;

use super::fresh::{summed, written};
use super::matmul::{Epilogue, Left, RUN, Right, multiply, multiply_then, restrided, spread};
use super::pointwise::activate;
use crate::activation::Activation;
use crate::simd::vectorised;
use crate::threads::Parts;

/// About how many multiplications a cycle makes.
const PER_CYCLE: usize = 20;
/// Every instruction set's vectors divide a row of this many numbers.
const WHOLE_VECTORS: usize = 16;

/// `activation(left · right + bias)`, or with `rightᵀ` if `flip`. `inner` is the width of `left`.
pub fn product(
    [left, right]: [&[f32]; 2],
    inner: usize,
    flip: bool,
    bias: Option<&[f32]>,
    activation: Activation,
) -> Vec<f32> {
    #[inline(always)]
    fn pack<S: Simd>(_: S, right: &[f32], inner: usize, flip: bool) -> Right<'_> {
        match flip {
            true => Right::transposed::<S>(right, inner),
            false => Right::packed::<S>(right, right.len() / inner),
        }
    }
    #[inline(always)]
    fn plain<S: Simd>(simd: S, left: Left, right: &Right, out: &mut [f32]) {
        multiply::<S, false>(simd, left, right, out);
    }
    let (left, rows) = (Left::plain(left, inner), left.len() / inner);
    let right = &vectorised!(pack(right, inner, flip));
    let (shape, cycles) = ([rows, right.width()], rows * inner * right.width() / PER_CYCLE);
    match activation.slope().filter(|_| right.width().is_multiple_of(WHOLE_VECTORS)) {
        Some(slope) => {
            let write = |rows, out: &mut [MaybeUninit<f32>]| {
                vectorised!(multiply_then(
                    left.narrow(rows),
                    right,
                    &Epilogue { bias, slope },
                    out
                ));
            };
            // SAFETY: `multiply_then` writes every cell.
            unsafe { written(shape, (cycles, Parts::Many), write) }
        }
        None => summed(shape, None, cycles, |rows, out| {
            vectorised!(plain(left.narrow(rows), right, out));
            vectorised!(activate(out, bias, activation));
        }),
    }
}

/// `leftᵀ · right`: [n, d], [n, e] → [d, e]. The sum over n is made in runs of [`RUN`] rows.
pub fn transposed_product([left, right]: [&[f32]; 2], [d, e]: [usize; 2]) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(
        simd: S,
        [left, right]: [&[f32]; 2],
        [d, e]: [usize; 2],
        rows: Range<usize>,
        out: &mut [f32],
    ) {
        // Whole blocks, whether they have four rows or six.
        const BAND: usize = 12;
        let bands = rows.len().div_ceil(BAND);
        for first in (0..left.len() / d).step_by(RUN) {
            let [lefts, rights] = [(left, d), (right, e)].map(|(all, width)| {
                all[first * width..].split_at((RUN * width).min(all.len() - first * width))
            });
            let (packed, right) =
                (restrided(lefts.0, d, spread(d)), Right::packed::<S>(rights.0, e));
            let left = Left::transposed(&packed, spread(d));
            for (band, out) in out.chunks_mut(BAND * e).enumerate() {
                // The next run arrives from memory while this one is multiplied.
                prefetch(lefts.1, (RUN * d).div_ceil(bands), band);
                prefetch(rights.1, (RUN * e).div_ceil(bands), band);
                let start = rows.start + band * BAND;
                multiply::<S, true>(simd, left.narrow(start..start + out.len() / e), &right, out);
            }
        }
    }
    summed([d, e], None, left.len() * e / PER_CYCLE, |rows, out| {
        vectorised!(kernel([left, right], [d, e], rows, out));
    })
}

/// Asks for one stretch of `length` numbers to be brought into the second-level cache.
#[inline(always)]
fn prefetch(numbers: &[f32], length: usize, stretch: usize) {
    let end = numbers.len().min((stretch + 1) * length);
    for _line in numbers.get(stretch * length..end).unwrap_or_default().chunks(16) {
        // SAFETY: every x86-64 processor has the instruction, and it changes no memory.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T1>(_line.as_ptr().cast());
        }
    }
}
