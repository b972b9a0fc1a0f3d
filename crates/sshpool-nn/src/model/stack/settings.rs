//! The settings of the common backbone, and the levels that follow from them.

use serde::{Deserialize, Serialize};

use crate::layer::EncoderSettings;
use crate::pool::{Level, TOP_NODES, share_of};
use crate::{DataShape, ModelConfig};

/// Unless their number is given. A larger graph than these can span is contracted faster.
const MOST_LEVELS: usize = 8;
/// A dense assignment takes this many numbers for each node, at most.
const MOST_CLUSTERS: usize = 128;

/// The settings of every `stack-NAME`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StackSettings {
    /// The first embedding.
    #[serde(flatten)]
    pub encoder: EncoderSettings,
    /// The dropout rate of the head.
    pub dropout: f64,
    /// The share of its nodes that a level keeps, where the pooler leaves a choice.
    pub ratio: f64,
    /// The levels after it.
    #[serde(flatten)]
    pub depth: DepthSettings,
}

impl Default for StackSettings {
    fn default() -> Self {
        Self::of(&ModelConfig::default())
    }
}

/// The levels of the common backbone, and what the head sees of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DepthSettings {
    /// With 0, as many as shrink nine in ten training graphs to a few nodes, and 8 at most.
    pub levels: usize,
    /// The width of the levels, unless the encoder is narrower.
    pub coarse_width: usize,
    /// The dropout rate of the head's input.
    pub readout_dropout: f64,
}

impl Default for DepthSettings {
    fn default() -> Self {
        StackSettings::default().depth
    }
}

impl StackSettings {
    pub(crate) fn of(config: &ModelConfig) -> Self {
        let ModelConfig { width, layers, conv, dropout, ratio, .. } = *config;
        let ModelConfig { levels, coarse_width, readout_dropout, .. } = *config;
        let depth = DepthSettings { levels, coarse_width, readout_dropout };
        Self { encoder: EncoderSettings { width, layers, conv }, dropout, ratio, depth }
    }

    /// Each level, finest first. There is one at least.
    pub(crate) fn levels(&self, shape: &DataShape) -> Vec<Level> {
        let (ratio, width) = (self.ratio, self.encoder.width.min(self.depth.coarse_width));
        let needed = (shape.size_at(90) as f64 / TOP_NODES).log2() / (1.0 / ratio).log2();
        let count = if self.depth.levels > 0 {
            self.depth.levels
        } else {
            (needed.ceil() as usize).clamp(1, MOST_LEVELS)
        };
        let level = |number: usize| {
            let clusters = share_of(ratio.powi(number as i32), shape.size_at(50));
            Level { width, ratio, clusters: clusters.clamp(2, MOST_CLUSTERS) }
        };
        (1..=count).map(level).collect()
    }
}

#[test]
fn the_levels_follow_the_sizes_of_the_graphs() {
    let clusters = |ratio, size| {
        let settings = StackSettings { ratio, ..StackSettings::default() };
        let levels = settings.levels(&DataShape::new([1, 0], 2, vec![size]));
        Vec::from_iter(levels.iter().map(|level| level.clusters))
    };
    assert_eq!(clusters(0.5, 40), [20, 10, 5, 3]);
    assert_eq!(clusters(0.25, 40), [10, 3]);
    assert_eq!([clusters(0.5, 1), clusters(1.0, 4)], [[2], [4]]);
    assert_eq!(clusters(0.5, 1_000_000), [128; 8]);
}
