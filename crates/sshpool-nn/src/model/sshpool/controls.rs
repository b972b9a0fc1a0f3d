//! The settings of SSHPool and of each control, and the network that each builds.

use serde::{Deserialize, Serialize};

use super::network::{Blueprint, LookBack};
use super::parts::{BackboneSettings, LevelSettings, SelectSettings};
use crate::{AnyNetwork, Architecture, DataShape, Init};

/// The settings of `sshpool`. Its default is the model of the paper.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SshPoolSettings {
    /// All around the pooling.
    #[serde(flatten)]
    pub backbone: BackboneSettings,
    /// How clusters are learned.
    #[serde(flatten)]
    pub select: SelectSettings,
    /// What a level does with its clusters.
    #[serde(flatten)]
    pub level: LevelSettings,
    /// Attention is added to its queries, instead of replacing them.
    pub attention_residual: bool,
}

impl SshPoolSettings {
    fn blueprint(&self) -> Blueprint<'_> {
        Blueprint {
            levels: self.level.configs(&self.backbone, &self.select),
            hierarchies: self.level.hierarchies,
            look_back: LookBack::by_attention(self.attention_residual),
            ..Blueprint::flat(&self.backbone)
        }
    }
}

impl Architecture for SshPoolSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        self.blueprint().build(shape, init)
    }
}

/// The settings of `sshpool-non`: SSHPool without its attention.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NoAttentionSettings {
    /// All around the pooling.
    #[serde(flatten)]
    pub backbone: BackboneSettings,
    /// How clusters are learned.
    #[serde(flatten)]
    pub select: SelectSettings,
    /// What a level does with its clusters.
    #[serde(flatten)]
    pub level: LevelSettings,
}

impl Architecture for NoAttentionSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let levels = self.level.configs(&self.backbone, &self.select);
        Blueprint { levels, hierarchies: self.level.hierarchies, ..Blueprint::flat(&self.backbone) }
            .build(shape, init)
    }
}

/// The settings of `blind`: SSHPool on graphs without their edges.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BlindSettings(pub SshPoolSettings);

impl Architecture for BlindSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        Blueprint { blind: true, ..self.0.blueprint() }.build(shape, init)
    }
}

/// The settings of `no-pool`: SSHPool without its hierarchy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NoPoolSettings(pub BackboneSettings);

impl Architecture for NoPoolSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        match self.0.stack() {
            Some(stack) => stack.build(shape, init),
            None => Blueprint::flat(&self.0).build(shape, init),
        }
    }
}

/// The settings of `random-pool`: SSHPool with clusters drawn at random.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RandomPoolSettings {
    /// All around the pooling.
    #[serde(flatten)]
    pub backbone: BackboneSettings,
    /// What a level does with its clusters.
    #[serde(flatten)]
    pub level: LevelSettings,
    /// Attention is added to its queries, instead of replacing them.
    pub attention_residual: bool,
}

impl Architecture for RandomPoolSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let blueprint = Blueprint {
            levels: self.level.configs(&self.backbone, &SelectSettings::default()),
            at_random: true,
            hierarchies: self.level.hierarchies,
            look_back: LookBack::by_attention(self.attention_residual),
            ..Blueprint::flat(&self.backbone)
        };
        blueprint.build(shape, init)
    }
}
