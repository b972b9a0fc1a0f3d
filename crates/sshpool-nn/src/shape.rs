//! The sizes of the training data.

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
    /// Node counts at the percentiles 0 to 100.
    sizes: Vec<u32>,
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
        Self { node_width, edge_width, classes, sizes }
    }

    /// The node count that this percentage of the training graphs does not exceed.
    pub fn size_at(&self, percentile: usize) -> usize {
        self.sizes.get(percentile).map_or(0, |&size| size as usize)
    }

    pub(crate) fn suits(&self, encoder: &FeatureEncoder, classes: usize) -> bool {
        [self.node_width, self.edge_width, self.classes]
            == [encoder.node_width(), encoder.edge_width(), classes]
    }
}
