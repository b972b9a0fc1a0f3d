use burn::tensor::Tensor;
use sshpool_ops::{
    Pattern, column, constant, gather, propagate_back, quadratic_form, row_dots, segment_softmax,
    segment_sum, values,
};

use super::Assignment;
use crate::graph::runs;
use crate::{Edges, GraphBatch, LevelTrace};

/// A dense assignment S of each node to its graph's c clusters, as in DiffPool (Ying et al. 2018).
///
/// Nothing here is padded, and nothing is n × n.
#[derive(Clone, Debug)]
pub struct SoftAssignment {
    /// Row g lists the c clusters of graph g.
    clusters: Pattern,
    /// Row i lists the c clusters of node i's graph.
    slots: Pattern,
    /// S: [n, c]
    shares: Tensor<2>,
    /// ln S, but for a constant in each row; without a gradient.
    logits: Tensor<2>,
}

impl SoftAssignment {
    /// S = row softmax of `logits`: [n, c].
    pub fn new(logits: &Tensor<2>, graphs: &Pattern) -> Self {
        let [clusters, slots] = layout(graphs, logits.dims()[1]);
        let shares = segment_softmax(&slots, logits);
        Self { clusters, slots, shares, logits: logits.clone().without_autodiff() }
    }

    fn count(&self) -> usize {
        self.shares.dims()[1]
    }

    /// X' = Sᵀ X and A' = Sᵀ A S, with c nodes for each graph.
    pub fn pool(&self, batch: &GraphBatch) -> GraphBatch {
        pool(batch, &self.shares, [&self.clusters, &self.slots])
    }

    /// Each node in its likeliest cluster.
    pub(crate) fn likeliest(&self, graphs: &Pattern) -> Assignment {
        let first_top = |row: &[f32]| {
            let top = row.iter().copied().fold(f32::MIN, f32::max);
            row.iter().position(|&share| share == top).unwrap_or(0) as u32
        };
        let cluster: Vec<u32> = values(&self.shares).chunks(self.count()).map(first_top).collect();
        Assignment::new(&cluster, graphs)
    }

