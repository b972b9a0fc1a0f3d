//! From probabilities to decisions.

use serde::{Deserialize, Serialize};

use super::pairs_of;
use crate::error::ensure;
use crate::{Metric, Result, Scores, Target, Task, TaskKind, most_probable};

/// The probability above which a model says yes: to the second of two classes, or to each of several
/// 0/1 targets. The default has none, and then the likeliest class wins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Thresholds(Vec<f32>);

impl Thresholds {
    /// Fails unless thresholds can be chosen for this task, by this metric.
    pub fn check(task: &dyn Task, metric: Metric) -> Result<()> {
        ensure!(
            matches!(metric, Metric::F1 | Metric::BalancedAccuracy),
            "a threshold is chosen by f1 or balanced-accuracy, not by {metric}"
        );
        ensure!(task.kind() != TaskKind::Regression, "regression has no threshold to choose");
        ensure!(
            task.kind() == TaskKind::Multilabel || task.outputs() == 2,
            "a threshold decides between two classes, but there are {}; for a rare one among \
             them, set train.class_weights",
            task.outputs()
        );
        Ok(())
    }

    /// Those that score best on these graphs. One is a half where the graphs do not differ.
    pub fn fit(
        task: &dyn Task,
        metric: Metric,
        targets: &[Target],
        predictions: &[Vec<f32>],
    ) -> Self {
        let first = usize::from(task.kind() == TaskKind::Multiclass);
        Self(
            (first..task.outputs())
                .map(|at| best(pairs_of(at, targets, predictions), metric))
                .collect(),
        )
    }

    /// The one of two classes, or that of each target; or none.
    pub fn values(&self) -> &[f32] {
        &self.0
    }

    /// Whether none was chosen.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether thresholds that came from a file suit this task.
    pub fn suit(&self, task: &dyn Task) -> bool {
        let count = if task.kind() == TaskKind::Multiclass { 1 } else { task.outputs() };
        self.is_empty() || self.0.len() == count && Self::check(task, Metric::F1).is_ok()
    }

    /// The class that is decided on.
    pub fn class(&self, probabilities: &[f32]) -> usize {
        match (&self.0[..], probabilities) {
            ([threshold], [_, second]) => usize::from(second > threshold),
            _ => most_probable(probabilities),
        }
    }

    /// Whether the target at this position is decided to be 1.
    pub fn is_one(&self, target: usize, probabilities: &[f32]) -> bool {
        probabilities[target] > self.0.get(target).copied().unwrap_or(0.5)
    }

    /// [`Task::scores`], of the classes that these thresholds decide on.
    pub fn scores(&self, task: &dyn Task, targets: &[Target], predictions: &[Vec<f32>]) -> Scores {
        if self.is_empty() || task.kind() != TaskKind::Multiclass {
            return task.scores(targets, predictions);
        }
        let labels: Vec<usize> = targets.iter().map(|target| target.value_of(1) as usize).collect();
        let decided: Vec<usize> = predictions.iter().map(|row| self.class(row)).collect();
        Scores::of_predictions(2, &labels, &decided).with_probabilities(&labels, predictions)
    }
}

/// It lies midway between two probabilities. Both metrics are means over the yes and the no.
fn best(mut pairs: Vec<(f64, f32)>, metric: Metric) -> f32 {
    pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
    let positives: f64 = pairs.iter().map(|pair| pair.0).sum();
    let (all, negatives) = (pairs.len() as f64, pairs.len() as f64 - positives);
    let (mut best, mut highest, mut hits) = (0.5, 0.0, 0.0);
    for (passed, two) in (1..).map(f64::from).zip(pairs.windows(2)) {
        hits += two[0].0;
        let rejected = negatives - (passed - hits);
        let merit = match metric {
            Metric::F1 => hits / (positives + passed) + rejected / (negatives + all - passed),
            _ => hits / positives + rejected / negatives,
        };
        if positives * negatives > 0.0 && two[0].1 > two[1].1 && merit > highest {
            (best, highest) = (two[0].1.midpoint(two[1].1).min(two[0].1.next_down()), merit);
        }
    }
    best
}
