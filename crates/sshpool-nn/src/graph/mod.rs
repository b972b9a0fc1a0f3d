//! Graphs side by side, sparse and unpadded.

mod edges;
mod input;
mod matrix;
mod messages;

use burn::tensor::{Device, Tensor};
pub use edges::Edges;
pub use input::{Batch, Prepared, Sample, SparseRows};
pub(crate) use matrix::{HostMatrix, quotient};
pub use messages::Messages;
use sshpool_data::Adjacency;
use sshpool_ops::{Pattern, column, propagate, segment_max, segment_mean, segment_sum};

/// Several graphs as one, with a row of features for each node.
///
/// ```
/// use sshpool_nn::GraphBatch;
/// use sshpool_nn::data::Adjacency;
/// use sshpool_nn::ops::{column, values};
///
/// # let device = sshpool_nn::ops::testing::devices()[0].1.clone();
/// let graphs = [Adjacency::from_edges(2, &[(0, 1)])?, Adjacency::from_edges(1, &[])?];
/// let batch = GraphBatch::new(&graphs, column(vec![1.0, 2.0, 5.0], &device));
/// assert_eq!(values(&batch.sum()), [3.0, 5.0]);
/// # Ok::<(), sshpool_nn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GraphBatch {
    /// [n, d]
    pub features: Tensor<2>,
    /// The edges of all graphs.
    pub edges: Edges,
    /// Row g lists the nodes of graph g, which are consecutive. No graph is empty.
    pub graphs: Pattern,
}

impl GraphBatch {
    /// Joins graphs; `features` stacks their nodes in the same order.
    ///
    /// # Panics
    /// If a graph has no node, or `features` has not one row per node.
    pub fn new<'a>(graphs: impl IntoIterator<Item = &'a Adjacency>, features: Tensor<2>) -> Self {
        let (edges, graphs) = Edges::join(&graphs.into_iter().collect::<Vec<_>>());
        assert_eq!(features.dims()[0], graphs.width(), "features need one row per node");
        Self { features, edges, graphs }
    }

    /// The same graphs with other features.
    pub fn with_features(&self, features: Tensor<2>) -> Self {
        Self { features, edges: self.edges.clone(), graphs: self.graphs.clone() }
    }

    /// The number of nodes in all graphs.
    pub fn node_count(&self) -> usize {
        self.graphs.width()
    }

    /// The device of the features.
    pub fn device(&self) -> Device {
        self.features.device()
    }

    /// Each graph's sum of rows: [G, d].
    pub fn sum(&self) -> Tensor<2> {
        segment_sum(&self.graphs, &self.features)
    }

    /// Each graph's mean row: [G, d].
    pub fn mean(&self) -> Tensor<2> {
        segment_mean(&self.graphs, &self.features)
    }

    /// Each graph's column maxima: [G, d].
    pub fn max(&self) -> Tensor<2> {
        segment_max(&self.graphs, &self.features)
    }

    /// mean ‖ max: [G, 2d].
    pub fn mean_and_max(&self) -> Tensor<2> {
        Tensor::cat(vec![self.mean(), self.max()], 1)
    }

    /// Each graph's sum of rows, times a factor that depends on its number of nodes: [G, d].
    pub fn scaled_sum(&self, factor: impl Fn(f32) -> f32) -> Tensor<2> {
        let mut factors = vec![0.0; self.node_count()];
        for nodes in (0..self.graphs.rows()).map(|graph| self.graphs.span(graph)) {
            factors[nodes.clone()].fill(factor(nodes.len() as f32));
        }
        propagate(&self.graphs, Some(&column(factors, &self.device())), &self.features)
    }
}

/// Consecutive runs of the given lengths.
pub(crate) fn runs(lengths: impl IntoIterator<Item = usize>) -> Pattern {
    let mut offsets = vec![0];
    for length in lengths {
        offsets.push(offsets[offsets.len() - 1] + length as u32);
    }
    Pattern::segments(offsets)
}
