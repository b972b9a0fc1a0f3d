//! Classification scores, defined as in scikit-learn.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{error::invalid, summary::mean};

/// A confusion matrix grows with the square of the classes.
const MOST_TABULATED: usize = 1000;

/// A score that can choose epochs and configs.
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
    /// Cross-entropy. Lower is better.
    Loss,
}

impl Metric {
    /// Every metric.
    pub const ALL: [Self; 5] =
        [Self::Accuracy, Self::BalancedAccuracy, Self::F1, Self::Auc, Self::Loss];

    /// Its name on the command line and in configs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced-accuracy",
            Self::F1 => "f1",
            Self::Auc => "auc",
            Self::Loss => "loss",
        }
    }

    /// A value of this metric, signed so that higher is better.
    pub fn merit(self, value: f64) -> f64 {
        if self == Self::Loss { -value } else { value }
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

/// Every metric on one set of graphs.
///
/// ```
/// use sshpool_data::Scores;
///
/// let scores = Scores::new(2, &[0, 1], &[vec![0.9, 0.1], vec![0.6, 0.4]]);
/// assert_eq!((scores.accuracy, scores.auc), (0.5, Some(1.0)));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The share of graphs classified correctly.
    pub accuracy: f64,
    /// Mean recall over the classes that occur.
    pub balanced_accuracy: f64,
    /// Mean F1 over the classes that occur or are predicted.
    pub f1: f64,
    /// Mean one-against-the-rest ROC AUC over the classes that occur; `None` if only one does.
    pub auc: Option<f64>,
    /// Mean cross-entropy, in nats.
    pub loss: f64,
    /// `confusion[true class][predicted class]` counts graphs. It is empty above 1,000 classes.
    pub confusion: Vec<Vec<usize>>,
}

impl Scores {
    /// Scores one row of class probabilities per label. Without any graph the scores are NaN.
    ///
    /// # Panics
    /// Unless there is a row of `classes` numbers for each label, and every label is a class.
    pub fn new(classes: usize, labels: &[usize], probabilities: &[Vec<f32>]) -> Self {
        let predictions: Vec<usize> = probabilities.iter().map(|row| most_probable(row)).collect();
        Self::of_predictions(classes, labels, &predictions)
            .with_probabilities(labels, probabilities)
    }

    /// The scores that need no probabilities; the loss is NaN.
    ///
    /// # Panics
    /// Unless there is a prediction for each label, and all of both are below `classes`.
    pub fn of_predictions(classes: usize, labels: &[usize], predictions: &[usize]) -> Self {
        assert_eq!(labels.len(), predictions.len(), "one prediction per label");
        let tabulated = if classes <= MOST_TABULATED { classes } else { 0 };
        let mut confusion = vec![vec![0; tabulated]; tabulated];
        let [mut right, mut actual, mut predicted] = [(); 3].map(|()| vec![0.0; classes]);
        for (&label, &prediction) in labels.iter().zip(predictions) {
            right[label] += f64::from(label == prediction);
            actual[label] += 1.0;
            predicted[prediction] += 1.0;
            if let Some(row) = confusion.get_mut(label) {
                row[prediction] += 1;
            }
        }
        // A class that plays no part gives 0 / 0, and is left out.
        let over_classes = |score: &dyn Fn(usize) -> f64| {
            mean((0..classes).map(score).filter(|value| !value.is_nan()))
        };
        Self {
            accuracy: right.iter().sum::<f64>() / labels.len() as f64,
            balanced_accuracy: over_classes(&|class| right[class] / actual[class]),
            f1: over_classes(&|class| 2.0 * right[class] / (actual[class] + predicted[class])),
            auc: None,
            loss: f64::NAN,
            confusion,
        }
    }

    /// Adds the scores that need probabilities.
    ///
    /// # Panics
    /// If a row is shorter than the number of classes.
    pub fn with_probabilities(self, labels: &[usize], probabilities: &[Vec<f32>]) -> Self {
        // With two classes only the second counts, as rounding can tie one column and not the other.
        let classes = match self.confusion.len() {
            0 => probabilities.first().map_or(0, Vec::len),
            classes => classes,
        };
        let areas = (usize::from(classes == 2)..classes)
            .filter_map(|class| area_under_roc(class, labels, probabilities));
        // The floor keeps a confident mistake finite; `clamp` lets NaN through.
        let losses = labels
            .iter()
            .zip(probabilities)
            .map(|(&label, row)| 0.0 - f64::from(row[label].clamp(f32::EPSILON, 1.0)).ln());
        Self { auc: Some(mean(areas)).filter(|auc| !auc.is_nan()), loss: mean(losses), ..self }
    }

    /// The value of `metric`, if it is defined.
    pub fn value(&self, metric: Metric) -> Option<f64> {
        let value = match metric {
            Metric::Accuracy => self.accuracy,
            Metric::BalancedAccuracy => self.balanced_accuracy,
            Metric::F1 => self.f1,
            Metric::Auc => self.auc?,
            Metric::Loss => self.loss,
        };
        value.is_finite().then_some(value)
    }

