//! Kernels over plain slices, which serve both flex and ndarray.

pub(crate) mod attention;
mod batch_norm;
mod blocks;
mod dense;
mod fresh;
mod loss;
mod matmul;
pub(crate) mod norm;
mod pointwise;
pub(crate) mod segment;
mod select;
mod sparse;
pub(crate) mod summary;

use batch_norm::Columns;
pub(crate) use blocks::plus_transposes;
use blocks::rows;
use burn::tensor::Shape;
use fresh::changed;
use pointwise::{activate, activate_gradient, adam, blend, column_sums};
use segment::{softmax, softmax_gradient};
use select::{choose, gradients};

use crate::activation::Activation;
use crate::adam_step::AdamStep;
use crate::array::Array;
use crate::kernels::{Kernels, Sparse};
use crate::pattern::Pattern;
use crate::simd::vectorised;
use crate::threads::{self, Parts};

pub(crate) struct Cpu;

impl Kernels for Cpu {
    fn propagate(&self, matrix: &Sparse, x: &Array) -> Array {
        let (d, weights) = (x.dims()[1], matrix.weights.as_ref().map(Array::floats));
        let y = sparse::propagate(
            &matrix.pattern,
            weights.as_deref(),
            matrix.plus_identity,
            &x.floats(),
            d,
        );
        x.like(y, [matrix.pattern.rows(), d])
    }

    fn propagate_back(&self, matrix: &Sparse, x: &Array, shape: Shape) -> Array {
        let (d, weights) = (x.dims()[1], matrix.weights.as_ref().map(Array::floats));
        x.like(
            sparse::propagate_back(
                &matrix.pattern,
                weights.as_deref(),
                matrix.plus_identity,
                &x.floats(),
                d,
            ),
            shape,
        )
    }

    fn entry_dots(&self, pattern: &Pattern, left: &Array, right: &Array, shape: Shape) -> Array {
        let dots = sparse::entry_dots(pattern, &left.floats(), &right.floats(), left.dims()[1]);
        left.like(dots, shape)
    }

    fn softmax(&self, pattern: &Pattern, scores: &Array) -> Array {
        scores.like(vectorised!(softmax(pattern, &scores.floats())), scores.shape())
    }

    fn softmax_gradient(&self, pattern: &Pattern, output: &Array, grad: &Array) -> Array {
        let result = vectorised!(softmax_gradient(pattern, &output.floats(), &grad.floats()));
        output.like(result, output.shape())
    }

    fn max(&self, segments: &Pattern, x: &Array) -> Array {
        let d = x.dims()[1];
        x.like(segment::maxima(segments, None, &x.floats(), d), [segments.rows(), d])
    }

    fn max_gradient(&self, segments: &Pattern, x: &Array, output: &Array, grad: &Array) -> Array {
        let (d, [a, b, c]) = (x.dims()[1], [x, output, grad].map(Array::floats));
        x.like(segment::maxima_gradient(segments, None, [&a, &b, &c], d), x.shape())
    }

    fn activate(&self, x: &Array, bias: Option<&Array>, activation: Activation) -> Array {
        let bias = bias.map(Array::floats);
        let change = |_, run: &mut [f32]| vectorised!(activate(run, bias.as_deref(), activation));
        x.like(changed(&x.floats(), x.dims()[1], change), x.shape())
    }

    fn activate_gradient(&self, output: &Array, grad: Array, activation: Activation) -> Array {
        if activation == Activation::Identity {
            return grad;
        }
        let (y, mut grad) = (output.floats(), grad.into_writable());
        threads::by_rows(grad.floats_mut(), 1, (y.len(), Parts::Many), |cells, grad| {
            vectorised!(activate_gradient(&y[cells], grad, activation));
        });
        grad
    }

    fn linear(&self, x: &Array, w: &Array, bias: Option<&Array>, activation: Activation) -> Array {
        let ([n, d], bias) = (x.dims(), bias.map(Array::floats));
        let y = dense::product([&x.floats(), &w.floats()], d, false, bias.as_deref(), activation);
        x.like(y, [n, w.dims()[1]])
    }

