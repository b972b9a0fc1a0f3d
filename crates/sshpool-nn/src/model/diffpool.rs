//! The network that `diffpool` and `abdpool` share.

use burn::module::Module;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use sshpool_data::EncodedGraph;

use crate::conv::SageBlock;
use crate::layer::{Head, Rows};
use crate::pool::DiffPool;
use crate::{
    AnyNetwork, Architecture, Batch, DataShape, Error, Init, Network, Output, Pass, Prepared,
    Result,
};

const HIDDEN: usize = 50;
/// Attention inside a cluster of this many nodes takes up to about 2 GB.
pub(crate) const MOST_ATTENDING_NODES: usize = 10_000;

/// DiffPool (Ying et al. 2018). At each level one block embeds the nodes and another assigns them;
/// the head sees the column maxima of every level's embedding.
#[derive(Module, Debug)]
struct DiffPoolNetwork {
    first: SageBlock,
    levels: Vec<DiffPool>,
    head: Head,
}

/// The settings of `diffpool`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DiffPoolSettings {
    /// The width d of node features.
    pub width: usize,
    /// The dropout rate of the head.
    pub dropout: f64,
    /// The clusters at each level. Empty means one level, of a tenth of the largest graph.
    pub clusters: Vec<usize>,
}

impl Default for DiffPoolSettings {
    fn default() -> Self {
        Self { width: 20, dropout: 0.5, clusters: Vec::new() }
    }
}

/// The settings of `abdpool`, which are those of `diffpool`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AbdPoolSettings(pub DiffPoolSettings);

impl Architecture for DiffPoolSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        build(self, shape, init, false)
    }
}

impl Architecture for AbdPoolSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        build(&self.0, shape, init, true)
    }
}

fn build(
    settings: &DiffPoolSettings,
    shape: &DataShape,
    init: &mut Init,
    attends: bool,
) -> AnyNetwork {
    // The authors' rule: one level, a tenth of the largest graph, which they cap at 1,000 nodes.
    let tenth = [(shape.size_at(100).min(1000) / 10).max(2)];
    let clusters = if settings.clusters.is_empty() { &tenth[..] } else { &settings.clusters };
    let d = settings.width;
    let first = SageBlock::new([shape.node_width, d, d], init);
    let mut levels = Vec::new();
    for &count in clusters {
        let inputs = if levels.is_empty() { shape.node_width } else { 3 * d };
        let mut level = DiffPool::new([inputs, d, count], init);
        if attends {
            level = level.with_attention(3 * d, init);
        }
        level.embed = Some(SageBlock::new([3 * d, d, d], init));
        levels.push(level);
    }
    let head =
        Head::new([3 * d * (levels.len() + 1), HIDDEN, shape.classes], settings.dropout, init);
    AnyNetwork::new(DiffPoolNetwork { first, levels, head })
}

impl Network for DiffPoolNetwork {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let mut embedded = batch.with_features(self.first.forward(&batch.nodes, &batch.edges));
        let (mut maxima, mut pooled) = (vec![embedded.max()], None::<Tensor<2>>);
        for level in &self.levels {
            // A level assigns by the features that its input was embedded from.
            let x = pooled.as_ref().map_or(&batch.nodes as &dyn Rows, |x| x);
            let coarse = level.coarsen_by(x, &embedded, pass).coarse;
            let embed = level.embed.as_ref().expect("`build` gives every level a block");
            embedded = coarse.with_features(embed.forward(&coarse.features, &coarse.edges));
            maxima.push(embedded.max());
            pooled = Some(coarse.features);
        }
        self.head.forward(Tensor::cat(maxima, 1), pass)
    }

    fn prepare(&self, graph: &EncodedGraph) -> Result<Option<Prepared>> {
        let nodes = graph.adjacency.node_count();
        if self.levels[0].attends() && nodes > MOST_ATTENDING_NODES {
            let limit = format!("abdpool takes graphs of up to {MOST_ATTENDING_NODES} nodes");
            return Err(Error::Invalid(format!("{limit}, and one has {nodes}")));
        }
        Ok(None)
    }
}
