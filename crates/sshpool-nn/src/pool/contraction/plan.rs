//! The clusters of every level, found once for each graph and before any training.

use std::ops::Range;

use rand::RngExt;
use sshpool_data::EncodedGraph;
use sshpool_data::hash::finalise;

use super::colours::colours;
use super::pairs::Pairs;
use super::rule::Contraction;
use super::sketch::sketch;
use crate::{Batch, Random};

/// About as many nodes as a last level should have.
pub const TOP_NODES: f64 = 4.0;
/// A graph with more nodes and arcs than this gets one hierarchy, since more would take seconds.
const LARGE: usize = 200_000;

/// How a network contracts its graphs.
#[derive(Clone, Debug)]
pub struct Planner {
    pub levels: usize,
    /// About the share of its nodes that a level keeps.
    pub ratio: f64,
    /// How many hierarchies each graph gets. They differ in how they break ties.
    pub hierarchies: usize,
    /// Features that say nothing of what a node is, and so draw no border.
    pub ignored: Vec<Range<usize>>,
    /// For the controls: any edge may be contracted, or the graphs have none.
    pub at_random: bool,
    pub blind: bool,
}

/// For each level, the cluster of each node of the level below.
type Hierarchy = Vec<Vec<u32>>;

/// All those of one graph.
pub struct Hierarchies(Vec<Hierarchy>);

/// One hierarchy for each graph of a batch.
pub struct Plan<'a>(Vec<&'a Hierarchy>);

impl Planner {
    pub fn prepare(&self, graph: &EncodedGraph) -> Hierarchies {
        let (adjacency, rows) = (&graph.adjacency, &graph.nodes);
        let nodes = adjacency.node_count();
        let edges = match self.blind {
            true => Pairs::new([]),
            false => Pairs::new(adjacency.edges()),
        };
        let counts =
            |feature: u32| !self.ignored.iter().any(|run| run.contains(&(feature as usize)));
        let of_node = |node: usize| {
            let entries = node * rows.per_row..(node + 1) * rows.per_row;
            let features = entries.map(|entry| (rows.columns[entry], rows.values[entry]));
            sketch(features.filter(|&(feature, _)| counts(feature)))
        };
        let sketches: Vec<_> = (0..nodes).map(of_node).collect();
        let colours = colours(&sketches, &edges);
        let count = if nodes + 2 * edges.iter().len() > LARGE { 1 } else { self.hierarchies };
        let contraction = |salt| Contraction::new(&edges, &sketches, &colours, finalise(salt));
        Hierarchies((0..count as u64).map(|salt| self.hierarchy(contraction(salt))).collect())
    }

    fn hierarchy(&self, contraction: Contraction) -> Hierarchy {
        let mut contraction = contraction.at_random(self.at_random);
        let level = |levels_left: usize| {
            // A large graph shrinks faster, so that the last level spans it too.
            let needed =
                (TOP_NODES / contraction.joined_count() as f64).powf(1.0 / levels_left as f64);
            contraction.shrink(self.ratio.min(needed))
        };
        (1..=self.levels).rev().map(level).collect()
    }
}

impl<'a> Plan<'a> {
    /// One of each graph's hierarchies, at random.
    pub fn drawn(batch: &'a Batch, random: &mut Random) -> Self {
        let draw = |all: &'a Hierarchies| &all.0[random.random_range(0..all.0.len())];
        Self(batch.prepared().map(draw).collect())
    }

    /// Each graph's first hierarchy, then its second, and so on. One that has only one repeats it.
    pub fn all(batch: &'a Batch) -> Vec<Self> {
        let graphs = || batch.prepared::<Hierarchies>().map(|all| &all.0);
        let count = graphs().map(Vec::len).max().expect("the network has prepared its graphs");
        (0..count).map(|at| Self(graphs().map(|all| &all[at % all.len()]).collect())).collect()
    }

    /// For a batch that has the graphs of each plan in turn.
    pub fn joined(plans: Vec<Self>) -> Self {
        Self(plans.into_iter().flat_map(|plan| plan.0).collect())
    }

    /// The cluster, within its graph, of each node that this level pools.
    pub fn clusters(&self, level: usize) -> Vec<u32> {
        Vec::from_iter(self.0.iter().map(|hierarchy| &hierarchy[level][..])).concat()
    }
}
