//! The `[model]` table as it is written and saved. Each method takes its own settings from it.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::RangeBounds;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::wlsk::WlskConfig;
use crate::{Error, ForestConfig, Result};

const COARSE_WIDTH: usize = 32;
const HIERARCHIES: usize = 8;

/// The `[model]` table of a config. Its default is the model of the SSHPool paper.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelConfig {
    /// The width d of node features.
    pub width: usize,
    /// The dropout rate of the head.
    pub dropout: f64,
    /// The layers of the encoder, or a rival's stages.
    pub layers: usize,
    /// The kind of the encoder's layers: `"gcn"` or `"gin"`.
    pub conv: ConvKind,
    /// How SSHPool finds its clusters: `"contraction"` or `"projection"`.
    #[serde(skip_serializing_if = "is_default")]
    pub select: SelectKind,
    /// The levels of the common backbone; with 0, as many as the training graphs need.
    #[serde(skip_serializing_if = "is_default")]
    pub levels: usize,
    /// Their width, unless `width` is less.
    #[serde(skip_serializing_if = "is::<COARSE_WIDTH>")]
    pub coarse_width: usize,
    /// The dropout rate of all that the common backbone hands to its head.
    #[serde(skip_serializing_if = "is_default")]
    pub readout_dropout: f64,
    /// How many hierarchies contraction makes of each graph.
    #[serde(skip_serializing_if = "is::<HIERARCHIES>")]
    pub hierarchies: usize,
    /// The most clusters at each level.
    pub clusters: Vec<usize>,
    /// At each level, Select sees features averaged this many times over neighbourhoods.
    pub smoothing: Vec<usize>,
    /// Select sees features minus their graph's mean.
    pub centre: bool,
    /// The hard choice of cluster passes its probability's gradient.
    pub straight_through: bool,
    /// Each connected part of a cluster becomes a coarse node of its own.
    pub connected: bool,
    /// Separated subgraphs have self-loops.
    pub self_loops: bool,
    /// A node's sum over its subgraph is divided by 1 + its weighted degree there.
    pub degree_scaling: bool,
    /// Each cluster's matrix starts near the identity.
    pub identity_start: bool,
    /// Each cluster's matrix is a shared one plus a tenth of its own.
    pub shared_weight: bool,
    /// In training, the chance that the head sees nothing of a graph's hierarchy.
    pub hierarchy_dropout: f64,
    /// Layer normalisation follows each level.
    pub layer_norm: bool,
    /// A GIN layer runs on each coarse graph.
    pub coarse_conv: bool,
    /// Attention is added to its queries, instead of replacing them.
    pub attention_residual: bool,
    /// How the last level becomes one vector: `"sum"`, `"mean"` or `"mean-max"`.
    pub readout: Readout,
    /// The head also sees the encoder's nodes, as sum / √n ‖ max.
    pub encoder_readout: bool,
    /// The share of nodes that a level keeps, in `topk`, `asapool` and the common backbone.
    pub ratio: f64,
    /// The dropout rate of attention weights in `asapool`, `adamgnn` and `sugar`.
    pub attention_dropout: f64,
    /// `dgcnn` keeps as many nodes as this percentile of the training graphs has.
    pub size_percentile: usize,
    /// The settings of `sugar`.
    pub sugar: SugarConfig,
    /// The settings of `wlsk`.
    pub wlsk: WlskConfig,
    /// The settings of `forest`.
    #[serde(skip_serializing_if = "is_default")]
    pub forest: ForestConfig,
    /// How many fits of the method the model holds and averages, 1 by default.
    #[serde(skip_serializing_if = "is::<1>")]
    pub ensemble: usize,
    /// The settings of methods of your own.
    pub extra: BTreeMap<String, Value>,
}

/// A key that earlier formats lack is saved only where it is changed, so their fits keep their identity.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn is<const DEFAULT: usize>(value: &usize) -> bool {
    *value == DEFAULT
}

/// How SSHPool finds its clusters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SelectKind {
    /// By a learned projection, as in the paper: [`crate::pool::SshPool`].
    #[default]
    Projection,
    /// By contracting edges: [`crate::pool::ContractionPool`], on the common backbone.
    Contraction,
}

/// A kind of graph convolution.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ConvKind {
    /// [`crate::conv::Gcn`]
    Gcn,
    /// [`crate::conv::Gin`], with a residual.
    Gin,
}

