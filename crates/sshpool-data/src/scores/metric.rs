//! The names of the scores, and which task has which.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::TaskKind;

/// A score that can choose epochs and configs. With several targets, it is the mean over them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    /// The share of graphs classified correctly.
    #[default]
    Accuracy,
    /// The mean of the classes' recalls.
    BalancedAccuracy,
    /// The mean of the classes' F1 scores.
    F1,
    /// The area under the ROC curve; for several classes, the mean of each against the rest.
    Auc,
    /// Cross-entropy, or for regression the loss on standardised targets. Lower is better.
    Loss,
    /// Average precision; for several classes, the mean of each against the rest.
    Ap,
    /// The root of the mean squared error, in the target's units. Lower is better.
    Rmse,
    /// The mean absolute error, in the target's units. Lower is better.
    Mae,
    /// The share of the target's variance that the predictions explain.
    R2,
}

impl Metric {
    /// Every metric.
    pub const ALL: [Self; 9] = [
        Self::Accuracy,
        Self::BalancedAccuracy,
        Self::F1,
        Self::Auc,
        Self::Loss,
        Self::Ap,
        Self::Rmse,
        Self::Mae,
        Self::R2,
    ];

    /// The metrics that a task has.
    pub fn of_task(task: TaskKind) -> &'static [Self] {
        match task {
            TaskKind::Multiclass => {
                &[Self::Accuracy, Self::BalancedAccuracy, Self::F1, Self::Auc, Self::Loss, Self::Ap]
            }
            TaskKind::Multilabel => &[Self::Auc, Self::Ap, Self::Loss],
            TaskKind::Regression => &[Self::Rmse, Self::Mae, Self::R2, Self::Loss],
        }
    }

    /// Whether a task has this metric.
    pub fn suits(self, task: TaskKind) -> bool {
        Self::of_task(task).contains(&self)
    }

    /// Its name on the command line and in configs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced-accuracy",
            Self::F1 => "f1",
            Self::Auc => "auc",
            Self::Loss => "loss",
            Self::Ap => "ap",
            Self::Rmse => "rmse",
            Self::Mae => "mae",
            Self::R2 => "r2",
        }
    }

    /// A value of this metric, signed so that higher is better.
    pub fn merit(self, value: f64) -> f64 {
        if matches!(self, Self::Loss | Self::Rmse | Self::Mae) { -value } else { value }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|metric| metric.name() == text).ok_or_else(|| {
            format!("unknown metric `{text}`; choose from {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

#[test]
fn metric_names_round_trip() {
    for metric in Metric::ALL {
        assert_eq!(metric.to_string().parse(), Ok(metric));
        assert_eq!(serde_json::to_value(metric).unwrap(), metric.name());
    }
    assert!("acc".parse::<Metric>().unwrap_err().contains("balanced-accuracy"));
}
