//! The SSHPool classifier, and the controls that each take one thing away from it.

use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{Activation::Relu, column, scale_rows};

use crate::conv::Gin;
use crate::layer::{Attention, Encoder, Head};
use crate::pool::{SshPool, SshPoolConfig};
use crate::{
    AnyNetwork, Batch, DataShape, Edges, GraphBatch, Init, ModelConfig, Network, Output, Pass,
    Readout,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variant {
    Whole,
    NoAttention,
    Blind,
    NoPool,
    RandomPool,
}

/// Encoder, pooling levels, attention back to the encoder's nodes, readout, head.
#[derive(Module, Debug)]
pub struct SshPoolNetwork {
    encoder: Encoder,
    levels: Vec<SshPool>,
    /// One for each level, or none. Without pooling they stay, so that the control is as deep.
    coarse_convs: Vec<Gin>,
    attention: Option<Attention>,
    head: Head,
    #[module(skip)]
    readout: Readout,
    hierarchy_dropout: f64,
    blind: bool,
    attention_residual: bool,
    encoder_readout: bool,
}

impl SshPoolNetwork {
    pub fn build(
        variant: Variant,
        config: &ModelConfig,
        shape: &DataShape,
        init: &mut Init,
    ) -> AnyNetwork {
        let ModelConfig { width: d, readout, attention_residual, encoder_readout, .. } = *config;
        let encoder = Encoder::new(config, shape, init);
        let pools = if variant == Variant::NoPool { 0 } else { config.clusters.len() };
        let convs = if config.coarse_conv { config.clusters.len() } else { 0 };
        let level = |at| {
            let level = SshPoolConfig::of_level(config, at).init(init);
            let level = if variant == Variant::RandomPool { level.at_random() } else { level };
            if at + 1 == pools { level.last(convs > 0) } else { level }
        };
        let levels: Vec<_> = (0..pools).map(level).collect();
        let attends = variant != Variant::NoAttention && !levels.is_empty();

        let inputs = readout.width(d) + if encoder_readout { 2 * d } else { 0 };
        AnyNetwork::new(Self {
            encoder,
            levels,
            coarse_convs: (0..convs).map(|_| Gin::new(d, 0, init)).collect(),
            attention: attends.then(|| Attention::new(d, init)),
            head: Head::new([inputs, d, shape.classes], config.dropout, init),
            readout,
            hierarchy_dropout: config.hierarchy_dropout,
            blind: variant == Variant::Blind,
            attention_residual,
            encoder_readout,
        })
    }

    fn descend(&self, level: usize, mut graphs: GraphBatch, pass: &mut Pass) -> GraphBatch {
        if let Some(level) = self.levels.get(level) {
            graphs = level.forward_in(&graphs, pass);
        }
        if let Some(conv) = self.coarse_convs.get(level) {
            let edges = Edges::new(graphs.edges.pattern().clone(), None);
            graphs.features =
                conv.then(&graphs.features, &edges, None, Relu, pass) + graphs.features;
        }
        graphs
    }
}

impl Network for SshPoolNetwork {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let blinded = self.blind.then(|| batch.without_edges());
        let first = self.encoder.forward(blinded.as_ref().unwrap_or(batch), pass); // Eq. 2
        let mut graphs = first.clone();
        for level in 0..self.levels.len().max(self.coarse_convs.len()) {
            graphs = self.descend(level, graphs, pass); // Eq. 4-9
        }
        if let Some(attention) = &self.attention {
            let answers = attention.forward(&graphs, &first, pass); // Eq. 11
            graphs.features =
                if self.attention_residual { graphs.features + answers } else { answers };
        }
        let mut parts = self.readout.of(&graphs);
        // Without the encoder's readout, the head would be left with nothing.
        if pass.is_training() && self.hierarchy_dropout > 0.0 && self.encoder_readout {
            let kept = pass.dropout(
                column(vec![1.0; batch.graphs.rows()], &first.device()),
                self.hierarchy_dropout,
            );
            parts = parts.iter().map(|part| scale_rows(part, &kept)).collect();
        }
        if self.encoder_readout {
            parts.extend([first.scaled_sum(|nodes| nodes.sqrt().recip()), first.max()]);
        }
        let embedding = if parts.len() == 1 { parts.remove(0) } else { Tensor::cat(parts, 1) };
        self.head.forward(embedding, pass) // Eq. 12
    }
}

impl Readout {
    fn width(self, d: usize) -> usize {
        if self == Self::MeanMax { 2 * d } else { d }
    }

    fn of(self, graphs: &GraphBatch) -> Vec<Tensor<2>> {
        match self {
            Self::Sum => vec![graphs.sum()],
            Self::Mean => vec![graphs.mean()],
            Self::MeanMax => vec![graphs.mean(), graphs.max()],
        }
    }
}
