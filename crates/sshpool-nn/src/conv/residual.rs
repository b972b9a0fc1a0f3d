use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{Activation::Relu, blend};

use crate::layer::{linear::Linear, norm::BatchNorm};
use crate::{Edges, Init, Pass};

/// Y = X + ReLU(BN((A + I) X W_n + X W_s)) W_o + b: [n, d] → [n, d].
///
/// Unlike GIN, it can tell a node from its neighbours. Where edges have directions, A_in X W_a over
/// those that end at a node is added inside BN. W_o starts small, so a deep stack starts near Y = X.
#[derive(Module, Debug)]
pub struct ResidualConv {
    around: Linear,
    own: Linear,
    incoming: Option<Linear>,
    norm: BatchNorm,
    output: Linear,
}

impl ResidualConv {
    /// For features of this width.
    pub fn new(width: usize, directed: bool, init: &mut Init) -> Self {
        // BN cancels the size of what comes before it, and small weights are quicker to turn.
        let mut inner = || Linear::small(width, width, 0.3, init);
        Self {
            around: inner(),
            own: inner(),
            incoming: directed.then(inner),
            norm: BatchNorm::for_few_rows(width, init),
            output: Linear::small(width, width, 0.04, init).with_bias(init),
        }
    }

    /// Y. `incoming` is A_in, for a layer that was made for directions.
    pub fn forward(
        &self,
        x: &Tensor<2>,
        edges: &Edges,
        incoming: Option<&Edges>,
        pass: &Pass,
    ) -> Tensor<2> {
        let mut sums =
            blend([1.0; 2], &self.around.forward(&edges.with_self_times(x)), &self.own.forward(x));
        if let Some((weights, edges)) = self.incoming.as_ref().zip(incoming) {
            sums = blend([1.0; 2], &sums, &weights.forward(&edges.times(x)));
        }
        blend([1.0; 2], x, &self.output.forward(&self.norm.then(&sums, Relu, pass)))
    }
}
