use burn::module::Module;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use sshpool_ops::Activation::{Identity, Relu};
use sshpool_ops::{constant, linear, segment_sum};

use crate::conv::Gin;
use crate::layer::{BatchNorm, Head, Linear, Rows};
use crate::{AnyNetwork, Architecture, Batch, DataShape, Init, Messages, Network, Output, Pass};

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
            layers: (0..self.layers)
                .map(|_| Gin::new(d, shape.edge_width, init).with_directions(shape.directed, init))
                .collect(),
            norm: BatchNorm::new(sums, init),
            head: Head::new([sums, d, shape.classes], self.dropout, init),
        })
    }
}

impl GinNetwork {
    /// Each graph's sum of X₀, and X₁.
    fn first_layer(&self, batch: &Batch, pass: &Pass) -> (Tensor<2>, Tensor<2>) {
        let [inputs, width] = self.embed.weight.dims();
        let Messages { along: (edges, arcs), against } = &batch.messages;
        if arcs.is_some() || against.is_some() || width < 64 || 2 * inputs >= width {
            let x = self.embed.forward(&batch.nodes);
            let sums = segment_sum(&batch.graphs, &x);
            return (sums, self.layers[0].over(&x, &batch.messages, Relu, pass));
        }
        // With few inputs and a wide layer, it pays to keep X₀ = [X 1] [W; b] as its two factors.
        let device = batch.nodes.values.device();
        let copy = (0..inputs).flat_map(|row| (0..=inputs).map(move |at| f32::from(at == row)));
        let copy = constant(copy.collect(), [inputs, inputs + 1], &device);
        let one = constant(
            (0..=inputs).map(|at| f32::from(at == inputs)).collect(),
            [inputs + 1],
            &device,
        );
        let narrow = batch.nodes.project(&copy, Some(&one), Identity);
        let bias = self.embed.bias().expect("the embedding has a bias").unsqueeze();
        let matrix = Tensor::cat(vec![self.embed.weight.val(), bias], 0);
        let sums = linear(&segment_sum(&batch.graphs, &narrow), &matrix, None, Identity);
        (sums, self.layers[0].of_product([&narrow, &matrix], edges, Relu, pass))
    }
}

impl Network for GinNetwork {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let (first_sums, mut x) = self.first_layer(batch, pass);
        let mut sums = vec![first_sums, segment_sum(&batch.graphs, &x)];
        for layer in &self.layers[1..] {
            x = layer.over(&x, &batch.messages, Relu, pass);
            sums.push(segment_sum(&batch.graphs, &x));
        }
        let sums = self.norm.then(&Tensor::cat(sums, 1), Identity, pass);
        self.head.forward(sums, pass)
    }
}
