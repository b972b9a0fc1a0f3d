use burn::tensor::Tensor;
use sshpool_ops::{
    Pattern, column, constant, gather, row_dots, segment_softmax, segment_sum, values,
};

use super::membership::Dense;
use super::{Assignment, Membership};
use crate::{Edges, GraphBatch, LevelTrace};

/// A dense assignment S of each node to its graph's c clusters, as in DiffPool (Ying et al. 2018).
///
/// Nothing here is padded, and nothing is n × n.
///
/// # Panics
/// Its methods panic on a batch of other graphs than those that it was made for.
#[derive(Clone, Debug)]
pub struct SoftAssignment {
    s: Dense,
    /// ln S, but for a constant in each row; without a gradient.
    logits: Tensor<2>,
}

impl SoftAssignment {
    /// S = row softmax of `logits`: [n, c].
    pub fn new(logits: &Tensor<2>, graphs: &Pattern) -> Self {
        let mut s = Dense::new(logits.clone(), graphs);
        s.shares = segment_softmax(&s.slots, logits);
        Self { s, logits: logits.clone().without_autodiff() }
    }

    /// This assignment as the matrix S.
    pub fn membership(&self) -> Membership {
        self.s.membership()
    }

    pub(super) fn dense(&self) -> &Dense {
        &self.s
    }

    /// c
    fn cluster_count(&self) -> usize {
        self.s.shares.dims()[1]
    }

    /// The shares at these places, which count through S row by row: [places, 1].
    fn shares_at(&self, places: &[u32]) -> Tensor<2> {
        gather(&self.s.shares.clone().reshape([-1, 1]), places)
    }

    /// X' = Sᵀ X and A' = Sᵀ A S, with c nodes for each graph.
    pub fn pool(&self, batch: &GraphBatch) -> GraphBatch {
        pool(batch, &self.s)
    }

    /// Each node in its likeliest cluster.
    pub(crate) fn likeliest(&self, graphs: &Pattern) -> Assignment {
        let first_top = |row: &[f32]| {
            let top = row.iter().copied().fold(f32::MIN, f32::max);
            row.iter().position(|&share| share == top).unwrap_or(0) as u32
        };
        let shares = values(&self.s.shares);
        let cluster: Vec<u32> = shares.chunks(self.cluster_count()).map(first_top).collect();
        Assignment::new(&cluster, graphs)
    }

    /// Pools into the clusters of `live`, by a one-hot S that has the soft one's gradient.
    pub(crate) fn pool_hard(&self, batch: &GraphBatch, live: &Assignment) -> GraphBatch {
        // An empty cluster gets no gradient, so S needs columns only for the live ones. But every
        // graph needs as many columns: one with fewer repeats its own, and the copies are dropped.
        let live_counts = (0..live.graphs.rows()).map(|graph| live.graphs.span(graph).len());
        let columns = live_counts.clone().max().unwrap_or(1);
        let shares = self.straight_through(batch, live, columns);
        let with_copies = pool(batch, &Dense::new(shares, &batch.graphs));

        let mut originals = Vec::new();
        for (graph, count) in live_counts.enumerate() {
            originals.extend((0..count).map(|column| (graph * columns + column) as u32));
        }
        GraphBatch {
            features: gather(&with_copies.features, &originals),
            edges: with_copies.edges.induced(&originals),
            graphs: live.graphs.clone(),
        }
    }

    /// hard + soft − stopgrad(soft), over each graph's live clusters in turn: [n, columns].
    fn straight_through(&self, batch: &GraphBatch, live: &Assignment, columns: usize) -> Tensor<2> {
        let (mut places, mut hard) = (Vec::new(), Vec::new());
        for graph in 0..live.graphs.rows() {
            for node in batch.graphs.span(graph) {
                for coarse in live.graphs.span(graph).cycle().take(columns) {
                    places.push((node * self.cluster_count()) as u32 + live.cluster_ids[coarse]);
                    hard.push(f32::from(live.coarse_of[node] as usize == coarse));
                }
            }
        }
        let shape = [batch.node_count(), columns];
        let soft = self.shares_at(&places).reshape(shape);
        soft.clone() - soft.detach() + constant(hard, shape, &batch.device())
    }

    /// ‖A − S Sᵀ‖ / n², averaged over the graphs.
    pub fn link_loss(&self, batch: &GraphBatch) -> Tensor<1> {
        // tr(Sᵀ A S) = Σ_i s_i · (A S)_i
        let by_node = row_dots(&self.s.shares, &batch.edges.times(&self.s.shares));
        self.link_loss_from(batch, segment_sum(&batch.graphs, &by_node))
    }

    /// The same for less work, given what [`Self::pool`] made of `batch`.
    pub(crate) fn link_loss_after(&self, batch: &GraphBatch, coarse: &GraphBatch) -> Tensor<1> {
        // The weights are a c × c block for each graph, so coarse node j has its loop in column j mod c.
        let c = self.cluster_count() as u32;
        let loops = (0..coarse.node_count() as u32).map(|node| node * c + node % c);
        let weights = coarse.edges.weights().expect("pooling weighs every pair of clusters");
        let loops_by_graph = Pattern::uniform(loops.collect(), c as usize, weights.dims()[0]);
        self.link_loss_from(batch, segment_sum(&loops_by_graph, weights))
    }

