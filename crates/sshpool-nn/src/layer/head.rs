use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::Activation::Relu;

use super::{Dropout, Linear};
use crate::{Init, Output, Pass};

/// logits = Dropout(ReLU(g W₁ + b₁)) W₂ + b₂ (Eq. 12): [G, inputs] → [G, classes].
#[derive(Module, Debug)]
pub struct Head {
    hidden: Linear,
    second: Option<Linear>,
    output: Linear,
    dropout: Dropout,
}

impl Head {
    /// With one hidden layer.
    pub fn new([inputs, hidden, classes]: [usize; 3], dropout: f64, init: &mut Init) -> Self {
        let (hidden, output) =
            (Linear::new(inputs, hidden, init), Linear::output(hidden, classes, init));
        Self { hidden, second: None, output, dropout: Dropout::new(dropout) }
    }

    /// With a second hidden layer, half as wide.
    pub fn tapered([inputs, hidden, classes]: [usize; 3], dropout: f64, init: &mut Init) -> Self {
        let half = (hidden / 2).max(1);
        Self {
            hidden: Linear::new(inputs, hidden, init),
            second: Some(Linear::new(hidden, half, init)),
            output: Linear::output(half, classes, init),
            dropout: Dropout::new(dropout),
        }
    }

    /// Classifies each graph's vector.
    pub fn forward(&self, embedding: Tensor<2>, pass: &mut Pass) -> Output {
        let mut hidden = embedding.clone();
        for layer in std::iter::once(&self.hidden).chain(&self.second) {
            hidden = self.dropout.forward(layer.then(&hidden, Relu), pass);
        }
        Output::new(self.output.forward(&hidden), embedding)
    }
}
