//! The network that `diffpool` and `abdpool` share.

use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_data::EncodedGraph;

use crate::conv::SageBlock;
use crate::layer::{Head, Linear, Rows};
use crate::pool::{AbdPool, SoftAssignment};
use crate::{
    AnyNetwork, Batch, DataShape, Error, GraphBatch, Init, ModelConfig, Network, Output, Pass,
    Prepared, Result,
};

const HIDDEN: usize = 50;
/// Attention inside a cluster of this many nodes takes up to about 2 GB.
const MOST_ATTENDING_NODES: usize = 10_000;

/// DiffPool (Ying et al. 2018). At each level one block embeds the nodes and another assigns them;
/// the head sees the column maxima of every level's embedding.
#[derive(Module, Debug)]
struct DiffPool {
    first: SageBlock,
    levels: Vec<Level>,
    head: Head,
}

#[derive(Module, Debug)]
struct Level {
    assign: SageBlock,
    logits: Linear,
    attention: Option<AbdPool>,
    embed: SageBlock,
}

pub fn build(config: &ModelConfig, shape: &DataShape, init: &mut Init) -> AnyNetwork {
    DiffPool::build(config, shape, init, false)
}

pub fn build_attentive(config: &ModelConfig, shape: &DataShape, init: &mut Init) -> AnyNetwork {
    DiffPool::build(config, shape, init, true)
}

impl DiffPool {
    fn build(
        config: &ModelConfig,
        shape: &DataShape,
        init: &mut Init,
        attends: bool,
    ) -> AnyNetwork {
        // The authors' rule: one level, a tenth of the largest graph, which they cap at 1,000 nodes.
        let tenth = [(shape.size_at(100).min(1000) / 10).max(2)];
        let clusters = if config.clusters.is_empty() { &tenth[..] } else { &config.clusters };
        let d = config.width;
        let first = SageBlock::new([shape.node_width, d, d], init);
        let level = |(at, &count)| Level {
            assign: SageBlock::new(
                [if at == 0 { shape.node_width } else { 3 * d }, d, count],
                init,
            ),
            logits: Linear::new(2 * d + count, count, init),
            attention: attends.then(|| AbdPool::new(3 * d, init)),
            embed: SageBlock::new([3 * d, d, d], init),
        };
        let levels: Vec<_> = clusters.iter().enumerate().map(level).collect();
        let head =
            Head::new([3 * d * (levels.len() + 1), HIDDEN, shape.classes], config.dropout, init);
        AnyNetwork::new(Self { first, levels, head })
    }
}

impl Level {
    /// Pools `embedded`, assigning by the features `x` that it was embedded from.
    fn pool(&self, x: &dyn Rows, embedded: &GraphBatch, pass: &mut Pass) -> GraphBatch {
        let logits = self.assign.feed(&self.logits, x, &embedded.edges);
        let soft = SoftAssignment::new(&logits, &embedded.graphs);
        let coarse = match &self.attention {
            Some(attention) => attention.forward(embedded, &soft, pass),
            None => {
                let coarse = soft.pool(embedded);
                pass.trace_level(|| soft.traced(embedded, &coarse));
                coarse
            }
        };
        if pass.is_training() {
            let link = match self.attention {
                Some(_) => soft.link_loss(embedded),
                None => soft.link_loss_after(embedded, &coarse),
            };
            pass.penalise(link + soft.entropy_loss(embedded));
        }
        coarse
    }
}

impl Network for DiffPool {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let mut embedded = batch.with_features(self.first.forward(&batch.nodes, &batch.edges));
        let (mut maxima, mut pooled) = (vec![embedded.max()], None::<Tensor<2>>);
        for level in &self.levels {
            let x = pooled.as_ref().map_or(&batch.nodes as &dyn Rows, |x| x);
            let coarse = level.pool(x, &embedded, pass);
            embedded = coarse.with_features(level.embed.forward(&coarse.features, &coarse.edges));
            maxima.push(embedded.max());
            pooled = Some(coarse.features);
        }
        self.head.forward(Tensor::cat(maxima, 1), pass)
    }

    fn prepare(&self, graph: &EncodedGraph) -> Result<Option<Prepared>> {
        let nodes = graph.adjacency.node_count();
        if self.levels[0].attention.is_some() && nodes > MOST_ATTENDING_NODES {
            let limit = format!("abdpool takes graphs of up to {MOST_ATTENDING_NODES} nodes");
            return Err(Error::Invalid(format!("{limit}, and one has {nodes}")));
        }
        Ok(None)
    }
}
