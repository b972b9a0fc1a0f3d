use burn::module::Module;
use sshpool_ops::{
    Pattern, column, gather, propagate_back, scale_rows, segment_softmax, segment_sum, values,
};

use super::ranking::best_first;
use super::{Assignment, Level, Pool, Pooled, Stackable};
use crate::layer::Linear;
use crate::{GraphBatch, Init, Pass};

/// EdgePool (Diehl 2019): [n, d] → [n / 2 or more, d].
///
/// An edge into node i scores s_ij = ½ + softmax over j of x_j · w. The best edges whose ends are
/// still free are contracted, to s_ij (x_i + x_j), and the other nodes stay as they are. The paper
/// also has a term for x_i and a bias, which the softmax cancels. Edges have no weights.
#[derive(Module, Debug)]
pub struct EdgePool {
    score: Linear,
}

impl EdgePool {
    /// For features of this width.
    pub fn new(width: usize, init: &mut Init) -> Self {
        Self { score: Linear::unbiased(width, 1, init) }
    }
}

impl Pool for EdgePool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let (edges, by_node) = (graphs.edges.without_loops(), self.score.forward(&graphs.features));
        let arcs = edges.pattern();
        if arcs.entries() == 0 {
            let alone =
                Assignment::by_leaders(&Vec::from_iter(0..arcs.rows() as u32), &graphs.graphs);
            return alone.pooled(graphs, graphs.features.clone(), edges, pass);
        }
        let shares = segment_softmax(arcs, &gather(&by_node, arcs.columns()));
        let (leaders, taken) = match_greedily(arcs, &values(&shares));
        let clusters = Assignment::by_leaders(&leaders, &graphs.graphs);

        let count = clusters.members.rows();
        let coarse_of = |&arc: &u32| clusters.coarse_of[arcs.columns()[arc as usize] as usize];
        let places = Pattern::uniform(taken.iter().map(coarse_of).collect(), 1, count);
        // A node that stays alone is multiplied by 1.
        let rest = (0..count).map(|coarse| 1.0 / clusters.members.span(coarse).len() as f32);
        let scores = propagate_back(&places, None, &gather(&shares, &taken))
            + column(rest.collect(), &graphs.device());
        let features = scale_rows(&segment_sum(&clusters.members, &graphs.features), &scores);
        clusters.pooled(graphs, features, clusters.joined(&edges), pass)
    }
}

impl Stackable for EdgePool {
    fn for_level(level: &Level, init: &mut Init) -> Self {
        Self::new(level.width, init)
    }
}

/// Each node's leader, and the arcs that were contracted.
fn match_greedily(arcs: &Pattern, scores: &[f32]) -> (Vec<u32>, Vec<u32>) {
    let mut leaders: Vec<u32> = (0..arcs.rows() as u32).collect();
    let (mut is_free, mut taken) = (vec![true; arcs.rows()], Vec::new());
    for arc in best_first(scores) {
        let (to, from) =
            (arcs.entry_rows()[arc as usize] as usize, arcs.columns()[arc as usize] as usize);
        if is_free[to] && is_free[from] {
            (is_free[to], is_free[from], leaders[to]) = (false, false, from as u32);
            taken.push(arc);
        }
    }
    (leaders, taken)
}
