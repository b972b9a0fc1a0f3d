//! An SSHPool level inside a Burn module and a training loop of one's own.
//!
//! `cargo run -p sshpool-examples --bin own-module`

use burn::module::Module;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{Linear, LinearConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::activation::relu;
use burn::tensor::{Device, Int, Tensor, TensorData};
use sshpool_nn::data::Adjacency;
use sshpool_nn::pool::{SshPool, SshPoolConfig};
use sshpool_nn::{GraphBatch, Init};

const WIDTH: usize = 16;

#[derive(Module, Debug)]
struct Model {
    embed: Linear,
    pool: SshPool,
    head: Linear,
}

impl Model {
    fn new(device: &Device) -> Self {
        Self {
            embed: LinearConfig::new(1, WIDTH).init(device),
            pool: SshPoolConfig::new(WIDTH, 4).init(&mut Init::new(0, device)),
            head: LinearConfig::new(WIDTH, 2).init(device),
        }
    }

    /// [nodes, 1] → [graphs, 2]
    fn forward(&self, graphs: &GraphBatch) -> Tensor<2> {
        let embedded = relu(self.embed.forward(graphs.edges.times(&graphs.features)));
        let coarse = self.pool.forward(&graphs.with_features(embedded));
        self.head.forward(coarse.mean())
    }
}

/// A path and then a star of each size, with a 1 on every node.
fn paths_and_stars(device: &Device) -> sshpool_nn::Result<GraphBatch> {
    let mut graphs = Vec::new();
    for nodes in 5..15 {
        let path: Vec<_> = (1..nodes).map(|node| (node - 1, node)).collect();
        let star: Vec<_> = (1..nodes).map(|node| (0, node)).collect();
        for edges in [path, star] {
            graphs.push(Adjacency::from_edges(nodes as usize, &edges)?);
        }
    }
    let nodes = graphs.iter().map(Adjacency::node_count).sum();
    Ok(GraphBatch::new(&graphs, Tensor::ones([nodes, 1], device)))
}

fn main() -> sshpool_nn::Result<()> {
    let device = Device::flex().autodiff();
    device.seed(0);
    let graphs = paths_and_stars(&device)?;
    let classes = Tensor::<1, Int>::from_data(TensorData::new([0, 1].repeat(10), [20]), &device);

    let (mut model, mut optimiser) = (Model::new(&device), AdamConfig::new().init());
    let criterion = CrossEntropyLossConfig::new().init(&device);
    for step in 0..=100 {
        let loss = criterion.forward(model.forward(&graphs), classes.clone());
        let gradients = loss.backward();
        if step % 20 == 0 {
            let before_pooling = model.embed.weight.grad(&gradients).expect("it passes the level");
            let [loss, slope] = [loss, before_pooling.abs().sum()].map(Tensor::into_scalar::<f32>);
            println!("step {step} loss {loss:.4} gradient {slope:.4}");
        }
        let gradients = GradientsParams::from_grads(gradients, &model);
        model = optimiser.step(1e-2, model, gradients);
    }
    Ok(())
}
