//! SSHPool's settings, in the groups that its controls keep or leave out.

use serde::{Deserialize, Serialize};

use crate::Readout;
use crate::layer::EncoderSettings;
use crate::pool::SshPoolConfig;

/// All around the pooling: the encoder, the convolutions between levels, and the head.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BackboneSettings {
    /// The first embedding, whose width every level keeps.
    #[serde(flatten)]
    pub encoder: EncoderSettings,
    /// The dropout rate of the head.
    pub dropout: f64,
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
            clusters: vec![128, 64, 32],
            coarse_conv: false,
            readout: Readout::Sum,
            encoder_readout: false,
            hierarchy_dropout: 0.0,
        }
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
