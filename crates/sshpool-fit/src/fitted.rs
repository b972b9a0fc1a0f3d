//! What a fit gives.

use serde::Serialize;
use sshpool_data::{Epoch, Metric, Scores, Split};

use crate::Model;

/// A model, and how it came about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// The model of the chosen epoch.
    pub model: Model,
    /// Which graphs trained, validated and tested it.
    pub split: Split,
    /// Its scores on the graphs that chose it, which flatter it.
    pub valid: Scores,
    /// Its scores on the test graphs, if there are any.
    pub test: Option<Scores>,
    /// The validation scores of always guessing the training graphs' mean or shares.
    pub valid_baseline: Scores,
    /// The same on the test graphs.
    pub test_baseline: Option<Scores>,
    /// What chose the epoch: `train.metric`, or the loss where the validation graphs lack that.
    pub metric: Metric,
    /// The probabilities, or predicted values, of each graph of `split.valid`.
    pub valid_probabilities: Vec<Vec<f32>>,
    /// The same for `split.test`.
    pub test_probabilities: Vec<Vec<f32>>,
    /// The chosen epoch, from 1; 0 for a model without epochs.
    pub best_epoch: usize,
    /// The learning curve.
    pub epochs: Vec<Epoch>,
    /// The mean number of a validation graph's clusters that hold a node, at each level.
    pub live_clusters: Vec<f64>,
    /// The mean cosine between such a graph's nodes: before pooling, then after each level.
    pub similarity: Vec<f64>,
    /// An observer or renderer stopped the fit, and this is its best epoch so far.
    pub interrupted: bool,
    /// What was odd about the settings, the split or the result.
    pub warnings: Vec<String>,
    /// The models that it combines, unless it is a single one.
    pub members: Vec<MemberReport>,
    /// How well it knew its own doubts on the test graphs, if there are any.
    pub trust: Option<Trust>,
}

/// A model that has learned from every graph, and so has no honest score of its own.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Refitted {
    /// The model.
    pub model: Model,
    /// It was stopped before its last epoch.
    pub interrupted: bool,
}

/// One member of an ensemble, on its own.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MemberReport {
    /// Its method.
    pub model: String,
    /// Its share of every prediction.
    pub weight: f32,
    /// Its scores on the validation graphs.
    pub valid: Scores,
    /// Its scores on the test graphs, which chose nothing.
    pub test: Option<Scores>,
    /// Its chosen epoch, or 0.
    pub best_epoch: usize,
    /// The time of its fit.
    pub seconds: f64,
}

/// What came of a model's confidence on some graphs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trust {
    /// The mean gap between a probability and how often it came true. Regression has none.
    pub calibration_error: Option<f64>,
    /// At the levels 0.5, 0.8, 0.9 and 0.95, as far as the validation graphs are enough for them.
    pub coverage: Vec<Coverage>,
    /// The share of the graphs that are unlike the training graphs, if the model notes those.
    pub unfamiliar: Option<f64>,
}

/// How often the truth lay in an interval or a set.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The share that was promised.
    pub level: f64,
    /// The share that did.
    pub covered: f64,
}
