use burn::module::{Flag, Module, Param};
use burn::tensor::Tensor;

use super::freezing::is_frozen;
use crate::Pass;

/// [`Pass::dropout`] as a module, which freezing turns off: [n, d] → [n, d].
#[derive(Module, Debug)]
pub struct Dropout {
    rate: f64,
    training: Param<Flag>,
}

impl Dropout {
    /// Drops this share of the numbers, from 0 to below 1.
    pub fn new(rate: f64) -> Self {
        Self { rate, training: Param::from_bool(true) }
    }

    /// Whether it drops anything in this pass.
    pub fn is_on(&self, pass: &Pass) -> bool {
        pass.is_training() && self.rate > 0.0 && !is_frozen(&self.training)
    }

    /// `x` with some numbers zeroed and the others scaled up, or else `x` itself.
    pub fn forward(&self, x: Tensor<2>, pass: &mut Pass) -> Tensor<2> {
        if self.is_on(pass) { pass.dropout(x, self.rate) } else { x }
    }
}
