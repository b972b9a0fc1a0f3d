use burn::module::Module;
use burn::tensor::Tensor;
use burn::tensor::activation::sigmoid;
use sshpool_ops::{
    Activation, Pattern, column, gather, neighbourhood_max, propagate, scale_rows, values,
};

use super::{share_of, top_nodes};
use crate::conv::Gcn;
use crate::graph::HostMatrix;
use crate::layer::{Linear, PairScore};
use crate::pass::local_numbers;
use crate::{Edges, GraphBatch, Init, LevelTrace, Pass};

/// Adaptive structure-aware pooling (Ranjan, Sanyal and Talukdar 2020): [n, d] → [⌈ratio · n⌉, d].
///
/// Every node i heads the cluster of itself and its neighbours. With X' = GCN(A, X):
/// - α_ij is a [`PairScore`] of (max_j x'_j) W_q + b_q and x'_j, and c_i = Σ_j α_ij x_j;
/// - φ_i = σ(c_i·w₁ + b₁ + Σ over neighbours j of (c_i·w₂ + b₂ − c_j·w₃));
/// - the fittest clusters stay, as φ_i c_i, with A' = Sᵀ Ã S for S_ji = α_ij and a diagonal of 1.
#[derive(Module, Debug)]
pub struct AsaPool {
    conv: Gcn,
    query: Linear,
    attention: PairScore,
    own: Linear,
    outgoing: Linear,
    incoming: Linear,
    ratio: f64,
    dropout: f64,
    needs_edges: bool,
}

impl AsaPool {
    /// `dropout` applies to α.
    pub fn new(width: usize, ratio: f64, dropout: f64, init: &mut Init) -> Self {
        Self {
            conv: Gcn::new(width, width, init),
            query: Linear::new(width, width, init),
            attention: PairScore::new(width, 0.2, init),
            own: Linear::new(width, 1, init),
            outgoing: Linear::new(width, 1, init),
            incoming: Linear::unbiased(width, 1, init),
            ratio,
            dropout,
            needs_edges: true,
        }
    }

    /// Skips A', except for a trace, as nothing reads this level's edges.
    pub(crate) fn last(self) -> Self {
        Self { needs_edges: false, ..self }
    }

    /// The coarse graphs, fittest cluster first.
    pub fn forward(&self, batch: &GraphBatch, pass: &mut Pass) -> GraphBatch {
        let looped = batch.edges.to_host().with_loops();
        let clusters = &looped.pattern;
        let mixed = self.conv.then(&batch.features, &batch.edges, Activation::Identity);
        let queries = self.query.forward(&neighbourhood_max(clusters, &mixed));
        let shares = pass.dropout(self.attention.forward(clusters, &queries, &mixed), self.dropout);
        let summaries = propagate(clusters, Some(&shares), &batch.features);

        let fitness = self.fitness(&summaries, clusters);
        let (kept, graphs) =
            top_nodes(&values(&fitness), &batch.graphs, |n| share_of(self.ratio, n));
        let features = gather(&scale_rows(&summaries, &sigmoid(fitness)), &kept);
        if !self.needs_edges && pass.trace().is_none() {
            return GraphBatch { features, edges: Edges::none(kept.len()), graphs };
        }

        let shares = HostMatrix { pattern: clusters.clone(), values: values(&shares) };
        let members =
            HostMatrix::ones(Pattern::uniform(kept.clone(), 1, batch.node_count())).times(&shares);
        let edges =
            Edges::from_host(members.coarsen(&looped).with_diagonal(|_| 1.0), &batch.device());
        let coarse = GraphBatch { features, edges, graphs };
        pass.trace_level(|| {
            let ids = local_numbers(&kept, &batch.graphs);
            LevelTrace::strongest(batch, &coarse, &members.pattern, &members.values, ids)
        });
        coarse
    }

    /// φ before its sigmoid, which would round the fittest clusters to equals.
    fn fitness(&self, summaries: &Tensor<2>, clusters: &Pattern) -> Tensor<2> {
        let degrees = (0..clusters.rows()).map(|node| (clusters.span(node).len() - 1) as f32);
        let degrees = column(degrees.collect(), &summaries.device());
        let incoming = self.incoming.forward(summaries);
        let from_neighbours = propagate(clusters, None, &incoming) - incoming;
        self.own.forward(summaries) + self.outgoing.forward(summaries) * degrees - from_neighbours
    }
}