    /// ‖A − S Sᵀ‖² = ‖A‖² − 2 tr(Sᵀ A S) + ‖Sᵀ S‖², given each graph's trace: [G, 1].
    fn link_loss_from(&self, batch: &GraphBatch, traces: Tensor<2>) -> Tensor<1> {
        let (graphs, edges, device) = (&batch.graphs, &batch.edges, batch.device());
        let squared =
            Edges::new(edges.pattern().clone(), edges.weights().map(|w| w.clone().square()));
        let edges_squared =
            segment_sum(graphs, &squared.times(&column(vec![1.0; batch.node_count()], &device)));
        let norms = (edges_squared - traces * 2.0 + self.s.overlap()).clamp_min(1e-12).sqrt();
        let scale = (0..graphs.rows()).map(|graph| (graphs.span(graph).len() as f32).powi(-2));
        (norms * column(scale.collect(), &device)).mean()
    }

    /// The mean entropy of a graph's rows of S, averaged over the graphs.
    pub fn entropy_loss(&self, batch: &GraphBatch) -> Tensor<1> {
        // ln S = logits − k for each row's own k, so a row's entropy is k − s · logits. Neither k
        // nor the logarithm needs a gradient: both are the same across a row, and the softmax
        // cancels that. The row's largest share gives k most exactly.
        let top_share = self.s.shares.clone().without_autodiff().max_dim(1);
        let k = self.logits.clone().max_dim(1) - top_share.log();
        let entropies = k - row_dots(&self.s.shares, &self.logits);
        let by_graph = batch.with_features(entropies).mean();
        by_graph.mean()
    }

    /// This assignment as a trace, in which each node belongs to its likeliest cluster.
    pub fn traced(&self, fine: &GraphBatch, coarse: &GraphBatch) -> LevelTrace {
        let (members, places) = self.s.slots.transposed();
        let ids = (0..members.rows()).map(|node| (node % self.cluster_count()) as u32).collect();
        LevelTrace::strongest(fine, coarse, &members, &values(&self.shares_at(&places)), ids)
    }
}

fn pool(batch: &GraphBatch, s: &Dense) -> GraphBatch {
    let membership = s.membership();
    let edges = membership.connect(&batch.edges, &batch.device());
    GraphBatch { features: membership.reduce(&batch.features), edges, graphs: s.clusters.clone() }
}

#[cfg(test)]
mod tests {
    use sshpool_data::Adjacency;
    use sshpool_ops::testing::{assert_close, devices};

    use super::*;
    use crate::Init;

    /// The values of `output`, and its gradient at the logits, on two graphs with 6 clusters.
    fn outcome(output: impl Fn(&SoftAssignment, &GraphBatch) -> Tensor<2>) -> Vec<f32> {
        let init = &mut Init::new(0, &devices()[0].1.clone().autodiff());
        let graphs = [(1, &[][..]), (5, &[(0, 1), (1, 2), (1, 3), (3, 4)])];
        let graphs = graphs.map(|(nodes, edges)| Adjacency::from_edges(nodes, edges).unwrap());
        let batch = GraphBatch::new(&graphs, init.glorot([6, 2], [1, 1]).val());
        let logits = init.glorot([6, 6], [1, 1]).val();
        let y = output(&SoftAssignment::new(&logits, &batch.graphs), &batch);
        let gradients = (y.clone() * init.glorot(y.dims(), [1, 1]).val()).sum().backward();
        [values(&y), values(&logits.grad(&gradients).unwrap())].concat()
    }

    #[test]
    fn the_coarse_graph_gives_the_same_link_loss() {
        let after = outcome(|soft, x| soft.link_loss_after(x, &soft.pool(x)).unsqueeze());
        assert_close("link", &after, &outcome(|soft, x| soft.link_loss(x).unsqueeze()), 1e-5);
    }

    #[test]
    fn hard_pooling_needs_only_the_live_columns() {
        let narrow = outcome(|soft, batch| {
            let coarse = soft.pool_hard(batch, &soft.likeliest(&batch.graphs));
            coarse.edges.with_self_times(&coarse.features)
        });
        let whole = outcome(|soft, batch| {
            let (shares, live) = (soft.s.shares.clone(), soft.likeliest(&batch.graphs));
            let hard = shares.clone().equal(shares.clone().max_dim(1).repeat_dim(1, 6)).float();
            let hard = shares.clone() - shares.detach() + hard;
            let all = pool(batch, &Dense::new(hard, &batch.graphs));
            let slots = live.graphs.entry_rows().iter().zip(&live.cluster_ids);
            let kept: Vec<u32> = slots.map(|(graph, id)| graph * 6 + id).collect();
            assert!(kept.len() > 2, "the graphs should differ in their live clusters");
            all.edges.induced(&kept).with_self_times(&gather(&all.features, &kept))
        });
        assert_close("pooled", &narrow, &whole, 1e-5);
    }
}
