//! A network as the model of Burn's trainer.

use burn::module::Module;
use burn::tensor::activation::softmax;
use burn::tensor::{Device, ExecutionError, Tensor, TensorData};
use burn::train::metric::{
    AccuracyInput, Adaptor, ConfusionStatsInput, LossInput, TopKAccuracyInput,
};
use burn::train::{ClassificationOutput, InferenceStep, ItemLazy, TrainOutput, TrainStep};
use rand::SeedableRng;
use sshpool_data::{Loss, Target};
use sshpool_nn::{AnyNetwork, Batch, Pass, Random};
use sshpool_ops::{constant, values};

#[derive(Module, Debug)]
pub struct Trainee {
    pub network: AnyNetwork,
}

pub struct Step {
    pub batch: Batch,
    pub targets: Vec<Target>,
    pub loss: Loss,
    /// A row for each graph, weighted so that the loss is the batch's mean.
    pub loss_rows: Vec<f32>,
    /// Its share of the batch's graphs: 1, unless the batch is past a cap.
    pub share: f32,
    /// The optimiser steps after it.
    pub ends_batch: bool,
    /// The seed of this step's dropout.
    pub seed: u64,
}

/// What a network made of some graphs: the input of a metric.
///
/// It adapts to Burn's metrics of loss and, where graphs have classes, of classification. A metric of your own may take it as
/// it is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepOutput {
    /// The mean loss: \[1\].
    pub loss: Tensor<1>,
    /// The raw outputs, which for classes are logits: [graphs, outputs].
    pub outputs: Tensor<2>,
    /// One for each graph.
    pub targets: Vec<Target>,
}

impl Trainee {
    fn attempt(&self, step: Step, mut pass: Pass) -> StepOutput {
        let outputs = self.network.forward(&step.batch, &mut pass).logits;
        let loss = super::loss::total(step.loss, &outputs, &step.loss_rows);
        StepOutput { loss: pass.with_penalties(loss), outputs, targets: step.targets }
    }
}

impl TrainStep for Trainee {
    type Input = Step;
    type Output = StepOutput;

    fn step(&self, step: Step) -> TrainOutput<StepOutput> {
        let (mut random, share) = (Random::seed_from_u64(step.seed), step.share);
        let StepOutput { loss, outputs, targets } = self.attempt(step, Pass::training(&mut random));
        let gradients =
            if share < 1.0 { (loss.clone() * share).backward() } else { loss.backward() };
        TrainOutput::new(
            self,
            gradients,
            StepOutput { loss: loss.inner(), outputs: outputs.inner(), targets },
        )
    }
}

impl InferenceStep for Trainee {
    type Input = Step;
    type Output = StepOutput;

    fn step(&self, step: Step) -> StepOutput {
        self.attempt(step, Pass::evaluation())
    }
}

/// Several steps, read back from the device at once: doing so at every step would stall a GPU.
pub struct ReadBack {
    /// Each step's mean loss, times its number of graphs.
    pub losses: Vec<f64>,
    outputs: Vec<f32>,
    pub targets: Vec<Target>,
}

impl ReadBack {
    /// There must be a step.
    pub fn of(steps: Vec<StepOutput>) -> Self {
        let losses = values(&Tensor::cat(steps.iter().map(|step| step.loss.clone()).collect(), 0));
        let outputs =
            values(&Tensor::cat(steps.iter().map(|step| step.outputs.clone()).collect(), 0));
        let total = |(loss, step): (f32, &StepOutput)| f64::from(loss) * step.targets.len() as f64;
        let losses = losses.into_iter().zip(&steps).map(total).collect();
        Self { losses, outputs, targets: steps.into_iter().flat_map(|step| step.targets).collect() }
    }

    /// Each graph's raw outputs.
    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.outputs.chunks(self.outputs.len() / self.targets.len())
    }

    /// All the steps as one, on the CPU, so that no metric waits for the device.
    pub fn merged(&self) -> StepOutput {
        let (graphs, cpu) = (self.targets.len(), Device::flex());
        let loss = self.losses.iter().sum::<f64>() / graphs as f64;
        StepOutput {
            loss: constant(vec![loss as f32], [1], &cpu),
            outputs: constant(self.outputs.clone(), [graphs, self.outputs.len() / graphs], &cpu),
            targets: self.targets.clone(),
        }
    }
}

impl ItemLazy for StepOutput {
    fn sync(self) -> Result<Self, ExecutionError> {
        Ok(self)
    }
}

impl StepOutput {
    fn as_classification(&self) -> ClassificationOutput {
        let class = |target: &Target| match target {
            Target::Class(class) => *class as i64,
            other => panic!("a metric of classification got the target {other:?}"),
        };
        let classes =
            TensorData::new(self.targets.iter().map(class).collect(), [self.targets.len()]);
        let classes = Tensor::from_data(classes, &self.outputs.device());
        ClassificationOutput::new(self.loss.clone(), softmax(self.outputs.clone(), 1), classes)
    }
}

impl Adaptor<StepOutput> for StepOutput {
    fn adapt(&self) -> Self {
        self.clone()
    }
}

impl Adaptor<LossInput> for StepOutput {
    /// Burn weighs a loss by its length, so each graph gets the mean.
    fn adapt(&self) -> LossInput {
        LossInput::new(self.loss.clone().repeat_dim(0, self.targets.len()))
    }
}

impl Adaptor<AccuracyInput> for StepOutput {
    fn adapt(&self) -> AccuracyInput {
        self.as_classification().adapt()
    }
}

impl Adaptor<TopKAccuracyInput> for StepOutput {
    fn adapt(&self) -> TopKAccuracyInput {
        self.as_classification().adapt()
    }
}

impl Adaptor<ConfusionStatsInput> for StepOutput {
    fn adapt(&self) -> ConfusionStatsInput {
        self.as_classification().adapt()
    }
}
