//! SSHPool's settings, in the groups that its controls keep or leave out.

use serde::{Deserialize, Serialize};

use crate::layer::EncoderSettings;
use crate::model::stack::{DepthSettings, StackSettings};
use crate::pool::SshPoolConfig;
use crate::{ModelConfig, Readout, SelectKind};

/// The keys that only the other kind of Select reads.
pub(crate) fn idle_keys(config: &ModelConfig) -> &'static [&'static str] {
    match config.select {
        SelectKind::Projection => &["levels", "coarse_width", "readout_dropout", "hierarchies"],
        SelectKind::Contraction => &[
            "clusters",
            "smoothing",
            "centre",
            "straight_through",
            "connected",
            "self_loops",
            "degree_scaling",
            "identity_start",
            "shared_weight",
            "layer_norm",
            "coarse_conv",
            "attention_residual",
            "readout",
            "encoder_readout",
            "hierarchy_dropout",
        ],
    }
}

/// All around the pooling: the encoder, the convolutions between levels, and the head.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BackboneSettings {
    /// The first embedding, whose width every level keeps.
    #[serde(flatten)]
    pub encoder: EncoderSettings,
    /// The dropout rate of the head.
    pub dropout: f64,
    /// How clusters are found. Contraction reads `depth`, and a projection the fields after that.
    pub select: SelectKind,
    /// The levels of the common backbone.
    #[serde(flatten)]
    pub depth: DepthSettings,
    /// The most clusters at each level. Without pooling, only the number of levels counts.
    pub clusters: Vec<usize>,
    /// A GIN layer runs on each coarse graph.
    pub coarse_conv: bool,
    /// How the last level becomes one vector.
    pub readout: Readout,
    /// The head also sees the encoder's nodes, as sum / √n ‖ max.
    pub encoder_readout: bool,
    /// In training, the chance that the head sees nothing of a graph's hierarchy.
    pub hierarchy_dropout: f64,
}

impl Default for BackboneSettings {
    fn default() -> Self {
        Self {
            encoder: EncoderSettings::default(),
            dropout: 0.5,
            select: SelectKind::Projection,
            depth: DepthSettings::default(),
            clusters: vec![128, 64, 32],
            coarse_conv: false,
            readout: Readout::Sum,
            encoder_readout: false,
            hierarchy_dropout: 0.0,
        }
    }
}

impl BackboneSettings {
    /// The common backbone, if that is what these settings ask for.
    pub(super) fn stack(&self) -> Option<StackSettings> {
        let Self { encoder, dropout, depth, .. } = self.clone();
        (self.select == SelectKind::Contraction).then_some(StackSettings {
            encoder,
            dropout,
            depth,
            ..StackSettings::default()
        })
    }
}

/// How clusters are learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SelectSettings {
    /// Each level's [`SshPoolConfig::smoothing`]; 0 for the levels past its end.
    pub smoothing: Vec<usize>,
    /// See [`SshPoolConfig::centre`].
    pub centre: bool,
    /// See [`SshPoolConfig::straight_through`].
    pub straight_through: bool,
}

impl Default for SelectSettings {
    fn default() -> Self {
        Self { smoothing: Vec::new(), centre: false, straight_through: true }
    }
}

/// What a level does with its clusters, learned or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LevelSettings {
    /// How many hierarchies contraction makes of each graph. A projection reads the other fields.
    pub hierarchies: usize,
    /// See [`SshPoolConfig::connected`].
    pub connected: bool,
    /// See [`SshPoolConfig::self_loops`].
    pub self_loops: bool,
    /// See [`SshPoolConfig::degree_scaling`].
    pub degree_scaling: bool,
    /// See [`SshPoolConfig::identity_start`].
    pub identity_start: bool,
    /// See [`SshPoolConfig::shared_weight`].
    pub shared_weight: bool,
    /// See [`SshPoolConfig::layer_norm`].
    pub layer_norm: bool,
}

impl Default for LevelSettings {
    fn default() -> Self {
        Self {
            hierarchies: ModelConfig::default().hierarchies,
            connected: false,
            self_loops: true,
            degree_scaling: false,
            identity_start: false,
            shared_weight: false,
            layer_norm: false,
        }
    }
}

impl LevelSettings {
    /// The config of each level, finest first.
    pub(super) fn configs(
        &self,
        backbone: &BackboneSettings,
        select: &SelectSettings,
    ) -> Vec<SshPoolConfig> {
        let config = |(level, &clusters): (usize, &usize)| SshPoolConfig {
            width: backbone.encoder.width,
            clusters,
            smoothing: select.smoothing.get(level).copied().unwrap_or(0),
            centre: select.centre,
            straight_through: select.straight_through,
            connected: self.connected,
            self_loops: self.self_loops,
            degree_scaling: self.degree_scaling,
            identity_start: self.identity_start,
            shared_weight: self.shared_weight,
            layer_norm: self.layer_norm,
        };
        backbone.clusters.iter().enumerate().map(config).collect()
    }
}
