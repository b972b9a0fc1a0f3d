use burn::module::Module;
use sshpool_ops::segment_sum;

use super::spectral::{Clustering, FLOOR, by_size};
use super::{Level, Pool, Pooled, Stackable};
use crate::layer::Linear;
use crate::{GraphBatch, Init, Pass};

/// Just-Balance pooling (Bianchi 2023): [n, d] → [c, d] for each graph.
///
/// With S = softmax(X W + b): X' = Sᵀ X, and A' is Sᵀ |A| S without its diagonal, normalised by its
/// degrees. Training adds the one loss −Σ_j √(Sᵀ S)_jj / √(n c), which asks for sharp clusters of
/// equal size. It is left to the convolutions before to make neighbours alike.
#[derive(Module, Debug)]
pub struct JustBalancePool {
    assign: Linear,
}

impl JustBalancePool {
    /// For features of this width.
    pub fn new(width: usize, clusters: usize, init: &mut Init) -> Self {
        Self { assign: Linear::new(width, clusters, init) }
    }
}

impl Pool for JustBalancePool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let s = Clustering::new(&self.assign.forward(&graphs.features), graphs, None);
        if pass.is_training() {
            let diagonals = segment_sum(&graphs.graphs, &(s.shares().clone() * s.shares().clone()));
            let balance = (diagonals + FLOOR).sqrt().sum_dim(1);
            pass.penalise((balance * by_size(graphs, |n| -1.0 / (n * s.count()).sqrt())).mean());
        }
        s.pooled(graphs, s.reduce(&graphs.features), pass)
    }
}

impl Stackable for JustBalancePool {
    fn for_level(level: &Level, init: &mut Init) -> Self {
        Self::new(level.width, level.clusters, init)
    }
}
