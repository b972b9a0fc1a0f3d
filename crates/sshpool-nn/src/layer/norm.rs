use burn::module::{Flag, Module, Param, RunningState};
use burn::tensor::Tensor;
use sshpool_ops::Activation::{self, Identity, Relu};
use sshpool_ops::{batch_norm, batch_norm_with, blend, layer_norm, linear, normalised_layers};

use super::freezing::{is_frozen, set_now};
use super::linear::Linear;
use crate::{Init, Pass};

/// Y = γ (X − μ) / √(σ² + ε) + β for each column: [n, d] → [n, d].
///
/// Training uses the batch's μ and σ²; evaluation uses their running means. So does a frozen
/// layer, which leaves them as they are.
#[derive(Module, Debug)]
pub struct BatchNorm {
    scale: Param<Tensor<1>>,
    shift: Param<Tensor<1>>,
    /// μ above σ²: [2, d].
    moments: RunningState<Tensor<2>>,
    training: Param<Flag>,
    fewest_rows: usize,
}

impl BatchNorm {
    const MOMENTUM: f32 = 0.1;
    /// The numbers of a matrix of 64 MB.
    const LARGE: usize = 1 << 24;

    /// For `width` columns.
    pub fn new(width: usize, init: &mut Init) -> Self {
        Self {
            scale: init.filled([width], 1.0),
            shift: init.filled([width], 0.0),
            moments: RunningState::new(init.tensor([2, width], |at, _| f32::from(at >= width))),
            training: Param::from_bool(true),
            // One row has no spread, and would be flattened to β.
            fewest_rows: 2,
        }
    }

    /// For where a graph has only a row or a few. Under eight rows are then treated as in evaluation:
    /// their own μ and σ² would leave little but their order.
    pub(crate) fn for_few_rows(width: usize, init: &mut Init) -> Self {
        Self { fewest_rows: 8, ..Self::new(width, init) }
    }

    /// activation(Y)
    pub fn then(&self, x: &Tensor<2>, activation: Activation, pass: &Pass) -> Tensor<2> {
        let (scale, shift) = (self.scale.val(), self.shift.val());
        if !self.learns(x, pass) {
            return batch_norm_with(x, &self.running(), &scale, &shift, activation);
        }
        let (y, moments) = batch_norm(x, &scale, &shift, activation);
        self.remember(&moments);
        y
    }

    /// activation(second(ReLU(BN(X first)))). On a large batch it trades time for memory.
    pub(crate) fn between(
        &self,
        x: &Tensor<2>,
        (first, second): (&Tensor<2>, &Linear),
        activation: Activation,
        pass: &Pass,
    ) -> Tensor<2> {
        let is_large = x.dims()[0] * first.dims()[1] >= Self::LARGE;
        let Some(bias) = second.bias().filter(|_| is_large && self.learns(x, pass)) else {
            let hidden = self.then(&linear(x, first, None, Identity), Relu, pass);
            return second.then(&hidden, activation);
        };
        let columns = [&self.scale.val(), &self.shift.val(), &bias];
        let (y, moments) = normalised_layers(x, [first, &second.weight.val()], columns, activation);
        self.remember(&moments);
        y
    }

    fn learns(&self, x: &Tensor<2>, pass: &Pass) -> bool {
        pass.is_training() && !is_frozen(&self.training) && x.dims()[0] >= self.fewest_rows
    }

    fn running(&self) -> Tensor<2> {
        self.moments.value().without_autodiff()
    }

    fn remember(&self, moments: &Tensor<2>) {
        set_now(
            &self.moments,
            blend([1.0 - Self::MOMENTUM, Self::MOMENTUM], &self.running(), moments),
        );
    }
}

/// Y = γ (X − μ) / √(σ² + ε) + β for each row: [n, d] → [n, d].
#[derive(Module, Debug)]
pub struct LayerNorm {
    scale: Param<Tensor<1>>,
    shift: Param<Tensor<1>>,
}

impl LayerNorm {
    /// For `width` columns.
    pub fn new(width: usize, init: &mut Init) -> Self {
        Self { scale: init.filled([width], 1.0), shift: init.filled([width], 0.0) }
    }

    /// Y
    pub fn forward(&self, x: &Tensor<2>) -> Tensor<2> {
        layer_norm(x, &self.scale.val(), &self.shift.val())
    }
}
