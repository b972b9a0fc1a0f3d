//! The settings of one fit.

mod presets;
mod settings;

use anyhow::{Result, ensure};
pub use presets::{PRESETS, preset};
use serde::{Deserialize, Serialize};
pub use settings::Settings;
use sshpool_data::{DataConfig, FeatureConfig};
use sshpool_nn::ModelConfig;
use sshpool_study::Metric;

/// Everything that decides a fit but its model's name, its graphs and its seed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub data: DataConfig,
    pub features: FeatureConfig,
    pub model: ModelConfig,
    pub train: TrainConfig,
}

/// The `[train]` table. Its default is the paper's protocol.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainConfig {
    pub epochs: Epochs,
    /// The fewest optimiser steps, for each class, that `epochs = "auto"` aims for.
    pub steps_per_class: usize,
    pub batch_size: usize,
    pub learning_rate: f64,
    pub schedule: Schedule,
    pub weight_decay: f64,
    pub label_smoothing: f64,
    pub class_weights: bool,
    pub metric: Metric,
    /// The share of the epochs that comes too early to be chosen, unless `patience` is set.
    pub burn_in: f64,
    /// Stop after this many epochs without a better one; 0 never stops.
    pub patience: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "epochs must be a whole number or \"auto\"")]
pub enum Epochs {
    Count(usize),
    Rule(Auto),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Auto {
    Auto,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    Constant,
    Cosine,
}

impl Default for TrainConfig {
    fn default() -> Self {
        Self {
            epochs: Epochs::Count(20),
            steps_per_class: 200,
            batch_size: 16,
            learning_rate: 5e-4,
            schedule: Schedule::Constant,
            weight_decay: 0.0,
            label_smoothing: 0.0,
            class_weights: false,
            metric: Metric::Accuracy,
            burn_in: 0.0,
            patience: 0,
        }
    }
}

impl TrainConfig {
    const MOST_EPOCHS: usize = 1_000_000;

    /// The number of epochs for this many training graphs.
    pub fn epochs_for(&self, graphs: usize, classes: usize) -> usize {
        match self.epochs {
            Epochs::Count(count) => count,
            Epochs::Rule(Auto::Auto) => {
                // More graphs bear more epochs before they are learned by heart.
                let steps = self.steps_per_class.saturating_mul(classes);
                steps
                    .div_ceil(graphs.div_ceil(self.batch_size).max(1))
                    .clamp((graphs / 64).clamp(10, 60), 100)
            }
        }
    }

    fn validate(&self) -> Result<()> {
        ensure!(self.batch_size > 0, "train.batch_size must be at least 1");
        let (epochs, most) = (self.epochs_for(1, 1), Self::MOST_EPOCHS);
        ensure!(
            (1..=most).contains(&epochs),
            "train.epochs is {epochs}, but must be from 1 to {most}"
        );
        ensure!(self.learning_rate > 0.0, "train.learning_rate must be above 0");
        let shares = [
            ("learning_rate", self.learning_rate),
            ("weight_decay", self.weight_decay),
            ("label_smoothing", self.label_smoothing),
            ("burn_in", self.burn_in),
        ];
        for (key, value) in shares {
            ensure!(
                (0.0..=1.0).contains(&value),
                "train.{key} is {value}, but must be from 0 to 1"
            );
        }
        Ok(())
    }
}

#[test]
fn automatic_epochs_follow_the_size_of_the_data() {
    let config =
        TrainConfig { epochs: Epochs::Rule(Auto::Auto), batch_size: 32, ..TrainConfig::default() };
    let sizes = [(50, 2), (486, 6), (901, 2), (3330, 2), (1_000_000, 2)];
    assert_eq!(
        sizes.map(|(graphs, classes)| config.epochs_for(graphs, classes)),
        [100, 75, 14, 52, 60]
    );
}
