use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::Activation::{Identity, Relu, Tanh};
use sshpool_ops::{Pattern, activate, column, gather, row_dots, scale_rows, segment_sum, values};

use super::{Assignment, Level, Pool, Pooled, Stackable, share_of, top_nodes};
use crate::layer::Linear;
use crate::{Edges, GraphBatch, Init, Pass};

/// δ. Above 1, a layer sharpens the differences between neighbours instead of smoothing them.
const SHARPNESS: f32 = 2.0;
const CONVOLUTIONS: [usize; 4] = [32; 4];
const HIDDEN: [usize; 2] = [16; 2];

/// MaxCutPool (Abate and Bianchi 2025): [n, d] → [⌈ratio · n⌉, d].
///
/// Layers H ← tanh(P H W + b), with P = I − δ (I − D^-½ |A| D^-½), and an MLP give scores s in −1..1.
/// The best nodes stay, as s_i x_i, and every other joins the nearest of them; A' = Sᵀ A S without its
/// diagonal. Training adds the loss sᵀ |A| s / 1ᵀ |A| 1, which spreads the kept nodes out.
#[derive(Module, Debug)]
pub struct MaxCutPool {
    first: Linear,
    convs: Vec<Linear>,
    hidden: Vec<Linear>,
    last: Linear,
    ratio: f64,
}

impl MaxCutPool {
    /// For features of this width.
    pub fn new(width: usize, ratio: f64, init: &mut Init) -> Self {
        let mut inputs = width;
        let mut next =
            |outputs| Linear::new(std::mem::replace(&mut inputs, outputs), outputs, init);
        Self {
            first: next(width),
            convs: CONVOLUTIONS.map(&mut next).into(),
            hidden: HIDDEN.map(&mut next).into(),
            last: next(1),
            ratio,
        }
    }

    /// s before its tanh, which would round the best nodes to equals: [n, 1].
    fn raw_scores(&self, x: &Tensor<2>, ties: &Edges) -> Tensor<2> {
        let mut matrix = ties.to_host().normalised();
        matrix.values.iter_mut().for_each(|value| *value *= SHARPNESS);
        let p = Edges::from_host(matrix.with_diagonal(|_| 1.0 - SHARPNESS), &x.device());
        let convolve = |h, conv: &Linear| conv.around(&h, |h| p.times(h), Tanh);
        let h = self.convs.iter().fold(self.first.forward(x), convolve);
        self.last.then(&self.hidden.iter().fold(h, |h, layer| layer.then(&h, Relu)), Identity)
    }
}

impl Pool for MaxCutPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let ties = graphs.edges.without_loops().unsigned();
        let raw = self.raw_scores(&graphs.features, &ties);
        let scores = activate(&raw, None, Tanh);
        if pass.is_training() {
            pass.penalise(cut_loss(&scores, &ties, &graphs.graphs));
        }
        let (kept, runs) = top_nodes(&values(&raw), &graphs.graphs, |n| share_of(self.ratio, n));
        let clusters = Assignment::new(&nearest(&kept, &runs, graphs), &graphs.graphs);
        let features = scale_rows(&gather(&graphs.features, &kept), &gather(&scores, &kept));
        let edges = clusters.coarsen(&graphs.edges, &graphs.device()).without_loops();
        clusters.pooled(graphs, features, edges, pass)
    }
}

impl Stackable for MaxCutPool {
    fn for_level(level: &Level, init: &mut Init) -> Self {
        Self::new(level.width, level.ratio, init)
    }
}

/// sᵀ A s / 1ᵀ A 1, averaged over the graphs.
fn cut_loss(scores: &Tensor<2>, ties: &Edges, graphs: &Pattern) -> Tensor<1> {
    let degrees = ties.degrees();
    let volumes = (0..graphs.rows()).map(|graph| degrees[graphs.span(graph)].iter().sum::<f32>());
    let scale = volumes.map(|volume| if volume > 0.0 { volume.recip() } else { 0.0 });
    let cuts = segment_sum(graphs, &row_dots(scores, &ties.times(scores)));
    (cuts * column(scale.collect(), &scores.device())).mean()
}

/// Each node's cluster, as the rank of a kept node in its graph. Row g of `runs` has its part of `kept`.
///
/// Clusters grow a hop at a time, and a node joins that of most of its neighbours; of equals, the
/// best. A node that none reaches joins the best.
fn nearest(kept: &[u32], runs: &Pattern, graphs: &GraphBatch) -> Vec<u32> {
    let edges = graphs.edges.pattern();
    let (mut cluster, mut is_met) = (vec![None; edges.rows()], vec![false; edges.rows()]);
    for graph in 0..runs.rows() {
        for (rank, &node) in (0..).zip(&kept[runs.span(graph)]) {
            (cluster[node as usize], is_met[node as usize]) = (Some(rank), true);
        }
    }
    let (mut front, mut votes) = (kept.to_vec(), Vec::<u32>::new());
    while !front.is_empty() {
        let around = front.iter().flat_map(|&node| edges.row(node as usize)).copied();
        front =
            around.filter(|&node| !std::mem::replace(&mut is_met[node as usize], true)).collect();
        let choose = |&node: &u32| {
            votes.clear();
            votes.extend(
                edges.row(node as usize).iter().filter_map(|&other| cluster[other as usize]),
            );
            votes.sort_unstable();
            votes.chunk_by(u32::eq).rev().max_by_key(|same| same.len()).map(|same| same[0])
        };
        let chosen: Vec<_> = front.iter().map(choose).collect();
        front.iter().zip(chosen).for_each(|(&node, choice)| cluster[node as usize] = choice);
    }
    cluster.into_iter().map(|rank| rank.unwrap_or(0)).collect()
}
