//! `sshpool-train` with a pooler of your own, which then works in every command: on the common
//! backbone as `stack-hubs`, and in a network of its own as `hubpool`.
//!
//! `cargo run -p sshpool-examples --bin own-pooler -- cv --model stack-hubs,stack-none`

use burn::module::Module;
use sshpool_nn::conv::Gin;
use sshpool_nn::layer::{Encoder, Head};
use sshpool_nn::ops::{Activation::Relu, segment_mean};
use sshpool_nn::pool::{Assignment, Level, Pool, Pooled, Stackable};
use sshpool_nn::{
    AnyNetwork, Batch, DataShape, GraphBatch, Init, METHODS, Method, ModelConfig, Network, Output,
    Pass,
};

#[global_allocator]
static ALLOCATOR: sshpool_train::Allocator = sshpool_train::Allocator;

/// Each node joins whichever of itself and its neighbours has the most edges.
#[derive(Module, Debug)]
struct Hubs {}

impl Pool for Hubs {
    fn coarsen(&self, fine: &GraphBatch, pass: &mut Pass) -> Pooled {
        let edges = fine.edges.pattern();
        let hub_of = |node: u32| {
            let near = edges.row(node as usize).iter().copied().chain([node]);
            near.max_by_key(|&other| edges.row(other as usize).len()).unwrap_or(node)
        };
        let hubs: Vec<_> = (0..fine.node_count() as u32).map(hub_of).collect();
        let clusters = Assignment::by_leaders(&hubs, &fine.graphs);
        let features = segment_mean(&clusters.members, &fine.features);
        clusters.pooled(fine, features, clusters.joined(&fine.edges), pass)
    }
}

impl Stackable for Hubs {
    fn for_level(_: &Level, _: &mut Init) -> Self {
        Self {}
    }
}

#[derive(Module, Debug)]
struct HubPool {
    encoder: Encoder,
    coarse_conv: Gin,
    head: Head,
}

impl HubPool {
    /// Settings of your own come from `[model.extra]`, as `config.extra`.
    fn build(config: &ModelConfig, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let d = config.width;
        AnyNetwork::new(Self {
            encoder: Encoder::new(config, shape, init),
            coarse_conv: Gin::new(d, 0, init),
            head: Head::new([2 * d, d, shape.classes], config.dropout, init),
        })
    }
}

impl Network for HubPool {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let coarse = Hubs {}.coarsen(&self.encoder.forward(batch, pass), pass).coarse;
        let mixed = self.coarse_conv.then(&coarse.features, &coarse.edges, None, Relu, pass);
        self.head.forward(coarse.with_features(mixed).mean_and_max(), pass)
    }
}

fn main() -> std::process::ExitCode {
    let own = [Method::stack::<Hubs>("stack-hubs"), Method::new("hubpool", HubPool::build)];
    sshpool_train::main(&[METHODS, &own].concat())
}