    /// The value of `metric` such that higher is better: the loss is negated.
    pub fn merit(&self, metric: Metric) -> Option<f64> {
        self.value(metric).map(|value| metric.merit(value))
    }

    /// [`Self::merit`] on validation graphs, where nothing can be chosen without one.
    pub fn merit_to_choose_by(&self, metric: Metric) -> crate::Result<f64> {
        let undefined = || invalid!("{metric} needs two classes among the validation graphs");
        self.merit(metric).ok_or_else(undefined)
    }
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

/// Probabilities in proportion to the exponentials of `logits`.
pub fn softmax(logits: &[f32]) -> Vec<f32> {
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - top).exp()).sum();
    logits.iter().map(|logit| (logit - top).exp() / total).collect()
}

/// The index of the largest probability; the lowest of equals.
pub fn most_probable(probabilities: &[f32]) -> usize {
    (1..probabilities.len()).fold(0, |best, index| {
        if probabilities[index] > probabilities[best] { index } else { best }
    })
}

/// The chance that a graph of `class` outranks one of another class; a tie counts half.
fn area_under_roc(class: usize, labels: &[usize], probabilities: &[Vec<f32>]) -> Option<f64> {
    let mut ranked: Vec<(f32, bool)> = labels
        .iter()
        .zip(probabilities)
        .map(|(&label, row)| (row[class], label == class))
        .collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let hits = tied.iter().filter(|(_, positive)| *positive).count() as f64;
        let misses = tied.len() as f64 - hits;
        wins += hits * (negatives + misses / 2.0);
        positives += hits;
        negatives += misses;
    }
    (positives * negatives > 0.0).then(|| wins / (positives * negatives))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` holds scikit-learn's values, in the order of `Metric::ALL`.
    fn check(scores: &Scores, expected: [f64; 5]) {
        for (metric, expected) in Metric::ALL.into_iter().zip(expected) {
            let value = scores.value(metric).unwrap();
            assert!((value - expected).abs() < 1e-6, "{metric}: {value} against {expected}");
        }
    }

    #[test]
    fn two_classes_with_ties_match_scikit_learn() {
        let rows = [0.1, 0.4, 0.5, 0.75, 0.4, 0.75, 0.9].map(|p| vec![1.0 - p, p]);
        let scores = Scores::new(2, &[0, 0, 0, 0, 1, 1, 1], &rows);
        check(&scores, [0.7142857, 0.7083333, 0.7083333, 0.75, 0.5721373]);
        assert_eq!(scores.merit(Metric::Loss), Some(-scores.loss));
    }

    #[test]
    fn three_classes_match_scikit_learn() {
        let eighths = [
            [4, 2, 2],
            [2, 4, 2],
            [6, 1, 1],
            [2, 4, 2],
            [4, 3, 1],
            [1, 4, 3],
            [4, 2, 2],
            [2, 3, 3],
        ];
        let rows = eighths.map(|row| row.map(|n| n as f32 / 8.0).to_vec());
        let scores = Scores::new(3, &[0, 0, 0, 1, 1, 2, 2, 2], &rows);
        check(&scores, [0.375, 0.3888889, 0.3015873, 0.7805556, 0.9236316]);
        assert_eq!(scores.confusion, [[2, 1, 0], [1, 1, 0], [1, 2, 0]]);

        let one_class = Scores::new(3, &[0, 0, 0], &rows[..3]);
        assert_eq!((one_class.balanced_accuracy, one_class.f1), (2.0 / 3.0, 0.4));
        assert_eq!(one_class.auc, None);
    }

    #[test]
    fn every_graph_counts_once_and_a_sure_mistake_stays_finite() {
        let mut rows = vec![vec![1.0, 0.0]; 17];
        rows[16].reverse();
        let scores = Scores::new(2, &[0; 17], &rows);
        assert_eq!(scores.accuracy, 16.0 / 17.0);
        assert!(scores.loss.is_finite());
    }

    #[test]
    fn thousands_of_classes_have_scores_but_no_matrix() {
        let sure_of = |class| Vec::from_iter((0..3000).map(|other| f32::from(other == class)));
        let scores = Scores::new(3000, &[7, 2999], &[sure_of(7), sure_of(7)]);
        assert_eq!((scores.accuracy, scores.f1, scores.auc), (0.5, 1.0 / 3.0, Some(0.5)));
        assert!(scores.confusion.is_empty());
    }

    #[test]
    fn nothing_and_nan_have_no_merit() {
        assert_eq!(Scores::new(2, &[], &[]).merit(Metric::Accuracy), None);
        assert_eq!(Scores::new(2, &[0], &[vec![f32::NAN; 2]]).merit(Metric::Loss), None);
    }

    #[test]
    fn metric_names_round_trip() {
        for metric in Metric::ALL {
            assert_eq!(metric.to_string().parse(), Ok(metric));
            assert_eq!(serde_json::to_value(metric).unwrap(), metric.name());
        }
        assert!("acc".parse::<Metric>().unwrap_err().contains("balanced-accuracy"));
    }
}
