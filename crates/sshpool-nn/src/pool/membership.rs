//! The matrix S, and its three products: every pooler's Sᵀ X, Sᵀ A S and S X'.

use burn::tensor::{Device, Tensor};
use sshpool_ops::{Pattern, column, propagate, propagate_back, quadratic_form, values};

use crate::Edges;
use crate::graph::{HostMatrix, runs};

/// S: [n, n'], how much each node belongs to each coarse node.
///
/// ```
/// use sshpool_nn::ops::{Pattern, column, values};
/// use sshpool_nn::pool::Membership;
///
/// # let device = sshpool_nn::ops::testing::devices()[0].1.clone();
/// // Nodes 0 and 2 form one coarse node, and node 1 another.
/// let s = Membership::partition(Pattern::groups(&[0, 1, 0], 2));
/// let sums = s.reduce(&column(vec![1.0, 10.0, 100.0], &device));
/// assert_eq!(values(&sums), [101.0, 10.0]);
/// assert_eq!(values(&s.lift(&sums)), [101.0, 10.0, 101.0]);
/// ```
#[derive(Clone, Debug)]
pub struct Membership(Layout);

/// How S is stored. In `members`, row j lists the nodes of coarse node j.
#[derive(Clone, Debug)]
enum Layout {
    Partition { members: Pattern },
    Subset { members: Pattern },
    Overlapping { members: Pattern, weights: Tensor<2> },
    Dense(Dense),
}

/// Every node has a share in each of its graph's c clusters.
#[derive(Clone, Debug)]
pub(super) struct Dense {
    /// Row g lists the c clusters of graph g.
    pub clusters: Pattern,
    /// Row i lists the c clusters of node i's graph.
    pub slots: Pattern,
    /// [n, c]
    pub shares: Tensor<2>,
}

impl Dense {
    /// Each graph's ‖Sᵀ S‖²: [G, 1].
    pub fn overlap(&self) -> Tensor<2> {
        let product = quadratic_form(&self.slots, &self.shares, None);
        sshpool_ops::segment_sum(&self.clusters, &sshpool_ops::row_dots(&product, &product))
    }

    pub fn new(shares: Tensor<2>, graphs: &Pattern) -> Self {
        let clusters = runs(std::iter::repeat_n(shares.dims()[1], graphs.rows()));
        Self { slots: Pattern::blocks(graphs, &clusters), clusters, shares }
    }

    pub fn membership(&self) -> Membership {
        Membership(Layout::Dense(self.clone()))
    }

    /// Sᵀ A S for each graph: [G · c, c].
    pub fn quadratic_form(&self, edges: &Edges) -> Tensor<2> {
        match edges.weights() {
            None => quadratic_form(&self.slots, &self.shares, Some(edges.pattern())),
            Some(_) => self.membership().reduce(&edges.times(&self.shares)),
        }
    }
}

impl Membership {
    /// Each node is in exactly one coarse node. Row j of `members` lists those of coarse node j.
    ///
    /// # Panics
    /// Unless `members` has as many entries as columns.
    pub fn partition(members: Pattern) -> Self {
        assert_eq!(members.entries(), members.width(), "a partition lists each node once");
        Self(Layout::Partition { members })
    }

    /// Of `nodes` nodes, the distinct ones in `kept` become the coarse nodes, in that order.
    ///
    /// # Panics
    /// If one of them is no node.
    pub fn subset(kept: Vec<u32>, nodes: usize) -> Self {
        Self(Layout::Subset { members: Pattern::uniform(kept, 1, nodes) })
    }

    /// A node may be in any number of coarse nodes. `weights` is [entries of `members`, 1].
    pub fn overlapping(members: Pattern, weights: Tensor<2>) -> Self {
        Self(Layout::Overlapping { members, weights })
    }

    /// Each graph has c coarse nodes, and `shares` is [n, c]. Row g of `graphs` lists its nodes.
    pub fn dense(shares: Tensor<2>, graphs: &Pattern) -> Self {
        Self(Layout::Dense(Dense::new(shares, graphs)))
    }

