//! Launches of the CubeCL kernels, which serve both wgpu and CUDA.

mod buffer;
mod lists;
mod shaders;
mod team;

pub(crate) use buffer::holds;
use buffer::{Buffer, Place};
use burn::tensor::{Device, Shape};
use cubecl::prelude::BufferArg;
use lists::lists_of;
use shaders::{dense, norm, sparse};
use team::{THREADS, lanes_for};

use crate::activation::Activation;
use crate::adam_step::{AdamStep, BETA_1, BETA_2, EPSILON};
use crate::array::Array;
use crate::kernels::{Kernels, Sparse};
use crate::pattern::Pattern;

/// Launches a shader on some cubes, with its buffers and then its settings.
macro_rules! launch {
    ($place:expr, $($shader:ident)::+, $cubes:expr, [$($buffer:expr),*] $(, $setting:expr)*) => {{
        let (cubes, cube) = $place.grid($cubes);
        $($shader)::+::launch(&$place.client, cubes, cube, $($buffer.bind()),* $(, $setting)*);
    }};
}

/// A thread for each of `count` things. The shader gets that count before its settings.
macro_rules! for_each {
    ($count:expr, $place:expr, $($shader:ident)::+, $buffers:tt $(, $setting:expr)*) => {
        launch!($place, $($shader)::+, $count.div_ceil(THREADS), $buffers, $count $(, $setting)*)
    };
}

/// A team for each of some sums. The shader gets what [`team::share_of_sum`] takes.
macro_rules! for_sums {
    ([$cells:expr, $terms:expr], $place:expr, $($shader:ident)::+, $buffers:tt $(, $setting:expr)*) => {{
        let lanes = lanes_for($terms);
        launch!($place, $($shader)::+, $cells.div_ceil(lanes), $buffers, $cells, $terms, lanes $(, $setting)*)
    }};
}

/// `d` numbers for each row of a pattern. The shader gets what [`team::share_of_row`] takes.
macro_rules! for_rows {
    ([$lists:expr, $d:expr], $place:expr, $($shader:ident)::+, [$($buffer:expr),*] $(, $setting:expr)*) => {{
        let (lists, (cubes, lanes)) = (&$lists, $lists.cubes_and_lanes($d));
        launch!($place, $($shader)::+, cubes, [lists.rows, $($buffer),*], lists.count, lists.long_rows, $d, lanes $(, $setting)*)
    }};
}

pub(crate) struct Gpu;

impl Array {
    fn bind(&self) -> BufferArg {
        Buffer::of(self).bind()
    }

    fn count(&self) -> usize {
        self.shape().num_elements()
    }
}

/// `None` unless the kernels serve this device.
pub(crate) fn constant(values: &[f32], shape: Shape, device: &Device) -> Option<Array> {
    let place = Place::on(device).filter(|_| !values.is_empty())?;
    Some(place.array(place.upload_floats(values), shape))
}

/// The columns of [`crate::upload`]; `None` unless the kernels serve this device.
pub(crate) fn upload(
    patterns: &[&Pattern],
    columns: &[Vec<f32>],
    device: &Device,
) -> Option<Vec<Array>> {
    let place = Place::on(device).filter(|_| !columns.iter().any(Vec::is_empty))?;
    let words = Vec::from_iter(columns.iter().map(|values| bytemuck::cast_slice(values)));
    let buffers = lists::upload(patterns, &words, &place).into_iter().zip(columns);
    Some(buffers.map(|(buffer, values)| place.array(buffer, [values.len(), 1])).collect())
}

