use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{Activation, activate, unit_rows};

use crate::layer::{Linear, Rows};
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
        let mut outputs: Vec<Tensor<2>> = Vec::new();
        for (at, layer) in self.layers.iter().enumerate() {
            let input = outputs.last().map_or(x, |h| h);
            let h =
                unit_rows(&layer.around(input, |h| edges.with_self_times(h), Activation::Identity));
            outputs.push(if at < 2 { activate(&h, None, Activation::Relu) } else { h });
        }
        Tensor::cat(outputs, 1)
    }
}