    /// Pools into the clusters of `live`, by a one-hot S that has the soft one's gradient.
    pub(crate) fn pool_hard(&self, batch: &GraphBatch, live: &Assignment) -> GraphBatch {
        // An empty cluster gets no gradient, so S needs columns only for the live ones. A graph
        // with fewer than the most repeats its own, and the copies are dropped at the end.
        let graphs = 0..live.graphs.rows();
        let most = graphs.clone().map(|graph| live.graphs.span(graph).len()).max().unwrap_or(1);
        let (mut entries, mut hard, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for graph in graphs {
            let own = live.graphs.span(graph);
            kept.extend((0..own.len()).map(|at| (graph * most + at) as u32));
            for node in batch.graphs.span(graph) {
                for coarse in own.clone().cycle().take(most) {
                    entries.push((node * self.count()) as u32 + live.cluster_ids[coarse]);
                    hard.push(f32::from(live.coarse_of[node] as usize == coarse));
                }
            }
        }
        let shape = [batch.node_count(), most];
        let soft = gather(&self.shares.clone().reshape([-1, 1]), &entries).reshape(shape);
        let shares = soft.clone() - soft.detach() + constant(hard, shape, &batch.device());
        let all = pool(batch, &shares, layout(&batch.graphs, most).each_ref());
        let (features, edges) = (gather(&all.features, &kept), all.edges.induced(&kept));
        GraphBatch { features, edges, graphs: live.graphs.clone() }
    }

    /// ‖A − S Sᵀ‖ / n², averaged over the graphs.
    pub fn link_loss(&self, batch: &GraphBatch) -> Tensor<1> {
        let shared = row_dots(&self.shares, &batch.edges.times(&self.shares));
        self.link_loss_from(batch, segment_sum(&batch.graphs, &shared))
    }

    /// The same for less work, given what [`Self::pool`] made of `batch`.
    pub(crate) fn link_loss_after(&self, batch: &GraphBatch, coarse: &GraphBatch) -> Tensor<1> {
        let c = self.count() as u32;
        let diagonal = (0..self.clusters.entries() as u32).map(|row| row * c + row % c);
        let weights = coarse.edges.weights().expect("pooling weighs every pair of clusters");
        let diagonals = Pattern::uniform(diagonal.collect(), c as usize, weights.dims()[0]);
        self.link_loss_from(batch, segment_sum(&diagonals, weights))
    }

    /// ‖A − S Sᵀ‖² = ‖A‖² − 2 tr(Sᵀ A S) + ‖Sᵀ S‖², given each graph's trace.
    fn link_loss_from(&self, batch: &GraphBatch, traces: Tensor<2>) -> Tensor<1> {
        let (graphs, edges, device) = (&batch.graphs, &batch.edges, batch.device());
        let squares =
            Edges::new(edges.pattern().clone(), edges.weights().map(|w| w.clone().square()));
        let own = squares.times(&column(vec![1.0; batch.node_count()], &device));
        let overlap = quadratic_form(&self.slots, &self.shares, None);
        let total = segment_sum(graphs, &own) - traces * 2.0
            + segment_sum(&self.clusters, &row_dots(&overlap, &overlap));
        let scale = (0..graphs.rows()).map(|graph| (graphs.span(graph).len() as f32).powi(-2));
        (total.clamp_min(1e-12).sqrt() * column(scale.collect(), &device)).mean()
    }

    /// The mean entropy of a graph's rows of S, averaged over the graphs.
    pub fn entropy_loss(&self, batch: &GraphBatch) -> Tensor<1> {
        // ln S = logits − k for each row's own k, which its largest entry gives. The gradients of
        // the logarithm and of k are the same across a row, and the softmax cancels that.
        let top_share = self.shares.clone().without_autodiff().max_dim(1);
        let k = self.logits.clone().max_dim(1) - top_share.log();
        batch.with_features(k - row_dots(&self.shares, &self.logits)).mean().mean()
    }

    /// This assignment as a trace, in which each node belongs to its likeliest cluster.
    pub fn traced(&self, fine: &GraphBatch, coarse: &GraphBatch) -> LevelTrace {
        let (members, order) = self.slots.transposed();
        let shares = gather(&self.shares.clone().reshape([-1, 1]), &order);
        let ids = (0..self.slots.width()).map(|slot| (slot % self.count()) as u32).collect();
        LevelTrace::strongest(fine, coarse, &members, &values(&shares), ids)
    }
}

/// The clusters of each graph, and those of each node's graph, for `count` clusters a graph.
fn layout(graphs: &Pattern, count: usize) -> [Pattern; 2] {
    let clusters = runs(std::iter::repeat_n(count, graphs.rows()));
    let slots = Pattern::blocks(graphs, &clusters);
    [clusters, slots]
}

/// Sᵀ X and Sᵀ A S, for `shares` S in this [`layout`].
fn pool(batch: &GraphBatch, shares: &Tensor<2>, [clusters, slots]: [&Pattern; 2]) -> GraphBatch {
    let collect = |x: &Tensor<2>| propagate_back(slots, Some(shares), x);
    let weights = match batch.edges.weights() {
        None => quadratic_form(slots, shares, Some(batch.edges.pattern())),
        Some(_) => collect(&batch.edges.times(shares)),
    };
    let edges = Edges::new(Pattern::blocks(clusters, clusters), Some(weights.reshape([-1, 1])));
    GraphBatch { features: collect(&batch.features), edges, graphs: clusters.clone() }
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
            let (shares, live) = (soft.shares.clone(), soft.likeliest(&batch.graphs));
            let hard = shares.clone().equal(shares.clone().max_dim(1).repeat_dim(1, 6)).float();
            let hard = shares.clone() - shares.detach() + hard;
            let all = pool(batch, &hard, [&soft.clusters, &soft.slots]);
            let slots = live.graphs.entry_rows().iter().zip(&live.cluster_ids);
            let kept: Vec<u32> = slots.map(|(graph, id)| graph * 6 + id).collect();
            assert!(kept.len() > 2, "the graphs should differ in their live clusters");
            all.edges.induced(&kept).with_self_times(&gather(&all.features, &kept))
        });
        assert_close("pooled", &narrow, &whole, 1e-5);
    }
}
