use burn::module::{Flag, Module, Param, RunningState};
use burn::tensor::Tensor;
use sshpool_ops::{Activation, batch_norm, batch_norm_with, blend, layer_norm};

use super::freezing::{is_frozen, set_now};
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
        let running = self.moments.value().without_autodiff();
        if !pass.is_training() || is_frozen(&self.training) || x.dims()[0] < self.fewest_rows {
            return batch_norm_with(x, &running, &scale, &shift, activation);
        }
        let (y, moments) = batch_norm(x, &scale, &shift, activation);
        set_now(&self.moments, blend([1.0 - Self::MOMENTUM, Self::MOMENTUM], &running, &moments));
        y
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
