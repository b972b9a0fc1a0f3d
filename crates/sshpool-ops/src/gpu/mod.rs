//! Launches of the CubeCL kernels, which serve both wgpu and CUDA.

mod buffer;
mod shaders;

pub(crate) use buffer::holds;
use buffer::{Buffer, Place, Uploads};
use burn::tensor::Shape;
use cubecl::prelude::BufferArg;

use crate::activation::Activation;
use crate::adam_step::{AdamStep, BETA_1, BETA_2, EPSILON};
use crate::array::Array;
use crate::kernels::{Kernels, Sparse, Transposed};
use crate::pattern::Pattern;

/// The longest sum that one thread makes; longer ones are summed in runs, and the runs summed.
const RUN: usize = 256;

/// Launches a shader on `threads` threads. It takes its buffers, that count, then its settings.
macro_rules! launch {
    ($place:expr, $shader:ident, $threads:expr, [$($buffer:expr),*] $(, $setting:expr)*) => {{
        let (cubes, cube) = $place.grid($threads);
        shaders::$shader::launch($place.client(), cubes, cube, $($buffer,)* $threads $(, $setting)*);
    }};
}

pub(crate) struct Gpu;

fn bind(array: &Array) -> BufferArg {
    Buffer::of(array).bind()
}

fn offsets(place: &Place, pattern: &Pattern) -> BufferArg {
    Uploads::of(pattern).offsets.bind(place, pattern.offsets())
}

fn columns(place: &Place, pattern: &Pattern) -> BufferArg {
    Uploads::of(pattern).columns.bind(place, pattern.columns())
}

fn count(array: &Array) -> usize {
    array.shape().num_elements()
}

/// Cuts the rows into runs. Returns the offsets of the runs, and each row's runs.
fn cut_long_rows(pattern: &Pattern) -> Option<(Vec<u32>, Pattern)> {
    (0..pattern.rows()).find(|&row| pattern.span(row).len() > RUN)?;
    let (mut starts, mut runs) = (Vec::new(), vec![0]);
    for row in 0..pattern.rows() {
        starts.extend(pattern.span(row).step_by(RUN).map(|start| start as u32));
        runs.push(starts.len() as u32);
    }
    starts.push(pattern.entries() as u32);
    Some((starts, Pattern::segments(runs)))
}

/// P x, where `order` says which weight belongs to each entry.
fn sum_rows(matrix: &Sparse, order: Option<BufferArg>, x: &Array, shape: Shape) -> Array {
    let Sparse { pattern, weights, plus_identity } = matrix;
    let (place, d, cut) = (Place::of(x), x.dims()[1], cut_long_rows(pattern));
    let (rows, starts) = match &cut {
        Some((starts, _)) => (starts.len() - 1, place.upload(starts).bind()),
        None => (pattern.rows(), offsets(&place, pattern)),
    };
    let (y, weighted, reordered) = (place.empty(rows * d), weights.is_some(), order.is_some());
    // A binding that the shader does not read still needs some buffer.
    let order = order.unwrap_or_else(|| columns(&place, pattern));
    let (weights, columns) = (bind(weights.as_ref().unwrap_or(x)), columns(&place, pattern));
    let plus_x = *plus_identity && cut.is_none();
    launch!(
        place,
        propagate,
        rows * d,
        [starts, columns, order, weights, bind(x), y.bind()],
        d,
        weighted,
        reordered,
        plus_x
    );
    let Some((_, runs)) = cut else { return place.array(y, shape) };
    let y = sum_rows(&Sparse::new(&runs, None), None, &place.array(y, [rows, d]), shape);
    if *plus_identity { Array::new(y.into_tensor::<2>() + x.clone().into_tensor()) } else { y }
}

/// The column sums of [rows, d] numbers.
fn sum_columns(place: &Place, mut x: Buffer, [mut rows, d]: [usize; 2]) -> Buffer {
    while rows > 1 {
        let runs = rows.div_ceil(RUN);
        let sums = place.empty(runs * d);
        launch!(place, column_sums, runs * d, [x.bind(), sums.bind()], rows, d, RUN);
        (x, rows) = (sums, runs);
    }
    x
}

impl Kernels for Gpu {
    fn propagate(&self, matrix: &Sparse, x: &Array) -> Array {
        sum_rows(matrix, None, x, [matrix.pattern.rows(), x.dims()[1]].into())
    }

    fn propagate_back(&self, matrix: &Sparse, x: &Array, shape: Shape) -> Array {
        let Sparse { pattern, weights, plus_identity } = matrix;
        let uploads = Uploads::of(pattern);
        let (transposed, order) = uploads.transposed.get_or_init(|| pattern.transposed());
        let order = weights.as_ref().map(|_| uploads.order.bind(&Place::of(x), order));
        let transposed =
            Sparse { plus_identity: *plus_identity, ..Sparse::new(transposed, weights.clone()) };
        sum_rows(&transposed, order, x, shape)
    }

    fn entry_dots(&self, pattern: &Pattern, left: &Array, right: &Array, shape: Shape) -> Array {
        let (place, n, d) = (Place::of(left), pattern.entries(), left.dims()[1]);
        let rows = Uploads::of(pattern).entry_rows.bind(&place, pattern.entry_rows());
        let (columns, dots) = (columns(&place, pattern), place.empty(n));
        launch!(place, entry_dots, n, [rows, columns, bind(left), bind(right), dots.bind()], d);
        place.array(dots, shape)
    }

