//! Cross-validation studies: plans, the result store, statistics and reports.
//!
//! A [`Study`] is data sets × models × candidates × folds × repeats of independent fits, which a
//! [`Trainer`] carries out. Each fit is one file in the study's folder, so a study can be resumed,
//! extended and shared among machines. A [`Report`] needs only that folder.
//!
//! This crate is a part of `sshpool-train`, which pins its version. Study folders and reports are
//! stable, but this Rust interface is not.

#![warn(missing_docs)]

mod changes;
mod data_record;
mod error;
mod external;
mod grid;
mod identity;
mod keys;
mod plan;
mod predictions;
mod record;
mod report;
mod results;
mod run;
mod slurm;
mod spec;
mod stats;
mod store;
mod study;
mod trainer;

pub use error::{Error, Result};
pub use plan::Plan;
pub use record::{Failure, FitName, MetricValues};
pub use report::{
    CellResult, Chosen, Comparison, Format, Rank, Report, ReportOptions, RunReport, TargetResult,
};
pub use run::{Progress, Run};
pub use slurm::{SlurmJob, Submission};
pub use spec::{Shard, StudySpec, Variant};
pub use sshpool_data::{Epoch, Metric, Scores, most_probable};
pub use study::{Study, StudyOptions};
pub use trainer::{BoxError, FitJob, FitOutcome, Setting, Trainer};