/// How a graph's rows become one vector.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Readout {
    /// Their sum.
    Sum,
    /// Their mean.
    Mean,
    /// Their mean beside their maximum.
    MeanMax,
}

/// The `[model.sugar]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SugarConfig {
    /// The most subgraphs sampled from a graph.
    pub subgraphs: usize,
    /// The most nodes in a subgraph.
    pub subgraph_size: usize,
    /// Subgraphs are joined if they share more nodes than this.
    pub overlap: usize,
    /// Attention heads.
    pub heads: usize,
    /// The weight of the mutual-information loss.
    pub information: f64,
    /// How far Q-learning moves the kept share of subgraphs in an epoch.
    pub step: f64,
}

impl Default for SugarConfig {
    fn default() -> Self {
        Self {
            subgraphs: 300,
            subgraph_size: 10,
            overlap: 0,
            heads: 6,
            information: 0.8,
            step: 0.05,
        }
    }
}

impl Default for ModelConfig {
    fn default() -> Self {
        Self {
            width: 20,
            dropout: 0.5,
            layers: 1,
            conv: ConvKind::Gcn,
            select: SelectKind::Projection,
            levels: 0,
            coarse_width: COARSE_WIDTH,
            readout_dropout: 0.0,
            hierarchies: HIERARCHIES,
            clusters: vec![128, 64, 32],
            smoothing: Vec::new(),
            centre: false,
            straight_through: true,
            connected: false,
            self_loops: true,
            degree_scaling: false,
            identity_start: false,
            shared_weight: false,
            hierarchy_dropout: 0.0,
            layer_norm: false,
            coarse_conv: false,
            attention_residual: false,
            readout: Readout::Sum,
            encoder_readout: false,
            ratio: 0.5,
            attention_dropout: 0.0,
            size_percentile: 60,
            sugar: SugarConfig::default(),
            wlsk: WlskConfig::default(),
            forest: ForestConfig::default(),
            ensemble: 1,
            extra: BTreeMap::new(),
        }
    }
}

impl ModelConfig {
    /// Every key with its value, also those that are not saved while they have their defaults.
    pub fn in_full(&self) -> Value {
        let mut table = json!(self);
        table["select"] = json!(self.select);
        table["levels"] = json!(self.levels);
        table["coarse_width"] = json!(self.coarse_width);
        table["readout_dropout"] = json!(self.readout_dropout);
        table["hierarchies"] = json!(self.hierarchies);
        table["forest"] = json!(self.forest);
        table["ensemble"] = json!(self.ensemble);
        table
    }

    /// Names the first setting that is out of range.
    pub fn validate(&self) -> Result<()> {
        within("width", self.width, 1..=4096)?;
        within("dropout", self.dropout, 0.0..1.0)?;
        within("layers", self.layers, 1..=64)?;
        within("levels", self.levels, 0..=16)?;
        within("coarse_width", self.coarse_width, 1..=4096)?;
        within("readout_dropout", self.readout_dropout, 0.0..1.0)?;
        within("hierarchies", self.hierarchies, 1..=64)?;
        within("clusters (the number of levels)", self.clusters.len(), 0..=16)?;
        self.clusters.iter().try_for_each(|&count| within("clusters", count, 1..=4096))?;
        self.smoothing.iter().try_for_each(|&steps| within("smoothing", steps, 0..=256))?;
        within("hierarchy_dropout", self.hierarchy_dropout, 0.0..1.0)?;
        within("ratio", self.ratio, 0.001..=1.0)?;
        within("attention_dropout", self.attention_dropout, 0.0..1.0)?;
        within("size_percentile", self.size_percentile, 0..=100)?;
        within("sugar.subgraphs", self.sugar.subgraphs, 1..=4096)?;
        within("sugar.subgraph_size", self.sugar.subgraph_size, 1..=256)?;
        within("sugar.heads", self.sugar.heads, 1..=64)?;
        within("sugar.information", self.sugar.information, 0.0..=1000.0)?;
        within("sugar.step", self.sugar.step, 0.0001..=0.5)?;
        within("ensemble", self.ensemble, 1..=100)?;
        self.forest.validate().map_err(Error::Invalid)?;
        self.wlsk.validate().map_err(Error::Invalid)
    }
}

fn within<T: PartialOrd + Debug>(
    key: &str,
    value: T,
    range: impl RangeBounds<T> + Debug,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::Invalid(format!("model.{key} is {value:?}, but must be in {range:?}")))
}
