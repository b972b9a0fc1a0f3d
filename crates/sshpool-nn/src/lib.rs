//! SSHPool and the pooling methods it is compared with, as Burn modules.
//!
//! - To classify graphs with a saved model, use [`Classifier`].
//! - To pool inside your own module, make a level with [`pool::SshPoolConfig`], and give it a
//!   [`GraphBatch`].
//! - To add a method, implement [`Network`] and name it in a [`Method`].
//!
//! The repository's `examples/` folder has a program for each.
//!
//! No backend is chosen for you. The features `flex`, `ndarray`, `wgpu`, `cuda` and `tch` each turn
//! on one of Burn's, with the kernels tuned for it.
//!
//! Shapes are written `[rows, columns]`: n nodes, d features, G graphs. Weights are `[in, out]`.
#![warn(missing_docs)]

mod classifier;
mod config;
pub mod conv;
mod error;
mod file;
mod graph;
mod init;
pub mod layer;
mod model;
mod network;
mod pass;
pub mod pool;
mod weights;
#[doc(hidden)]
pub mod wlsk;

pub use classifier::{Classifier, Description, Model, Prediction, Predictions};
pub use config::{ConvKind, ModelConfig, Readout, SugarConfig};
pub use error::{Error, Result};
pub use graph::{Batch, Edges, GraphBatch, Prepared, Sample, SparseRows};
pub use init::{Init, Random};
pub use model::{DataShape, METHODS, Method};
pub use network::{AnyNetwork, Network, Output};
pub use pass::{LevelTrace, Pass, Trace};
pub use weights::{Weights, replace_weights, weights_of};
pub use wlsk::WlskConfig;
pub use {sshpool_data as data, sshpool_ops as ops};
