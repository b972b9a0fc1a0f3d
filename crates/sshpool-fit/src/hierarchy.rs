//! What a network's pooling did to the validation graphs, on average.

use sshpool_nn::{GraphBatch, Trace};
use sshpool_ops::{row_dots, unit_rows, values};

#[derive(Default)]
pub struct Hierarchy {
    /// For each level.
    clusters: Vec<Mean>,
    /// Before the first level, then after each.
    similarity: Vec<Mean>,
}

#[derive(Clone, Default)]
struct Mean {
    sum: f64,
    count: usize,
}

impl Hierarchy {
    pub fn add(&mut self, trace: &Trace) {
        let Some(first) = trace.levels.first() else { return };
        self.clusters.resize(trace.levels.len(), Mean::default());
        self.similarity.resize(trace.levels.len() + 1, Mean::default());
        for (mean, level) in self.clusters.iter_mut().zip(&trace.levels) {
            let mut is_live = vec![false; level.coarse.node_count()];
            level.coarse_of.iter().flatten().for_each(|&coarse| is_live[coarse as usize] = true);
            mean.sum += is_live.iter().filter(|&&live| live).count() as f64;
            mean.count += level.coarse.graphs.rows();
        }
        let stages =
            std::iter::once(&first.fine).chain(trace.levels.iter().map(|level| &level.coarse));
        for (mean, graphs) in self.similarity.iter_mut().zip(stages) {
            let similarities = mean_cosines(graphs);
            mean.sum += similarities.iter().sum::<f64>();
            mean.count += similarities.len();
        }
    }

    /// Coarse nodes per graph that have a member, at each level.
    pub fn live_clusters(&self) -> Vec<f64> {
        means(&self.clusters)
    }

    /// How alike a graph's nodes are.
    pub fn similarity(&self) -> Vec<f64> {
        means(&self.similarity)
    }
}

fn means(all: &[Mean]) -> Vec<f64> {
    all.iter().map(|mean| mean.sum / mean.count as f64).collect()
}

/// Each graph's mean cosine over pairs of distinct nodes. One node alone counts as 1: fully smoothed.
fn mean_cosines(batch: &GraphBatch) -> Vec<f64> {
    // Σ_{i≠j} u_i·u_j = ‖Σ u‖² − Σ ‖u‖²
    let units = unit_rows(&batch.features);
    let (own, sums) =
        (batch.with_features(row_dots(&units, &units)).sum(), batch.with_features(units).sum());
    let totals = values(&(row_dots(&sums, &sums) - own)).into_iter().enumerate();
    let mean = |(graph, total): (usize, f32)| match batch.graphs.span(graph).len() as f64 {
        1.0 => 1.0,
        nodes => f64::from(total) / (nodes * (nodes - 1.0)),
    };
    totals.map(mean).collect()
}

#[test]
fn cosines_are_averaged_over_distinct_pairs() {
    use sshpool_data::Adjacency;
    let graphs = [3, 1].map(|nodes| Adjacency::from_edges(nodes, &[]).unwrap());
    let rows = vec![2.0, 0.0, 1.0, 0.0, 0.0, 5.0, 1.0, 1.0];
    let features = sshpool_ops::constant(rows, [4, 2], &sshpool_ops::testing::devices()[0].1);
    assert_eq!(mean_cosines(&GraphBatch::new(&graphs, features)), [1.0 / 3.0, 1.0]);
}
