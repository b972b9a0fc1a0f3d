//! The scores of one target among several.

use serde::{Deserialize, Serialize};

use super::{Metric, ranking::Ranking};
use crate::summary::mean;

/// One target's scores, on the graphs where it is measured. Those that are not defined are `None`:
/// AUC and average precision need both values, and R² two that differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TargetScores {
    /// The target's name.
    pub name: String,
    /// The number of graphs where it is measured.
    pub graphs: usize,
    /// See [`Metric::Auc`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auc: Option<f64>,
    /// See [`Metric::Ap`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ap: Option<f64>,
    /// See [`Metric::Rmse`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// See [`Metric::Mae`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mae: Option<f64>,
    /// See [`Metric::R2`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r2: Option<f64>,
}

impl TargetScores {
    /// From pairs of a true 0 or 1 and its predicted probability.
    pub(crate) fn of_probabilities(name: &str, pairs: &[(f64, f32)]) -> Self {
        let ranking = Ranking::of(pairs.iter().map(|&(truth, p)| (p, truth == 1.0)).collect());
        let (auc, ap) = ranking.map(|ranking| (ranking.auc, ranking.ap)).unzip();
        Self { name: name.into(), graphs: pairs.len(), auc, ap, ..Self::default() }
    }

    /// From pairs of a true number and its prediction.
    pub(crate) fn of_numbers(name: &str, pairs: &[(f64, f32)]) -> Self {
        let errors = || pairs.iter().map(|&(truth, predicted)| f64::from(predicted) - truth);
        let truths = || pairs.iter().map(|&(truth, _)| truth);
        let (squared_error, centre) = (mean(errors().map(|error| error * error)), mean(truths()));
        let variance = mean(truths().map(|truth| (truth - centre).powi(2)));
        let (is_measured, varies) = (!pairs.is_empty(), truths().any(|truth| truth != pairs[0].0));
        Self {
            name: name.into(),
            graphs: pairs.len(),
            rmse: is_measured.then(|| squared_error.sqrt()),
            mae: is_measured.then(|| mean(errors().map(f64::abs))),
            r2: varies.then(|| 1.0 - squared_error / variance),
            ..Self::default()
        }
    }

    /// The value of `metric`, if it is defined.
    pub fn value(&self, metric: Metric) -> Option<f64> {
        match metric {
            Metric::Auc => self.auc,
            Metric::Ap => self.ap,
            Metric::Rmse => self.rmse,
            Metric::Mae => self.mae,
            Metric::R2 => self.r2,
            _ => None,
        }
    }
}
