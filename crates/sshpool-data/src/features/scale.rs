//! Standardising numbers.

use serde::{Deserialize, Serialize};

/// Far beyond any value in training, yet small enough that a model's sums stay finite.
const FARTHEST: f64 = 1e6;

/// A number x becomes (x - centre) * factor; a blank counts as `mean`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scale {
    mean: f64,
    centre: f64,
    factor: f64,
}

impl Scale {
    pub fn apply(&self, value: f64) -> f32 {
        let value = if value.is_nan() { self.mean } else { value };
        ((value - self.centre) * self.factor).clamp(-FARTHEST, FARTHEST) as f32
    }

    pub fn is_sound(&self) -> bool {
        self.factor.is_finite()
            && self.mean.abs().max(self.centre.abs()) <= f64::from(f32::MAX) * 2.0
    }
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
        Scale { mean, centre, factor }
    }
}
