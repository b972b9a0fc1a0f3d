//! Cross-validation studies: plans, the result store, statistics and reports.
//!
//! A [`Study`] is data sets × models × candidates × folds × repeats of independent fits, which a
//! [`Trainer`] carries out. Each fit is one file in the study's folder, so a study can be resumed,
//! extended and shared among machines. A [`Report`] needs only that folder.
//!
//! ```no_run
//! use std::path::Path;
//! use std::sync::atomic::AtomicBool;
//!
//! use sshpool_data::{Catalog, DataConfig};
//! use sshpool_study::*;
//!
//! fn cv(spec: &StudySpec, trainer: &dyn Trainer, dry_run: bool, slurm: Option<usize>) -> Result<()> {
//!     let load = |name: &String| Catalog::default().load(name, &DataConfig::default());
//!     let datasets = spec.datasets.iter().map(load).collect::<sshpool_data::Result<Vec<_>>>()?;
//!     let options = StudyOptions { build: "0.1.0".into(), force: false, redo: vec![], shard: None };
//!     let study = Study::new(spec, &datasets, trainer, Path::new("runs/study"), options)?;
//!     study.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
//!     if dry_run {
//!         // A `Plan` and a `Submission` also serialise, for JSON output.
//!         println!("{}", study.plan());
//!         return Ok(());
//!     }
//!     if let Some(shards) = slurm {
//!         let mut words = std::env::args_os();
//!         let program = words.next().unwrap_or_default().into();
//!         let job = SlurmJob { program, arguments: words.collect(), shards, sbatch: vec![] };
//!         println!("{}", study.submit(&job)?);
//!         return Ok(());
//!     }
//!     let stop = AtomicBool::new(false); // for a Ctrl-C handler to set
//!     let run = study.run(2, &stop, |now| eprintln!("{}/{} {}", now.done, now.total, now.fit))?;
//!     let report = run.report(&ReportOptions { metric: spec.metric, ..Default::default() })?;
//!     print!("{}", report.render(Format::Text)?);
//!     run.check() // an error if a fit failed or the run was stopped
//! }
//!
//! fn report(folder: &Path, format: Format) -> Result<String> {
//!     let options = ReportOptions { against: Some("sshpool".into()), ..Default::default() };
//!     Report::open(folder, &options)?.render(format)
//! }
//! ```

#![warn(missing_docs)]

mod changes;
mod error;
mod external;
mod grid;
mod plan;
mod predictions;
mod record;
mod report;
mod results;
mod run;
mod scores;
mod slurm;
mod spec;
mod stats;
mod store;
mod study;
mod trainer;

pub use error::{Error, Result};
pub use plan::Plan;
pub use record::{Failure, FitName, MetricValues};
pub use report::{CellResult, Chosen, Comparison, Format, Rank, Report, ReportOptions};
pub use run::{Progress, Run};
pub use scores::{Metric, Scores, most_probable};
pub use slurm::{SlurmJob, Submission};
pub use spec::{Shard, StudySpec, Variant};
pub use study::{Study, StudyOptions};
pub use trainer::{BoxError, Epoch, FitJob, FitOutcome, Setting, Trainer};
