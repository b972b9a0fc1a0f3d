use burn::module::Module;
use burn::tensor::activation::sigmoid;
use sshpool_ops::{Pattern, gather, propagate, values};

use super::ranking::best_first;
use super::{Assignment, Level, Pool, Pooled, Stackable};
use crate::layer::Linear;
use crate::{GraphBatch, Init, Pass};

/// Pooling by a maximal k-independent set (Bacciu, Conte and Landolfi 2023): [n, d] → [n', d].
///
/// A node scores s_i = σ(x_i · w + b), and ranks by s_i / ((A + I)ᵏ 1)_i, with A unweighted. Best
/// first, each free node takes all free nodes within k hops. X' = Sᵀ (s ⊙ X), and A' = Sᵀ A S without
/// its diagonal.
#[derive(Module, Debug)]
pub struct KMisPool {
    score: Linear,
    hops: usize,
}

impl KMisPool {
    /// For features of this width. `hops` is k, and 1 keeps between a third and a half of a grid.
    pub fn new(width: usize, hops: usize, init: &mut Init) -> Self {
        Self { score: Linear::new(width, 1, init), hops }
    }

    fn priorities(&self, scores: Vec<f32>, edges: &Pattern) -> Vec<f32> {
        let mut walks = vec![1.0; edges.rows()];
        for _ in 0..self.hops {
            let around =
                |node| edges.row(node).iter().map(|&other| walks[other as usize]).sum::<f32>();
            walks = (0..edges.rows()).map(|node| walks[node] + around(node)).collect();
        }
        scores.into_iter().zip(walks).map(|(score, walks)| score / walks).collect()
    }

    /// Each node's leader: the best node of the set within k hops.
    fn leaders(&self, priorities: &[f32], edges: &Pattern) -> Vec<u32> {
        let (mut leaders, mut last_met_by) = (vec![None; edges.rows()], vec![None; edges.rows()]);
        let mut reached = Vec::new();
        for leader in best_first(priorities) {
            if leaders[leader as usize].is_some() {
                continue;
            }
            reached.clear();
            reached.push(leader);
            let mut done = 0;
            for _ in 0..self.hops {
                for at in std::mem::replace(&mut done, reached.len())..done {
                    let is_new = |&&other: &&u32| {
                        last_met_by[other as usize].replace(leader) != Some(leader)
                    };
                    reached.extend(edges.row(reached[at] as usize).iter().filter(is_new));
                }
            }
            for &node in &reached {
                leaders[node as usize].get_or_insert(leader);
            }
        }
        leaders.into_iter().flatten().collect()
    }
}

impl Pool for KMisPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let (scores, edges) =
            (sigmoid(self.score.forward(&graphs.features)), graphs.edges.pattern());
        let leaders = self.leaders(&self.priorities(values(&scores), edges), edges);
        let clusters = Assignment::by_leaders(&leaders, &graphs.graphs);
        let weights = gather(&scores, clusters.members.columns());
        let features = propagate(&clusters.members, Some(&weights), &graphs.features);
        let edges = clusters.coarsen(&graphs.edges, &graphs.device()).without_loops();
        clusters.pooled(graphs, features, edges, pass)
    }
}

impl Stackable for KMisPool {
    fn for_level(level: &Level, init: &mut Init) -> Self {
        Self::new(level.width, 1, init)
    }
}
