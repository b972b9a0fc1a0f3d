//! What every pooler does.

use burn::tensor::Tensor;

use super::Membership;
use crate::{GraphBatch, Pass};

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
