//! Fits models of whole graphs, and predicts with them. The `sshpool-train` command is a client of it.
//!
//! ```
//! use sshpool_fit::{Dataset, Fit, Model};
//!
//! let graphs = Dataset::read("builtin")?;
//! let fitted = Fit::new("sshpool").epochs(3).backend("cpu")?.run(&graphs)?;
//! println!("validation accuracy {}", fitted.valid.accuracy);
//!
//! let model = Model::from_bytes(&fitted.model.to_bytes()?)?;
//! let predictions = model.predict(&graphs)?;
//! assert_eq!(predictions.graphs.len(), graphs.graphs().len());
//! # Ok::<(), sshpool_fit::Error>(())
//! ```
//!
//! Start from [`Fit`]. A fit prints nothing, writes no file unasked, and shares no state with
//! another: an [`Observer`] hears of its progress, and may stop it.
//!
//! The `cpu` backend is always built in. The features `ndarray`, `wgpu`, `cuda` and `tch` add the
//! others, and `download` lets a public data set be fetched by its name.
#![warn(missing_docs)]

mod backend;
mod budget;
mod check;
mod config;
mod error;
mod fit;
mod fitted;
mod hierarchy;
mod job;
mod model;
mod neglect;
mod observer;
mod training;

pub use backend::{Adapter, BACKENDS, Backend, BackendKind, cores};
pub use check::{Check, Trial};
pub use config::{Auto, Change, Config, Epochs, PRESETS, Schedule, Settings, TrainConfig, preset};
pub use error::{Error, Result};
pub use fit::Fit;
pub use fitted::{Coverage, Fitted, MemberReport, Refitted, Trust};
pub use job::Job;
pub use model::Model;
pub use observer::{Event, Observer, Stop};
pub use sshpool_data::{
    Dataset, DatasetBuilder, Epoch, GraphArrays, Metric, NewGraph, Region, Scores, Split, Task,
    TaskKind,
};
pub use sshpool_nn::{Explained, METHODS, Method, Prediction, Predictions};
pub use sshpool_ops::with_threads;
pub use training::StepOutput;
pub use {burn, sshpool_data as data, sshpool_nn as nn};
