//! An edge column as the weights of messages.

use serde::{Deserialize, Serialize};

use super::config::Scaling;
use crate::{Graph, column::Side, summary::mean};

/// The median is taken of about this many weights.
const SAMPLE: usize = 100_000;
/// Weights are compressed if their root mean square is this many times their median size.
const HEAVY: f64 = 5.0;
/// Far beyond any weight in training, yet small enough that a model's sums stay finite.
const FARTHEST: f64 = 1e4;

/// Brings weights to a size that a network can learn on. It keeps their signs, and 0 stays 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Weighting {
    /// If there is one, w first becomes asinh(w / knee), as suits counts of fibres.
    pub knee: Option<f64>,
    /// The root mean square of the training weights.
    unit: f64,
    /// The mean over the training nodes of the sum of their edges' |w|.
    strength: f64,
}

impl Weighting {
    pub fn fit(numbers: &[f64], graphs: &[&Graph], scaling: Scaling) -> Self {
        let sizes = || {
            let all = graphs.iter().flat_map(|graph| &numbers[graph.rows(Side::Edge)]);
            all.map(|weight| weight.abs()).filter(|&size| size > 0.0)
        };
        let root_mean_square = |knee| mean(sizes().map(|size| compress(size, knee).powi(2))).sqrt();
        let mut sample: Vec<_> = sizes().step_by(1 + sizes().count() / SAMPLE).collect();
        sample.sort_by(f64::total_cmp);
        let Some(&median) = sample.get(sample.len() / 2) else {
            return Self { knee: None, unit: 1.0, strength: 1.0 };
        };
        let is_heavy = scaling == Scaling::Robust && root_mean_square(None) > HEAVY * median;
        let knee = is_heavy.then_some(median);
        let nodes: usize = graphs.iter().map(|graph| graph.node_count()).sum();
        let total: f64 = sizes().map(|size| compress(size, knee)).sum();
        let [unit, strength] =
            [root_mean_square(knee), 2.0 * total / nodes as f64].map(|size| size.max(1e-300));
        Self { knee, unit, strength }
    }

    /// The factor of an edge's messages. A node's factors add up to about 1 in size.
    pub fn of_message(&self, weight: f64) -> f32 {
        self.scaled(weight, self.strength)
    }

    /// The weight as a feature, of a size of about 1.
    pub fn of_feature(&self, weight: f64) -> f32 {
        self.scaled(weight, self.unit)
    }

    /// A blank is no weight. One that was saved with 32 bits gives the same as with 64.
    fn scaled(&self, weight: f64, unit: f64) -> f32 {
        let weight =
            if weight.is_nan() { 0.0 } else { compress((weight as f32).into(), self.knee) };
        (weight / unit).clamp(-FARTHEST, FARTHEST) as f32
    }

    pub fn is_sound(&self) -> bool {
        self.knee.into_iter().chain([self.unit, self.strength]).all(|size| size > 0.0)
    }
}

fn compress(weight: f64, knee: Option<f64>) -> f64 {
    knee.map_or(weight, |knee| (weight / knee).asinh())
}
