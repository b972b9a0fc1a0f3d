//! How a study sees every model: a split in, a result out.

use serde::{Deserialize, Serialize};
use sshpool_data::{Dataset, Split};

/// Any error of a [`Trainer`].
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A dotted config key and its value, such as `("train.learning_rate", 0.01)`.
pub type Setting = (String, serde_json::Value);

/// Fits models, kernels and networks alike.
pub trait Trainer: Sync {
    /// The complete config of `model` with `settings` applied in order.
    ///
    /// It identifies the model's fits, so it must hold all that changes the numbers, and no
    /// backend, thread count or path. Grid points with equal configs are one candidate.
    fn resolve(&self, model: &str, settings: &[Setting]) -> Result<serde_json::Value, BoxError>;

    /// Trains on `job.split.train`, chooses the epoch on `job.split.valid`, and predicts.
    /// Several threads may call this at once.
    fn fit(&self, job: &FitJob) -> Result<FitOutcome, BoxError>;
}

/// One fit to run.
#[derive(Clone, Copy)]
pub struct FitJob<'a> {
    /// The graphs.
    pub dataset: &'a Dataset,
    /// The model's name.
    pub model: &'a str,
    /// What [`Trainer::resolve`] returned.
    pub config: &'a serde_json::Value,
    /// Which graphs train, validate and test.
    pub split: &'a Split,
    /// The source of every random number in the fit.
    pub seed: u64,
}

/// The scores after one pass over the training graphs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// Mean loss on the training graphs.
    pub train_loss: f64,
    /// Mean loss on the validation graphs.
    pub valid_loss: f64,
    /// Accuracy on the validation graphs, as a fraction.
    pub valid_accuracy: f64,
    /// Accuracy on the test graphs, if it was recorded. It chooses nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test_accuracy: Option<f64>,
}

/// What one fit found.
#[derive(Clone, Debug, Default)]
pub struct FitOutcome {
    /// The backend that ran it.
    pub backend: String,
    /// The chosen epoch, from 1; 0 for a model without epochs.
    pub best_epoch: usize,
    /// The learning curve.
    pub epochs: Vec<Epoch>,
    /// Class probabilities in the order of `split.valid`.
    pub valid_probabilities: Vec<Vec<f32>>,
    /// Class probabilities in the order of `split.test`.
    pub test_probabilities: Vec<Vec<f32>>,
    /// Mean number of non-empty clusters per graph, at each level.
    pub live_clusters: Vec<f64>,
    /// Mean cosine similarity of a graph's node features: before pooling, then after each level.
    /// May be empty.
    pub similarity: Vec<f64>,
}
