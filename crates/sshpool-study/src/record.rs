//! What a study's folder holds, and what identifies a fit.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sshpool_data::{Split, TargetScores};

pub(crate) use crate::data_record::DataRecord;
use crate::identity::{derive_seed, digest};
use crate::keys::describe;
use crate::{Metric, Scores};

/// A model's resolved configs, and how one is chosen.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ModelRecord {
    pub name: String,
    /// The trainer's name for it, which differs from `name` for a variant.
    pub model: String,
    pub seed: u64,
    pub metric: Metric,
    pub candidates: Vec<Candidate>,
    /// What takes the place of those two on the data sets where they resolve otherwise.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub by_dataset: BTreeMap<String, Choice>,
}

/// Candidates, and the metric that chooses among them.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Choice {
    pub metric: Metric,
    pub candidates: Vec<Candidate>,
}

impl ModelRecord {
    /// The record as it holds for one data set.
    pub fn on(&self, dataset: &str) -> Self {
        let (metric, candidates) = match self.by_dataset.get(dataset) {
            Some(own) => (own.metric, own.candidates.clone()),
            None => (self.metric, self.candidates.clone()),
        };
        let (name, model) = (self.name.clone(), self.model.clone());
        Self { name, model, seed: self.seed, metric, candidates, by_dataset: BTreeMap::new() }
    }

    /// Notes how the model resolves on one data set, unless that is as in general.
    pub fn set_on(&mut self, dataset: &str, own: Self) {
        if (own.metric, own.digests()) != (self.metric, self.digests()) {
            let choice = Choice { metric: own.metric, candidates: own.candidates };
            self.by_dataset.insert(dataset.into(), choice);
        }
    }

    /// Each candidate's part of a fit's identity.
    pub fn digests(&self) -> Vec<String> {
        self.candidates.iter().map(|candidate| digest(&(&self.model, &candidate.config))).collect()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Candidate {
    /// The grid's values that lead to this config.
    pub settings: BTreeMap<String, Value>,
    pub config: Value,
}

/// One outer fold of one repeat.
pub(crate) struct Fold {
    pub repeat: usize,
    pub index: usize,
    pub split: Split,
    /// The data's and the split's part of a fit's identity.
    digest: String,
}

impl Fold {
    pub fn all(data: &DataRecord, repeat: usize, splits: Vec<Split>) -> Vec<Self> {
        let fold = |(index, split): (usize, Split)| {
            let digest = digest(&(&data.fingerprint, &split.train, &split.valid, &split.test));
            Self { repeat, index, split, digest }
        };
        splits.into_iter().enumerate().map(fold).collect()
    }

    /// The data is left out on purpose: no test label may reach the weights, even through a hash.
    pub fn fit_seed(&self, study_seed: u64) -> u64 {
        derive_seed(&("weights", study_seed, self.repeat, self.index))
    }

    pub fn fit_id(&self, candidate_digest: &str, study_seed: u64) -> String {
        digest(&(&self.digest, candidate_digest, self.fit_seed(study_seed)))
    }
}

/// The first line of a fit's file: enough to resume a study and to fill its tables.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FitHead {
    pub id: String,
    pub build: String,
    pub backend: String,
    /// The command that ran it, and its device's name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub command: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub device: String,
    pub seconds: f64,
    pub best_epoch: usize,
    pub valid: MetricValues,
    pub test: MetricValues,
    /// The scores of each numeric target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub valid_targets: Vec<TargetScores>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub test_targets: Vec<TargetScores>,
    /// The highest test accuracy of any epoch: a leak, and only ever shown as one.
    pub best_test_accuracy: Option<f64>,
    pub live_clusters: Vec<f64>,
    pub similarity: Vec<f64>,
}

/// The second line of a fit's file.
#[derive(Serialize, Deserialize)]
pub(crate) struct FitBody {
    pub train_loss: Vec<f32>,
    pub valid_loss: Vec<f32>,
    pub valid_accuracy: Vec<f32>,
    pub test_probabilities: Vec<Vec<f32>>,
    #[serde(default, skip_serializing_if = "sshpool_data::Thresholds::is_empty")]
    pub thresholds: sshpool_data::Thresholds,
}

/// The value of every metric, where it is defined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MetricValues {
    /// See [`Scores::accuracy`].
    pub accuracy: Option<f64>,
    /// See [`Scores::balanced_accuracy`].
    pub balanced_accuracy: Option<f64>,
    /// See [`Scores::f1`].
    pub f1: Option<f64>,
    /// See [`Scores::auc`].
    pub auc: Option<f64>,
    /// See [`Scores::loss`].
    pub loss: Option<f64>,
    /// See [`Scores::ap`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ap: Option<f64>,
    /// See [`Scores::rmse`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// See [`Scores::mae`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mae: Option<f64>,
    /// See [`Scores::r2`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r2: Option<f64>,
}

impl MetricValues {
    pub(crate) fn from_fn(value: impl FnMut(Metric) -> Option<f64>) -> Self {
        let [accuracy, balanced_accuracy, f1, auc, loss, ap, rmse, mae, r2] =
            Metric::ALL.map(value);
        Self { accuracy, balanced_accuracy, f1, auc, loss, ap, rmse, mae, r2 }
    }

    pub(crate) fn of(scores: &Scores) -> Self {
        Self::from_fn(|metric| scores.value(metric))
    }

    /// The value of `metric`.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        match metric {
            Metric::Accuracy => self.accuracy,
            Metric::BalancedAccuracy => self.balanced_accuracy,
            Metric::F1 => self.f1,
            Metric::Auc => self.auc,
            Metric::Loss => self.loss,
            Metric::Ap => self.ap,
            Metric::Rmse => self.rmse,
            Metric::Mae => self.mae,
            Metric::R2 => self.r2,
        }
    }
}

/// A fit that gave no result. The next run tries it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// Which fit.
    #[serde(flatten)]
    pub fit: FitName,
    /// Why.
    pub error: String,
}

/// A fit's place in a study.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FitName {
    /// The data set.
    pub dataset: String,
    /// The model.
    pub model: String,
    /// The repeat, from 0.
    pub repeat: usize,
    /// The outer fold, from 0.
    pub fold: usize,
    /// The grid point as `key=value, ...`; empty without a grid.
    pub settings: String,
}

impl FitName {
    pub(crate) fn new(
        data: &DataRecord,
        fold: &Fold,
        model: &ModelRecord,
        candidate: usize,
    ) -> Self {
        Self {
            dataset: data.name.clone(),
            model: model.name.clone(),
            repeat: fold.repeat,
            fold: fold.index,
            settings: describe(&model.candidates[candidate].settings),
        }
    }
}

impl std::fmt::Display for FitName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} on {}, repeat {}, fold {}",
            self.model, self.dataset, self.repeat, self.fold
        )?;
        if self.settings.is_empty() { Ok(()) } else { write!(f, " ({})", self.settings) }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.fit, self.error)
    }
}
