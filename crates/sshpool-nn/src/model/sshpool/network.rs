//! The network that SSHPool and its controls share, where a projection finds the clusters.

use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{Activation::Relu, column, scale_rows};

use super::parts::BackboneSettings;
use crate::conv::Gin;
use crate::layer::{Attention, Dropout, Encoder, Head};
use crate::model::stack::Contracting;
use crate::pool::{Pool, Pooled, SshPool, SshPoolConfig};
use crate::{
    AnyNetwork, Batch, DataShape, GraphBatch, Init, Messages, Network, Output, Pass, Readout,
};

/// The parts that one network has.
pub struct Blueprint<'a> {
    pub backbone: &'a BackboneSettings,
    pub levels: Vec<SshPoolConfig>,
    /// For contraction, which reads no `levels`.
    pub hierarchies: usize,
    pub at_random: bool,
    pub look_back: LookBack,
    pub blind: bool,
}

/// What the last level's nodes take from the encoder's.
#[derive(Clone, Copy, PartialEq)]
pub enum LookBack {
    Nothing,
    /// Attention's answers replace them.
    Replacing,
    /// Attention's answers are added to them.
    Residual,
}

impl LookBack {
    pub fn by_attention(residual: bool) -> Self {
        if residual { Self::Residual } else { Self::Replacing }
    }
}

impl<'a> Blueprint<'a> {
    /// The backbone alone.
    pub fn flat(backbone: &'a BackboneSettings) -> Self {
        Self {
            backbone,
            levels: Vec::new(),
            hierarchies: 1,
            at_random: false,
            look_back: LookBack::Nothing,
            blind: false,
        }
    }

    pub fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let shape = &mut shape.clone();
        shape.directed &= !self.blind;
        let Some(stack) = self.backbone.stack() else { return self.projecting(shape, init) };
        let mut network = Contracting::new(stack, self.hierarchies);
        network.attends = self.look_back != LookBack::Nothing;
        (network.at_random, network.blind) = (self.at_random, self.blind);
        network.build(shape, init)
    }

    fn projecting(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let BackboneSettings { dropout, readout, encoder_readout, hierarchy_dropout, .. } =
            *self.backbone;
        let d = self.backbone.encoder.width;
        let convs = if self.backbone.coarse_conv { self.backbone.clusters.len() } else { 0 };
        let encoder = self.backbone.encoder.init(shape, init);
        let mut levels = Vec::new();
        for config in &self.levels {
            let level = config.init(init);
            let level = if self.at_random { level.at_random() } else { level };
            let is_last = levels.len() + 1 == self.levels.len();
            levels.push(if is_last { level.last(convs > 0) } else { level });
        }
        let attends = self.look_back != LookBack::Nothing && !levels.is_empty();
        let inputs = readout.width(d) + if encoder_readout { 2 * d } else { 0 };
        AnyNetwork::new(SshPoolNetwork {
            encoder,
            levels,
            coarse_convs: (0..convs)
                .map(|_| Gin::new(d, 0, init).with_directions(shape.directed, init))
                .collect(),
            attention: attends.then(|| Attention::new(d, init)),
            head: Head::new([inputs, d, shape.classes], dropout, init),
            readout,
            hierarchy_dropout: Dropout::new(hierarchy_dropout),
            blind: self.blind,
            attention_residual: self.look_back == LookBack::Residual,
            encoder_readout,
        })
    }
}

/// Encoder, pooling levels, attention back to the encoder's nodes, readout, head.
#[derive(Module, Debug)]
struct SshPoolNetwork {
    encoder: Encoder,
    levels: Vec<SshPool>,
    /// One for each level, or none. Without pooling they stay, so that the control is as deep.
    coarse_convs: Vec<Gin>,
    attention: Option<Attention>,
    head: Head,
    #[module(skip)]
    readout: Readout,
    hierarchy_dropout: Dropout,
    blind: bool,
    attention_residual: bool,
    encoder_readout: bool,
}

impl SshPoolNetwork {
    /// `directed` has the messages of the graphs at hand, if their edges have directions.
    fn descend(
        &self,
        level: usize,
        mut graphs: GraphBatch,
        directed: &mut Option<Messages>,
        pass: &mut Pass,
    ) -> GraphBatch {
        if let Some(level) = self.levels.get(level) {
            let Pooled { coarse, membership } = level.coarsen(&graphs, pass);
            *directed =
                directed.as_ref().and_then(|fine| fine.pooled(&membership, &graphs.device()));
            graphs = coarse;
        }
        if let Some(conv) = self.coarse_convs.get(level) {
            let messages =
                directed.clone().unwrap_or_else(|| Messages::over(graphs.edges.clone())).bare();
            graphs.features = conv.over(&graphs.features, &messages, Relu, pass) + graphs.features;
        }
        graphs
    }
}

impl Network for SshPoolNetwork {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let blinded = self.blind.then(|| batch.without_edges());
        let batch = blinded.as_ref().unwrap_or(batch);
        let first = self.encoder.forward(batch, pass); // Eq. 2
        let mut graphs = first.clone();
        let mut directed = batch.messages.against.is_some().then(|| batch.messages.clone());
        for level in 0..self.levels.len().max(self.coarse_convs.len()) {
            graphs = self.descend(level, graphs, &mut directed, pass); // Eq. 4-9
        }
        if let Some(attention) = &self.attention {
            let answers = attention.forward(&graphs, &first, pass); // Eq. 11
            graphs.features =
                if self.attention_residual { graphs.features + answers } else { answers };
        }
        let mut parts = self.readout.of(&graphs);
        // Without the encoder's readout, the head would be left with nothing.
        if self.hierarchy_dropout.is_on(pass) && self.encoder_readout {
            let kept = self
                .hierarchy_dropout
                .forward(column(vec![1.0; batch.graphs.rows()], &first.device()), pass);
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
