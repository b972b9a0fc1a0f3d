//! One Adam update as one operation.

use burn::tensor::Tensor;

use crate::adam_step::AdamStep;
use crate::array::Array;
use crate::portable;
use crate::tuned::tuned_for;

/// Returns the new weights and moments. Pass the moments of the step before, or at first `None`.
///
/// # Panics
/// Unless `grad` is shaped like `weights`, and `moments` is [2, weights].
pub fn adam<const D: usize>(
    step: &AdamStep,
    weights: Tensor<D>,
    grad: Tensor<D>,
    moments: Option<Tensor<2>>,
) -> (Tensor<D>, Tensor<2>) {
    let count = weights.shape().num_elements();
    assert_eq!(weights.dims(), grad.dims(), "one gradient per weight");
    assert!(moments.as_ref().is_none_or(|moments| moments.dims() == [2, count]));
    let array = Array::new(weights.clone());
    let Some(kernels) = tuned_for(&array) else {
        return portable::adam(step, weights, grad, moments);
    };
    let (grad, mut moments) = (Array::new(grad), moments.map(Array::new));
    grad.assert_goes_with(&array);
    moments.iter().for_each(|moments| moments.assert_goes_with(&array));
    let weights = kernels.adam(step, &array, &grad, &mut moments);
    (weights.into_tensor(), moments.expect("the kernel leaves moments").into_tensor())
}
