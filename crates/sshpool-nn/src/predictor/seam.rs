//! Fit, predict, and go to and from tensors.

use burn::tensor::Device;
use sshpool_data::{EncodedGraph, Metric, Target, Task, most_probable};

use crate::{AnyNetwork, ModelConfig, Result, Tensors, Trace};

/// A model of any kind. [`crate::Method::untrained`] makes one, to be fitted or loaded.
pub trait Predictor {
    /// Learns from the lesson's training graphs, and makes its choices on the validation graphs.
    ///
    /// A model that learns by gradients leaves the epochs to `trainer`.
    fn fit(&mut self, lesson: Lesson, trainer: &mut dyn NetworkTrainer) -> Result<()>;

    /// A prediction for each graph, which depends on no other graph.
    ///
    /// `observe`, if given, gets the traces of a model that has any.
    fn predict(
        &self,
        graphs: Vec<EncodedGraph>,
        task: &dyn Task,
        device: &Device,
        observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Prediction>>;

    /// Whether its predictions come with a [`Prediction::embedding`].
    fn has_embeddings(&self) -> bool;

    /// All that it has learned.
    fn to_tensors(&self) -> Tensors;

    /// Takes over what a model of the same method and settings has learned.
    fn load_tensors(&mut self, tensors: Tensors) -> Result<()>;
}

/// Graphs, and the target of each.
#[derive(Clone, Debug, Default)]
pub struct Examples {
    /// The graphs.
    pub graphs: Vec<EncodedGraph>,
    /// One for each graph.
    pub targets: Vec<Target>,
}

/// All that a model may learn from. The test graphs are no part of it.
pub struct Lesson<'a> {
    /// The model's settings.
    pub config: &'a ModelConfig,
    /// What to learn.
    pub task: &'a dyn Task,
    /// The graphs to learn from.
    pub train: Examples,
    /// The graphs to choose on. They may be missing only if there is a `chosen` model.
    pub valid: Examples,
    /// How much a training graph counts, for each of the task's strata.
    pub weights: Vec<f32>,
    /// What to choose by.
    pub metric: Metric,
    /// A model to train on from.
    pub start: Option<&'a dyn Predictor>,
    /// A model whose choices are to be repeated, instead of made again.
    pub chosen: Option<&'a dyn Predictor>,
}

/// Trains networks by gradient descent. `sshpool-fit` has one, on Burn's trainer.
pub trait NetworkTrainer {
    /// Returns the network of the chosen epoch, outside autodiff.
    fn train(&mut self, network: AnyNetwork, lesson: Lesson) -> Result<AnyNetwork>;
}

/// What a model makes of one graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// The probability of each class, or else [`Self::values`].
    pub probabilities: Vec<f32>,
    /// The graph's vector; empty for the kernel, which has none.
    pub embedding: Vec<f32>,
}

impl Prediction {
    /// A number for each output of the task: a probability, or for regression a value in its
    /// target's own units.
    pub fn values(&self) -> &[f32] {
        &self.probabilities
    }

    /// The position of the likeliest class; the first of equals.
    pub fn class(&self) -> usize {
        most_probable(&self.probabilities)
    }
}
