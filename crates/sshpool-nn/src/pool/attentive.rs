use burn::module::Module;
use sshpool_ops::{Pattern, attend, gather, propagate, propagate_back, values};

use super::{Assignment, SoftAssignment};
use crate::layer::Linear;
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
        let (cluster, hard) = soft.hardened();
        let live = Assignment::new(&cluster, &batch.graphs);
        // With the nodes sorted by cluster, attention is a dense block for each.
        let sorting = Pattern::uniform(live.members.columns().to_vec(), 1, batch.node_count());
        let z = &propagate(&sorting, None, &batch.features);
        let runs = Pattern::segments(live.members.offsets().to_vec());
        let pairs = Pattern::blocks(&runs, &runs);
        let queries = self.query.forward(z) / (z.dims()[1] as f32).sqrt();
        let shares = attend(&pairs, &queries, &self.key.forward(z));
        let mixed = propagate(&pairs, Some(&shares), &self.value.forward(z));
        let all = hard.pool(&batch.with_features(propagate_back(&sorting, None, &mixed)));

        let first_slot =
            live.graphs.entry_rows().iter().map(|&graph| all.graphs.offsets()[graph as usize]);
        let slots: Vec<u32> =
            first_slot.zip(&live.cluster_ids).map(|(first, id)| first + id).collect();
        let (features, edges) = (gather(&all.features, &slots), all.edges.induced(&slots));
        let coarse = GraphBatch { features, edges, graphs: live.graphs.clone() };
        pass.trace_level(|| {
            let mut received = vec![0.0; batch.node_count()];
            for (&node, share) in pairs.columns().iter().zip(values(&shares)) {
                received[node as usize] += share / pairs.span(node as usize).len() as f32;
            }
            live.traced(batch, &coarse, &received)
        });
        coarse
    }
}
