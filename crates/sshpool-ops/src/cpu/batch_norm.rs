//! Normalisation of columns, with the activation that follows. Below, z = (x − mean) / deviation.

use std::array::from_fn;

use pulp::Simd;

use super::blocks::rows;
use super::fresh::changed;
use super::pointwise::column_sums;
use crate::floors::EPSILON;
use crate::simd::{by_tiles, tile, vectorised};
use crate::threads::{self, Parts};

/// Column means, then variances.
pub fn moments(x: &[f32], d: usize) -> Vec<f32> {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, x: &[f32], d: usize, first: usize, moments: &mut [[f32; 2]]) {
        by_tiles!(moments.len(), of_tile::<S>(simd, x, [d, first], moments));
    }
    #[inline(always)]
    fn of_tile<S: Simd, const W: usize>(
        at: usize,
        simd: S,
        x: &[f32],
        [d, first]: [usize; 2],
        moments: &mut [[f32; 2]],
    ) {
        let (share, mut sums, mut variances) = (d as f32 / x.len() as f32, [0.0; W], [0.0; W]);
        column_sums(simd, x, d, first + at, &mut sums);
        let means = sums.map(|sum| sum * share);
        for row in x.chunks_exact(d) {
            let row: [f32; W] = tile(row, first + at);
            for c in 0..W {
                variances[c] += (row[c] - means[c]) * (row[c] - means[c]) * share;
            }
        }
        let variances = std::hint::black_box(variances);
        moments[at..at + W].copy_from_slice(&from_fn::<_, W, _>(|c| [means[c], variances[c]]));
    }
    let mut moments = vec![[0.0; 2]; d];
    threads::by_rows(&mut moments, 1, (x.len(), Parts::Few), |columns, moments| {
        vectorised!(kernel(x, d, columns.start, moments));
    });
    unzipped(&moments).concat()
}

fn unzipped(pairs: &[[f32; 2]]) -> [Vec<f32>; 2] {
    [0, 1].map(|at| pairs.iter().map(|pair| pair[at]).collect())
}

/// y = scale z + shift for each column, times `slope` where that is negative.
pub struct Columns<'a> {
    mean: &'a [f32],
    /// 1 / deviation
    inverse: Vec<f32>,
    /// scale / deviation
    factor: Vec<f32>,
    shift: &'a [f32],
    slope: f32,
}

impl<'a> Columns<'a> {
    pub fn new([moments, scale, shift]: [&'a [f32]; 3], slope: f32) -> Self {
        let (mean, variances) = moments.split_at(scale.len());
        let inverse = Vec::from_iter(variances.iter().map(|v| 1.0 / (v + EPSILON).sqrt()));
        let factor = inverse.iter().zip(scale).map(|(inverse, scale)| inverse * scale).collect();
        Self { mean, inverse, factor, shift, slope }
    }

    pub fn normalise(&self, x: &[f32]) -> Vec<f32> {
        #[inline(always)]
        fn kernel<S: Simd>(_: S, columns: &Columns, x: &mut [f32]) {
            let (d, slope) = (columns.mean.len(), columns.slope);
            let (mean, factor, shift) = (columns.mean, &columns.factor[..d], &columns.shift[..d]);
            for row in x.chunks_exact_mut(d) {
                for c in 0..d {
                    let y = (row[c] - mean[c]) * factor[c] + shift[c];
                    row[c] = if y < 0.0 { slope * y } else { y };
                }
            }
        }
        changed(x, self.mean.len(), |_, run| vectorised!(kernel(self, run)))
    }

    /// Turns the gradient of y into that of x, and returns those of the scale and the shift.
    ///
    /// With g the gradient before the activation: dx = scale (g − mean g − z mean(g z)) / deviation.
    pub fn gradients(&self, x: &[f32], grad: &mut [f32]) -> [Vec<f32>; 2] {
        #[inline(always)]
        fn sum<S: Simd>(
            _: S,
            all: &Columns,
            inputs: [&[f32]; 2],
            first: usize,
            sums: &mut [[f32; 2]],
        ) {
            // Tiles of 32 leave room in the registers for what each column needs.
            for (first, sums) in (first..).step_by(32).zip(sums.chunks_mut(32)) {
                by_tiles!(sums.len(), sum_tile::<S>(all, inputs, first, sums));
            }
        }
        #[inline(always)]
        fn kernel<S: Simd>(
            _: S,
            all: &Columns,
            x: &[f32],
            grad: &mut [f32],
            sums: &[Vec<f32>; 2],
            share: f32,
        ) {
            let (d, mean, slope) = (all.mean.len(), all.mean, all.slope);
            let [inverse, factor, shift] = [&all.inverse[..d], &all.factor[..d], &all.shift[..d]];
            let [d_scale, d_shift] = [&sums[0][..d], &sums[1][..d]];
            for (x, grad) in x.chunks_exact(d).zip(grad.chunks_exact_mut(d)) {
                for c in 0..d {
                    let centred = x[c] - mean[c];
                    let g = through(centred * factor[c] + shift[c], grad[c], slope);
                    grad[c] =
                        factor[c] * (g - share * (d_shift[c] + centred * inverse[c] * d_scale[c]));
                }
            }
        }
        let (d, mut sums) = (self.mean.len(), vec![[0.0; 2]; self.mean.len()]);
        threads::by_rows(&mut sums, 1, (x.len(), Parts::Few), |columns, sums| {
            vectorised!(sum(self, [x, grad], columns.start, sums));
        });
        let (sums, share) = (unzipped(&sums), d as f32 / x.len() as f32);
        threads::by_rows(grad, d, (x.len(), Parts::Many), |span, grad| {
            vectorised!(kernel(self, rows(x, &span, d), grad, &sums, share));
        });
        sums
    }
}

/// The gradient before the activation, whose input was `y`. Working that out again is quicker than
/// reading its output.
#[inline(always)]
fn through(y: f32, grad: f32, slope: f32) -> f32 {
    if y > 0.0 { grad } else { slope * grad }
}

/// Σ g z and Σ g for some columns.
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "`by_tiles` passes it")]
fn sum_tile<S, const W: usize>(
    at: usize,
    all: &Columns,
    [x, grad]: [&[f32]; 2],
    first: usize,
    sums: &mut [[f32; 2]],
) {
    let (d, column) = (all.mean.len(), first + at);
    let [mean, inverse, factor, shift]: [[f32; W]; 4] = [
        tile(all.mean, column),
        tile(&all.inverse, column),
        tile(&all.factor, column),
        tile(all.shift, column),
    ];
    let (mut d_scale, mut d_shift) = ([0.0; W], [0.0; W]);
    for (x, grad) in x.chunks_exact(d).zip(grad.chunks_exact(d)) {
        let (x, grad): ([f32; W], [f32; W]) = (tile(x, column), tile(grad, column));
        for c in 0..W {
            let g = through((x[c] - mean[c]) * factor[c] + shift[c], grad[c], all.slope);
            d_scale[c] += g * (x[c] - mean[c]) * inverse[c];
            d_shift[c] += g;
        }
    }
    // The barrier keeps the compiler from interleaving the two inside the loop.
    let (d_scale, d_shift) = std::hint::black_box((d_scale, d_shift));
    sums[at..at + W].copy_from_slice(&from_fn::<_, W, _>(|c| [d_scale[c], d_shift[c]]));
}
