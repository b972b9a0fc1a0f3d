//! Initial weights, drawn on the host so that a seed gives the same model on every backend.

use burn::module::Param;
use burn::tensor::{Device, Tensor};
use rand::{RngExt, SeedableRng};
use sshpool_ops::constant;

/// The generator behind initial weights, shuffles and dropout. Burn's own is process-wide.
pub type Random = rand::rngs::ChaCha8Rng;

/// The most weights that a model may have.
const MOST_WEIGHTS: usize = 1 << 28;

/// Makes the weights of new layers.
#[derive(Debug)]
pub struct Init {
    /// `None` when the weights are about to be replaced by saved ones.
    random: Option<Random>,
    device: Device,
    /// `None` once more has been asked for than is allowed.
    allowance: Option<usize>,
}

impl Init {
    /// Weights for `device`, which must be an autodiff device if they are to be trained.
    pub fn new(seed: u64, device: &Device) -> Self {
        let random = Some(Random::seed_from_u64(seed));
        Self { random, device: device.clone(), allowance: Some(MOST_WEIGHTS) }
    }

    /// Placeholders for at most `count` weights, so that a damaged file cannot exhaust memory.
    pub(crate) fn placeholders(count: usize, device: &Device) -> Self {
        Self { random: None, device: device.clone(), allowance: Some(count.min(MOST_WEIGHTS)) }
    }

    pub(crate) fn is_overdrawn(&self) -> bool {
        self.allowance.is_none()
    }

    /// Glorot-uniform weights with the given fans.
    pub fn glorot<const D: usize>(
        &mut self,
        shape: [usize; D],
        fans: [usize; 2],
    ) -> Param<Tensor<D>> {
        let bound = (6.0 / (fans[0] + fans[1]) as f32).sqrt();
        self.with(shape, |_, noise| bound * noise)
    }

    /// Weights that all have one value.
    pub fn filled<const D: usize>(&mut self, shape: [usize; D], value: f32) -> Param<Tensor<D>> {
        self.with(shape, |_, _| value)
    }

    /// Weights from their position, row by row, and a number drawn from −1..1.
    pub fn with<const D: usize>(
        &mut self,
        shape: [usize; D],
        weight: impl Fn(usize, f32) -> f32,
    ) -> Param<Tensor<D>> {
        Param::from_tensor(self.tensor(shape, weight))
    }

    pub(crate) fn tensor<const D: usize>(
        &mut self,
        shape: [usize; D],
        weight: impl Fn(usize, f32) -> f32,
    ) -> Tensor<D> {
        let count = shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size));
        self.allowance = self.allowance.and_then(|left| left.checked_sub(count));
        let (shape, count) = if self.is_overdrawn() { ([1; D], 1) } else { (shape, count) };
        let values = match &mut self.random {
            Some(random) => {
                (0..count).map(|at| weight(at, random.random_range(-1.0..1.0))).collect()
            }
            None => vec![0.0; count],
        };
        let tensor = constant(values, shape, &self.device);
        if self.device.is_autodiff() { tensor.autodiff() } else { tensor }
    }
}
