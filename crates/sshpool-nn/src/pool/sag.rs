use burn::module::Module;
use sshpool_ops::{Activation::Identity, values};

use super::topk::keep_best;
use super::{Level, Pool, Pooled, Stackable};
use crate::conv::Gcn;
use crate::{GraphBatch, Init, Pass};

/// Scores are compared in steps of 1 / this.
const STEPS: f32 = 4096.0;

/// Self-attention graph pooling (Lee, Lee and Kang 2019): [n, d] → [⌈ratio · n⌉, d].
///
/// Keeps the nodes of largest y = GCN(A, X), as tanh(y_i) x_i, and the edges between them.
#[derive(Module, Debug)]
pub struct SagPool {
    score: Gcn,
    ratio: f64,
}

impl SagPool {
    /// For features of this width.
    pub fn new(width: usize, ratio: f64, init: &mut Init) -> Self {
        Self { score: Gcn::new(width, 1, init), ratio }
    }
}

impl Pool for SagPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let scores = self.score.then(&graphs.features, &graphs.edges, Identity);
        // The nodes of a clique all get one score, and rounding errors must not choose among them.
        let keys: Vec<f32> = values(&scores).into_iter().map(|y| (y * STEPS).round()).collect();
        keep_best(graphs, (&scores, &keys), self.ratio, pass)
    }
}

impl Stackable for SagPool {
    fn for_level(level: &Level, init: &mut Init) -> Self {
        Self::new(level.width, level.ratio, init)
    }
}
