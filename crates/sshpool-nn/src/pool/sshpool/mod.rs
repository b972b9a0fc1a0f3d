//! One SSHPool level, as select, reduce and connect.

mod config;
mod reduce;
mod select;

use burn::module::{Module, Param};
use burn::tensor::Tensor;
pub use config::SshPoolConfig;
use reduce::Reduce;
use select::Select;
use sshpool_ops::{Activation, linear, upload, values};

use super::{Assignment, Pool, Pooled};
use crate::layer::LayerNorm;
use crate::{Edges, GraphBatch, Init, Pass};

/// Attention costs coarse nodes × nodes, so a scattered graph's parts must not grow with its size.
const MOST_QUERIES: usize = 512;

/// Separated subgraph-based pooling (Xu, Bai, Cui et al. 2024): [n, d] → [n', d].
///
/// Splits each graph into separated subgraphs, and shrinks each of them to one node.
///
/// ```
/// use burn::tensor::Tensor;
/// use sshpool_nn::data::Adjacency;
/// use sshpool_nn::pool::SshPoolConfig;
/// use sshpool_nn::{GraphBatch, Init};
///
/// # let device = sshpool_nn::ops::testing::devices()[0].1.clone();
/// let level = SshPoolConfig::new(16, 4).init(&mut Init::new(0, &device));
/// let path = Adjacency::from_edges(3, &[(0, 1), (1, 2)])?;
/// let coarse = level.forward(&GraphBatch::new([&path], Tensor::ones([3, 16], &device)));
/// // Nothing tells the three nodes apart, so they become one.
/// assert_eq!(coarse.features.dims(), [1, 16]);
/// # Ok::<(), sshpool_nn::Error>(())
/// ```
#[derive(Module, Debug)]
pub struct SshPool {
    select: Select,
    reduce: Reduce,
    connect: Connect,
    norm: Option<LayerNorm>,
    needs_edges: bool,
}

impl SshPoolConfig {
    /// A new level.
    ///
    /// # Panics
    /// If `width` or `clusters` is 0, or `init` has too few weights left.
    pub fn init(&self, init: &mut Init) -> SshPool {
        assert!(self.width > 0 && self.clusters > 0, "a level needs a width and a cluster");
        SshPool {
            select: Select::new(self, init),
            reduce: Reduce::new(self, init),
            connect: Connect { alpha: init.filled([1], 1.0) },
            norm: self.layer_norm.then(|| LayerNorm::new(self.width, init)),
            needs_edges: true,
        }
    }
}

impl SshPool {
    /// Draws clusters at random instead: a control for the learned choice.
    pub(crate) fn at_random(self) -> Self {
        Self { select: self.select.at_random(), ..self }
    }

    /// The level whose nodes attend. Unless its edges are needed, only a trace runs Connect.
    pub(crate) fn last(self, needs_edges: bool) -> Self {
        Self { select: self.select.with_most_parts(MOST_QUERIES), needs_edges, ..self }
    }

    /// The coarse graphs. A level does the same in training and in evaluation.
    ///
    /// # Panics
    /// If the features are not of this level's width.
    pub fn forward(&self, graphs: &GraphBatch) -> GraphBatch {
        self.forward_in(graphs, &mut Pass::evaluation())
    }

    /// [`SshPool::forward`] inside a [`crate::Network`], whose pass may keep a trace.
    pub fn forward_in(&self, graphs: &GraphBatch, pass: &mut Pass) -> GraphBatch {
        self.coarsen(graphs, pass).coarse
    }

    /// The first half of [`SshPool::forward`]: each node's cluster.
    pub fn select(&self, graphs: &GraphBatch, pass: &mut Pass) -> Assignment {
        self.select.forward(graphs, pass)
    }

    /// The second half of [`SshPool::forward`], for clusters numbered below this level's count.
    pub fn pool(&self, graphs: &GraphBatch, clusters: &Assignment, pass: &mut Pass) -> GraphBatch {
        upload(&[&clusters.members, &clusters.graphs], [], &graphs.device());
        let (features, shares) = self.reduce.forward(graphs, clusters); // Eq. 6-8
        let edges = if self.needs_edges || pass.trace().is_some() {
            self.connect.forward(graphs, clusters) // Eq. 9
        } else {
            Edges::none(clusters.members.rows())
        };
        let features = self.norm.iter().fold(features, |x, norm| norm.forward(&x));
        let coarse = GraphBatch { features, edges, graphs: clusters.graphs.clone() };
        pass.trace_level(|| clusters.traced(graphs, &coarse, &values(&shares)));
        coarse
    }
}

impl Pool for SshPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let clusters = self.select(graphs, pass); // Eq. 4-5
        let coarse = self.pool(graphs, &clusters, pass); // Eq. 6-9
        Pooled::new(coarse, clusters.membership())
    }
}

/// A' = α Sᵀ A S (Eq. 9).
#[derive(Module, Debug)]
struct Connect {
    alpha: Param<Tensor<1>>,
}

impl Connect {
    fn forward(&self, graphs: &GraphBatch, clusters: &Assignment) -> Edges {
        let coarse = clusters.coarsen(&graphs.edges, &graphs.device());
        let scale =
            |weights| linear(weights, &self.alpha.val().unsqueeze(), None, Activation::Identity);
        Edges::new(coarse.pattern().clone(), coarse.weights().map(scale))
    }
}
