//! The optimiser and the schedule that `[train]` describes.

use burn::optim::lr_scheduler::cosine::CosineAnnealingLrSchedulerConfig;
use burn::optim::lr_scheduler::module_lr_scheduler::ModuleLrScheduler;
use burn::optim::{LearningRate, ModuleOptimizer, Optimizer, RecordState, StateSink, StateSource};
use burn::tensor::{Device, Tensor};
use sshpool_ops::{AdamStep, adam};

use crate::{Error, Result, Schedule, TrainConfig};

pub fn optimiser(config: &TrainConfig) -> ModuleOptimizer {
    FusedAdam { weight_decay: config.weight_decay }.into()
}

/// The learning rates of this many steps.
pub fn schedule(config: &TrainConfig, steps: usize) -> Result<ModuleLrScheduler> {
    Ok(match config.schedule {
        Schedule::Constant => config.learning_rate.into(),
        Schedule::Cosine => {
            let cosine = CosineAnnealingLrSchedulerConfig::new(config.learning_rate, steps);
            cosine.init().map_err(Error::Settings)?
        }
    })
}

/// AdamW in one kernel for each tensor, with PyTorch's ε.
#[derive(Clone)]
struct FusedAdam {
    weight_decay: f64,
}

#[derive(Clone)]
struct AdamState {
    time: usize,
    moments: Tensor<2>,
}

// Burn's derive for this works only inside Burn.
impl RecordState for AdamState {
    fn state_flatten(&self, prefix: &str, out: &mut StateSink) {
        out.push_scalar(prefix, "time", self.time.into());
        out.push_tensor(prefix, "moments", self.moments.to_data());
    }

    fn state_unflatten(prefix: &str, source: &mut StateSource, _: &Device) -> Option<Self> {
        // Burn offers its default device, which may be a GPU that is not there. The next step moves
        // the state to its weights.
        let device = &Device::flex();
        let time = source.take_scalar(prefix, "time")?.try_into().ok()?;
        Some(Self {
            time,
            moments: Tensor::from_data(source.take_tensor(prefix, "moments")?, device),
        })
    }
}

impl Optimizer for FusedAdam {
    type State<const D: usize> = AdamState;

    fn step<const D: usize>(
        &self,
        rate: LearningRate,
        weights: Tensor<D>,
        grad: Tensor<D>,
        state: Option<AdamState>,
    ) -> (Tensor<D>, Option<AdamState>) {
        let time = state.as_ref().map_or(1, |state| state.time + 1);
        let step = AdamStep::new(time, rate, self.weight_decay);
        let (weights, moments) = adam(&step, weights, grad, state.map(|state| state.moments));
        (weights, Some(AdamState { time, moments }))
    }

    fn to_device<const D: usize>(state: AdamState, device: &Device) -> AdamState {
        AdamState { moments: state.moments.to_device(device), ..state }
    }
}
