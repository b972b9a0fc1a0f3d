//! Scores, defined as in scikit-learn.

mod metric;
mod ranking;
mod target;

use serde::{Deserialize, Serialize};

pub use metric::Metric;
use ranking::Ranking;
pub use target::TargetScores;

use crate::summary::mean;

/// A confusion matrix grows with the square of the classes.
const MOST_TABULATED: usize = 1000;

/// A score that a task lacks is NaN, and is left out of JSON, which has no such number.
fn is_undefined(score: &f64) -> bool {
    score.is_nan()
}

fn undefined() -> f64 {
    f64::NAN
}

/// Every metric on one set of graphs. Those that the task lacks are NaN or `None`.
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
    #[serde(default = "undefined", skip_serializing_if = "is_undefined")]
    pub accuracy: f64,
    /// Mean recall over the classes that occur.
    #[serde(default = "undefined", skip_serializing_if = "is_undefined")]
    pub balanced_accuracy: f64,
    /// Mean F1 over the classes that occur or are predicted.
    #[serde(default = "undefined", skip_serializing_if = "is_undefined")]
    pub f1: f64,
    /// Mean ROC AUC over the classes or targets that have both positive and negative graphs.
    pub auc: Option<f64>,
    /// Mean average precision over the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ap: Option<f64>,
    /// The mean of the targets' RMSE.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// The mean of the targets' MAE.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mae: Option<f64>,
    /// The mean R² of the targets that vary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r2: Option<f64>,
    /// Mean cross-entropy in nats, or for regression the loss on standardised targets.
    pub loss: f64,
    /// `confusion[true class][predicted class]` counts graphs. It is empty above 1,000 classes.
    #[serde(default)]
    pub confusion: Vec<Vec<usize>>,
    /// The scores of each target; empty for classes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<TargetScores>,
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
            confusion,
            ..Self::of_targets(Vec::new(), f64::NAN)
        }
    }

    /// Each mean is over the targets that have that score.
    pub(crate) fn of_targets(targets: Vec<TargetScores>, loss: f64) -> Self {
        let over_targets =
            |metric| mean_of_any(targets.iter().filter_map(|target| target.value(metric)));
        Self {
            accuracy: f64::NAN,
            balanced_accuracy: f64::NAN,
            f1: f64::NAN,
            auc: over_targets(Metric::Auc),
            ap: over_targets(Metric::Ap),
            rmse: over_targets(Metric::Rmse),
            mae: over_targets(Metric::Mae),
            r2: over_targets(Metric::R2),
            loss,
            confusion: Vec::new(),
            targets,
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
        let ranking = |class: usize| {
            let graphs = labels.iter().zip(probabilities);
            Ranking::of(graphs.map(|(&label, row)| (row[class], label == class)).collect())
        };
        let rankings: Vec<_> = (usize::from(classes == 2)..classes).filter_map(ranking).collect();
        // The floor keeps a confident mistake finite; `clamp` lets NaN through.
        let losses = labels
            .iter()
            .zip(probabilities)
            .map(|(&label, row)| 0.0 - f64::from(row[label].clamp(f32::EPSILON, 1.0)).ln());
        Self {
            auc: mean_of_any(rankings.iter().map(|ranking| ranking.auc)),
            ap: mean_of_any(rankings.iter().map(|ranking| ranking.ap)),
            loss: mean(losses),
            ..self
        }
    }

    /// The value of `metric`, if it is defined.
    pub fn value(&self, metric: Metric) -> Option<f64> {
        let value = match metric {
            Metric::Accuracy => self.accuracy,
            Metric::BalancedAccuracy => self.balanced_accuracy,
            Metric::F1 => self.f1,
            Metric::Auc => self.auc?,
            Metric::Loss => self.loss,
            Metric::Ap => self.ap?,
            Metric::Rmse => self.rmse?,
            Metric::Mae => self.mae?,
            Metric::R2 => self.r2?,
        };
        value.is_finite().then_some(value)
    }

    /// The value of `metric` such that higher is better: losses and errors are negated.
    pub fn merit(&self, metric: Metric) -> Option<f64> {
        self.value(metric).map(|value| metric.merit(value))
    }

    /// [`Self::merit`], and the lowest there is where that is not defined.
    pub fn merit_to_choose_by(&self, metric: Metric) -> f64 {
        self.merit(metric).unwrap_or(f64::MIN)
    }
}

fn mean_of_any(values: impl Iterator<Item = f64>) -> Option<f64> {
    Some(mean(values)).filter(|mean| !mean.is_nan())
}

/// The scores after one pass over the training graphs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// Mean loss on the training graphs.
    pub train_loss: f64,
    /// Mean loss on the validation graphs.
    pub valid_loss: f64,
    /// Accuracy on the validation graphs, as a fraction; NaN unless they have classes.
    #[serde(default = "undefined", skip_serializing_if = "is_undefined")]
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

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` holds scikit-learn's values, in the order of `Metric::ALL`.
    fn check(scores: &Scores, expected: [f64; 6]) {
        for (metric, expected) in Metric::ALL.into_iter().zip(expected) {
            let value = scores.value(metric).unwrap();
            assert!((value - expected).abs() < 1e-6, "{metric}: {value} against {expected}");
        }
    }

    #[test]
    fn two_classes_with_ties_match_scikit_learn() {
        let rows = [0.1, 0.4, 0.5, 0.75, 0.4, 0.75, 0.9].map(|p| vec![1.0 - p, p]);
        let scores = Scores::new(2, &[0, 0, 0, 0, 1, 1, 1], &rows);
        check(&scores, [0.7142857, 0.7083333, 0.7083333, 0.75, 0.5721373, 0.7222222]);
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
        check(&scores, [0.375, 0.3888889, 0.3015873, 0.7805556, 0.9236316, 0.6142857]);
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
}
