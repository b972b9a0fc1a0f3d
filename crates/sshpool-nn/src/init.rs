//! Initial weights, drawn on the host so that a seed gives the same model on every backend.

use burn::module::Param;
use burn::tensor::{Device, Tensor};
use rand::{RngExt, SeedableRng};
use sshpool_ops::constant;

use crate::{Error, Result};

/// The generator behind initial weights, shuffles and dropout. Burn's own is process-wide.
pub type Random = rand::rngs::ChaCha8Rng;

/// The most weights that a model may have.
const MOST_WEIGHTS: usize = 1 << 28;
const TOO_MANY: &str = "would have too many weights with these settings";

/// Makes the weights of new layers.
///
/// # Panics
/// One `Init` makes at most 2²⁸ weights. Asking for more panics, and so does every layer's
/// constructor that does. The `try_` methods return an error instead.
///
/// ```
/// use sshpool_nn::Init;
/// use sshpool_nn::layer::Linear;
///
/// # let device = sshpool_nn::ops::testing::devices()[0].1.clone();
/// let mut init = Init::new(0, &device);
/// assert_eq!(init.glorot([8, 4], [8, 4]).dims(), [8, 4]);
/// assert!(init.try_build(|init| Linear::new(1 << 20, 1 << 20, init)).is_err());
/// ```
#[derive(Debug)]
pub struct Init {
    /// `None` when the weights are about to be replaced by saved ones.
    random: Option<Random>,
    device: Device,
    /// The weights that may still be made.
    allowance: usize,
    mode: Mode,
    starts_small: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Plain,
    /// Inside [`Init::try_build`].
    Trying,
    /// That attempt has asked for too much, and what it builds will be thrown away.
    Failed,
}

fn glorot_bound([inputs, outputs]: [usize; 2]) -> f32 {
    (6.0 / inputs.saturating_add(outputs) as f32).sqrt()
}

impl Init {
    /// Weights for `device`, which must be an autodiff device if they are to be trained.
    pub fn new(seed: u64, device: &Device) -> Self {
        let random = Some(Random::seed_from_u64(seed));
        let device = device.clone();
        Self { random, device, allowance: MOST_WEIGHTS, mode: Mode::Plain, starts_small: false }
    }

    /// Makes the last weights of each GIN layer, and of the head, start smaller. A new network's
    /// outputs are then near zero, and so near the mean of a standardised target.
    pub fn with_small_start(self, starts_small: bool) -> Self {
        Self { starts_small, ..self }
    }

    /// [`Self::glorot`] for the last matrix of a block: with a small start, times `factor`.
    pub(crate) fn closing(&mut self, shape: [usize; 2], factor: f32) -> Param<Tensor<2>> {
        self.scaled(shape, if self.starts_small { factor } else { 1.0 })
    }

    /// [`Self::glorot`], times `factor`.
    pub(crate) fn scaled(&mut self, shape: [usize; 2], factor: f32) -> Param<Tensor<2>> {
        let bound = glorot_bound(shape) * factor;
        self.with(shape, |_, noise| bound * noise)
    }

    /// Builds with a small start, whatever the setting.
    pub(crate) fn starting_small<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.starts_small, true);
        let built = build(self);
        self.starts_small = before;
        built
    }

    /// Placeholders for at most `count` weights, so that a damaged file cannot exhaust memory.
    pub(crate) fn placeholders(count: usize, device: &Device) -> Self {
        Self { random: None, allowance: count.min(MOST_WEIGHTS), ..Self::new(0, device) }
    }

    /// The device of the weights, on which to make Burn's own layers beside them.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Builds any layer or network, or returns an error if it needs too many weights.
    ///
    /// Once it has asked for too many, `build` gets tensors of one number, so that it can run to
    /// its end. Its result is then dropped.
    pub fn try_build<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> Result<T> {
        self.try_build_named("the model", build)
    }

    pub(crate) fn try_build_named<T>(
        &mut self,
        name: &str,
        build: impl FnOnce(&mut Self) -> T,
    ) -> Result<T> {
        let (mode, allowance) = (std::mem::replace(&mut self.mode, Mode::Trying), self.allowance);
        let built = build(self);
        if std::mem::replace(&mut self.mode, mode) == Mode::Failed {
            self.allowance = allowance;
            return Err(Error::Invalid(format!("{name} {TOO_MANY}")));
        }
        Ok(built)
    }

    /// Glorot-uniform weights with the given fans.
    pub fn glorot<const D: usize>(
        &mut self,
        shape: [usize; D],
        fans: [usize; 2],
    ) -> Param<Tensor<D>> {
        let bound = glorot_bound(fans);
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

    /// [`Self::glorot`], with an error in place of the panic.
    pub fn try_glorot<const D: usize>(
        &mut self,
        shape: [usize; D],
        fans: [usize; 2],
    ) -> Result<Param<Tensor<D>>> {
        self.try_build(|init| init.glorot(shape, fans))
    }

    /// [`Self::filled`], with an error in place of the panic.
    pub fn try_filled<const D: usize>(
        &mut self,
        shape: [usize; D],
        value: f32,
    ) -> Result<Param<Tensor<D>>> {
        self.try_build(|init| init.filled(shape, value))
    }

    /// [`Self::with`], with an error in place of the panic.
    pub fn try_with<const D: usize>(
        &mut self,
        shape: [usize; D],
        weight: impl Fn(usize, f32) -> f32,
    ) -> Result<Param<Tensor<D>>> {
        self.try_build(|init| init.with(shape, weight))
    }

    pub(crate) fn tensor<const D: usize>(
        &mut self,
        shape: [usize; D],
        weight: impl Fn(usize, f32) -> f32,
    ) -> Tensor<D> {
        let shape = self.granted(shape);
        let count = shape.iter().product();
        let values = match &mut self.random {
            Some(random) => {
                (0..count).map(|at| weight(at, random.random_range(-1.0..1.0))).collect()
            }
            None => vec![0.0; count],
        };
        let tensor = constant(values, shape, &self.device);
        if self.device.is_autodiff() { tensor.autodiff() } else { tensor }
    }

    /// Takes a tensor out of the allowance. In an attempt that has failed, its shape is all ones.
    fn granted<const D: usize>(&mut self, shape: [usize; D]) -> [usize; D] {
        let count = shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size));
        if self.mode != Mode::Failed && count <= self.allowance {
            self.allowance -= count;
            return shape;
        }
        assert!(self.mode != Mode::Plain, "with a tensor of shape {shape:?}, the model {TOO_MANY}");
        self.mode = Mode::Failed;
        [1; D]
    }
}
