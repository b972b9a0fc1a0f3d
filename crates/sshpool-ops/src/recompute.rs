//! Two dense layers that keep nothing between them for the backward pass.

use burn::tensor::Tensor;

use crate::activation::Activation::{self, Identity, Relu};
use crate::autodiff::Call;
use crate::{batch_norm, linear};

/// `activation(ReLU(BN(x · first)) · second + bias)`, and the moments that [`batch_norm`] returns.
///
/// The numbers are those of the three operations in turn. Those keep four matrices with a row for
/// each of `x`; this keeps only `x`, and works the others out again when their gradients are due.
pub fn normalised_layers(
    x: &Tensor<2>,
    [first, second]: [&Tensor<2>; 2],
    [scale, shift, bias]: [&Tensor<1>; 3],
    activation: Activation,
) -> (Tensor<2>, Tensor<2>) {
    let Some((mut inputs, rows)) = Call::start(x) else {
        let (hidden, moments) = batch_norm(&linear(x, first, None, Identity), scale, shift, Relu);
        return (linear(&hidden, second, Some(bias), activation), moments);
    };
    let [width, outputs] = second.dims();
    assert_eq!(
        [first.dims()[1], scale.dims()[0], shift.dims()[0]],
        [width; 3],
        "the hidden widths differ"
    );
    assert_eq!(bias.dims(), [outputs], "one bias per output");
    let (kernels, first_weight) = (inputs.kernels, inputs.input(first));
    let project = move || kernels.linear(&rows, &first_weight, None, Identity);
    let start = |tensor: Tensor<2>| Call::start(&tensor).expect("the kernels are those of x");

    let (mut call, projected) = start(linear(x, first, None, Identity));
    let moments = kernels.moments(&projected);
    let columns = [moments.clone(), call.input(scale), call.input(shift)];
    let normalised = kernels.batch_norm(&projected, &columns, 0.0);
    drop(projected);
    let (project_again, same_columns) = (project.clone(), columns.clone());
    let hidden = call.finish(normalised, move |grad, _| {
        kernels.batch_norm_gradient(&project_again(), &same_columns, 0.0, grad).map(Some)
    });

    let (mut call, hidden) = start(hidden);
    let (weight, bias) = (call.input(second), call.input(bias));
    let y = call.finish(
        kernels.linear(&hidden, &weight, Some(&bias), activation),
        move |grad, wanted| {
            let hidden = kernels.batch_norm(&project(), &columns, 0.0);
            let y = kernels.linear(&hidden, &weight, Some(&bias), activation);
            let grad = kernels.activate_gradient(&y, grad, activation);
            drop(y);
            kernels.linear_gradient([&hidden, &weight, &grad], grad.clone(), Identity, wanted)
        },
    );
    (y, moments.into_tensor())
}
