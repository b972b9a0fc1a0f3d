use burn::module::Module;
use serde::{Deserialize, Serialize};
use sshpool_ops::{Activation::Relu, blend};

use super::{Linear, Rows};
use crate::conv::{Gcn, Gin};
use crate::{Batch, ConvKind, DataShape, GraphBatch, Init, ModelConfig, Pass};

/// The first embedding X⁰ (Eq. 2): input features → [n, d].
///
/// GCN layers are X ← ReLU(GCN(X)). GIN layers follow a linear embedding: X ← X + ReLU(GIN(X)).
#[derive(Module, Debug)]
pub struct Encoder {
    embed: Option<Linear>,
    layers: Vec<Layer>,
}

#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "an encoder's layers are all of one kind")]
enum Layer {
    Gcn(Gcn),
    Gin(Gin),
}

/// The settings of an [`Encoder`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EncoderSettings {
    /// The width d of node features.
    pub width: usize,
    /// The number of convolutions, one at least.
    pub layers: usize,
    /// Their kind.
    pub conv: ConvKind,
}

impl Default for EncoderSettings {
    fn default() -> Self {
        Self { width: 20, layers: 1, conv: ConvKind::Gcn }
    }
}

impl EncoderSettings {
    /// A new encoder.
    pub fn init(&self, shape: &DataShape, init: &mut Init) -> Encoder {
        let (d, inputs) = (self.width, shape.node_width);
        let embed = (self.conv == ConvKind::Gin).then(|| Linear::new(inputs, d, init));
        let layer = |at| match self.conv {
            ConvKind::Gcn => Layer::Gcn(Gcn::new(if at == 0 { inputs } else { d }, d, init)),
            ConvKind::Gin => Layer::Gin(
                Gin::new(d, shape.edge_width, init).with_directions(shape.directed, init),
            ),
        };
        Encoder { embed, layers: (0..self.layers).map(layer).collect() }
    }
}

impl Encoder {
    /// Reads `conv`, `layers` and `width`.
    pub fn new(config: &ModelConfig, shape: &DataShape, init: &mut Init) -> Self {
        let ModelConfig { width, layers, conv, .. } = *config;
        EncoderSettings { width, layers, conv }.init(shape, init)
    }

    /// The graphs with X⁰ as their features.
    ///
    /// # Panics
    /// If the batch has other features than the encoder was made for, or the encoder has no layer.
    pub fn forward(&self, batch: &Batch, pass: &Pass) -> GraphBatch {
        let mut x = self.embed.as_ref().map(|embed| embed.forward(&batch.nodes));
        for layer in &self.layers {
            x = Some(match (layer, x) {
                (Layer::Gin(gin), Some(x)) => {
                    blend([1.0; 2], &gin.over(&x, &batch.messages, Relu, pass), &x)
                }
                (Layer::Gcn(gcn), x) => {
                    let input = x.as_ref().map_or(&batch.nodes as &dyn Rows, |x| x);
                    gcn.then(input, &batch.edges, Relu)
                }
                (Layer::Gin(_), None) => unreachable!("GIN layers follow an embedding"),
            });
        }
        batch.with_features(x.expect("an encoder has a layer"))
    }
}
