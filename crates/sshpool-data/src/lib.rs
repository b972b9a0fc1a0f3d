//! Graph data sets: reading them, turning their columns into features, splitting and auditing them,
//! and scoring predictions on them.
//!
//! Data goes one way. A reader feeds a [`DatasetBuilder`], which makes a [`Dataset`]; [`Folds`]
//! split it; a [`FeatureEncoder`] is fitted on the training part and encodes any graphs after that.
//!
//! ```
//! use sshpool_data::{BUILT_IN, Catalog, DataConfig, FeatureConfig, FeatureEncoder, Folds};
//!
//! let dataset = Catalog::default().load(BUILT_IN, &DataConfig::default())?;
//! let split = &Folds::holdout(&dataset, 0)?.splits[0];
//! let encoder = FeatureEncoder::fit(&dataset, &split.train, &FeatureConfig::default())?;
//! assert_eq!(encoder.encode(&dataset)?.graphs.len(), dataset.graphs().len());
//! # Ok::<(), sshpool_data::Error>(())
//! ```
#![warn(missing_docs)]

mod adjacency;
mod audit;
mod build;
mod catalog;
mod codes;
mod column;
mod confidence;
mod config;
mod dataset;
#[cfg(feature = "download")]
mod download;
#[doc(hidden)]
pub mod drafts;
mod error;
mod export;
mod features;
mod folds;
mod generate;
#[doc(hidden)]
pub mod hash;
mod likeness;
mod limits;
mod links;
mod losses;
#[doc(hidden)]
pub mod memory;
mod output;
#[cfg(feature = "download")]
mod proxy;
mod read;
mod registry;
mod scores;
#[doc(hidden)]
pub mod summary;
mod task;
#[cfg(test)]
mod tests;
mod text;
mod token;

pub use adjacency::Adjacency;
pub use audit::{Audit, ColumnSummary, RepeatedMolecule, Spread, Suggestion, TargetSummary};
pub use build::{Cells, DatasetBuilder, GraphArrays, ManyGraphs, NamedColumn, NewGraph, Words};
pub use catalog::{Catalog, Download, Source};
pub use column::Kind;
pub use confidence::{Conformal, Region, Reliability, Sharpness, Thresholds, blend_weights};
pub use config::{DataConfig, KeepEdges, Reading, TaskKind};
pub use dataset::{Dataset, Graph, Part};
pub use error::{Error, Result};
pub use export::{write_jsonl, write_tu};
pub use features::{
    DegreeOneHot, Encoded, EncodedGraph, FeatureConfig, FeatureEncoder, FeatureRows, Layout,
    Scaling, Structural, Unseen,
};
pub use folds::{Folds, Split};
pub use generate::BUILT_IN;
pub use links::{Links, Messages};
#[doc(hidden)]
pub use output::{spreadsheet_plain, spreadsheet_safe, write_atomically};
pub use registry::PublicSet;
pub use scores::{Epoch, Metric, Scores, TargetScores, most_probable, softmax};
pub use task::{
    Loss, Multiclass, Multilabel, NumericTask, Regression, RegressionLoss, Target, Task,
};
#[doc(hidden)]
pub use text::{figure, listed, same_label};
#[doc(hidden)]
pub use token::bare_label;
