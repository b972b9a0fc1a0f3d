use burn::module::{Module, Param};
use burn::tensor::Tensor;
use sshpool_ops::{Activation, activate};

use crate::layer::Rows;
use crate::{Edges, Init};

/// Y = D̃^-½ Ã D̃^-½ X W + b (Kipf and Welling 2017): [n, in] → [n, out].
///
/// Ã is A with its zero diagonal entries set to 1, and D̃ holds its row sums.
#[derive(Module, Debug)]
pub struct Gcn {
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<1>>,
}

impl Gcn {
    /// From `inputs` to `outputs` columns.
    pub fn new(inputs: usize, outputs: usize, init: &mut Init) -> Self {
        let weight = init.glorot([inputs, outputs], [inputs, outputs]);
        Self { weight, bias: init.filled([outputs], 0.0) }
    }

    /// activation(Y)
    pub fn then(&self, x: &dyn Rows, edges: &Edges, activation: Activation) -> Tensor<2> {
        let projected = x.project(&self.weight.val(), None, Activation::Identity);
        activate(&edges.normalised_times(&projected), Some(&self.bias.val()), activation)
    }
}
