use burn::module::{Flag, Module, Param};
use rand::{RngExt, SeedableRng};
use sshpool_ops::segment_mean;

use super::{Assignment, Level, Pool, Pooled, Stackable, share_of};
use crate::layer::is_frozen;
use crate::{GraphBatch, Init, Pass, Random};

/// A control: each node joins one of ⌈ratio · n⌉ clusters at random, whatever its edges.
///
/// A coarse node is the mean of its members, and A' = Sᵀ A S. Training draws afresh at each step;
/// evaluation draws the same for a graph every time.
#[derive(Module, Debug)]
pub struct RandomPool {
    ratio: f64,
    draws_afresh: Param<Flag>,
}

impl RandomPool {
    /// It takes features of any width.
    pub fn new(ratio: f64) -> Self {
        Self { ratio, draws_afresh: Param::from_bool(true) }
    }
}

impl Pool for RandomPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let afresh = !is_frozen(&self.draws_afresh);
        let cluster = draw_clusters(
            graphs,
            |nodes| share_of(self.ratio, nodes),
            pass.random().filter(|_| afresh),
        );
        let clusters = Assignment::new(&cluster, &graphs.graphs);
        let edges = clusters.coarsen(&graphs.edges, &graphs.device());
        clusters.pooled(graphs, segment_mean(&clusters.members, &graphs.features), edges, pass)
    }
}

impl Stackable for RandomPool {
    fn for_level(level: &Level, _: &mut Init) -> Self {
        Self::new(level.ratio)
    }
}

/// A number below `count(n)` for each node of a graph of n. Without a generator, n is the seed.
pub(super) fn draw_clusters(
    graphs: &GraphBatch,
    count: impl Fn(usize) -> usize,
    mut random: Option<&mut Random>,
) -> Vec<u32> {
    let mut cluster = Vec::with_capacity(graphs.node_count());
    for nodes in (0..graphs.graphs.rows()).map(|graph| graphs.graphs.span(graph).len()) {
        let mut fixed = Random::seed_from_u64(nodes as u64);
        let (random, count) = (random.as_deref_mut().unwrap_or(&mut fixed), count(nodes) as u32);
        cluster.extend((0..nodes).map(|_| random.random_range(0..count)));
    }
    cluster
}
