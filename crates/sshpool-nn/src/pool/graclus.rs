use burn::module::Module;
use sshpool_ops::neighbourhood_max;

use super::{Assignment, Level, Pool, Pooled, Stackable};
use crate::{Edges, GraphBatch, Init, Pass};

/// Graclus (Dhillon, Guan and Kulis 2007), as Defferrard et al. (2016) pool with it:
/// [n, d] → [n / 2 or more, d]. It has no weights, and takes features of any width.
///
/// Each free node i pairs with the free neighbour j of largest |A_ij| (1 / d_i + 1 / d_j), for the
/// weighted degrees d. A pair becomes its column maxima, and A' = Sᵀ A S. Nodes take their turns in
/// the order of their numbers, where the paper draws one.
#[derive(Module, Debug, Default)]
#[non_exhaustive]
pub struct GraclusPool {}

impl Pool for GraclusPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let clusters = Assignment::by_leaders(&pair_up(&graphs.edges), &graphs.graphs);
        let features = neighbourhood_max(&clusters.members, &graphs.features);
        clusters.pooled(graphs, features, clusters.coarsen(&graphs.edges, &graphs.device()), pass)
    }
}

impl Stackable for GraclusPool {
    fn for_level(_: &Level, _: &mut Init) -> Self {
        Self::default()
    }
}

/// Each node's leader: the first of its pair.
fn pair_up(edges: &Edges) -> Vec<u32> {
    let (matrix, degrees) = (edges.to_host(), edges.degrees());
    let mut leaders: Vec<Option<u32>> = vec![None; degrees.len()];
    for node in 0..degrees.len() {
        if leaders[node].is_some() {
            continue;
        }
        leaders[node] = Some(node as u32);
        let free =
            matrix.row(node).filter(|&(other, weight)| leaders[other].is_none() && weight != 0.0);
        let cuts = free.map(|(other, weight)| {
            (other, weight.abs() * (1.0 / degrees[node] + 1.0 / degrees[other]))
        });
        if let Some((partner, _)) = cuts.max_by(|a, b| a.1.total_cmp(&b.1)) {
            leaders[partner] = Some(node as u32);
        }
    }
    leaders.into_iter().flatten().collect()
}
