//! Pooling that drops nodes.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use sshpool_ops::{Activation, Pattern, activate, gather, linear, propagate, unit_rows, values};

use super::{Level, Membership, Pool, Pooled, Stackable, share_of, top_nodes};
use crate::pass::local_numbers;
use crate::{GraphBatch, Init, LevelTrace, Pass};

/// Keeps the ⌈ratio · n⌉ nodes of largest y_i = x_i · p / ‖p‖, as tanh(y_i) x_i (Gao and Ji 2019).
#[derive(Module, Debug)]
pub struct TopKPool {
    /// p: [1, d]
    direction: Param<Tensor<2>>,
    ratio: f64,
}

impl TopKPool {
    /// For features of this width.
    pub fn new(width: usize, ratio: f64, init: &mut Init) -> Self {
        Self { direction: init.glorot([1, width], [width, 1]), ratio }
    }

    /// y: [n, d] → [n, 1].
    pub(crate) fn scores(&self, x: &Tensor<2>) -> Tensor<2> {
        linear(x, &unit_rows(&self.direction.val()).t(), None, Activation::Identity)
    }

    /// The subgraphs on the kept nodes, best first.
    pub fn forward(&self, batch: &GraphBatch, pass: &mut Pass) -> GraphBatch {
        self.coarsen(batch, pass).coarse
    }
}

impl Pool for TopKPool {
    fn coarsen(&self, batch: &GraphBatch, pass: &mut Pass) -> Pooled {
        let scores = self.scores(&batch.features);
        keep_best(batch, (&scores, &values(&scores)), self.ratio, pass)
    }
}

impl Stackable for TopKPool {
    fn for_level(level: &Level, init: &mut Init) -> Self {
        Self::new(level.width, level.ratio, init)
    }
}

/// The subgraphs on the ⌈ratio · n⌉ nodes of largest key, as tanh(y_i) x_i for the scores y: [n, 1].
pub(super) fn keep_best(
    batch: &GraphBatch,
    (scores, keys): (&Tensor<2>, &[f32]),
    ratio: f64,
    pass: &mut Pass,
) -> Pooled {
    let (kept, graphs) = top_nodes(keys, &batch.graphs, |n| share_of(ratio, n));
    let gates = activate(&gather(scores, &kept), None, Activation::Tanh);
    let members = Pattern::uniform(kept.clone(), 1, batch.node_count());
    let features = propagate(&members, Some(&gates), &batch.features);
    let membership = Membership::subset(kept.clone(), batch.node_count());
    let edges = membership.connect(&batch.edges, &batch.device());
    let coarse = GraphBatch { features, edges, graphs };
    pass.trace_level(|| {
        let ids = local_numbers(&kept, &batch.graphs);
        LevelTrace::strongest(batch, &coarse, &members, &values(&gates.abs()), ids)
    });
    Pooled::new(coarse, membership)
}

/// Each graph's `k` rows with the largest last column, descending, then zero rows: [G · k, d].
///
/// This is SortPooling (Zhang et al. 2018). The order passes no gradient.
pub fn sort_pool(batch: &GraphBatch, k: usize) -> Tensor<2> {
    let keys = batch.features.clone().without_autodiff().narrow(1, batch.features.dims()[1] - 1, 1);
    let (kept, graphs) = top_nodes(&values(&keys), &batch.graphs, |_| k);
    let slots =
        (0..graphs.rows() * k).map(|slot| kept[graphs.span(slot / k)].get(slot % k).copied());
    propagate(&Pattern::from_rows(slots, batch.node_count()), None, &batch.features)
}