    fn softmax(&self, pattern: &Pattern, scores: &Array) -> Array {
        let place = Place::of(scores);
        let (rows, shares) = (offsets(&place, pattern), place.empty(pattern.entries()));
        launch!(place, softmax, pattern.rows(), [rows, bind(scores), shares.bind()]);
        place.array(shares, scores.shape())
    }

    fn softmax_gradient(&self, pattern: &Pattern, output: &Array, grad: &Array) -> Array {
        let (place, n) = (Place::of(output), pattern.rows());
        let (rows, result) = (offsets(&place, pattern), place.empty(pattern.entries()));
        launch!(place, softmax_gradient, n, [rows, bind(output), bind(grad), result.bind()]);
        place.array(result, output.shape())
    }

    fn max(&self, segments: &Pattern, x: &Array) -> Array {
        let (place, n, d) = (Place::of(x), segments.rows(), x.dims()[1]);
        let tops = place.empty(n * d);
        launch!(place, maxima, n * d, [offsets(&place, segments), bind(x), tops.bind()], d);
        place.array(tops, [n, d])
    }

    fn max_gradient(&self, segments: &Pattern, x: &Array, output: &Array, grad: &Array) -> Array {
        let (place, n, d) = (Place::of(x), count(output), x.dims()[1]);
        let (rows, dx) = (offsets(&place, segments), place.empty(count(x)));
        launch!(place, maxima_gradient, n, [rows, bind(x), bind(output), bind(grad), dx.bind()], d);
        place.array(dx, x.shape())
    }

    fn product(&self, left: &Array, right: &Array, transposed: Transposed) -> Array {
        let (place, [n, d], [m, e]) = (Place::of(left), left.dims(), right.dims());
        let (rows, width, inner, steps) = match transposed {
            Transposed::Neither => (n, e, d, [d, 1, e, 1]),
            Transposed::Left => (d, e, n, [1, d, e, 1]),
            Transposed::Right => (n, m, d, [d, 1, 1, e]),
        };
        let run = if transposed == Transposed::Left { RUN } else { inner };
        let (runs, cells) = (inner.div_ceil(run), rows * width);
        let out = place.empty(runs * cells);
        launch!(
            place,
            product,
            runs * cells,
            [bind(left), bind(right), out.bind()],
            rows,
            width,
            inner,
            run,
            steps[0],
            steps[1],
            steps[2],
            steps[3]
        );
        place.array(sum_columns(&place, out, [runs, cells]), [rows, width])
    }

    fn activate(&self, x: &Array, bias: Option<&Array>, activation: Activation) -> Array {
        let (place, n, slope) = (Place::of(x), count(x), activation.slope());
        let y = place.empty(n);
        launch!(
            place,
            activate,
            n,
            [bind(x), bind(bias.unwrap_or(x)), y.bind()],
            x.dims()[1],
            slope.unwrap_or(0.0),
            bias.is_some(),
            slope.is_none()
        );
        place.array(y, x.shape())
    }

    fn activate_gradient(&self, output: &Array, grad: &Array, activation: Activation) -> Array {
        let (place, n, slope) = (Place::of(output), count(output), activation.slope());
        let (dx, curved, slope) = (place.empty(n), slope.is_none(), slope.unwrap_or(0.0));
        launch!(place, activate_gradient, n, [bind(output), bind(grad), dx.bind()], slope, curved);
        place.array(dx, output.shape())
    }

    fn linear(&self, x: &Array, w: &Array, bias: Option<&Array>, activation: Activation) -> Array {
        let product = self.product(x, w, Transposed::Neither);
        if bias.is_none() && activation == Activation::Identity {
            return product;
        }
        self.activate(&product, bias, activation)
    }

    fn column_sums(&self, x: &Array) -> Array {
        let place = Place::of(x);
        place.array(sum_columns(&place, Buffer::of(x), x.dims()), [x.dims()[1]])
    }

    fn select(&self, x: &Array, w: &Array) -> (Vec<u32>, Array) {
        let (place, logits) = (Place::of(x), self.product(x, w, Transposed::Neither));
        let [n, k] = logits.dims();
        let (chosen, ones) = (place.empty(n), place.empty(n));
        launch!(place, choose, n, [bind(&logits), chosen.bind(), ones.bind()], k);
        (place.read(chosen), place.array(ones, [n, 1]))
    }

    fn select_gradient(&self, x: &Array, w: &Array, chosen: &[u32], grad: &Array) -> [Array; 2] {
        let (place, logits) = (Place::of(x), self.product(x, w, Transposed::Neither));
        let [n, k] = logits.dims();
        let (chosen, slopes) = (place.upload(chosen).bind(), place.empty(n * k));
        launch!(place, choice_slopes, n, [bind(&logits), chosen, bind(grad), slopes.bind()], k);
        let slopes = place.array(slopes, [n, k]);
        [self.product(&slopes, w, Transposed::Right), self.product(x, &slopes, Transposed::Left)]
    }

    fn adam(&self, step: &AdamStep, w: &Array, grad: &Array, moments: &mut Option<Array>) -> Array {
        let (place, n) = (Place::of(w), count(w));
        let old = moments.as_ref().map_or_else(|| place.upload(&vec![0; 2 * n]), Buffer::of);
        let (weights, new) = (place.empty(n), place.empty(2 * n));
        launch!(
            place,
            adam,
            n,
            [bind(w), bind(grad), old.bind(), weights.bind(), new.bind()],
            BETA_1,
            BETA_2,
            EPSILON,
            step.keep,
            step.rate,
            step.variance_correction
        );
        *moments = Some(place.array(new, [2, n]));
        place.array(weights, w.shape())
    }
}
