//! The network that `topk` and `asapool` share.

use burn::module::Module;
use sshpool_ops::Activation::Relu;

use crate::conv::Gcn;
use crate::layer::Head;
use crate::pool::{AsaPool, TopKPool};
use crate::{AnyNetwork, Batch, DataShape, GraphBatch, Init, ModelConfig, Network, Output, Pass};

/// Stages of ReLU(GCN) and pooling; the head sees the sum of every stage's mean ‖ max.
#[derive(Module, Debug)]
struct Staged {
    convs: Vec<Gcn>,
    pools: Vec<Pool>,
    head: Head,
}

#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "a network's stages are all of one kind")]
enum Pool {
    TopK(TopKPool),
    Asap(AsaPool),
}

pub fn build_topk(config: &ModelConfig, shape: &DataShape, init: &mut Init) -> AnyNetwork {
    build(config, shape, init, |_, init| {
        Pool::TopK(TopKPool::new(config.width, config.ratio, init))
    })
}

pub fn build_asap(config: &ModelConfig, shape: &DataShape, init: &mut Init) -> AnyNetwork {
    build(config, shape, init, |stage, init| {
        let pool = AsaPool::new(config.width, config.ratio, config.attention_dropout, init);
        Pool::Asap(if stage + 1 == config.layers { pool.last() } else { pool })
    })
}

fn build(
    config: &ModelConfig,
    shape: &DataShape,
    init: &mut Init,
    pool: impl Fn(usize, &mut Init) -> Pool,
) -> AnyNetwork {
    let (d, stages) = (config.width, 0..config.layers);
    let inputs = |stage| if stage == 0 { shape.node_width } else { d };
    AnyNetwork::new(Staged {
        convs: stages.clone().map(|stage| Gcn::new(inputs(stage), d, init)).collect(),
        pools: stages.map(|stage| pool(stage, init)).collect(),
        head: Head::new([2 * d, d, shape.classes], config.dropout, init),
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
            stages.push(match pool {
                Pool::TopK(pool) => pool.forward(&mixed, pass),
                Pool::Asap(pool) => pool.forward(&mixed, pass),
            });
        }
        let readouts = stages.iter().map(GraphBatch::mean_and_max);
        self.head
            .forward(readouts.reduce(|sum, next| sum + next).expect("one stage at least"), pass)
    }
}
