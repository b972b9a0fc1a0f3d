use burn::tensor::Tensor;
use sshpool_ops::{
    Pattern, column, gather, propagate_back, row_dots, segment_softmax, segment_sum, values,
};

use crate::graph::runs;
use crate::{Edges, GraphBatch, LevelTrace};

/// A dense assignment S of each node to its graph's c clusters, as in DiffPool (Ying et al. 2018).
///
/// Nothing here is padded, and nothing is n × n.
#[derive(Clone, Debug)]
pub struct SoftAssignment {
    /// Row i lists the c clusters of node i's graph.
    slots: Pattern,
    /// S: [n, c]
    shares: Tensor<2>,
}

impl SoftAssignment {
    /// S = row softmax of `logits`: [n, c].
    pub fn new(logits: &Tensor<2>, graphs: &Pattern) -> Self {
        let clusters = runs(std::iter::repeat_n(logits.dims()[1], graphs.rows()));
        let slots = Pattern::blocks(graphs, &clusters);
        Self { shares: segment_softmax(&slots, logits), slots }
    }

    /// Each node's likeliest cluster, and S made one-hot with its gradient unchanged.
    pub fn hardened(&self) -> (Vec<u32>, Self) {
        let (c, mut hard) = (self.clusters(), values(&self.shares));
        let cluster = hard.chunks_mut(c).map(|row| {
            let best = (0..c).fold(0, |best, at| if row[at] > row[best] { at } else { best });
            row.fill(0.0);
            row[best] = 1.0;
            best as u32
        });
        let cluster = cluster.collect();
        let hard = sshpool_ops::constant(hard, self.shares.dims(), &self.shares.device());
        let shares = self.shares.clone() - self.shares.clone().detach() + hard;
        (cluster, Self { slots: self.slots.clone(), shares })
    }

    fn clusters(&self) -> usize {
        self.shares.dims()[1]
    }

    /// Sᵀ x for each graph: [n, d] → [G · c, d].
    fn collect(&self, x: &Tensor<2>) -> Tensor<2> {
        propagate_back(&self.slots, Some(&self.shares), x)
    }

    /// X' = Sᵀ X and A' = Sᵀ A S, with c nodes for each graph.
    pub fn pool(&self, batch: &GraphBatch) -> GraphBatch {
        let (c, count) = (self.clusters(), self.slots.width());
        let graphs = runs(std::iter::repeat_n(c, batch.graphs.rows()));
        let weights = self.collect(&batch.edges.times(&self.shares)).reshape([count * c, 1]);
        let edges = Edges::new(Pattern::blocks(&graphs, &graphs), Some(weights));
        GraphBatch { features: self.collect(&batch.features), edges, graphs }
    }

    /// ‖A − S Sᵀ‖ / n², averaged over the graphs.
    pub fn link_loss(&self, batch: &GraphBatch) -> Tensor<1> {
        // ‖A − S Sᵀ‖² = ‖A‖² − 2 tr(Sᵀ A S) + ‖Sᵀ S‖²
        let (graphs, edges, device) = (&batch.graphs, &batch.edges, batch.device());
        let squares =
            Edges::new(edges.pattern().clone(), edges.weights().map(|w| w.clone().square()));
        let own = squares.times(&column(vec![1.0; batch.node_count()], &device));
        let shared = row_dots(&self.shares, &edges.times(&self.shares));
        let overlap = self.collect(&self.shares);
        let clusters = runs(std::iter::repeat_n(self.clusters(), graphs.rows()));
        let total = segment_sum(graphs, &(own - shared * 2.0))
            + segment_sum(&clusters, &row_dots(&overlap, &overlap));
        let scale = (0..graphs.rows()).map(|graph| (graphs.span(graph).len() as f32).powi(-2));
        (total.clamp_min(1e-12).sqrt() * column(scale.collect(), &device)).mean()
    }

    /// The mean entropy of a graph's rows of S, averaged over the graphs.
    pub fn entropy_loss(&self, batch: &GraphBatch) -> Tensor<1> {
        // The logarithm's own gradient is the same across a row, and the softmax cancels that.
        let logs = (self.shares.clone().without_autodiff() + 1e-15).log();
        let negated = row_dots(&self.shares, &logs);
        -batch.with_features(negated).mean().mean()
    }

    /// This assignment as a trace, in which each node belongs to its likeliest cluster.
    pub fn traced(&self, fine: &GraphBatch, coarse: &GraphBatch) -> LevelTrace {
        let (members, order) = self.slots.transposed();
        let shares = gather(&self.shares.clone().reshape([-1, 1]), &order);
        let ids = (0..self.slots.width()).map(|slot| (slot % self.clusters()) as u32).collect();
        LevelTrace::strongest(fine, coarse, &members, &values(&shares), ids)
    }
}
