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

        let graphs = [&coarse.graphs, &first.graphs];
        if let Some(trace) = pass.trace() {
            trace.attention = Some(received(graphs, &queries, &first.features));
        }
        self.value.forward(&attend_within(graphs, &queries, &first.features))
    }
}

/// Each node's mean share of the attention in [`attend_within`].
pub(crate) fn received(
    [asking, answering]: [&Pattern; 2],
    queries: &Tensor<2>,
    nodes: &Tensor<2>,
) -> Vec<f32> {
    let pairs = Pattern::blocks(asking, answering);
    let mut received = vec![0.0; answering.entries()];
    for (&node, share) in pairs.columns().iter().zip(values(&attend(&pairs, queries, nodes))) {
        let graph = answering.entry_rows()[node as usize];
        received[node as usize] += share / asking.span(graph as usize).len() as f32;
    }
    received
}