/// P x, or Pᵀ x.
fn sum_rows(matrix: &Sparse, is_transposed: bool, x: &Array, shape: Shape) -> Array {
    let (Sparse { pattern, weights, plus_identity }, place) = (matrix, Place::of(x));
    let (lists, d) = (&lists_of(pattern, &place)[usize::from(is_transposed)], x.dims()[1]);
    let (y, blocks) = (place.empty(lists.count * d), pattern.as_blocks().is_some());
    let reordered = is_transposed && weights.is_some() && !blocks;
    // A binding that the shader does not read still needs some buffer.
    let (weighted, weights) = (weights.is_some(), weights.as_ref().unwrap_or(x));
    for_rows!(
        [lists, d],
        place,
        sparse::propagate,
        [lists.columns, lists.order, weights, x, y],
        weighted,
        reordered,
        blocks,
        *plus_identity
    );
    place.array(y, shape)
}

/// With many cells the device is busy even if each thread makes a whole sum.
fn lanes_of_product(cells: usize, terms: usize) -> usize {
    if cells >= 1 << 16 && terms <= 4096 { THREADS } else { lanes_for(terms) }
}

fn slope_or_curve(activation: Activation) -> (f32, bool) {
    (activation.slope().unwrap_or(0.0), activation.slope().is_none())
}

impl Kernels for Gpu {
    fn propagate(&self, matrix: &Sparse, x: &Array) -> Array {
        sum_rows(matrix, false, x, [matrix.pattern.rows(), x.dims()[1]].into())
    }

    fn propagate_back(&self, matrix: &Sparse, x: &Array, shape: Shape) -> Array {
        sum_rows(matrix, true, x, shape)
    }

    fn entry_dots(&self, pattern: &Pattern, left: &Array, right: &Array, shape: Shape) -> Array {
        let (place, n, d) = (Place::of(left), pattern.entries(), left.dims()[1]);
        let (lists, dots) = (&lists_of(pattern, &place)[0], place.empty(n));
        let blocks = pattern.as_blocks().is_some();
        for_each!(
            n,
            place,
            sparse::entry_dots,
            [lists.rows, lists.columns, left, right, dots],
            lists.count,
            d,
            blocks
        );
        place.array(dots, shape)
    }

    fn softmax(&self, pattern: &Pattern, scores: &Array) -> Array {
        let place = Place::of(scores);
        let (lists, shares) = (&lists_of(pattern, &place)[0], place.empty(pattern.entries()));
        for_rows!([lists, 1], place, sparse::softmax, [scores, shares]);
        place.array(shares, scores.shape())
    }

    fn softmax_gradient(&self, pattern: &Pattern, output: &Array, grad: &Array) -> Array {
        let place = Place::of(output);
        let (lists, result) = (&lists_of(pattern, &place)[0], place.empty(pattern.entries()));
        for_rows!([lists, 1], place, sparse::softmax_gradient, [output, grad, result]);
        place.array(result, output.shape())
    }

    fn max(&self, segments: &Pattern, x: &Array) -> Array {
        let (place, n, d) = (Place::of(x), segments.rows(), x.dims()[1]);
        let (lists, tops) = (&lists_of(segments, &place)[0], place.empty(n * d));
        for_rows!([lists, d], place, sparse::maxima, [x, tops]);
        place.array(tops, [n, d])
    }

    fn max_gradient(&self, segments: &Pattern, x: &Array, output: &Array, grad: &Array) -> Array {
        let (place, d) = (Place::of(x), x.dims()[1]);
        let (lists, dx) = (&lists_of(segments, &place)[0], place.empty(x.count()));
        for_rows!([lists, d], place, sparse::maxima_gradient, [x, output, grad, dx]);
        place.array(dx, x.shape())
    }

    fn activate(&self, x: &Array, bias: Option<&Array>, activation: Activation) -> Array {
        let (place, n, (slope, curved)) = (Place::of(x), x.count(), slope_or_curve(activation));
        let (y, biased, bias) = (place.empty(n), bias.is_some(), bias.unwrap_or(x));
        for_each!(n, place, dense::activate, [x, bias, y], x.dims()[1], slope, biased, curved);
        place.array(y, x.shape())
    }

