//! A number for each of one or more targets.

use serde::{Deserialize, Serialize};

use super::{
    seam::{Loss, Target, Task},
    values::{self, values_of},
};
use crate::{Graph, Result, Scores, TargetScores, TaskKind, summary::mean};

/// A target's values are stratified into this many ranges, which hold equally many graphs.
const RANGES: usize = 10;
/// A standardised target or output stays within this, so that squares and predictions are finite.
const FARTHEST: f64 = 1e15;

/// How an error in a standardised target counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RegressionLoss {
    /// By its square, which aims at the mean.
    #[default]
    Squared,
    /// By its size, which aims at the median and heeds outliers little.
    Absolute,
    /// By its square up to one deviation, and by its size beyond.
    Huber,
}

/// Each target is a number, or not measured. A network learns (value − mean) / deviation, so that
/// every target counts alike, and a prediction is in the target's own units again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regression {
    names: Vec<String>,
    scales: Vec<Scale>,
    pub(super) loss: RegressionLoss,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Scale {
    mean: f64,
    /// 0 for a constant, which is then predicted exactly.
    deviation: f64,
    /// The least value of each range but the first.
    bounds: [f64; RANGES - 1],
}

impl Scale {
    fn fit(mut values: Vec<f64>) -> Self {
        if values.is_empty() {
            values.push(0.0);
        }
        values.sort_by(f64::total_cmp);
        let (least, most) = (values[0], values[values.len() - 1]);
        // Rounding could take the mean of equal values away from them.
        let centre = mean(values.iter().copied()).clamp(least, most);
        Self {
            mean: centre,
            deviation: mean(values.iter().map(|value| (value - centre).powi(2))).sqrt(),
            bounds: std::array::from_fn(|range| values[(range + 1) * values.len() / RANGES]),
        }
    }

    fn standardise(&self, value: f64) -> f64 {
        let unit = if self.deviation > 0.0 { self.deviation } else { 1.0 };
        ((value - self.mean) / unit).clamp(-FARTHEST, FARTHEST)
    }

    fn restore(&self, output: f32) -> f32 {
        let value = self.mean + self.deviation * f64::from(output).clamp(-FARTHEST, FARTHEST);
        value.clamp(f32::MIN.into(), f32::MAX.into()) as f32
    }
}

impl Regression {
    pub(super) fn fit(names: &[String], rows: &[&[f64]]) -> Self {
        let scales = (0..names.len()).map(|at| Scale::fit(values::measured(rows, at))).collect();
        Self { names: names.to_vec(), scales, loss: RegressionLoss::default() }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.scales.len() == self.names.len()
    }

    /// Whether values with the scales of `other` are of a size that a network can learn on ours.
    pub(super) fn is_near(&self, other: &Self) -> bool {
        self.scales.iter().zip(&other.scales).all(|(own, new)| {
            let size = (new.mean - own.mean).hypot(new.deviation);
            size <= 5.0 * own.deviation && 20.0 * new.deviation >= own.deviation
        })
    }

    /// The targets whose differences a prediction, which has 32 bits, would mostly round away.
    pub(super) fn too_fine(&self) -> Vec<&String> {
        let is_too_fine = |scale: &Scale| {
            let least = (scale.mean.abs() * f64::from(f32::EPSILON)).max(f32::MIN_POSITIVE.into());
            scale.deviation > 0.0 && scale.deviation < 100.0 * least
        };
        let all = self.names.iter().zip(&self.scales);
        all.filter(|(_, scale)| is_too_fine(scale)).map(|(name, _)| name).collect()
    }

    fn cost(&self, error: f64) -> f64 {
        match self.loss {
            RegressionLoss::Squared => error * error,
            RegressionLoss::Absolute => error.abs(),
            RegressionLoss::Huber if error.abs() <= 1.0 => error * error / 2.0,
            RegressionLoss::Huber => error.abs() - 0.5,
        }
    }
}

impl Task for Regression {
    fn kind(&self) -> TaskKind {
        TaskKind::Regression
    }

    fn names(&self) -> &[String] {
        &self.names
    }

    fn columns(&self) -> Vec<String> {
        match &self.names[..] {
            [_] => vec!["prediction".into()],
            several => several.iter().map(|name| format!("prediction_{name}")).collect(),
        }
    }

    fn target(&self, graph: &Graph) -> Result<Option<Target>> {
        values::read(graph, self.kind(), &self.names)
    }

    fn strata(&self) -> usize {
        self.outputs() * RANGES
    }

    /// The range of the first target that is measured.
    fn stratum(&self, target: &Target) -> usize {
        let values = values_of(target);
        let first = values.iter().position(|value| !value.is_nan()).unwrap_or(0);
        first * RANGES + self.scales[first].bounds.partition_point(|&bound| bound <= values[first])
    }

    fn loss(&self) -> Loss {
        match self.loss {
            RegressionLoss::Squared => Loss::Squared,
            RegressionLoss::Absolute => Loss::Absolute,
            RegressionLoss::Huber => Loss::Huber,
        }
    }

    fn loss_row(&self, target: &Target, weight: f32, _smoothing: f32) -> Vec<f32> {
        values::loss_row(&self.in_units(target), weight)
    }

    fn in_units(&self, target: &Target) -> Vec<f64> {
        let all = values_of(target).iter().zip(&self.scales);
        all.map(|(&value, scale)| scale.standardise(value)).collect()
    }

    fn decode(&self, outputs: &[f32]) -> Vec<f32> {
        outputs.iter().zip(&self.scales).map(|(&output, scale)| scale.restore(output)).collect()
    }

    /// A hit is within half a deviation.
    fn is_hit(&self, target: &Target, outputs: &[f32]) -> bool {
        let mut all = self.in_units(target).into_iter().zip(outputs);
        all.all(|(value, &output)| value.is_nan() || (value - f64::from(output)).abs() < 0.5)
    }

    fn scores(&self, targets: &[Target], predictions: &[Vec<f32>]) -> Scores {
        let (mut each, mut total_loss) = (Vec::new(), 0.0);
        for (at, (name, scale)) in self.names.iter().zip(&self.scales).enumerate() {
            let pairs = values::pairs(targets, predictions, at);
            for &(truth, found) in &pairs {
                total_loss += self.cost(scale.standardise(found.into()) - scale.standardise(truth));
            }
            each.push(TargetScores::of_numbers(name, &pairs));
        }
        Scores::of_targets(each, total_loss / (targets.len() * self.outputs()) as f64)
    }

    fn guess(&self, train: &[Target]) -> Vec<f32> {
        let rows: Vec<_> = train.iter().map(values_of).collect();
        values::means(&rows, self.outputs(), 0.0).iter().map(|&mean| mean as f32).collect()
    }

    /// Numbers have no classes to balance.
    fn balancing_weights(&self, _: &[Target]) -> Vec<f32> {
        vec![1.0; self.strata()]
    }
}
