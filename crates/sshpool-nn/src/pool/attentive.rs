use burn::module::Module;
use sshpool_ops::{
    Activation::Identity, Pattern, attend_within, linear, propagate, propagate_back,
};

use super::{Pooled, SoftAssignment};
use crate::layer::{Linear, received};
use crate::{GraphBatch, Init, Pass};

/// A reconstruction of ABDPool (Liu, Cui, Wang and Bai 2022): [n, d] → [live clusters, d].
///
/// X' = Sᵀ α Z W_v and A' = Sᵀ A S. S is hard, with the soft assignment's gradient, and
/// α_ij = softmax over the j of i's cluster of (z_i W_q)·(z_j W_k) / √d.
/// Time and memory grow with the square of a cluster's size.
#[derive(Module, Debug)]
pub struct AbdPool {
    query: Linear,
    key: Linear,
    value: Linear,
}

impl AbdPool {
    /// For features of this width.
    pub fn new(width: usize, init: &mut Init) -> Self {
        let [query, key, value] = [(); 3].map(|()| Linear::unbiased(width, width, init));
        Self { query, key, value }
    }

    /// The coarse graphs, without their empty clusters.
    pub fn forward(
        &self,
        batch: &GraphBatch,
        soft: &SoftAssignment,
        pass: &mut Pass,
    ) -> GraphBatch {
        self.pooled(batch, soft, pass).coarse
    }

    pub(super) fn pooled(
        &self,
        batch: &GraphBatch,
        soft: &SoftAssignment,
        pass: &mut Pass,
    ) -> Pooled {
        let live = soft.likeliest(&batch.graphs);
        // With the nodes sorted by cluster, attention is a dense block for each.
        let sorting = Pattern::uniform(live.members.columns().to_vec(), 1, batch.node_count());
        let z = &propagate(&sorting, None, &batch.features);
        let runs = &Pattern::segments(live.members.offsets().to_vec());
        // W_k goes into the queries and W_v comes last, so no key or value is ever formed.
        let key = self.key.weight.val().t() / (z.dims()[1] as f32).sqrt();
        let both = linear(&self.query.weight.val(), &key, None, Identity);
        let queries = linear(z, &both, None, Identity);
        let mixed = propagate_back(&sorting, None, &attend_within([runs, runs], &queries, z));
        let mut coarse = soft.pool_hard(&batch.with_features(mixed), &live);
        coarse.features = self.value.forward(&coarse.features);
        pass.trace_level(|| live.traced(batch, &coarse, &received([runs, runs], &queries, z)));
        Pooled::new(coarse, live.membership())
    }
}
