//! How far to trust predictions, as learned from graphs that a model's weights never saw.

mod blend;
mod conformal;
mod reliability;
mod sharpness;
#[cfg(test)]
mod tests;
mod threshold;

pub use blend::blend_weights;
pub use conformal::{Conformal, Region};
pub use reliability::Reliability;
pub use sharpness::Sharpness;
pub use threshold::Thresholds;

use crate::Target;

/// Each output's true value with its prediction, where it is measured. A class is 1 for its own
/// output, and 0 for the others.
fn pairs_of(output: usize, targets: &[Target], predictions: &[Vec<f32>]) -> Vec<(f64, f32)> {
    let all = targets.iter().zip(predictions);
    let pairs = all.map(|(target, row)| (target.value_of(output), row[output]));
    pairs.filter(|(truth, _)| !truth.is_nan()).collect()
}
