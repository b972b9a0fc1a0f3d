use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{Activation, Pattern, activate, gather, segment_softmax};

use super::Linear;
use crate::Init;

/// Additive attention: α_ij = softmax over j of LeakyReLU(a · [t_i ‖ s_j] + b).
#[derive(Module, Debug)]
pub struct PairScore {
    target: Linear,
    source: Linear,
    slope: f32,
}

impl PairScore {
    /// For rows of this width, and LeakyReLU's slope.
    pub fn new(width: usize, slope: f32, init: &mut Init) -> Self {
        Self {
            target: Linear::new(width, 1, init),
            source: Linear::unbiased(width, 1, init),
            slope,
        }
    }

    /// `targets`: [pairs.rows(), d], `sources`: [pairs.width(), d] → [entries, 1].
    pub fn forward(&self, pairs: &Pattern, targets: &Tensor<2>, sources: &Tensor<2>) -> Tensor<2> {
        let scores = gather(&self.target.forward(targets), pairs.entry_rows())
            + gather(&self.source.forward(sources), pairs.columns());
        segment_softmax(pairs, &activate(&scores, None, Activation::LeakyRelu(self.slope)))
    }
}
