use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{Activation::Relu, segment_sum};

use crate::conv::Gin;
use crate::layer::{BatchNorm, Head, Linear};
use crate::{AnyNetwork, Batch, DataShape, Init, ModelConfig, Network, Output, Pass};

/// GIN (Xu et al. 2019): X_t = ReLU(GIN(X_{t−1})), and the head sees every layer's sum of rows.
#[derive(Module, Debug)]
struct GinNetwork {
    embed: Linear,
    layers: Vec<Gin>,
    /// Sums over large graphs would otherwise saturate the head.
    norm: BatchNorm,
    head: Head,
}

pub fn build(config: &ModelConfig, shape: &DataShape, init: &mut Init) -> AnyNetwork {
    let (d, sums) = (config.width, (config.layers + 1) * config.width);
    AnyNetwork::new(GinNetwork {
        embed: Linear::new(shape.node_width, d, init),
        layers: (0..config.layers).map(|_| Gin::new(d, shape.edge_width, init)).collect(),
        norm: BatchNorm::new(sums, init),
        head: Head::new([sums, d, shape.classes], config.dropout, init),
    })
}

impl Network for GinNetwork {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let mut x = self.embed.forward(&batch.nodes);
        let mut sums = vec![segment_sum(&batch.graphs, &x)];
        for layer in &self.layers {
            x = layer.then(&x, &batch.edges, batch.arcs.as_ref(), Relu, pass);
            sums.push(segment_sum(&batch.graphs, &x));
        }
        let sums = self.norm.then(&Tensor::cat(sums, 1), sshpool_ops::Activation::Identity, pass);
        self.head.forward(sums, pass)
    }
}
