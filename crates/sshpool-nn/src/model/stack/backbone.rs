//! All of a stack but its poolers.

use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::Activation::Identity;

use super::StackSettings;
use crate::conv::ResidualConv;
use crate::layer::{BatchNorm, Dropout, Encoder, Head, Linear};
use crate::pool::{Level, Pooled};
use crate::{Batch, DataShape, GraphBatch, Init, Output, Pass};

const CONVS_PER_LEVEL: usize = 2;
/// Degrees differ at every node, and at full size would drown a label that few nodes have.
const STRUCTURE_BESIDE_LABELS: f32 = 0.1;

/// An encoder; levels that each pool, normalise and convolve; and a head.
///
/// The head sees BN(sum / √n ‖ max of the encoder's nodes ‖ mean ‖ max of each level).
#[derive(Module, Debug)]
pub struct Backbone {
    /// A factor for each input feature.
    #[module(skip)]
    volumes: Vec<f32>,
    encoder: Encoder,
    /// From the encoder's width to the levels', where they differ.
    narrow: Option<Linear>,
    levels: Vec<Stage>,
    norm: BatchNorm,
    dropout: Dropout,
    head: Head,
}

/// What follows a level's pooler.
#[derive(Module, Debug)]
struct Stage {
    norm: BatchNorm,
    convs: Vec<ResidualConv>,
}

impl Backbone {
    /// `more` is the width of anything else that the head is to see.
    pub fn new(
        settings: &StackSettings,
        levels: &[Level],
        more: usize,
        shape: &DataShape,
        init: &mut Init,
    ) -> Self {
        let (d, width) = (settings.encoder.width, levels[0].width);
        let quiet = if shape.has_given_features() { STRUCTURE_BESIDE_LABELS } else { 1.0 };
        let volume = |feature| if shape.is_structural(feature) { quiet } else { 1.0 };
        let encoder = init.starting_small(|init| settings.encoder.init(shape, init));
        let narrow = (width < d).then(|| Linear::unbiased(d, width, init));
        let stage = |_| Stage {
            norm: BatchNorm::for_few_rows(width, init),
            convs: (0..CONVS_PER_LEVEL)
                .map(|_| ResidualConv::new(width, shape.directed, init))
                .collect(),
        };
        let (levels, inputs) =
            (Vec::from_iter(levels.iter().map(stage)), 2 * d + 2 * width * levels.len() + more);
        let head = init
            .starting_small(|init| Head::new([inputs, d, shape.classes], settings.dropout, init));
        let (norm, dropout) =
            (BatchNorm::for_few_rows(inputs, init), Dropout::new(settings.depth.readout_dropout));
        Self {
            volumes: (0..shape.node_width).map(volume).collect(),
            encoder,
            narrow,
            levels,
            norm,
            dropout,
            head,
        }
    }

    /// The graphs for the first level, and the encoder's part of the head's input.
    pub fn encode(&self, batch: &Batch, pass: &Pass) -> (GraphBatch, Vec<Tensor<2>>) {
        let mut batch = batch.clone();
        batch.nodes = batch.nodes.with_columns_times(&self.volumes);
        let mut nodes = self.encoder.forward(&batch, pass);
        let readouts = vec![nodes.scaled_sum(|count| count.sqrt().recip()), nodes.max()];
        if let Some(narrow) = &self.narrow {
            nodes.features = narrow.forward(&nodes.features);
        }
        (nodes, readouts)
    }

    /// Runs every level, and returns the last one's graphs. Each adds its part to `readouts`.
    ///
    /// `pool` gets a level's number and its input. With `None`, the graphs stay as they are.
    pub fn climb(
        &self,
        (mut graphs, batch): (GraphBatch, &Batch),
        readouts: &mut Vec<Tensor<2>>,
        pass: &mut Pass,
        mut pool: impl FnMut(usize, &GraphBatch, &mut Pass) -> Option<Pooled>,
    ) -> GraphBatch {
        let mut directed = batch.messages.against.is_some().then(|| batch.messages.bare());
        for (number, Stage { norm, convs }) in self.levels.iter().enumerate() {
            if let Some(Pooled { coarse, membership }) = pool(number, &graphs, pass) {
                directed = directed.and_then(|fine| fine.pooled(&membership, &coarse.device()));
                graphs = coarse;
            }
            let incoming = directed.as_ref().map(|messages| &messages.along.0);
            graphs.features = norm.then(&graphs.features, Identity, pass);
            for conv in convs {
                graphs.features = conv.forward(&graphs.features, &graphs.edges, incoming, pass);
            }
            readouts.extend([graphs.mean(), graphs.max()]);
        }
        graphs
    }

    pub fn decide(&self, readouts: Vec<Tensor<2>>, pass: &mut Pass) -> Output {
        let vector = self.norm.then(&Tensor::cat(readouts, 1), Identity, pass);
        self.head.forward(self.dropout.forward(vector, pass), pass)
    }
}
