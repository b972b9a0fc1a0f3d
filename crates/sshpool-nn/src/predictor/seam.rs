//! Fit, predict, and go to and from tensors.

use burn::tensor::Device;
use sshpool_data::{EncodedGraph, Layout, Metric, Region, Target, Task, most_probable};

use super::{Member, Model};
use crate::attribution::occlude;
use crate::{Aim, AnyNetwork, Attributions, ModelConfig, Result, Tensors, Trace};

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

    /// What speaks for an output in one graph, whose rows have this layout. Unless a model knows
    /// better, that is how far the output falls without each node, and without each edge.
    fn attribute(
        &self,
        graph: &EncodedGraph,
        layout: &Layout,
        aim: Aim,
        device: &Device,
    ) -> Result<Attributions> {
        occlude(graph, layout, aim, &|graphs| self.predict(graphs, aim.task, device, None))
    }

    /// The models that it combines, if it is an ensemble.
    fn members(&self) -> &[Member] {
        &[]
    }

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
#[derive(Clone)]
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
    /// The source of a model's own random numbers.
    pub seed: u64,
    /// How many threads a model on the host may use.
    pub threads: usize,
    /// Where a network runs.
    pub device: &'a Device,
}

/// Trains networks by gradient descent. `sshpool-fit` has one, on Burn's trainer.
pub trait NetworkTrainer {
    /// Returns the network of the chosen epoch, outside autodiff.
    fn train(&mut self, network: AnyNetwork, lesson: Lesson) -> Result<AnyNetwork>;

    /// Hears how far a model without epochs has come. On a no, that ends with what it has.
    fn goes_on(&mut self, done: usize, all: usize) -> bool;

    /// Fits one member of an ensemble, or restores it. It is left out if this returns false.
    fn fit_member(&mut self, turn: Turn, model: &mut Model, lesson: Lesson) -> Result<bool>;
}

/// A member's place in the fit of an ensemble.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Turn<'a> {
    /// Its method.
    pub method: &'a str,
    /// From 0.
    pub position: usize,
    /// The number of members.
    pub count: usize,
    /// The share of the time that is left which it may take.
    pub share_of_time: f64,
    /// The ensemble can do without it, should it fail.
    pub is_spare: bool,
}

/// What a model makes of one graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// The probability of each class, or else [`Self::values`].
    pub probabilities: Vec<f32>,
    /// The graph's vector; empty for the kernel and the forest, which have none.
    pub embedding: Vec<f32>,
    /// What each member of an ensemble predicts on its own.
    pub members: Vec<Vec<f32>>,
    /// Where the truth lies, if a level of confidence was asked for.
    pub region: Option<Region>,
    /// Whether the graph is unlike the training graphs, likewise.
    pub unfamiliar: Option<bool>,
    /// The class, if a threshold decides it.
    pub(crate) decision: Option<usize>,
}

impl Prediction {
    pub(crate) fn new(probabilities: Vec<f32>, embedding: Vec<f32>) -> Self {
        Self {
            probabilities,
            embedding,
            members: Vec::new(),
            region: None,
            unfamiliar: None,
            decision: None,
        }
    }

    /// For each output, the standard deviation over the members; empty for a single model.
    pub fn spread(&self) -> Vec<f32> {
        let deviation = |output: usize| {
            let values = Vec::from_iter(self.members.iter().map(|own| f64::from(own[output])));
            sshpool_data::summary::variance(&values).map(|variance| variance.sqrt() as f32)
        };
        (0..self.probabilities.len()).filter_map(deviation).collect()
    }

    /// A number for each output of the task: a probability, or for regression a value in its
    /// target's own units.
    pub fn values(&self) -> &[f32] {
        &self.probabilities
    }

    /// The position of the likeliest class; the first of equals. A model with a threshold goes by that.
    pub fn class(&self) -> usize {
        self.decision.unwrap_or_else(|| most_probable(&self.probabilities))
    }
}
