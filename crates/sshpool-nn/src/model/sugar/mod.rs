mod agent;

use std::sync::{Arc, Mutex};

use agent::Agent;
use burn::module::{Flag, Module, Param, RunningState};
use burn::tensor::Tensor;
use burn::tensor::activation::{log_sigmoid, sigmoid};
use serde::{Deserialize, Serialize};
use sshpool_data::EncodedGraph;
use sshpool_ops::Activation::{LeakyRelu, Tanh};
use sshpool_ops::{
    Pattern, column, constant, entry_dots, gather, propagate, scale_rows, segment_mean,
    segment_softmax, segment_sum, values,
};

use crate::conv::Gat;
use crate::graph::runs;
use crate::layer::{Dropout, Linear, is_frozen, set_now};
use crate::pass::local_numbers;
use crate::pool::{Subgraphs, TopKPool, share_of, top_nodes};
use crate::{
    AnyNetwork, Architecture, Batch, DataShape, Edges, GraphBatch, Init, LevelTrace, Network,
    Output, Pass, Prepared, Random, Result, SparseRows, SugarConfig,
};

const HEAD_WIDTH: usize = 16;
const FIRST_SHARE: f32 = 0.8;

/// SUGAR (Sun et al. 2021). One GCN and attention encode each of a graph's [`Subgraphs`]; the best
/// share k of them attend to each other along their overlaps, and their logits are summed.
#[derive(Module, Debug)]
struct Sugar {
    encoder: Linear,
    member_hidden: Linear,
    member_score: Linear,
    ranking: TopKPool,
    sketch: Gat,
    output: Linear,
    discriminator: Linear,
    /// k, which Q-learning sets.
    share: RunningState<Tensor<1>>,
    #[module(skip)]
    agent: Arc<Mutex<Agent>>,
    #[module(skip)]
    config: SugarConfig,
    dropout: Dropout,
    /// Freezing turns it off, and k then stays as it is.
    is_learning: Param<Flag>,
}

/// The settings of `sugar`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SugarSettings {
    /// The width d of node features.
    pub width: usize,
    /// The dropout rate of the input features.
    pub dropout: f64,
    /// The dropout rate of attention weights.
    pub attention_dropout: f64,
    /// The subgraphs, and what is done with them.
    pub sugar: SugarConfig,
}

impl Default for SugarSettings {
    fn default() -> Self {
        Self { width: 20, dropout: 0.5, attention_dropout: 0.5, sugar: SugarConfig::default() }
    }
}

impl Architecture for SugarSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let d = self.width;
        AnyNetwork::new(Sugar {
            encoder: Linear::new(shape.node_width, d, init),
            member_hidden: Linear::unbiased(d, d, init),
            member_score: Linear::unbiased(d, 1, init),
            ranking: TopKPool::new(d, 1.0, init),
            sketch: Gat::new([d, HEAD_WIDTH], self.sugar.heads, self.attention_dropout, init),
            output: Linear::output(HEAD_WIDTH, shape.classes, init),
            discriminator: Linear::unbiased(HEAD_WIDTH, HEAD_WIDTH, init),
            share: RunningState::new(init.tensor([1], |_, _| FIRST_SHARE)),
            agent: Arc::new(Mutex::new(Agent::new(self.sugar.step))),
            config: self.sugar.clone(),
            dropout: Dropout::new(self.dropout),
            is_learning: Param::from_bool(true),
        })
    }
}

/// One pattern of every graph's subgraphs, with columns numbered by the batch's nodes.
fn stacked(batch: &Batch, pattern: impl Fn(&Subgraphs) -> &Pattern) -> Pattern {
    let (mut offsets, mut columns) = (vec![0], Vec::new());
    for (part, first) in batch.prepared().map(pattern).zip(batch.graphs.offsets()) {
        offsets.extend(part.offsets()[1..].iter().map(|offset| offset + columns.len() as u32));
        columns.extend(part.columns().iter().map(|node| node + first));
    }
    Pattern::new(offsets, columns, batch.graphs.width())
}

impl Sugar {
    fn share(&self) -> f64 {
        values(&self.share.value_sync())[0].into()
    }

