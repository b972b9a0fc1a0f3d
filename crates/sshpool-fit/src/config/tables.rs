//! The settings of one fit.

use serde::{Deserialize, Serialize};
use sshpool_data::{DataConfig, FeatureConfig, Metric, RegressionLoss, TaskKind};
use sshpool_nn::ModelConfig;

use crate::Result;
use crate::error::require;

/// Everything that decides a fit but its model's name, its graphs and its seed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// How the graphs are read.
    pub data: DataConfig,
    /// What the model gets of them.
    pub features: FeatureConfig,
    /// The model.
    pub model: ModelConfig,
    /// Its training.
    pub train: TrainConfig,
}

/// The `[train]` table. Its default is the paper's protocol.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TrainConfig {
    /// Passes over the training graphs: a number, or `"auto"`.
    pub epochs: Epochs,
    /// The fewest optimiser steps, for each class, that `epochs = "auto"` aims for.
    pub steps_per_class: usize,
    /// Unless it is 0, `epochs = "auto"` aims for this many steps instead, in 15 to 100 epochs.
    #[serde(skip_serializing_if = "is_off")]
    pub steps: usize,
    /// Graphs in each optimiser step.
    pub batch_size: usize,
    /// A batch with more nodes goes through the model in parts, whose gradients are added. With 0,
    /// none does.
    #[serde(skip_serializing_if = "is_off")]
    pub batch_nodes: usize,
    /// Likewise for edges.
    #[serde(skip_serializing_if = "is_off")]
    pub batch_edges: usize,
    /// AdamW's rate, at the start.
    pub learning_rate: f64,
    /// How the rate changes: `"constant"` or `"cosine"`.
    pub schedule: Schedule,
    /// AdamW's decoupled decay.
    pub weight_decay: f64,
    /// The last weights of each GIN layer and of the head start small, and so do the outputs. On the
    /// common backbone they always do.
    #[serde(skip_serializing_if = "is_off")]
    pub small_start: bool,
    /// How an error counts in regression: `"squared"`, which is the default, `"absolute"` or `"huber"`.
    #[serde(skip_serializing_if = "is_off")]
    pub loss: RegressionLoss,
    /// The share of each target that is spread over all classes; for multilabel, that moves towards its
    /// training share.
    pub label_smoothing: f64,
    /// Weigh each class equally in the loss; for multilabel, each stratum.
    pub class_weights: bool,
    /// What chooses the epoch, on validation graphs.
    pub metric: Metric,
    /// No epoch is chosen from this first share of them, so 1 keeps the last. `patience` turns it off.
    pub burn_in: f64,
    /// Stop after this many epochs without a better one; 0 never stops.
    pub patience: usize,
    /// Calibrate the probabilities on the validation graphs.
    #[serde(skip_serializing_if = "is_off")]
    pub calibrate: bool,
    /// Choose a threshold on the validation graphs by this metric: `f1` or `balanced-accuracy`.
    #[serde(skip_serializing_if = "is_off")]
    pub threshold: Option<Metric>,
    /// End training after about this many seconds, with what there is by then; 0 has no end.
    #[serde(skip_serializing_if = "is_off")]
    pub time_budget: f64,
    /// Keep the ids, SMILES and targets of the training graphs out of the model file.
    #[serde(skip_serializing_if = "is_off")]
    pub anonymous: bool,
    /// The least seconds between checkpoints, 60 by default; with 0, each epoch has one. It changes no result, and
    /// is not saved.
    #[serde(skip_serializing)]
    pub checkpoint_seconds: f64,
    /// Train also on graphs that the method is far too slow for. It is not saved either.
    #[serde(skip_serializing)]
    pub allow_slow: bool,
}

/// A setting that is off stays out of a saved config, and so out of a fit's identity.
fn is_off<T: Default + PartialEq>(setting: &T) -> bool {
    *setting == T::default()
}

/// How long to train.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "epochs must be a whole number or \"auto\"")]
pub enum Epochs {
    /// This many epochs.
    Count(usize),
    /// As many as [`TrainConfig::epochs_for`] finds.
    Rule(Auto),
}

/// The word `auto` in a config.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Auto {
    /// Its only value.
    Auto,
}

