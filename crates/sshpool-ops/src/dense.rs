//! A dense layer as one operation.

use burn::tensor::Tensor;

use crate::activation::Activation;
use crate::array::Array;
use crate::autodiff::Call;
use crate::portable;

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
    // Without an activation, only the shape of y matters to the gradient, so y can be freed.
    let kept = (activation != Activation::Identity).then(|| y.clone());
    call.finish(y, move |grad, wanted| {
        let y = kept.unwrap_or_else(|| grad.clone());
        kernels.linear_gradient([&x, &weight, &y], grad, activation, wanted)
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
        let grad = kernels.activate_gradient(&y, grad, activation);
        let bias = wanted[1].then(|| kernels.column_sums(&grad));
        [Some(grad), bias, None]
    })
}

/// `a · x + b · y`, for two matrices of one shape. With both factors 1, it is a residual's sum.
pub fn blend([a, b]: [f32; 2], x: &Tensor<2>, y: &Tensor<2>) -> Tensor<2> {
    assert_eq!(x.dims(), y.dims(), "both terms need one shape");
    let Some((mut call, first)) = Call::start(x) else { return x.clone() * a + y.clone() * b };
    let (kernels, second) = (call.kernels, call.input(y));
    call.finish(kernels.blend([a, b], &first, &second), move |grad, wanted| {
        let times = |factor: f32| match factor {
            1.0 => grad.clone(),
            _ => Array::new(grad.clone().into_tensor::<2>() * factor),
        };
        [wanted[0].then(|| times(a)), wanted[1].then(|| times(b)), None]
    })
}
