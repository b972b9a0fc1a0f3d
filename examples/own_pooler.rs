//! `sshpool-train` with one more method, which then works in every command.
//!
//! `cargo run -p sshpool-examples --bin own-pooler -- cv --model hubpool,sshpool`

use burn::module::Module;
use sshpool_nn::conv::Gin;
use sshpool_nn::layer::{Encoder, Head};
use sshpool_nn::ops::{Activation::Relu, segment_mean};
use sshpool_nn::pool::Assignment;
use sshpool_nn::{
    AnyNetwork, Batch, DataShape, GraphBatch, Init, METHODS, Method, ModelConfig, Network, Output,
    Pass,
};

#[global_allocator]
static ALLOCATOR: sshpool_train::Allocator = sshpool_train::Allocator;

/// Each node joins whichever of itself and its neighbours has the most edges.
fn pool_at_hubs(fine: &GraphBatch, pass: &mut Pass) -> GraphBatch {
    let edges = fine.edges.pattern();
    let hub_of = |node: u32| {
        let near = edges.row(node as usize).iter().copied().chain([node]);
        near.max_by_key(|&other| edges.row(other as usize).len()).unwrap_or(node)
    };
    let hubs: Vec<_> = (0..fine.node_count() as u32).map(hub_of).collect();
    let clusters = Assignment::new(&hubs, &fine.graphs);
    clusters.pool(fine, segment_mean(&clusters.members, &fine.features), pass)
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
        let coarse = pool_at_hubs(&self.encoder.forward(batch, pass), pass);
        let mixed = self.coarse_conv.then(&coarse.features, &coarse.edges, None, Relu, pass);
        self.head.forward(coarse.with_features(mixed).mean_and_max(), pass)
    }
}

fn main() -> std::process::ExitCode {
    sshpool_train::main(&[METHODS, &[Method::new("hubpool", HubPool::build)]].concat())
}
