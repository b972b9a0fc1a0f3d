//! A dense layer as one operation.

use burn::tensor::Tensor;

use crate::array::Array;
use crate::autodiff::Call;
use crate::kernels::{Kernels, Transposed};
use crate::portable;

/// What follows a layer's bias.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// `x`
    Identity,
    /// `max(x, 0)`
    Relu,
    /// `x` where it is positive, else this positive slope times `x`.
    LeakyRelu(f32),
    /// `tanh x`
    Tanh,
}

impl Activation {
    /// The slope below zero, unless the activation is curved.
    pub(crate) fn slope(self) -> Option<f32> {
        match self {
            Self::Identity => Some(1.0),
            Self::Relu => Some(0.0),
            Self::LeakyRelu(slope) => Some(slope),
            Self::Tanh => None,
        }
    }

    fn gradient(self, kernels: &dyn Kernels, output: &Array, grad: Array) -> Array {
        if self == Self::Identity { grad } else { kernels.activate_gradient(output, &grad, self) }
    }
}

/// `activation(x · weight + bias)`: [n, d], [d, e], \[e\] → [n, e].
pub fn linear(
    x: &Tensor<2>,
    weight: &Tensor<2>,
    bias: Option<&Tensor<1>>,
    activation: Activation,
) -> Tensor<2> {
    let [d, e] = weight.dims();
    assert_eq!(x.dims()[1], d, "x needs a column per row of the weight");
    assert!(bias.is_none_or(|bias| bias.dims() == [e]), "one bias per output");
    let Some((mut call, x)) = Call::start(x) else {
        return portable::activate(&x.clone().matmul(weight.clone()), bias, activation);
    };
    let (kernels, weight, bias) = (call.kernels, call.input(weight), call.optional(bias));
    let y = kernels.linear(&x, &weight, bias.as_ref(), activation);
    call.finish(y.clone(), move |grad, wanted| {
        let grad = activation.gradient(kernels, &y, grad);
        [
            wanted[0].then(|| kernels.product(&grad, &weight, Transposed::Right)),
            wanted[1].then(|| kernels.product(&x, &grad, Transposed::Left)),
            wanted[2].then(|| kernels.column_sums(&grad)),
        ]
    })
}

/// `activation(x + bias)`: [n, d], \[d\] → [n, d].
pub fn activate(x: &Tensor<2>, bias: Option<&Tensor<1>>, activation: Activation) -> Tensor<2> {
    assert!(bias.is_none_or(|bias| bias.dims()[0] == x.dims()[1]), "one bias per column");
    let Some((mut call, x)) = Call::start(x) else {
        return portable::activate(x, bias, activation);
    };
    let (kernels, bias) = (call.kernels, call.optional(bias));
    let y = kernels.activate(&x, bias.as_ref(), activation);
    call.finish(y.clone(), move |grad, wanted| {
        let grad = activation.gradient(kernels, &y, grad);
        let bias = wanted[1].then(|| kernels.column_sums(&grad));
        [Some(grad), bias, None]
    })
}
