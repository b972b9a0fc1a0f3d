//! One Adam update as one operation.

use burn::tensor::Tensor;

use crate::array::Array;
use crate::kernels::tuned_for;
use crate::portable;

pub(crate) const BETA_1: f32 = 0.9;
pub(crate) const BETA_2: f32 = 0.999;
pub(crate) const EPSILON: f32 = 1e-8;
/// Moments below this become 0: those of dead clusters would decay into slow denormal numbers.
pub(crate) const NEGLIGIBLE: f32 = 1e-30;

/// The numbers of one step of AdamW, with PyTorch's β and ε.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    pub(crate) keep: f32,
    pub(crate) rate: f32,
    pub(crate) variance_correction: f32,
}

impl AdamStep {
    /// The step numbered `time`, from 1, with decoupled weight decay.
    pub fn new(time: usize, learning_rate: f64, weight_decay: f64) -> Self {
        let unbias = |beta: f32| 1.0 / (1.0 - f64::from(beta).powf(time as f64));
        Self {
            keep: (1.0 - learning_rate * weight_decay) as f32,
            rate: (learning_rate * unbias(BETA_1)) as f32,
            variance_correction: unbias(BETA_2) as f32,
        }
    }
}

/// Returns the new weights and moments. Pass the moments of the step before, or at first `None`.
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
    let mut moments = moments.map(Array::new);
    let weights = kernels.adam(step, &array, &Array::new(grad), &mut moments);
    (weights.into_tensor(), moments.expect("the kernel leaves moments").into_tensor())
}
