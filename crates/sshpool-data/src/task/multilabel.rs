//! A 0 or 1 for each of several targets.

use serde::{Deserialize, Serialize};

use super::{
    seam::{Loss, Target, Task},
    values::{self, values_of},
};
use crate::{Graph, Result, Scores, TargetScores, TaskKind, error::ensure};

/// Each target is 0, 1 or not measured. A prediction is the probability of a 1 for each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Multilabel {
    names: Vec<String>,
    /// Each target's share of ones.
    shares: Vec<f64>,
}

impl Multilabel {
    pub(super) fn fit(names: &[String], rows: &[&[f64]]) -> Self {
        Self { names: names.to_vec(), shares: values::means(rows, names.len(), 0.5) }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.shares.len() == self.names.len()
    }
}

impl Task for Multilabel {
    fn kind(&self) -> TaskKind {
        TaskKind::Multilabel
    }

    fn names(&self) -> &[String] {
        &self.names
    }

    fn target(&self, graph: &Graph) -> Result<Option<Target>> {
        let is_binary = |value: &f64| value.is_nan() || [0.0, 1.0].contains(value);
        ensure!(graph.targets().iter().all(is_binary), "the model's targets are 0 or 1");
        values::read(graph, self.kind(), &self.names)
    }

    fn strata(&self) -> usize {
        self.outputs() + 1
    }

    /// The rarest target that is 1. The last stratum has the graphs without any.
    fn stratum(&self, target: &Target) -> usize {
        let ones = (0..self.outputs()).filter(|&at| values_of(target)[at] == 1.0);
        ones.min_by(|&a, &b| self.shares[a].total_cmp(&self.shares[b])).unwrap_or(self.outputs())
    }

    fn loss(&self) -> Loss {
        Loss::BinaryCrossEntropy
    }

    fn loss_row(&self, target: &Target, weight: f32, smoothing: f32) -> Vec<f32> {
        // Towards the target's own share: towards a half would swamp a rare one.
        let smooth = |(value, share): (&f64, &f64)| value + f64::from(smoothing) * (share - value);
        let wanted: Vec<f64> = values_of(target).iter().zip(&self.shares).map(smooth).collect();
        values::loss_row(&wanted, weight)
    }

    fn decode(&self, logits: &[f32]) -> Vec<f32> {
        logits.iter().map(|logit| 1.0 / (1.0 + (-logit).exp())).collect()
    }

    fn is_hit(&self, target: &Target, logits: &[f32]) -> bool {
        let mut all = values_of(target).iter().zip(logits);
        all.all(|(&value, &logit)| value.is_nan() || (value == 1.0) == (logit > 0.0))
    }

    fn scores(&self, targets: &[Target], probabilities: &[Vec<f32>]) -> Scores {
        let (mut each, mut total_loss) = (Vec::new(), 0.0);
        for (at, name) in self.names.iter().enumerate() {
            let pairs = values::pairs(targets, probabilities, at);
            for &(truth, probability) in &pairs {
                let of_truth = if truth == 1.0 { probability } else { 1.0 - probability };
                // The floor keeps a confident mistake finite.
                total_loss -= f64::from(of_truth.clamp(f32::EPSILON, 1.0)).ln();
            }
            each.push(TargetScores::of_probabilities(name, &pairs));
        }
        Scores::of_targets(each, total_loss / (targets.len() * self.outputs()) as f64)
    }

    fn guess(&self, train: &[Target]) -> Vec<f32> {
        let rows: Vec<_> = train.iter().map(values_of).collect();
        values::means(&rows, self.outputs(), 0.5).iter().map(|&share| share as f32).collect()
    }
}
