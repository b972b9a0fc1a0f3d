use burn::module::{Module, Param};
use burn::tensor::Tensor;
use sshpool_ops::{Activation, activate};

use crate::layer::linear::Rows;
use crate::{Edges, Init};

/// Y = D̃^-½ Ã D̃^-½ X W + b (Kipf and Welling 2017): [n, in] → [n, out].
///
/// Ã is A with its zero diagonal entries set to 1, and D̃ holds the rows' sums of |Ã|. Gradients reach
/// the weights of the edges too.
///
/// ```
/// use sshpool_nn::conv::Gcn;
/// use sshpool_nn::data::Adjacency;
/// use sshpool_nn::ops::{Activation, column};
/// use sshpool_nn::{GraphBatch, Init};
///
/// # let device = sshpool_nn::ops::testing::devices()[0].1.clone();
/// let pair = GraphBatch::new([&Adjacency::from_edges(2, &[(0, 1)])?], column(vec![1.0, 2.0], &device));
/// let gcn = Gcn::new(1, 8, &mut Init::new(0, &device));
/// assert_eq!(gcn.then(&pair.features, &pair.edges, Activation::Relu).dims(), [2, 8]);
/// # Ok::<(), sshpool_nn::Error>(())
/// ```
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
