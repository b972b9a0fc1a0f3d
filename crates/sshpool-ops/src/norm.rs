//! Batch, layer and length normalisation, fused on the CPU.

use burn::tensor::Tensor;

use crate::activation::Activation;
use crate::array::values;
use crate::autodiff::Call;
use crate::cpu::norm as cpu;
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
    let d = checked_width(x, scale, shift);
    let Some((mut call, x)) = Call::start_on_host(x) else {
        let moments = portable::moments(x);
        let y = portable::batch_norm(x, &moments, scale, shift, activation);
        return (y, moments.without_autodiff());
    };
    let (kernels, scale, shift) = (call.kernels, call.input(scale), call.input(shift));
    let moments = cpu::moments(&x.floats(), d);
    let y = cpu::by_column(&x.floats(), &moments, &scale.floats(), &shift.floats(), activation);
    let (y, reported) = (x.like(y, x.shape()), x.like(moments.clone(), [2, d]).into_tensor());
    let y = call.finish(y.clone(), move |grad, _| {
        let grad = kernels.activate_gradient(&y, &grad, activation);
        let [dx, scale, shift] =
            cpu::by_column_gradient(&x.floats(), &moments, &scale.floats(), &grad.floats());
        [Some(x.like(dx, x.shape())), Some(x.like(scale, [d])), Some(x.like(shift, [d]))]
    });
    (y, reported)
}

/// As [`batch_norm`], with the given means above the given variances: [2, d].
pub fn batch_norm_with(
    x: &Tensor<2>,
    moments: &Tensor<2>,
    scale: &Tensor<1>,
    shift: &Tensor<1>,
    activation: Activation,
) -> Tensor<2> {
    assert_eq!(moments.dims(), [2, checked_width(x, scale, shift)]);
    let needs_no_gradient = !x.is_autodiff() && !scale.is_autodiff() && !shift.is_autodiff();
    let Some((mut call, x)) = Call::start_on_host(x).filter(|_| needs_no_gradient) else {
        return portable::batch_norm(x, moments, scale, shift, activation);
    };
    let (scale, shift, moments) = (call.input(scale), call.input(shift), values(moments));
    let y = cpu::by_column(&x.floats(), &moments, &scale.floats(), &shift.floats(), activation);
    x.like(y, x.shape()).into_tensor()
}

/// `scale · (x − mean) / √(variance + ε) + shift`, with each row's own statistics.
pub fn layer_norm(x: &Tensor<2>, scale: &Tensor<1>, shift: &Tensor<1>) -> Tensor<2> {
    let d = checked_width(x, scale, shift);
    let Some((mut call, x)) = Call::start_on_host(x) else {
        return portable::layer_norm(x, scale, shift);
    };
    let (scale, shift) = (call.input(scale), call.input(shift));
    let y = cpu::by_row(&x.floats(), &scale.floats(), &shift.floats());
    call.finish(x.like(y, x.shape()), move |grad, _| {
        let [dx, scale, shift] = cpu::by_row_gradient(&x.floats(), &scale.floats(), &grad.floats());
        [Some(x.like(dx, x.shape())), Some(x.like(scale, [d])), Some(x.like(shift, [d]))]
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

fn checked_width(x: &Tensor<2>, scale: &Tensor<1>, shift: &Tensor<1>) -> usize {
    let d = x.dims()[1];
    assert_eq!([scale.dims(), shift.dims()], [[d], [d]], "one scale and shift per column");
    d
}
