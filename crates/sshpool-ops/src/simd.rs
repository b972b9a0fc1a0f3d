//! Run-time choice of vector instructions, and the arithmetic that the kernels share.
//!
//! Kernels are `#[inline(always)]` so that they compile with the features of the chosen set.
//! Sums run in a fixed order, so AVX2, AVX-512 and NEON give the same numbers.

use pulp::{Arch, Simd};

#[cfg(test)]
thread_local!(pub(crate) static FORCED: std::cell::Cell<Option<Arch>> = const { std::cell::Cell::new(None) });

pub fn best_instructions() -> Arch {
    #[cfg(test)]
    if let Some(forced) = FORCED.get() {
        return forced;
    }
    Arch::new()
}

/// The `FnOnce` bound matters: a closure inferred as `Fn` is called through a shim that is not
/// inlined, and so loses the features.
#[inline(always)]
pub fn enabling<T>(simd: impl Simd, kernel: impl FnOnce() -> T) -> T {
    simd.vectorize(kernel)
}

/// Calls `kernel(simd, arguments..)` compiled for the best instructions of this machine.
macro_rules! vectorised {
    ($kernel:ident($($argument:expr),*)) => {
        match $crate::simd::best_instructions() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4(simd) => {
                $crate::simd::enabling(simd, #[inline(always)] || $kernel(simd, $($argument),*))
            }
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3(simd) => {
                $crate::simd::enabling(simd, #[inline(always)] || $kernel(simd, $($argument),*))
            }
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon(simd) => {
                $crate::simd::enabling(simd, #[inline(always)] || $kernel(simd, $($argument),*))
            }
            _ => $kernel(pulp::Scalar, $($argument),*),
        }
    };
}

/// Calls `kernel::<S, W>(start, arguments..)` on tiles of `W` columns that cover `0..width`.
macro_rules! by_tiles {
    ($width:expr, $kernel:ident::<$simd:ty>($($argument:expr),*)) => {{
        let mut start = 0;
        while start < $width {
            start += match $width - start {
                64.. => { $kernel::<$simd, 64>(start, $($argument),*); 64 }
                32.. => { $kernel::<$simd, 32>(start, $($argument),*); 32 }
                // The paper's width, in one pass.
                20.. => { $kernel::<$simd, 20>(start, $($argument),*); 20 }
                16.. => { $kernel::<$simd, 16>(start, $($argument),*); 16 }
                4.. => { $kernel::<$simd, 4>(start, $($argument),*); 4 }
                _ => { $kernel::<$simd, 1>(start, $($argument),*); 1 }
            };
        }
    }};
}
pub(crate) use {by_tiles, vectorised};

/// `W` numbers from `at` on.
#[inline(always)]
pub fn tile<const W: usize>(matrix: &[f32], at: usize) -> [f32; W] {
    *matrix[at..].first_chunk().expect("a tile lies within the row")
}

/// `a · b + c`. Without the instruction, `mul_add` would be a slow library call.
#[inline(always)]
pub fn fma<S: Simd>(a: f32, b: f32, c: f32) -> f32 {
    if S::F32_LANES == 1 { a * b + c } else { a.mul_add(b, c) }
}

/// `eˣ` for `x ≤ 0`, without branches. Below −40 it is 0, which keeps denormals out of gradients.
#[inline(always)]
pub fn exp<S: Simd>(x: f32) -> f32 {
    // eˣ = 2ⁿ eʳ. Adding 1.5 · 2²³ rounds x / ln 2 to n, and leaves n in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let rounded = fma::<S>(x, std::f32::consts::LOG2_E, ROUNDER);
    let n = rounded - ROUNDER;
    let r = fma::<S>(n, -LN_2[1], fma::<S>(n, -LN_2[0], x));
    let mut series = 1.0 / 720.0;
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = fma::<S>(series, r, coefficient);
    }
    let power = f32::from_bits((rounded.to_bits() << 23).wrapping_add(127 << 23));
    if x < -40.0 { 0.0 } else { series * power }
}

/// The largest number; `f32::MIN` of none.
#[inline(always)]
pub fn max<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let (vectors, rest) = S::as_simd_f32s(values);
    let mut top = f32::MIN;
    if !vectors.is_empty() {
        let mut tops = vectors[0];
        for &vector in &vectors[1..] {
            tops = simd.max_f32s(tops, vector);
        }
        top = simd.reduce_max_f32s(tops);
    }
    for &value in rest {
        top = if value > top { value } else { top };
    }
    top
}

#[inline(always)]
fn fold(lanes: [f32; 8]) -> f32 {
    ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6]))
        + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
}

#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for chunk in chunks {
        for lane in 0..8 {
            lanes[lane] += chunk[lane];
        }
    }
    rest.iter().fold(fold(std::hint::black_box(lanes)), |total, value| total + value)
}

#[inline(always)]
pub fn dot<S: Simd>(left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..8 {
            lanes[lane] = fma::<S>(left[lane], right[lane], lanes[lane]);
        }
    }
    // The barrier stops the compiler from narrowing the loop's vectors to suit the fold.
    let mut total = fold(std::hint::black_box(lanes));
    for (&left, &right) in left_rest.iter().zip(right_rest) {
        total = fma::<S>(left, right, total);
    }
    total
}