    fn linear_gradient(
        &self,
        [x, w, y]: [&Array; 3],
        grad: Array,
        activation: Activation,
        wanted: [bool; 3],
    ) -> [Option<Array>; 3] {
        let (grad, [d, e]) = (self.activate_gradient(y, grad, activation), w.dims());
        let g = grad.floats();
        let dx = || dense::product([&g, &w.floats()], e, true, None, Activation::Identity);
        let dw = || dense::transposed_product([&x.floats(), &g], [d, e]);
        [
            wanted[0].then(|| x.like(dx(), x.shape())),
            wanted[1].then(|| x.like(dw(), [d, e])),
            wanted[2].then(|| self.column_sums(&grad)),
        ]
    }

    fn column_sums(&self, x: &Array) -> Array {
        let (d, numbers) = (x.dims()[1], x.floats());
        let mut sums = vec![0.0; d];
        threads::by_rows(&mut sums, 1, (numbers.len() / 2, Parts::Few), |columns, sums| {
            vectorised!(column_sums(&numbers, d, columns.start, sums));
        });
        x.like(sums, [d])
    }

    fn blend(&self, factors: [f32; 2], x: &Array, y: &Array) -> Array {
        let (d, y) = (x.dims()[1], y.floats());
        let change = |span, run: &mut [f32]| vectorised!(blend(factors, run, rows(&y, &span, d)));
        x.like(changed(&x.floats(), d, change), x.shape())
    }

    fn moments(&self, x: &Array) -> Array {
        let d = x.dims()[1];
        x.like(batch_norm::moments(&x.floats(), d), [2, d])
    }

    fn batch_norm(&self, x: &Array, columns: &[Array; 3], slope: f32) -> Array {
        let [moments, scale, shift] = columns.each_ref().map(Array::floats);
        x.like(Columns::new([&moments, &scale, &shift], slope).normalise(&x.floats()), x.shape())
    }

    fn batch_norm_gradient(
        &self,
        x: &Array,
        columns: &[Array; 3],
        slope: f32,
        grad: Array,
    ) -> [Array; 3] {
        let ([moments, scale, shift], mut grad) =
            (columns.each_ref().map(Array::floats), grad.into_writable());
        let sums = Columns::new([&moments, &scale, &shift], slope)
            .gradients(&x.floats(), grad.floats_mut());
        let [d_scale, d_shift] = sums.map(|sums| x.like(sums, [scale.len()]));
        [grad, d_scale, d_shift]
    }

    fn layer_norm(&self, x: &Array, scale: &Array, shift: &Array) -> Array {
        x.like(norm::by_row(&x.floats(), &scale.floats(), &shift.floats()), x.shape())
    }

    fn layer_norm_gradient(&self, x: &Array, scale: &Array, grad: &Array) -> [Array; 3] {
        let [dx, d_scale, d_shift] =
            norm::by_row_gradient(&x.floats(), &scale.floats(), &grad.floats());
        [x.like(dx, x.shape()), x.like(d_scale, scale.shape()), x.like(d_shift, scale.shape())]
    }

    fn cross_entropy(&self, logits: &Array, targets: &[f32]) -> [Array; 2] {
        let (loss, slopes) = loss::cross_entropy(&logits.floats(), targets, logits.dims()[1]);
        [logits.like(vec![loss], [1]), logits.like(slopes, logits.shape())]
    }

    fn times_number(&self, x: &Array, number: &Array) -> Array {
        let number = number.floats()[0];
        x.like(x.floats().iter().map(|value| value * number).collect(), x.shape())
    }

    fn select(&self, x: &Array, w: &Array) -> (Vec<u32>, Array) {
        let (n, dims) = (x.dims()[0], w.dims());
        (choose(&x.floats(), &w.floats(), dims), x.like(vec![1.0; n], [n, 1]))
    }

    fn select_gradient(&self, x: &Array, w: &Array, chosen: &[u32], grad: &Array) -> [Array; 2] {
        let (dims, [a, b, c]) = (w.dims(), [x, w, grad].map(Array::floats));
        let [dx, dw] = vectorised!(gradients([&a, &b, &c], chosen, dims));
        [x.like(dx, x.shape()), x.like(dw, dims)]
    }

    fn adam(&self, step: &AdamStep, w: &Array, grad: &Array, moments: &mut Option<Array>) -> Array {
        let (old, grad) = (w.floats(), grad.floats());
        let zeros = || w.like(vec![0.0; 2 * old.len()], [2, old.len()]);
        let moments = moments.get_or_insert_with(zeros).floats_mut();
        let (means, squares) = moments.split_at_mut(old.len());
        let new = vectorised!(adam(*step, &old, &grad, [means, squares]));
        w.like(new, w.shape())
    }
}
