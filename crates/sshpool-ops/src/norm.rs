//! Batch, layer and length normalisation, each as one operation.

use burn::tensor::Tensor;

use crate::activation::Activation;
use crate::array::Array;
use crate::autodiff::Call;
use crate::cpu::norm as cpu;
use crate::dense::activate;
use crate::floors::SHORTEST;
use crate::portable;
use crate::sparse::{row_dots, scale_rows};

/// `activation(scale · (x − mean) / √(variance + ε) + shift)`, with each column's own statistics.
///
/// `x`: [n, d], `scale` and `shift`: \[d\]. Also returns the means above the variances: [2, d].
pub fn batch_norm(
    x: &Tensor<2>,
    scale: &Tensor<1>,
    shift: &Tensor<1>,
    activation: Activation,
) -> (Tensor<2>, Tensor<2>) {
    check_widths(x, scale, shift);
    let Some(slope) = activation.slope() else {
        let (y, moments) = batch_norm(x, scale, shift, Activation::Identity);
        return (activate(&y, None, activation), moments);
    };
    let Some((mut call, x)) = Call::start(x) else {
        let moments = portable::moments(x);
        let y = portable::batch_norm(x, &moments, scale, shift, activation);
        return (y, moments.without_autodiff());
    };
    let (kernels, moments) = (call.kernels, call.kernels.moments(&x));
    let columns = [moments.clone(), call.input(scale), call.input(shift)];
    let y = call.finish(kernels.batch_norm(&x, &columns, slope), move |grad, _| {
        kernels.batch_norm_gradient(&x, &columns, slope, grad).map(Some)
    });
    (y, moments.into_tensor())
}

/// As [`batch_norm`], with the given means above the given variances: [2, d].
pub fn batch_norm_with(
    x: &Tensor<2>,
    moments: &Tensor<2>,
    scale: &Tensor<1>,
    shift: &Tensor<1>,
    activation: Activation,
) -> Tensor<2> {
    check_widths(x, scale, shift);
    assert_eq!(moments.dims(), [2, x.dims()[1]], "a mean and a variance per column");
    let needs_no_gradient = !x.is_autodiff() && !scale.is_autodiff() && !shift.is_autodiff();
    let (Some((mut call, x)), Some(slope)) =
        (Call::start(x).filter(|_| needs_no_gradient), activation.slope())
    else {
        return portable::batch_norm(x, moments, scale, shift, activation);
    };
    let moments = Array::new(moments.clone());
    moments.assert_goes_with(&x);
    let columns = [moments, call.input(scale), call.input(shift)];
    call.kernels.batch_norm(&x, &columns, slope).into_tensor()
}

/// `scale · (x − mean) / √(variance + ε) + shift`, with each row's own statistics.
pub fn layer_norm(x: &Tensor<2>, scale: &Tensor<1>, shift: &Tensor<1>) -> Tensor<2> {
    check_widths(x, scale, shift);
    let Some((mut call, x)) = Call::start(x) else { return portable::layer_norm(x, scale, shift) };
    let (kernels, scale, shift) = (call.kernels, call.input(scale), call.input(shift));
    call.finish(kernels.layer_norm(&x, &scale, &shift), move |grad, _| {
        kernels.layer_norm_gradient(&x, &scale, &grad).map(Some)
    })
}

/// `x[i] / max(‖x[i]‖, 10⁻¹²)`.
pub fn unit_rows(x: &Tensor<2>) -> Tensor<2> {
    let d = x.dims()[1];
    let Some((call, x)) = Call::start_on_host(x) else {
        return scale_rows(x, &row_dots(x, x).clamp_min(SHORTEST.powi(2)).sqrt().recip());
    };
    let (y, lengths) = cpu::units(&x.floats(), d);
    let y = x.like(y, x.shape());
    call.finish(y.clone(), move |grad, _| {
        let dx = cpu::units_gradient(&y.floats(), &lengths, &grad.floats(), d);
        [Some(y.like(dx, y.shape())), None, None]
    })
}

fn check_widths(x: &Tensor<2>, scale: &Tensor<1>, shift: &Tensor<1>) {
    let d = x.dims()[1];
    assert_eq!([scale.dims(), shift.dims()], [[d], [d]], "one scale and shift per column");
}
