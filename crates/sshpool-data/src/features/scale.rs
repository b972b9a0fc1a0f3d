//! Standardising numbers.

use serde::{Deserialize, Serialize};

use super::config::Scaling;

/// Far beyond any value in training, yet small enough that a model's sums stay finite.
const FARTHEST: f64 = 1e6;

/// A column is flattened if its deviation is this many times the spread of most of its values.
const FLATTENED: f64 = 10.0;

/// A number x becomes (x - centre) * factor; a blank counts as `mean`. `tails` acts before that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scale {
    mean: f64,
    centre: f64,
    factor: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tails: Option<Tails>,
}

/// x becomes asinh((x - median) / spread): nearly linear for most values, and a logarithm beyond.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Tails {
    median: f64,
    spread: f64,
}

impl Scale {
    /// For a column with these training values.
    pub fn fit(values: impl Iterator<Item = f64> + Clone, scaling: Scaling) -> Self {
        let moments = Moments::of(values.clone());
        let tails = (scaling == Scaling::Robust).then(|| Tails::of(values.clone())).flatten();
        match tails.filter(|tails| moments.deviation() > FLATTENED * tails.spread) {
            Some(tails) => {
                let compressed = Moments::of(values.map(|value| tails.compress(value)));
                Self { tails: Some(tails), ..compressed.scale(false) }
            }
            None => moments.scale(true),
        }
    }

    pub fn apply(&self, value: f64) -> f32 {
        let value = self.tails.map_or(value, |tails| tails.compress(value));
        let value = if value.is_nan() { self.mean } else { value };
        ((value - self.centre) * self.factor).clamp(-FARTHEST, FARTHEST) as f32
    }

    pub fn compresses_tails(&self) -> bool {
        self.tails.is_some()
    }

    pub fn is_sound(&self) -> bool {
        self.factor.is_finite()
            && self.mean.abs().max(self.centre.abs()) <= f64::from(f32::MAX) * 2.0
            && self.tails.is_none_or(|tails| tails.spread > 0.0)
    }
}

impl Tails {
    /// The spread is the distance from the median that three quarters of the other values keep
    /// within. Those at the median do not count, or a column of mostly zeros would have none.
    fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<_> = values.filter(|value| !value.is_nan()).collect();
        let median = quantile(&mut values, 0.5)?;
        values.retain(|&value| value != median);
        values.iter_mut().for_each(|value| *value = (*value - median).abs());
        let spread = quantile(&mut values, 0.75)?.max(f32::MIN_POSITIVE.into());
        Some(Self { median, spread })
    }

    fn compress(self, value: f64) -> f64 {
        ((value - self.median) / self.spread).asinh()
    }
}

fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let position = (values.len().checked_sub(1)? as f64 * share) as usize;
    Some(*values.select_nth_unstable_by(position, f64::total_cmp).1)
}

/// Running sums for a mean and a deviation.
#[derive(Clone, Default)]
pub(super) struct Moments {
    count: f64,
    /// The sums are of differences from the first value, so that a large offset costs no digits.
    first: f64,
    sum: f64,
    squares: f64,
    beyond_binary: bool,
}

impl Moments {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut moments = Self::default();
        values.for_each(|value| moments.add(value));
        moments
    }

    /// Counts `value` unless it is blank.
    pub fn add(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        if self.count == 0.0 {
            self.first = value;
        }
        let difference = value - self.first;
        self.count += 1.0;
        self.sum += difference;
        self.squares += difference * difference;
        self.beyond_binary |= value != 0.0 && value != 1.0;
    }

    pub fn mean(&self) -> f64 {
        self.first + self.sum / self.count.max(1.0)
    }

    pub fn deviation(&self) -> f64 {
        let count = self.count.max(1.0);
        (self.squares / count - (self.sum / count).powi(2)).max(0.0).sqrt()
    }

    /// A constant becomes 0. With `keep_binary`, a column of 0s and 1s stays as it is.
    pub fn scale(&self, keep_binary: bool) -> Scale {
        let (mean, deviation) = (self.mean(), self.deviation());
        let (centre, factor) = if deviation == 0.0 {
            (mean, 0.0)
        } else if keep_binary && !self.beyond_binary {
            (0.0, 1.0)
        } else {
            (mean, 1.0 / deviation)
        };
        Scale { mean, centre, factor, tails: None }
    }
}
