use burn::module::{Module, Param};
use burn::tensor::Tensor;
use sshpool_ops::Activation::Identity;
use sshpool_ops::{
    Pattern, blend, column, gather, grouped_product, linear, scale_rows, segment_sum, summarise,
};

use crate::pool::{Assignment, SshPoolConfig};
use crate::{Edges, GraphBatch, Init};

/// Shrinks each cluster j to s_jᵀ H_j W_j (Eq. 6-8).
///
/// H_j = (A_j + I) X_j over the edges inside the cluster, and s_j = softmax(H_j D_j).
#[derive(Module, Debug)]
pub struct Reduce {
    /// W: [clusters, d, d]
    weight: Param<Tensor<3>>,
    /// If present, W_j is this plus a small share of `weight[j]`: [d, d]
    shared: Option<Param<Tensor<2>>>,
    /// D: [clusters, d]
    score: Param<Tensor<2>>,
    self_loops: bool,
    degree_scaling: bool,
}

impl Reduce {
    const OWN_SHARE: f32 = 0.1;

    pub fn new(config: &SshPoolConfig, init: &mut Init) -> Self {
        let SshPoolConfig { width: d, clusters, self_loops, degree_scaling, .. } = *config;
        let weight = if config.identity_start {
            let spread = 0.1 * (3.0 / d as f32).sqrt();
            init.with([clusters, d, d], |at, noise| {
                f32::from(at / d % d == at % d) + spread * noise
            })
        } else {
            init.glorot([clusters, d, d], [d, d])
        };
        let shared = config.shared_weight.then(|| {
            init.with([d, d], |at, _| (1.0 - Self::OWN_SHARE) * f32::from(at / d == at % d))
        });
        Self {
            weight,
            shared,
            score: init.glorot([clusters, d], [d, 1]),
            self_loops,
            degree_scaling,
        }
    }

    /// The coarse features, and s in the order of `clusters.members`.
    pub fn forward(&self, graphs: &GraphBatch, clusters: &Assignment) -> (Tensor<2>, Tensor<2>) {
        let (members, ids) = (&clusters.members, &clusters.cluster_ids);
        let h = self.convolve(&clusters.separate(&graphs.edges), &graphs.features);
        // Summing before W_j costs one product per cluster instead of one per node.
        let queries = gather(&self.score.val(), ids);
        let (sums, shares) = summarise(members, &h, &queries, clusters.gate.as_ref());
        let own = grouped_product(&sums, &self.weight.val(), ids);
        let features = match &self.shared {
            Some(shared) => {
                blend([Self::OWN_SHARE, 1.0], &own, &linear(&sums, &shared.val(), None, Identity))
            }
            None => own,
        };
        (features, shares)
    }

    fn convolve(&self, inside: &Edges, x: &Tensor<2>) -> Tensor<2> {
        let h = if self.self_loops { inside.with_self_times(x) } else { inside.times(x) };
        if !self.degree_scaling {
            return h;
        }
        let offsets = inside.pattern().offsets();
        let scale = match inside.weights() {
            Some(weights) => {
                // α may turn negative, and the divisor must not reach zero.
                (segment_sum(&Pattern::segments(offsets.to_vec()), weights).abs() + 1.0).recip()
            }
            None => {
                let scale = offsets.windows(2).map(|ends| 1.0 / (1 + ends[1] - ends[0]) as f32);
                column(scale.collect(), &x.device())
            }
        };
        scale_rows(&h, &scale)
    }
}
