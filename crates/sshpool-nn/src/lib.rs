//! SSHPool and the pooling methods it is compared with, as Burn modules.
//!
//! - To train, use `sshpool-fit`. To classify graphs with a saved model, use [`Classifier`].
//! - To pool inside your own module, make a level with [`pool::SshPoolConfig`], and give it a
//!   [`GraphBatch`].
//! - To add a method, implement [`Network`] and [`Architecture`], and name it in a [`Method`].
//!
//! The repository's `examples/` folder has a program for each.
//!
//! No backend is chosen for you. The features `flex`, `ndarray`, `wgpu`, `cuda` and `tch` each turn
//! on one of Burn's, with the kernels tuned for it.
//!
//! Shapes are written `[rows, columns]`: n nodes, d features, G graphs. Weights are `[in, out]`.
//!
//! # Panics
//! A layer panics on an input of another shape than it states, as Burn's own do. Its constructor
//! panics if it needs more weights than its [`Init`] has left.
#![warn(missing_docs)]

mod architecture;
mod attribution;
mod classifier;
mod confidence;
mod config;
pub mod conv;
mod description;
mod error;
mod file;
mod graph;
mod init;
pub mod layer;
mod method;
mod model;
mod needs;
mod network;
mod pass;
pub mod pool;
mod predictor;
mod seen;
mod shape;
mod tensors;
mod weights;
#[doc(hidden)]
pub mod wlsk;

pub use architecture::Architecture;
pub use attribution::{Aim, Attributions};
pub use classifier::{Classifier, Explained, Predictions};
pub use confidence::{Confidence, Example};
pub use config::{ConvKind, ModelConfig, Readout, SelectKind, SugarConfig};
pub use description::Description;
pub use error::{Error, Result};
#[doc(hidden)]
pub use file::{tensors_from_bytes, tensors_to_bytes};
pub use graph::{Batch, Edges, GraphBatch, Messages, Prepared, Sample, SparseRows};
pub use init::{Init, Random};
pub use method::{Method, Uses, Workload};
pub use model::METHODS;
pub use needs::Needs;
pub use network::{AnyNetwork, Network, Output};
pub use pass::{LevelTrace, Pass, Trace};
pub use predictor::{
    Ensemble, Examples, Lesson, Member, Model, NetworkTrainer, Prediction, Predictor, Seat, Turn,
};
pub use seen::Seen;
pub use shape::DataShape;
pub use sshpool_forest::{ForestConfig, Likeness, Substructure};
pub use tensors::{Elements, Tensors};
pub use weights::{Weights, replace_weights, weights_of};
pub use wlsk::WlskConfig;
pub use {sshpool_data as data, sshpool_ops as ops};

/// The [`Architecture`] of each built-in network. Their defaults are those of the preset `paper`.
pub mod settings {
    pub use crate::model::adamgnn::AdamGnnSettings;
    pub use crate::model::dgcnn::DgcnnSettings;
    pub use crate::model::diffpool::{AbdPoolSettings, DiffPoolSettings};
    pub use crate::model::gin::GinSettings;
    pub use crate::model::sepool::SePoolSettings;
    pub use crate::model::sshpool::{
        BackboneSettings, BlindSettings, LevelSettings, NoAttentionSettings, NoPoolSettings,
        RandomPoolSettings, SelectSettings, SshPoolSettings,
    };
    pub use crate::model::stack::{DepthSettings, StackSettings, StackSshPoolSettings};
    pub use crate::model::staged::{AsaPoolSettings, TopKSettings};
    pub use crate::model::sugar::SugarSettings;
}
