//! Calibration by one number: temperature scaling (Guo, Pleiss, Sun and Weinberger 2017).

use serde::{Deserialize, Serialize};

use crate::{Target, Task, TaskKind, softmax};

/// Before any graph is seen, ln(factor) is taken to be normal with this deviation. Without that, a
/// few graphs that are all classified rightly would make a model certain.
const PRIOR_DEVIATION: f64 = 0.7;
/// The search halves its step this often, from 1.
const HALVINGS: i32 = 8;
/// A forest's 0 is no certainty, so odds are kept between this and its inverse.
const LEAST_ODDS: f32 = 1e-6;

/// A factor on a model's log odds: above 1 it makes the model surer. No class overtakes another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sharpness(f32);

impl Default for Sharpness {
    fn default() -> Self {
        Self(1.0)
    }
}

impl Sharpness {
    /// The factor under which these targets are likeliest. Regression has none.
    pub fn fit(task: &dyn Task, targets: &[Target], predictions: &[Vec<f32>]) -> Self {
        if task.kind() == TaskKind::Regression {
            return Self::default();
        }
        let cost = |log_factor: f64| {
            let sharpness = Self(log_factor.exp() as f32);
            let surprise = |(target, row): (&Target, &Vec<f32>)| {
                surprise(target, &sharpness.apply(task.kind(), row))
            };
            let surprises: f64 = targets.iter().zip(predictions).map(surprise).sum();
            surprises + 0.5 * (log_factor / PRIOR_DEVIATION).powi(2)
        };
        let (mut best, mut least) = (0.0, cost(0.0));
        for step in (0..HALVINGS).map(|halvings| 0.5_f64.powi(halvings)) {
            for candidate in [best - step, best + step] {
                let cost = cost(candidate);
                if cost < least {
                    (best, least) = (candidate, cost);
                }
            }
        }
        Self(best.exp() as f32)
    }

    /// One graph's calibrated prediction.
    pub fn apply(self, task: TaskKind, prediction: &[f32]) -> Vec<f32> {
        let scaled = |share: f32| self.0 * (share + LEAST_ODDS).ln();
        match task {
            _ if self.is_neutral() => prediction.to_vec(),
            TaskKind::Multiclass => softmax(&Vec::from_iter(prediction.iter().map(|&p| scaled(p)))),
            TaskKind::Multilabel => {
                let of_one = |&p: &f32| 1.0 / (1.0 + (scaled(1.0 - p) - scaled(p)).exp());
                prediction.iter().map(of_one).collect()
            }
            TaskKind::Regression => prediction.to_vec(),
        }
    }

    /// The factor itself.
    pub fn factor(self) -> f32 {
        self.0
    }

    /// Whether it changes nothing.
    pub fn is_neutral(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a factor that came from a file is one that fitting could give.
    pub fn is_sound(self) -> bool {
        (0.1..=10.0).contains(&self.0)
    }
}

/// −ln of the probability of a target.
fn surprise(target: &Target, probabilities: &[f32]) -> f64 {
    let of = |share: f32| -f64::from(share.max(f32::MIN_POSITIVE)).ln();
    match target {
        Target::Class(class) => of(probabilities[*class]),
        Target::Values(values) => {
            let measured = values.iter().zip(probabilities).filter(|(value, _)| !value.is_nan());
            measured.map(|(&value, &p)| of(if value == 1.0 { p } else { 1.0 - p })).sum()
        }
    }
}
