use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{Activation, Pattern, attend, attend_within, linear, values};

use super::Linear;
use crate::{GraphBatch, Init, Pass};

/// Y = softmax(X W_q (X⁰ W_k)ᵀ / √d) X⁰ W_v within each graph (Eq. 11): [n', d] → [n', d].
///
/// The coarse nodes X ask, and the first embedding X⁰ answers.
#[derive(Module, Debug)]
pub struct Attention {
    query: Linear,
    key: Linear,
    value: Linear,
}

impl Attention {
    /// For features of this width.
    pub fn new(width: usize, init: &mut Init) -> Self {
        let [query, key, value] = [(); 3].map(|()| Linear::unbiased(width, width, init));
        Self { query, key, value }
    }

    /// Both batches hold the same graphs in the same order.
    pub fn forward(&self, coarse: &GraphBatch, first: &GraphBatch, pass: &mut Pass) -> Tensor<2> {
        // W_k and W_v are applied to the few queries, so no key or value is ever formed.
        let key = self.key.weight.val().t() / (coarse.features.dims()[1] as f32).sqrt();
        let queries =
            linear(&self.query.forward(&coarse.features), &key, None, Activation::Identity);

        if let Some(trace) = pass.trace() {
            let pairs = Pattern::blocks(&coarse.graphs, &first.graphs);
            let shares = attend(&pairs, &queries, &first.features);
            let mut received = vec![0.0; first.node_count()];
            for (&node, share) in pairs.columns().iter().zip(values(&shares)) {
                let graph = first.graphs.entry_rows()[node as usize];
                received[node as usize] += share / coarse.graphs.span(graph as usize).len() as f32;
            }
            trace.attention = Some(received);
        }
        self.value.forward(&attend_within(
            [&coarse.graphs, &first.graphs],
            &queries,
            &first.features,
        ))
    }
}
