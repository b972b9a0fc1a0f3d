//! Cross-validation studies: plans, the result store, statistics and reports.

#![warn(missing_docs)]

mod scores;
mod trainer;

pub use scores::{Metric, Scores, most_probable};
pub use trainer::{BoxError, Epoch, FitOutcome, Setting};