    fn activate_gradient(&self, output: &Array, grad: Array, activation: Activation) -> Array {
        if activation == Activation::Identity {
            return grad;
        }
        let (place, n) = (Place::of(output), output.count());
        let (dx, (slope, curved)) = (place.empty(n), slope_or_curve(activation));
        for_each!(n, place, dense::activate_gradient, [output, grad, dx], slope, curved);
        place.array(dx, output.shape())
    }

    fn linear(&self, x: &Array, w: &Array, bias: Option<&Array>, activation: Activation) -> Array {
        let (place, n, [d, e]) = (Place::of(x), x.dims()[0], w.dims());
        let (lanes, (slope, curved)) = (lanes_of_product(n * e, d), slope_or_curve(activation));
        let (y, biased, bias) = (place.empty(n * e), bias.is_some(), bias.unwrap_or(w));
        launch!(
            place,
            dense::linear,
            (n * e).div_ceil(lanes),
            [x, w, bias, y],
            n * e,
            d,
            lanes,
            e,
            slope,
            biased,
            curved
        );
        place.array(y, [n, e])
    }

    fn linear_gradient(
        &self,
        [x, w, y]: [&Array; 3],
        grad: Array,
        activation: Activation,
        wanted: [bool; 3],
    ) -> [Option<Array>; 3] {
        let (place, n, [d, e]) = (Place::of(x), x.dims()[0], w.dims());
        let (dx_lanes, dw_lanes) = (lanes_of_product(n * d, e), lanes_of_product(d * e, n));
        let dx_cubes = if wanted[0] { (n * d).div_ceil(dx_lanes) } else { 0 };
        let cubes = dx_cubes + ((d + 1) * e).div_ceil(dw_lanes);
        let [dx, dw, d_bias] =
            [if wanted[0] { n * d } else { 1 }, d * e, e].map(|length| place.empty(length));
        let (slope, curved) = slope_or_curve(activation);
        launch!(
            place,
            dense::linear_gradient,
            cubes,
            [x, w, y, grad, dx, dw, d_bias],
            n,
            d,
            e,
            dx_cubes,
            dx_lanes,
            dw_lanes,
            slope,
            curved
        );
        [
            wanted[0].then(|| place.array(dx, [n, d])),
            Some(place.array(dw, [d, e])),
            Some(place.array(d_bias, [e])),
        ]
    }

    fn column_sums(&self, x: &Array) -> Array {
        let (place, [n, d]) = (Place::of(x), x.dims());
        let sums = place.empty(d);
        for_sums!([d, n], place, dense::column_sums, [x, sums]);
        place.array(sums, [d])
    }

    fn blend(&self, [a, b]: [f32; 2], x: &Array, y: &Array) -> Array {
        let (place, n) = (Place::of(x), x.count());
        let result = place.empty(n);
        for_each!(n, place, dense::blend, [x, y, result], a, b);
        place.array(result, x.shape())
    }

    fn times_number(&self, x: &Array, number: &Array) -> Array {
        let (place, n) = (Place::of(x), x.count());
        let result = place.empty(n);
        for_each!(n, place, dense::times_number, [x, number, result]);
        place.array(result, x.shape())
    }

    fn moments(&self, x: &Array) -> Array {
        let (place, [n, d]) = (Place::of(x), x.dims());
        let moments = place.empty(2 * d);
        for_sums!([d, n], place, norm::moments, [x, moments]);
        place.array(moments, [2, d])
    }

    fn batch_norm(&self, x: &Array, [moments, scale, shift]: &[Array; 3], slope: f32) -> Array {
        let (place, n) = (Place::of(x), x.count());
        let y = place.empty(n);
        for_each!(n, place, norm::batch_norm, [x, moments, scale, shift, y], x.dims()[1], slope);
        place.array(y, x.shape())
    }

