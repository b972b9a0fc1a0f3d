//! Kernels over plain slices, which serve both flex and ndarray.

pub(crate) mod attention;
mod blocks;
mod matmul;
pub(crate) mod norm;
mod pointwise;
pub(crate) mod segment;
mod select;
mod sparse;

pub(crate) use blocks::plus_transposes;
use burn::tensor::Shape;
use matmul::{product, product_over_rows};
use pointwise::{activate, activate_gradient, adam, column_sums};
use segment::{softmax, softmax_gradient};
use select::{choose, gradients};

use crate::activation::Activation;
use crate::adam_step::AdamStep;
use crate::array::Array;
use crate::kernels::{Kernels, Sparse, Transposed};
use crate::pattern::Pattern;
use crate::simd::vectorised;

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

    fn product(&self, left: &Array, right: &Array, transposed: Transposed) -> Array {
        let ([n, d], [m, e], a, b) = (left.dims(), right.dims(), left.floats(), right.floats());
        if transposed == Transposed::Left {
            return left.like(vectorised!(product_over_rows(&a, &b, [d, e])), [d, e]);
        }
        let flip = transposed == Transposed::Right;
        left.like(vectorised!(product(&a, &b, d, flip)), [n, if flip { m } else { e }])
    }

    fn activate(&self, x: &Array, bias: Option<&Array>, activation: Activation) -> Array {
        activated(x.like(x.floats().into_owned(), x.shape()), bias, activation)
    }

    fn activate_gradient(&self, output: &Array, grad: &Array, activation: Activation) -> Array {
        let result = vectorised!(activate_gradient(&output.floats(), &grad.floats(), activation));
        output.like(result, output.shape())
    }

    fn linear(&self, x: &Array, w: &Array, bias: Option<&Array>, activation: Activation) -> Array {
        activated(self.product(x, w, Transposed::Neither), bias, activation)
    }

    fn column_sums(&self, x: &Array) -> Array {
        let d = x.dims()[1];
        x.like(vectorised!(column_sums(&x.floats(), d)), [d])
    }

    fn select(&self, x: &Array, w: &Array) -> (Vec<u32>, Array) {
        let (n, dims) = (x.dims()[0], w.dims());
        (vectorised!(choose(&x.floats(), &w.floats(), dims)), x.like(vec![1.0; n], [n, 1]))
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
        w.like(vectorised!(adam(*step, &old, &grad, moments)), w.shape())
    }
}

fn activated(mut fresh: Array, bias: Option<&Array>, activation: Activation) -> Array {
    let (x, bias) = (fresh.floats_mut(), bias.map(Array::floats));
    vectorised!(activate(x, bias.as_deref(), activation));
    fresh
}
