//! A network and its optimiser as Burn's [`Learner`].

use anyhow::{Result, anyhow};
use burn::module::Module;
use burn::optim::lr_scheduler::cosine::CosineAnnealingLrSchedulerConfig;
use burn::optim::{LearningRate, Optimizer, RecordState, StateSink, StateSource};
use burn::tensor::{Device, ExecutionError, Tensor};
use burn::train::{InferenceStep, ItemLazy, Learner, TrainOutput, TrainStep};
use rand::SeedableRng;
use sshpool_nn::{AnyNetwork, Batch, Pass, Random};
use sshpool_ops::{AdamStep, adam, cross_entropy};

use crate::config::{Schedule, TrainConfig};

#[derive(Module, Debug)]
pub struct Trainee {
    pub network: AnyNetwork,
}

pub struct Step {
    pub batch: Batch,
    /// [graphs, classes], weighted so that the cross-entropy is the batch's mean loss.
    pub targets: Vec<f32>,
    /// The seed of this step's dropout.
    pub seed: u64,
}

/// Still on the device: reading it back at every step would stall a GPU.
pub struct StepResult {
    pub loss: Tensor<1>,
    pub logits: Tensor<2>,
}

impl ItemLazy for StepResult {
    fn sync(self) -> Result<Self, ExecutionError> {
        Ok(self)
    }
}

impl Trainee {
    fn attempt(&self, step: &Step, mut pass: Pass) -> StepResult {
        let logits = self.network.forward(&step.batch, &mut pass).logits;
        StepResult { loss: pass.with_penalties(cross_entropy(&logits, &step.targets)), logits }
    }
}

impl TrainStep for Trainee {
    type Input = Step;
    type Output = StepResult;

    fn step(&self, step: Step) -> TrainOutput<StepResult> {
        let StepResult { loss, logits } =
            self.attempt(&step, Pass::training(&mut Random::seed_from_u64(step.seed)));
        let gradients = loss.backward();
        TrainOutput::new(self, gradients, StepResult { loss: loss.inner(), logits: logits.inner() })
    }
}

impl InferenceStep for Trainee {
    type Input = Step;
    type Output = StepResult;

    fn step(&self, step: Step) -> StepResult {
        self.attempt(&step, Pass::evaluation())
    }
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

    fn state_unflatten(prefix: &str, source: &mut StateSource, device: &Device) -> Option<Self> {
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

/// A learner whose schedule spans this many steps.
pub fn learner(
    network: AnyNetwork,
    config: &TrainConfig,
    steps: usize,
) -> Result<Learner<Trainee>> {
    let (model, optimiser) =
        (Trainee { network }, FusedAdam { weight_decay: config.weight_decay }.into());
    Ok(match config.schedule {
        Schedule::Constant => Learner::new(model, optimiser, config.learning_rate),
        Schedule::Cosine => {
            let cosine = CosineAnnealingLrSchedulerConfig::new(config.learning_rate, steps).init();
            Learner::new(model, optimiser, cosine.map_err(|cause| anyhow!(cause))?)
        }
    })
}
