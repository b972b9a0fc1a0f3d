use burn::module::Module;
use burn::tensor::Tensor;
use burn::tensor::activation::sigmoid;
use sshpool_ops::{
    Activation, Pattern, column, gather, neighbourhood_max, propagate, scale_rows, values,
};

use super::{Level, Membership, Pool, Pooled, Stackable, share_of, top_nodes};
use crate::conv::Gcn;
use crate::layer::{Dropout, Linear, PairScore};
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
    dropout: Dropout,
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
            dropout: Dropout::new(dropout),
            needs_edges: true,
        }
    }

    /// Skips A', except for a trace, as nothing reads this level's edges.
    pub(crate) fn last(self) -> Self {
        Self { needs_edges: false, ..self }
    }

    /// The coarse graphs, fittest cluster first.
    pub fn forward(&self, batch: &GraphBatch, pass: &mut Pass) -> GraphBatch {
        self.coarsen(batch, pass).coarse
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

impl Pool for AsaPool {
    fn coarsen(&self, batch: &GraphBatch, pass: &mut Pass) -> Pooled {
        let (looped, device) = (batch.edges.to_host().with_loops(), batch.device());
        let clusters = &looped.pattern.clone();
        let mixed = self.conv.then(&batch.features, &batch.edges, Activation::Identity);
        let queries = self.query.forward(&neighbourhood_max(clusters, &mixed));
        let shares = self.dropout.forward(self.attention.forward(clusters, &queries, &mixed), pass);
        let summaries = propagate(clusters, Some(&shares), &batch.features);

        let fitness = self.fitness(&summaries, clusters);
        let (kept, graphs) =
            top_nodes(&values(&fitness), &batch.graphs, |n| share_of(self.ratio, n));
        let features = gather(&scale_rows(&summaries, &sigmoid(fitness)), &kept);

        let (members, entries) = rows_of(clusters, &kept);
        let weights = gather(&shares, &entries);
        let membership = Membership::overlapping(members.clone(), weights.clone());
        let edges = if self.needs_edges || pass.trace().is_some() {
            let joined = membership.connect(&Edges::from_host(looped, &device), &device);
            Edges::from_host(joined.to_host().with_diagonal(|_| 1.0), &device)
        } else {
            Edges::none(kept.len())
        };
        let coarse = GraphBatch { features, edges, graphs };
        pass.trace_level(|| {
            let ids = local_numbers(&kept, &batch.graphs);
            LevelTrace::strongest(batch, &coarse, &members, &values(&weights), ids)
        });
        Pooled::new(coarse, membership)
    }
}

impl Stackable for AsaPool {
    fn for_level(level: &Level, init: &mut Init) -> Self {
        Self::new(level.width, level.ratio, 0.0, init)
    }
}

/// Some rows of a pattern, and the entries that they were in it.
fn rows_of(pattern: &Pattern, rows: &[u32]) -> (Pattern, Vec<u32>) {
    let columns = rows.iter().map(|&row| pattern.row(row as usize).iter().copied());
    let entries = rows.iter().flat_map(|&row| pattern.span(row as usize));
    (Pattern::from_rows(columns, pattern.width()), entries.map(|entry| entry as u32).collect())
}
