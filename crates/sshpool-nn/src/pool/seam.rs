//! What every pooler does.

use burn::module::{Module, ModuleDisplay};
use burn::tensor::Tensor;

use super::Membership;
use crate::{GraphBatch, Init, Pass};

/// Turns graphs into smaller ones: selects a [`Membership`] S, reduces the features, and connects
/// the coarse nodes.
///
/// Every graph keeps a node at least. In evaluation, its result depends on no other graph.
///
/// ```
/// use sshpool_nn::data::Adjacency;
/// use sshpool_nn::ops::{column, values};
/// use sshpool_nn::pool::{Assignment, Pool, Pooled};
/// use sshpool_nn::{GraphBatch, Pass};
///
/// /// Joins each node with the next.
/// struct Pairs;
///
/// impl Pool for Pairs {
///     fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
///         let nodes = (0..graphs.graphs.rows()).flat_map(|graph| 0..graphs.graphs.span(graph).len());
///         let cluster: Vec<u32> = nodes.map(|node| node as u32 / 2).collect();
///         let clusters = Assignment::new(&cluster, &graphs.graphs);
///         let s = clusters.membership();
///         Pooled::new(clusters.pool(graphs, s.reduce(&graphs.features), pass), s)
///     }
/// }
///
/// # let device = sshpool_nn::ops::testing::devices()[0].1.clone();
/// let path = Adjacency::from_edges(3, &[(0, 1), (1, 2)])?;
/// let graphs = GraphBatch::new([&path], column(vec![1.0, 2.0, 4.0], &device));
/// let pooled = Pairs.coarsen(&graphs, &mut Pass::evaluation());
/// assert_eq!(values(&pooled.lift(&pooled.coarse.features)), [3.0, 3.0, 4.0]);
/// # Ok::<(), sshpool_nn::Error>(())
/// ```
pub trait Pool {
    /// Features [n, d] → [n', d]. Auxiliary losses and one level of the trace go to `pass`.
    ///
    /// # Panics
    /// If the features are not of the width that the pooler was made for.
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled;
}

/// A [`Pool`] that the common backbone can build for each of its levels.
///
/// [`crate::Method::stack`] then makes a method of it.
pub trait Stackable: Pool + Module + ModuleDisplay + Sync + 'static {
    /// A new pooler, whose weights all come from `init`.
    fn for_level(level: &Level, init: &mut Init) -> Self;
}

/// What the backbone asks of one level's pooler.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Level {
    /// The width of node features, before and after.
    pub width: usize,
    /// The share of its nodes that a graph should keep.
    pub ratio: f64,
    /// For a pooler that needs one number for all graphs: what that leaves of the median graph.
    pub clusters: usize,
}

/// What a [`Pool`] makes of a batch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pooled {
    /// The coarse graphs, in the same order.
    pub coarse: GraphBatch,
    /// Which nodes became which coarse nodes.
    pub membership: Membership,
}

impl Pooled {
    /// Joins the two.
    pub fn new(coarse: GraphBatch, membership: Membership) -> Self {
        Self { coarse, membership }
    }

    /// Hands rows of the coarse nodes back to their members: [n', d] → [n, d].
    pub fn lift(&self, x: &Tensor<2>) -> Tensor<2> {
        self.membership.lift(x)
    }
}
