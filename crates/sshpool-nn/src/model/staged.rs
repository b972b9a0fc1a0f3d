//! The network that `topk` and `asapool` share.

use burn::module::Module;
use serde::{Deserialize, Serialize};
use sshpool_ops::Activation::Relu;

use crate::conv::Gcn;
use crate::layer::Head;
use crate::pool::{AsaPool, Pool, TopKPool};
use crate::{AnyNetwork, Architecture, Batch, DataShape, GraphBatch, Init, Network, Output, Pass};

/// Stages of ReLU(GCN) and pooling; the head sees the sum of every stage's mean ‖ max.
#[derive(Module, Debug)]
struct Staged {
    convs: Vec<Gcn>,
    pools: Vec<Stage>,
    head: Head,
}

#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "a network's stages are all of one kind")]
enum Stage {
    TopK(TopKPool),
    Asap(AsaPool),
}

impl Stage {
    fn pooler(&self) -> &dyn Pool {
        match self {
            Self::TopK(pool) => pool,
            Self::Asap(pool) => pool,
        }
    }
}

/// The settings of `topk`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TopKSettings {
    /// The width d of node features.
    pub width: usize,
    /// The dropout rate of the head.
    pub dropout: f64,
    /// The number of stages.
    pub layers: usize,
    /// The share of nodes that each stage keeps.
    pub ratio: f64,
}

impl Default for TopKSettings {
    fn default() -> Self {
        Self { width: 20, dropout: 0.5, layers: 3, ratio: 0.5 }
    }
}

/// The settings of `asapool`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AsaPoolSettings {
    /// What it shares with `topk`.
    #[serde(flatten)]
    pub stages: TopKSettings,
    /// The dropout rate of attention weights.
    pub attention_dropout: f64,
}

impl Architecture for TopKSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        build(self, shape, init, |_, init| Stage::TopK(TopKPool::new(self.width, self.ratio, init)))
    }
}

impl Architecture for AsaPoolSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let TopKSettings { width, ratio, layers, .. } = self.stages;
        build(&self.stages, shape, init, |stage, init| {
            let pool = AsaPool::new(width, ratio, self.attention_dropout, init);
            Stage::Asap(if stage + 1 == layers { pool.last() } else { pool })
        })
    }
}

fn build(
    settings: &TopKSettings,
    shape: &DataShape,
    init: &mut Init,
    pool: impl Fn(usize, &mut Init) -> Stage,
) -> AnyNetwork {
    let (d, stages) = (settings.width, 0..settings.layers);
    let inputs = |stage| if stage == 0 { shape.node_width } else { d };
    AnyNetwork::new(Staged {
        convs: stages.clone().map(|stage| Gcn::new(inputs(stage), d, init)).collect(),
        pools: stages.map(|stage| pool(stage, init)).collect(),
        head: Head::new([2 * d, d, shape.classes], settings.dropout, init),
    })
}

impl Network for Staged {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let mut stages: Vec<GraphBatch> = Vec::new();
        for (conv, pool) in self.convs.iter().zip(&self.pools) {
            let mixed = match stages.last() {
                None => batch.with_features(conv.then(&batch.nodes, &batch.edges, Relu)),
                Some(graphs) => {
                    graphs.with_features(conv.then(&graphs.features, &graphs.edges, Relu))
                }
            };
            stages.push(pool.pooler().coarsen(&mixed, pass).coarse);
        }
        let readouts = stages.iter().map(GraphBatch::mean_and_max);
        self.head
            .forward(readouts.reduce(|sum, next| sum + next).expect("one stage at least"), pass)
    }
}
