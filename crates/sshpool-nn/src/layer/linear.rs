use burn::module::{Module, Param};
use burn::tensor::Tensor;
use sshpool_ops::{Activation, activate, linear};

use crate::{Init, SparseRows};

/// Node features, dense or sparse.
pub trait Rows {
    /// `activation(X weight + bias)`
    fn project(&self, weight: &Tensor<2>, bias: Option<&Tensor<1>>, then: Activation) -> Tensor<2>;
}

impl Rows for Tensor<2> {
    fn project(&self, weight: &Tensor<2>, bias: Option<&Tensor<1>>, then: Activation) -> Tensor<2> {
        linear(self, weight, bias, then)
    }
}

impl Rows for SparseRows {
    fn project(&self, weight: &Tensor<2>, bias: Option<&Tensor<1>>, then: Activation) -> Tensor<2> {
        match (bias, then) {
            (None, Activation::Identity) => self.times(weight),
            _ => activate(&self.times(weight), bias, then),
        }
    }
}

/// Y = X W + b: [n, in] → [n, out]. Weights start Glorot-uniform, the bias at zero.
#[derive(Module, Debug)]
pub struct Linear {
    pub(crate) weight: Param<Tensor<2>>,
    pub(crate) bias: Option<Param<Tensor<1>>>,
}

impl Linear {
    /// With a bias.
    pub fn new(inputs: usize, outputs: usize, init: &mut Init) -> Self {
        Self { bias: Some(init.filled([outputs], 0.0)), ..Self::unbiased(inputs, outputs, init) }
    }

    /// The last layer of a block: see [`Init::with_small_start`].
    pub(crate) fn closing(inputs: usize, outputs: usize, factor: f32, init: &mut Init) -> Self {
        let bias = Some(init.filled([outputs], 0.0));
        Self { weight: init.closing([inputs, outputs], factor), bias }
    }

    /// A network's output layer.
    pub(crate) fn output(inputs: usize, outputs: usize, init: &mut Init) -> Self {
        Self::closing(inputs, outputs, 0.1, init)
    }

    /// Without a bias, and with weights that start at `factor` times their usual size.
    pub(crate) fn small(inputs: usize, outputs: usize, factor: f32, init: &mut Init) -> Self {
        Self { weight: init.scaled([inputs, outputs], factor), bias: None }
    }

    pub(crate) fn with_bias(self, init: &mut Init) -> Self {
        Self { bias: Some(init.filled([self.weight.dims()[1]], 0.0)), ..self }
    }

    /// Without a bias.
    pub fn unbiased(inputs: usize, outputs: usize, init: &mut Init) -> Self {
        Self { weight: init.glorot([inputs, outputs], [inputs, outputs]), bias: None }
    }

    /// X W + b
    pub fn forward(&self, x: &dyn Rows) -> Tensor<2> {
        self.then(x, Activation::Identity)
    }

    /// activation(X W + b)
    pub fn then(&self, x: &dyn Rows, activation: Activation) -> Tensor<2> {
        x.project(&self.weight.val(), self.bias().as_ref(), activation)
    }

    /// activation(mix(X W) + b), for convolutions that mix rows between the two.
    pub fn around(
        &self,
        x: &dyn Rows,
        mix: impl FnOnce(&Tensor<2>) -> Tensor<2>,
        activation: Activation,
    ) -> Tensor<2> {
        let mixed = mix(&x.project(&self.weight.val(), None, Activation::Identity));
        activate(&mixed, self.bias().as_ref(), activation)
    }

    pub(crate) fn bias(&self) -> Option<Tensor<1>> {
        self.bias.as_ref().map(Param::val)
    }
}