/// How the learning rate changes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Schedule {
    /// It stays as it is.
    Constant,
    /// It falls to zero along half a cosine.
    Cosine,
}

impl Default for TrainConfig {
    fn default() -> Self {
        Self {
            epochs: Epochs::Count(20),
            steps_per_class: 200,
            steps: 0,
            batch_size: 16,
            batch_nodes: 0,
            batch_edges: 0,
            learning_rate: 5e-4,
            schedule: Schedule::Constant,
            weight_decay: 0.0,
            small_start: false,
            loss: RegressionLoss::Squared,
            label_smoothing: 0.0,
            class_weights: false,
            metric: Metric::Accuracy,
            burn_in: 0.0,
            patience: 0,
            calibrate: false,
            threshold: None,
            time_budget: 0.0,
            anonymous: false,
            checkpoint_seconds: 60.0,
            allow_slow: false,
        }
    }
}

impl TrainConfig {
    const MOST_EPOCHS: usize = 1_000_000;

    /// The number of epochs for this many training graphs.
    pub fn epochs_for(&self, graphs: usize, classes: usize) -> usize {
        let batches = graphs.div_ceil(self.batch_size).max(1);
        match self.epochs {
            Epochs::Count(count) => count,
            Epochs::Rule(Auto::Auto) if self.steps > 0 => {
                self.steps.div_ceil(batches).clamp(15, 100)
            }
            Epochs::Rule(Auto::Auto) => {
                // More graphs bear more epochs before they are learned by heart.
                let steps = self.steps_per_class.saturating_mul(classes);
                steps.div_ceil(batches).clamp((graphs / 64).clamp(10, 60), 100)
            }
        }
    }

    /// Fails unless the task has the metric.
    pub(crate) fn check_metric(&self, task: TaskKind) -> Result<()> {
        let names: Vec<_> = Metric::of_task(task).iter().map(|metric| metric.name()).collect();
        require!(
            Settings,
            self.metric.suits(task),
            "the metric is {}, but the task is {task}, which has {}",
            self.metric,
            names.join(", ")
        );
        Ok(())
    }

    /// Whether graphs with this many nodes and edges in all must not go through a model at once.
    pub(crate) fn is_past_caps(&self, nodes: usize, edges: usize) -> bool {
        let is_past = |count: usize, cap: usize| !is_off(&cap) && count > cap;
        is_past(nodes, self.batch_nodes) || is_past(edges, self.batch_edges)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require!(Settings, self.batch_size > 0, "train.batch_size must be at least 1");
        let (epochs, most) = (self.epochs_for(1, 1), Self::MOST_EPOCHS);
        require!(
            Settings,
            (1..=most).contains(&epochs),
            "train.epochs is {epochs}, but must be from 1 to {most}"
        );
        require!(Settings, self.learning_rate > 0.0, "train.learning_rate must be above 0");
        require!(
            Settings,
            self.checkpoint_seconds >= 0.0,
            "train.checkpoint_seconds must be at least 0"
        );
        require!(
            Settings,
            (0.0..=1e9).contains(&self.time_budget),
            "train.time_budget is {}, but must be from 0 to a billion seconds",
            self.time_budget
        );
        let shares = [
            ("learning_rate", self.learning_rate),
            ("weight_decay", self.weight_decay),
            ("label_smoothing", self.label_smoothing),
            ("burn_in", self.burn_in),
        ];
        for (key, value) in shares {
            require!(
                Settings,
                (0.0..=1.0).contains(&value),
                "train.{key} is {value}, but must be from 0 to 1"
            );
        }
        Ok(())
    }
}

#[test]
fn automatic_epochs_follow_the_size_of_the_data() {
    let config =
        TrainConfig { epochs: Epochs::Rule(Auto::Auto), batch_size: 32, ..TrainConfig::default() };
    let sizes = [(50, 2), (486, 6), (901, 2), (3330, 2), (1_000_000, 2)];
    assert_eq!(
        sizes.map(|(graphs, classes)| config.epochs_for(graphs, classes)),
        [100, 75, 14, 52, 60]
    );
    let config = TrainConfig { steps: 10_000, ..config };
    assert_eq!([900, 6400, 1_000_000].map(|graphs| config.epochs_for(graphs, 1)), [100, 50, 15]);
}
