use burn::module::Module;
use burn::tensor::Tensor;
use burn::tensor::activation::log_sigmoid;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use sshpool_ops::Activation::{Identity, Relu};
use sshpool_ops::{Pattern, activate, entry_dots, propagate, segment_mean, unit_rows};

use crate::conv::Gcn;
use crate::layer::{Dropout, Head, PairScore};
use crate::pool::{EgoPool, EgoPooled};
use crate::{
    AnyNetwork, Architecture, Batch, DataShape, GraphBatch, Init, Network, Output, Pass, Random,
};

const RECONSTRUCTION_WEIGHT: f32 = 0.1;

/// AdamGNN (Zhong, Li and Pang 2022). Levels of [`EgoPool`] and GCN are unpooled to the input nodes,
/// which attend to them: H = unit(H₀) + Σ_t β_t Ĥ_t. The head sees H₀, H and GCN(H).
#[derive(Module, Debug)]
struct AdamGnn {
    first: Gcn,
    pools: Vec<EgoPool>,
    convs: Vec<Gcn>,
    flyback: PairScore,
    last: Gcn,
    head: Head,
    dropout: Dropout,
}

/// The settings of `adamgnn`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AdamGnnSettings {
    /// The width d of node features.
    pub width: usize,
    /// The dropout rate of the head.
    pub dropout: f64,
    /// The number of pooling levels.
    pub layers: usize,
    /// The dropout rate of attention weights.
    pub attention_dropout: f64,
}

impl Default for AdamGnnSettings {
    fn default() -> Self {
        Self { width: 20, dropout: 0.5, layers: 3, attention_dropout: 0.0 }
    }
}

impl Architecture for AdamGnnSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let (d, dropout) = (self.width, self.attention_dropout);
        AnyNetwork::new(AdamGnn {
            first: Gcn::new(shape.node_width, d, init),
            pools: (0..self.layers).map(|_| EgoPool::new(d, dropout, init)).collect(),
            convs: (0..self.layers).map(|_| Gcn::new(d, d, init)).collect(),
            flyback: PairScore::new(d, 0.01, init),
            last: Gcn::new(d, d, init),
            head: Head::tapered([2 * d, d, shape.classes], self.dropout, init),
            dropout: Dropout::new(dropout),
        })
    }
}

impl AdamGnn {
    /// Ĥ_1 to Ĥ_T, one above the other: [T · n, d].
    fn unpooled_levels(&self, first: &GraphBatch, pass: &mut Pass) -> Tensor<2> {
        let (mut graphs, mut steps, mut unpooled) =
            (first.clone(), Vec::<EgoPooled>::new(), Vec::new());
        for (pool, conv) in self.pools.iter().zip(&self.convs) {
            let step = pool.forward(&graphs, pass);
            graphs = step.coarse.with_features(conv.then(
                &step.coarse.features,
                &step.coarse.edges,
                Identity,
            ));
            steps.push(step);
            unpooled.push(unit_rows(
                &steps.iter().rfold(graphs.features.clone(), |x, step| step.unpool(&x)),
            ));
        }
        Tensor::cat(unpooled, 0)
    }
}

impl Network for AdamGnn {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let first = batch.with_features(self.first.then(&batch.nodes, &batch.edges, Identity));
        let (own, levels) = (unit_rows(&first.features), self.unpooled_levels(&first, pass));
        let (nodes, rows) = (first.node_count() as u32, levels.dims()[0]);
        let same_node =
            Pattern::from_rows((0..nodes).map(|j| (j..rows as u32).step_by(nodes as usize)), rows);
        let shares = self.dropout.forward(self.flyback.forward(&same_node, &own, &levels), pass);
        let mixed = batch.with_features(own + propagate(&same_node, Some(&shares), &levels));

        if let Some(random) = pass.random() {
            let reconstruction = reconstruction_loss(&mixed, random) * RECONSTRUCTION_WEIGHT;
            pass.penalise(reconstruction + divergence_loss(&first, &mixed.features));
        }
        let last = batch.with_features(self.last.then(&mixed.features, &batch.edges, Identity));
        let [a, b, c] =
            [first, mixed, last].map(|graphs| activate(&graphs.mean_and_max(), None, Relu));
        self.head.forward(a + b + c, pass)
    }
}

/// −mean ln σ(h_i·h_j) over edges − mean ln(1 − σ(h_i·h_j)) over as many random other pairs.
fn reconstruction_loss(batch: &GraphBatch, random: &mut Random) -> Tensor<1> {
    let (edges, graphs) = (batch.edges.pattern(), &batch.graphs);
    let strangers = (0..batch.node_count()).map(|node| {
        let fellows = graphs.span(graphs.entry_rows()[node] as usize);
        let drawn = edges.span(node).map(|_| random.random_range(fellows.clone()) as u32);
        drawn
            .filter(|other| {
                *other as usize != node && edges.row(node).binary_search(other).is_err()
            })
            .collect::<Vec<_>>()
    });
    let strangers = Pattern::from_rows(strangers, batch.node_count());
    let mut loss = Tensor::zeros([1], &batch.device());
    for (pairs, sign) in
        [(edges, 1.0), (&strangers, -1.0)].into_iter().filter(|(pairs, _)| pairs.entries() > 0)
    {
        let ends = graphs.offsets().iter().map(|&node| pairs.offsets()[node as usize]).collect();
        let likelihood = log_sigmoid(entry_dots(pairs, &batch.features, &batch.features) * sign);
        loss = loss - segment_mean(&Pattern::segments(ends), &likelihood).mean();
    }
    loss
}

/// −Σ (1 + H₀ − H² − exp H₀) / 2n², averaged over the graphs.
fn divergence_loss(first: &GraphBatch, mixed: &Tensor<2>) -> Tensor<1> {
    let h = first.features.clone();
    let terms = h.clone() + 1.0 - mixed.clone().square() - h.exp();
    let by_graph = first.with_features(terms).scaled_sum(|nodes| -0.5 / (nodes * nodes));
    by_graph.sum() / first.graphs.rows() as f32
}
