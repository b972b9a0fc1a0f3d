use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{Activation, activate, column, linear, row_dots, scale_rows, unit_rows};

use crate::layer::linear::{Linear, Rows};
use crate::{Edges, Init};

/// DiffPool's block: H₁ ‖ H₂ ‖ H₃, with H_t = unit((A + I) H_{t−1} W_t + b_t) and ReLU after H₁, H₂.
///
/// [n, inputs] → [n, 2 · width + last].
#[derive(Module, Debug)]
pub struct SageBlock {
    layers: Vec<Linear>,
}

impl SageBlock {
    /// H₁ and H₂ have `width` columns, and H₃ has `last`.
    pub fn new([inputs, width, last]: [usize; 3], init: &mut Init) -> Self {
        let sizes = [(inputs, width), (width, width), (width, last)];
        Self { layers: sizes.map(|(from, to)| Linear::new(from, to, init)).into() }
    }

    /// Gradients reach the weights of `edges` too.
    pub fn forward(&self, x: &dyn Rows, edges: &Edges) -> Tensor<2> {
        let [first, second] = self.hidden(x, edges);
        let third = self.convolve(2, &second, edges);
        Tensor::cat(vec![first, second, third], 1)
    }

    /// `next` of the block's result, without ever forming a wide H₃.
    ///
    /// H₃ = D Z W̃, for Z = (A + I) H₂ ‖ 1 and W̃ = W₃ above b₃. The rows' inverse lengths D come
    /// from Z W̃ W̃ᵀ Zᵀ, and W̃ goes into the weights of `next`.
    pub(crate) fn feed(&self, next: &Linear, x: &dyn Rows, edges: &Edges) -> Tensor<2> {
        let [width, last] = self.layers[2].weight.dims();
        // A narrow H₃ is cheap, and its W̃ W̃ᵀ is too near singular to give lengths.
        if last < 2 * (width + 1) {
            return next.forward(&self.forward(x, edges));
        }
        let [first, second] = self.hidden(x, edges);
        let ones = column(vec![1.0; second.dims()[0]], &second.device());
        let z = Tensor::cat(vec![edges.with_self_times(&second), ones], 1);
        let bias = self.layers[2].bias().expect("every layer has a bias").unsqueeze();
        let w = Tensor::cat(vec![self.layers[2].weight.val(), bias], 0);
        let times = |left: &Tensor<2>, right| linear(left, &right, None, Activation::Identity);

        let squares = row_dots(&z, &times(&z, times(&w, w.clone().t())));
        let scaled = scale_rows(&z, &squares.clamp_min(1e-24).sqrt().recip());
        let rows = |start, count| next.weight.val().narrow(0, start, count);
        let weight = Tensor::cat(vec![rows(0, 2 * width), times(&w, rows(2 * width, last))], 0);
        let inputs = Tensor::cat(vec![first, second, scaled], 1);
        linear(&inputs, &weight, next.bias().as_ref(), Activation::Identity)
    }

    /// H₁ and H₂.
    fn hidden(&self, x: &dyn Rows, edges: &Edges) -> [Tensor<2>; 2] {
        let first = activate(&self.convolve(0, x, edges), None, Activation::Relu);
        let second = activate(&self.convolve(1, &first, edges), None, Activation::Relu);
        [first, second]
    }

    fn convolve(&self, layer: usize, x: &dyn Rows, edges: &Edges) -> Tensor<2> {
        unit_rows(&self.layers[layer].around(x, |h| edges.with_self_times(h), Activation::Identity))
    }
}

#[cfg(test)]
mod tests {
    use sshpool_data::Adjacency;
    use sshpool_ops::testing::{assert_close, devices};
    use sshpool_ops::values;

    use super::*;

    #[test]
    fn feeding_a_layer_gives_the_same_values_and_gradients() {
        let init = &mut Init::new(0, &devices()[0].1.clone().autodiff());
        let (mut block, next) = (SageBlock::new([3, 4, 24], init), Linear::new(32, 24, init));
        block.layers[2].bias = Some(init.glorot([24], [1, 24]));
        let (x, probe) = (init.glorot([5, 3], [1, 1]).val(), init.glorot([5, 24], [1, 1]).val());
        let (edges, _) = Edges::join(&[&Adjacency::from_edges(5, &[(0, 1), (1, 2)]).unwrap()]);
        let outcome = |y: Tensor<2>| {
            let gradients = (y.clone() * probe.clone()).sum().backward();
            let weights = block.layers.iter().chain([&next]).map(|layer| layer.weight.val());
            let slopes = weights.flat_map(|weight| values(&weight.grad(&gradients).unwrap()));
            let bias = block.layers[2].bias().unwrap().grad(&gradients).unwrap();
            [values(&y), slopes.collect(), values(&bias)].concat()
        };
        let expected = outcome(next.forward(&block.forward(&x, &edges)));
        assert_close("fed", &outcome(block.feed(&next, &x, &edges)), &expected, 1e-4);
    }
}
