//! How a study sees every model: a split in, a result out.

use std::path::Path;

use sshpool_data::{Dataset, Epoch, Split, Thresholds};

use crate::StudySpec;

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

    /// [`Self::resolve`] for one data set, which may have settings of its own.
    fn resolve_on(
        &self,
        _dataset: &Dataset,
        model: &str,
        settings: &[Setting],
    ) -> Result<serde_json::Value, BoxError> {
        self.resolve(model, settings)
    }

    /// The study as it holds for one data set, which may have its own metric and folds.
    fn spec_on(&self, _dataset: &Dataset, spec: &StudySpec) -> Result<StudySpec, BoxError> {
        Ok(spec.clone())
    }

    /// Whether a dotted key matters to `model` under its resolved `config`. A grid over one that does
    /// not is a single fit.
    fn reads_under(&self, _model: &str, _config: &serde_json::Value, _key: &str) -> bool {
        true
    }

    /// Trains on `job.split.train`, chooses the epoch on `job.split.valid`, and predicts.
    /// Several threads may call this at once.
    fn fit(&self, job: &FitJob) -> Result<FitOutcome, BoxError>;

    /// [`Self::fit`], with a file to go on from if it exists, and to keep unfinished work in. The
    /// study deletes it when the fit has ended.
    fn fit_with_checkpoint(&self, job: &FitJob, _file: &Path) -> Result<FitOutcome, BoxError> {
        self.fit(job)
    }
}

/// One fit to run.
#[derive(Clone, Copy)]
pub struct FitJob<'a> {
    /// The graphs.
    pub dataset: &'a Dataset,
    /// The model's name.
    pub model: &'a str,
    /// What [`Trainer::resolve_on`] returned.
    pub config: &'a serde_json::Value,
    /// Which graphs train, validate and test.
    pub split: &'a Split,
    /// The source of every random number in the fit.
    pub seed: u64,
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
    /// Probabilities, or predicted values, in the order of `split.valid`.
    pub valid_probabilities: Vec<Vec<f32>>,
    /// The same for `split.test`.
    pub test_probabilities: Vec<Vec<f32>>,
    /// What turns those into classes.
    pub thresholds: Thresholds,
    /// Mean number of non-empty clusters per graph, at each level.
    pub live_clusters: Vec<f64>,
    /// Mean cosine similarity of a graph's node features: before pooling, then after each level.
    /// May be empty.
    pub similarity: Vec<f64>,
}
