//! The sizes of the training data.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sshpool_data::FeatureEncoder;

/// What a network's sizes depend on, besides its config. It comes from the training graphs alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DataShape {
    /// The number of node features.
    pub node_width: usize,
    /// The number of edge features, or 0.
    pub edge_width: usize,
    /// The number of outputs: one for each class, or for each target.
    pub classes: usize,
    /// How many of the node features, the last ones, are columns of the whole graph.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub graph_width: usize,
    /// Whether edges have directions.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub directed: bool,
    /// The node features that are made from the edges and the graph's size. Format 1 does not say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    structural: Vec<Range<usize>>,
    /// Node counts at the percentiles 0 to 100.
    sizes: Vec<u32>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl DataShape {
    /// For the given widths of node and edge features, and the node counts of the training graphs.
    pub fn new(
        [node_width, edge_width]: [usize; 2],
        classes: usize,
        mut sizes: Vec<usize>,
    ) -> Self {
        sizes.sort_unstable();
        let at = |percent: usize| sizes.get((percent * sizes.len()).div_ceil(100).max(1) - 1);
        let sizes = (0..=100).map(|percent| at(percent).map_or(0, |&size| size as u32)).collect();
        Self {
            node_width,
            edge_width,
            classes,
            graph_width: 0,
            directed: false,
            structural: Vec::new(),
            sizes,
        }
    }

    /// Like [`Self::new`], for the graphs that this encoder makes.
    pub fn of(encoder: &FeatureEncoder, classes: usize, sizes: Vec<usize>) -> Self {
        let plain = Self::new([encoder.node_width(), encoder.edge_width()], classes, sizes);
        Self {
            graph_width: encoder.graph_width(),
            directed: encoder.is_directed(),
            structural: encoder.structural_features(),
            ..plain
        }
    }

    /// The node features that say nothing of a node itself: the structural ones, and its graph's.
    pub(crate) fn impersonal_features(&self) -> Vec<Range<usize>> {
        let of_the_graph = self.node_width.saturating_sub(self.graph_width)..self.node_width;
        self.structural.iter().cloned().chain([of_the_graph]).collect()
    }

    pub(crate) fn is_structural(&self, feature: usize) -> bool {
        self.structural.iter().any(|run| run.contains(&feature))
    }

    /// Whether nodes have labels, attributes or names.
    pub(crate) fn has_given_features(&self) -> bool {
        (0..self.node_width.saturating_sub(self.graph_width))
            .any(|feature| !self.is_structural(feature))
    }

    /// The node count that this percentage of the training graphs does not exceed.
    pub fn size_at(&self, percentile: usize) -> usize {
        self.sizes.get(percentile).map_or(0, |&size| size as usize)
    }

    pub(crate) fn suits(&self, encoder: &FeatureEncoder, classes: usize) -> bool {
        let (sizes, structural) = (self.sizes.clone(), self.structural.clone());
        *self == Self { sizes, structural, ..Self::of(encoder, classes, Vec::new()) }
    }
}