    /// z for each subgraph, and each member's weight in it.
    fn encode(&self, batch: &Batch, members: &Pattern, pass: &mut Pass) -> (Tensor<2>, Tensor<2>) {
        let weights = batch.prepared::<Subgraphs>().map(|sample| &sample.convolution.values[..]);
        let weights = column(weights.collect::<Vec<_>>().concat(), &batch.nodes.values.device());
        let convolution = stacked(batch, |sample| &sample.convolution.pattern);
        let values = self.dropout.forward(batch.nodes.values.clone(), pass);
        let x = SparseRows { values, ..batch.nodes.clone() };
        let h =
            self.encoder.around(&x, |x| propagate(&convolution, Some(&weights), x), LeakyRelu(0.2));
        let slots = Pattern::segments(members.offsets().to_vec());
        let shares =
            segment_softmax(&slots, &self.member_score.forward(&self.member_hidden.then(&h, Tanh)));
        (propagate(&slots, Some(&shares), &h), shares)
    }
}

impl Network for Sugar {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let members = stacked(batch, |sample| &sample.members);
        let (z, shares) = self.encode(batch, &members, pass);

        let sampled = runs(batch.prepared::<Subgraphs>().map(|sample| sample.members.rows()));
        let (scores, share) = (self.ranking.scores(&z), self.share());
        let (kept, graphs) = top_nodes(&values(&scores), &sampled, |count| share_of(share, count));
        let sets = kept.iter().map(|&set| members.row(set as usize).iter().copied());
        let sets = Pattern::from_rows(sets, members.width());
        let sketch = Subgraphs::sketch(&sets, self.config.overlap);
        let features =
            self.sketch.forward(&gather(&scale_rows(&z, &sigmoid(scores)), &kept), &sketch, pass);
        let coarse = GraphBatch { features, edges: Edges::new(sketch, None), graphs };

        let summary = coarse.mean();
        if pass.is_training() && coarse.graphs.rows() > 1 {
            let loss = information_loss(&coarse, &self.discriminator.forward(&summary));
            pass.penalise(loss * self.config.information);
        }
        pass.trace_level(|| {
            let shares = values(&shares);
            let shares: Vec<f32> =
                kept.iter().flat_map(|&set| &shares[members.span(set as usize)]).copied().collect();
            let fine = batch.with_features(self.encoder.forward(&batch.nodes));
            LevelTrace::strongest(&fine, &coarse, &sets, &shares, local_numbers(&kept, &sampled))
        });
        Output::new(segment_sum(&coarse.graphs, &self.output.forward(&coarse.features)), summary)
    }

    fn prepare(&self, graph: &EncodedGraph) -> Result<Option<Prepared>> {
        let SugarConfig { subgraphs, subgraph_size, .. } = self.config;
        Ok(Some(Arc::new(Subgraphs::sample(&graph.adjacency, subgraphs, subgraph_size))))
    }

    fn start_epoch(&self, last_accuracy: Option<f64>, random: &mut Random) {
        if is_frozen(&self.is_learning) {
            return;
        }
        let share = self.agent.lock().expect("the agent does not panic").act(
            self.share(),
            last_accuracy,
            random,
        );
        set_now(&self.share, constant(vec![share as f32], [1], &self.share.value().device()));
    }
}

/// How badly each graph's summary tells its own subgraphs from those of the next graph.
fn information_loss(subgraphs: &GraphBatch, summaries: &Tensor<2>) -> Tensor<1> {
    let graphs = &subgraphs.graphs;
    let both = |graph: usize| [graph, (graph + 1) % graphs.rows()].map(|graph| graphs.row(graph));
    let pairs =
        Pattern::from_rows((0..graphs.rows()).map(|graph| both(graph).concat()), graphs.width());
    let signs = (0..graphs.rows()).flat_map(|graph| {
        let [own, other] = both(graph);
        own.iter().map(|_| 1.0).chain(other.iter().map(|_| -1.0))
    });
    let scores = entry_dots(&pairs, summaries, &subgraphs.features)
        * column(signs.collect(), &subgraphs.device());
    -segment_mean(&Pattern::segments(pairs.offsets().to_vec()), &log_sigmoid(scores)).mean()
}

#[cfg(test)]
mod tests {
    use sshpool_ops::testing::{assert_close, devices};

    use super::*;

    #[test]
    fn the_information_loss_rewards_telling_graphs_apart() {
        let device = &devices()[0].1;
        let features = column(vec![1.0, 1.0, -1.0], device);
        let subgraphs = GraphBatch { features, edges: Edges::none(3), graphs: runs([2, 1]) };
        let loss = |summaries: [f32; 2]| {
            values(&information_loss(&subgraphs, &column(summaries.into(), device)))
        };
        assert_close("no discriminator", &loss([0.0, 0.0]), &[std::f32::consts::LN_2], 1e-6);
        assert_close("a good one", &loss([2.0, -2.0]), &[(-2.0f32).exp().ln_1p()], 1e-6);
    }
}