    /// Sᵀ X: [n, d] → [n', d].
    ///
    /// # Panics
    /// Unless `x` has a row for each node.
    pub fn reduce(&self, x: &Tensor<2>) -> Tensor<2> {
        match &self.0 {
            Layout::Partition { members } | Layout::Subset { members } => {
                propagate(members, None, x)
            }
            Layout::Overlapping { members, weights } => propagate(members, Some(weights), x),
            Layout::Dense(dense) => propagate_back(&dense.slots, Some(&dense.shares), x),
        }
    }

    /// S X': [n', d] → [n, d]. A node that belongs nowhere gets zeros.
    ///
    /// # Panics
    /// Unless `x` has a row for each coarse node.
    pub fn lift(&self, x: &Tensor<2>) -> Tensor<2> {
        match &self.0 {
            Layout::Partition { members } | Layout::Subset { members } => {
                propagate_back(members, None, x)
            }
            Layout::Overlapping { members, weights } => propagate_back(members, Some(weights), x),
            Layout::Dense(dense) => propagate(&dense.slots, Some(&dense.shares), x),
        }
    }

    /// Sᵀ A S, with its diagonal, in the way that is cheapest for this layout of S.
    ///
    /// Gradients reach the weights of A, and a dense S. An overlapping S is multiplied on the host
    /// and passes none, as in the code of ASAP and AdamGNN.
    pub fn connect(&self, edges: &Edges, device: &Device) -> Edges {
        match &self.0 {
            Layout::Partition { members } => merge_edges(members, edges, device),
            Layout::Subset { members } => edges.induced(members.columns()),
            Layout::Overlapping { members, weights } => {
                let transposed = HostMatrix { pattern: members.clone(), values: values(weights) };
                let product = transposed.times(&edges.to_host()).times(&transposed.transposed());
                Edges::from_host(product, device)
            }
            Layout::Dense(dense) => {
                let weights = dense.quadratic_form(edges).reshape([-1, 1]);
                Edges::new(Pattern::blocks(&dense.clusters, &dense.clusters), Some(weights))
            }
        }
    }
}

/// For a partition, each edge just adds its weight to the edge between its ends' coarse nodes.
fn merge_edges(members: &Pattern, edges: &Edges, device: &Device) -> Edges {
    let mut coarse_of = vec![0; members.width()];
    for coarse in 0..members.rows() {
        members.row(coarse).iter().for_each(|&node| coarse_of[node as usize] = coarse as u32);
    }
    let (fine, count) = (edges.pattern(), members.rows());
    let (mut offsets, mut columns, mut entries) = (vec![0], vec![0; fine.entries() + 1], 0);
    // One past the entry that each coarse column last had: within the current row, or before it.
    let (mut latest, mut merged_into) = (vec![0; count], vec![0; fine.entries()]);
    for coarse in 0..count {
        let start = entries as u32;
        for node in members.row(coarse).iter().map(|&node| node as usize) {
            for (merged, &other) in merged_into[fine.span(node)].iter_mut().zip(fine.row(node)) {
                // Writing every column and advancing only past the new ones needs no branch.
                let other = coarse_of[other as usize];
                let (latest, before) = (&mut latest[other as usize], entries);
                columns[entries] = other;
                entries += usize::from(*latest <= start);
                *latest = if entries > before { entries as u32 } else { *latest };
                *merged = *latest - 1;
            }
        }
        offsets.push(entries as u32);
    }
    columns.truncate(entries);
    let weights = (entries > 0).then(|| match edges.weights() {
        Some(weights) => propagate_back(&Pattern::uniform(merged_into, 1, entries), None, weights),
        None => {
            let mut counts = vec![0u32; entries];
            merged_into.iter().for_each(|&entry| counts[entry as usize] += 1);
            column(counts.into_iter().map(|count| count as f32).collect(), device)
        }
    });
    Edges::new(Pattern::new(offsets, columns, count), weights)
}
