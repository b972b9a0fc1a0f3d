use burn::module::Module;
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use sshpool_ops::{row_dots, scale_rows, segment_sum};

use super::spectral::{Clustering, FLOOR, by_size};
use super::{Level, Pool, Pooled, Stackable};
use crate::layer::Linear;
use crate::{GraphBatch, Init, Pass};

/// Deep modularity pooling (Tsitsulin, Palowitch, Perozzi and Müller 2023): [n, d] → [c, d] for each graph.
///
/// With S = softmax(X W + b): X' = SELU(Sᵀ X), and A' is Sᵀ |A| S without its diagonal, normalised by
/// its degrees. Training adds two losses, for the degrees d and their sum 2m:
/// - minus the modularity, −tr(Sᵀ (|A| − d dᵀ / 2m) S) / 2m;
/// - the collapse, ‖Sᵀ 1‖ √c / n − 1.
#[derive(Module, Debug)]
pub struct DmonPool {
    assign: Linear,
}

impl DmonPool {
    /// For features of this width.
    pub fn new(width: usize, clusters: usize, init: &mut Init) -> Self {
        Self { assign: Linear::new(width, clusters, init) }
    }
}

impl Pool for DmonPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let s = Clustering::new(&self.assign.forward(&graphs.features), graphs, None);
        if pass.is_training() {
            pass.penalise(losses(&s, graphs));
        }
        s.pooled(graphs, selu(s.reduce(&graphs.features)), pass)
    }
}

impl Stackable for DmonPool {
    fn for_level(level: &Level, init: &mut Init) -> Self {
        Self::new(level.width, level.clusters, init)
    }
}

fn losses(s: &Clustering, graphs: &GraphBatch) -> Tensor<1> {
    let by_graph = |x: &Tensor<2>| segment_sum(&graphs.graphs, x);
    let degrees = graphs.edges.unsigned().row_sums(&graphs.device());
    let volume = by_graph(&degrees).clamp_min(FLOOR);
    let (held, sizes) = (by_graph(&scale_rows(s.shares(), &degrees)), by_graph(s.shares()));
    let modularity = (s.trace() - row_dots(&held, &held) / volume.clone()) / volume;
    let collapse =
        row_dots(&sizes, &sizes).sqrt() * by_size(graphs, |n| s.count().sqrt() / n) - 1.0;
    (collapse - modularity).mean()
}

/// Burn's own takes exp of positive numbers too, and its gradient is then NaN for a large cluster.
fn selu(x: Tensor<2>) -> Tensor<2> {
    const SCALE: f32 = 1.050_701;
    const ALPHA: f32 = 1.673_263_2;
    (relu(x.clone()) + (x.clamp_max(0.0).exp() - 1.0) * ALPHA) * SCALE
}
