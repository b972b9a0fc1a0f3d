use burn::module::Module;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use sshpool_ops::{Activation::Relu, segment_sum};

use crate::conv::Gin;
use crate::layer::{BatchNorm, Head, Linear};
use crate::{AnyNetwork, Architecture, Batch, DataShape, Init, Network, Output, Pass};

/// GIN (Xu et al. 2019): X_t = ReLU(GIN(X_{t−1})), and the head sees every layer's sum of rows.
#[derive(Module, Debug)]
struct GinNetwork {
    embed: Linear,
    layers: Vec<Gin>,
    /// Sums over large graphs would otherwise saturate the head.
    norm: BatchNorm,
    head: Head,
}

/// The settings of `gin`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GinSettings {
    /// The width d of node features.
    pub width: usize,
    /// The dropout rate of the head.
    pub dropout: f64,
    /// The number of GIN layers.
    pub layers: usize,
}

impl Default for GinSettings {
    fn default() -> Self {
        Self { width: 20, dropout: 0.5, layers: 3 }
    }
}

impl Architecture for GinSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let (d, sums) = (self.width, (self.layers + 1) * self.width);
        AnyNetwork::new(GinNetwork {
            embed: Linear::new(shape.node_width, d, init),
            layers: (0..self.layers).map(|_| Gin::new(d, shape.edge_width, init)).collect(),
            norm: BatchNorm::new(sums, init),
            head: Head::new([sums, d, shape.classes], self.dropout, init),
        })
    }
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