    fn batch_norm_gradient(
        &self,
        x: &Array,
        columns: &[Array; 3],
        slope: f32,
        grad: Array,
    ) -> [Array; 3] {
        let (place, [n, d], [moments, scale, shift]) = (Place::of(x), x.dims(), columns);
        let [dx, d_scale, d_shift] = [n * d, d, d].map(|length| place.empty(length));
        for_sums!(
            [d, n],
            place,
            norm::batch_norm_gradient,
            [x, moments, scale, shift, grad, dx, d_scale, d_shift],
            slope
        );
        [place.array(dx, x.shape()), place.array(d_scale, [d]), place.array(d_shift, [d])]
    }

    fn layer_norm(&self, x: &Array, scale: &Array, shift: &Array) -> Array {
        let (place, [n, d]) = (Place::of(x), x.dims());
        let y = place.empty(n * d);
        for_each!(n, place, norm::layer_norm, [x, scale, shift, y], d);
        place.array(y, x.shape())
    }

    fn layer_norm_gradient(&self, x: &Array, scale: &Array, grad: &Array) -> [Array; 3] {
        let (place, [n, d]) = (Place::of(x), x.dims());
        let [dx, z, d_scale, d_shift] = [n * d, n * d, d, d].map(|length| place.empty(length));
        let grad = Buffer::of(grad);
        for_each!(n, place, norm::layer_norm_gradient, [x, scale, grad, dx, z], d);
        for_sums!([d, n], place, norm::layer_norm_sums, [z, grad, d_scale, d_shift]);
        [place.array(dx, x.shape()), place.array(d_scale, [d]), place.array(d_shift, [d])]
    }

    fn cross_entropy(&self, logits: &Array, targets: &[f32]) -> [Array; 2] {
        let (place, [n, classes]) = (Place::of(logits), logits.dims());
        let (targets, [losses, slopes]) =
            (place.upload_floats(targets), [n, n * classes].map(|length| place.empty(length)));
        for_sums!([n, classes], place, dense::cross_entropy, [logits, targets, losses, slopes]);
        [self.column_sums(&place.array(losses, [n, 1])), place.array(slopes, logits.shape())]
    }

    fn select(&self, x: &Array, w: &Array) -> (Vec<u32>, Array) {
        let (place, logits) = (Place::of(x), self.linear(x, w, None, Activation::Identity));
        let [n, k] = logits.dims();
        let (chosen, ones) = (place.empty(n), place.empty(n));
        for_each!(n, place, dense::choose, [logits, chosen, ones], k);
        (place.read(chosen), place.array(ones, [n, 1]))
    }

    fn select_gradient(&self, x: &Array, w: &Array, _: &[u32], grad: &Array) -> [Array; 2] {
        let (place, logits) = (Place::of(x), self.linear(x, w, None, Activation::Identity));
        let [n, k] = logits.dims();
        let slopes = place.empty(n * k);
        for_each!(n, place, dense::choice_slopes, [logits, grad, slopes], k);
        let slopes = place.array(slopes, [n, k]);
        let [dx, dw, _] =
            self.linear_gradient([x, w, &logits], slopes, Activation::Identity, [true; 3]);
        [dx, dw].map(|gradient| gradient.expect("both were wanted"))
    }

    fn adam(&self, step: &AdamStep, w: &Array, grad: &Array, moments: &mut Option<Array>) -> Array {
        let (place, n) = (Place::of(w), w.count());
        let old =
            moments.as_ref().map_or_else(|| place.upload_floats(&vec![0.0; 2 * n]), Buffer::of);
        let (weights, new) = (place.empty(n), place.empty(2 * n));
        let AdamStep { keep, rate, variance_correction } = *step;
        for_each!(
            n,
            place,
            dense::adam,
            [w, grad, old, weights, new],
            BETA_1,
            BETA_2,
            EPSILON,
            keep,
            rate,
            variance_correction
        );
        *moments = Some(place.array(new, [2, n]));
        place.array(weights, w.shape())
    }
}
