//! Random and boosted trees on the counted substructures of graphs, and a measure of how alike
//! two graphs are. Nothing here needs Burn.
//!
//! ```
//! use sshpool_data::{Dataset, FeatureConfig, FeatureEncoder};
//! use sshpool_forest::{Forest, ForestConfig, Growing};
//!
//! let dataset = Dataset::read("builtin")?;
//! let encoder = FeatureEncoder::fit(&dataset, &dataset.usable(), &FeatureConfig::default())?;
//! let (graphs, task) = (encoder.encode(&dataset)?.graphs, dataset.task());
//! let targets: Vec<_> = dataset.targets_for(&*task).flatten().flatten().collect();
//!
//! let mut forest = Forest::new(ForestConfig::default(), encoder.layout(), task.outputs());
//! forest.fit(&graphs[..300], &targets[..300], &*task, &Growing::default(), &mut |_, _| true)?;
//! let found: Vec<_> = graphs[300..].iter().map(|graph| forest.predict(graph, &*task)).collect();
//! assert!(task.scores(&targets[300..], &found).accuracy > 0.9);
//! # Ok::<(), sshpool_data::Error>(())
//! ```
#![warn(missing_docs)]

mod config;
mod count;
mod familiar;
mod forest;
mod grow;
mod reasons;
mod table;
#[cfg(test)]
mod tests;
mod tree;

pub use config::{ForestConfig, Growing};
pub use familiar::{Familiar, Likeness};
pub use forest::Forest;
pub use reasons::{Reasons, Substructure};
