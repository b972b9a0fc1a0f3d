//! A graph as numbers under keys: how often each substructure occurs, and some statistics.
//!
//! A key is a hash of what it stands for, so it depends on no other graph and on no order of nodes.
//! Model files hold keys: a change to any of them needs a new `VERSION` in `forest.rs`.

mod columns;
mod distances;
mod paths;
mod shape;
mod subtrees;

use std::ops::Range;

use rustc_hash::FxHashMap;
use sshpool_data::hash::mix;
use sshpool_data::{Adjacency, EncodedGraph, FeatureRows, Layout};

use crate::ForestConfig;

/// What kind of thing a key stands for. A tree tries some of every family, so that a few statistics
/// do not drown among thousands of subtrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Shape,
    Column,
    Label,
    Subtree,
    Path,
    Ring,
    Pair,
}

impl Family {
    const ALL: [Self; 7] =
        [Self::Shape, Self::Column, Self::Label, Self::Subtree, Self::Path, Self::Ring, Self::Pair];

    /// The family takes a key's top four bits, and the lowest is left for [`count`].
    pub fn key(self, hash: u64) -> u64 {
        (self as u64) << 60 | hash >> 5 << 1
    }

    pub fn of(key: u64) -> Self {
        Self::ALL[(key >> 60) as usize % Self::ALL.len()]
    }

    pub fn name(self) -> &'static str {
        ["shape", "column", "label", "subtree", "path", "ring", "pair"][self as usize]
    }
}

/// Where in a graph something was found.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Whole,
    Nodes(&'a [u32]),
    /// All nodes within so many hops of one.
    Around(u32, usize),
}

/// Hears of each thing that is found: its key, what it adds there, and its place.
pub trait Tally: FnMut(u64, f64, Place) {}
impl<T: FnMut(u64, f64, Place)> Tally for T {}

/// An encoded graph, with a hash for each kind of node and edge.
pub struct Coloured<'a> {
    pub graph: &'a EncodedGraph,
    pub adjacency: &'a Adjacency,
    pub layout: &'a Layout,
    /// Of all of each node's labels, its name, and its degree where that is one-hot.
    pub nodes: Vec<u64>,
    /// Of each node's name, or else its first label alone, such as an atom's element.
    pub plain_nodes: Vec<u64>,
    /// Of the labels of each kept edge, and the sign of its weight.
    pub edges: Vec<u64>,
    /// Of its first label alone.
    pub plain_edges: Vec<u64>,
    pub edge_of_messages: Vec<usize>,
}

/// An unseen label has the value 0, and must not pass for the first one.
fn colour(rows: &FeatureRows, row: usize, slots: impl Iterator<Item = usize>) -> u64 {
    slots.fold(0, |colour, slot| match rows.entry(row, slot) {
        (_, 0.0) => mix(colour, u64::MAX),
        (feature, _) => mix(colour, feature.into()),
    })
}

impl<'a> Coloured<'a> {
    pub fn new(graph: &'a EncodedGraph, layout: &'a Layout) -> Self {
        let adjacency = &*graph.adjacency;
        let of_nodes = |most: usize, degree: Range<usize>| {
            let slots = || layout.name.clone().chain(layout.labels.clone()).chain(degree.clone());
            (0..adjacency.node_count())
                .map(|node| colour(&graph.nodes, node, slots().take(most)))
                .collect()
        };
        let (messages, weights) = (adjacency.message_of_edges(), adjacency.kept_weights());
        let of_edges = |most: usize| {
            let of_edge = |(edge, &message): (usize, &usize)| {
                let slots = layout.edge_labels.clone().take(most);
                let labels = graph.arcs.as_ref().map_or(0, |arcs| colour(arcs, message, slots));
                labels ^ u64::from(weights.as_ref().is_some_and(|weights| weights[edge] < 0.0))
            };
            messages.iter().enumerate().map(of_edge).collect()
        };
        Self {
            graph,
            adjacency,
            layout,
            nodes: of_nodes(usize::MAX, layout.degree.clone()),
            plain_nodes: of_nodes(1, 0..0),
            edges: of_edges(usize::MAX),
            plain_edges: of_edges(1),
            edge_of_messages: adjacency.edge_of_messages(),
        }
    }

    /// Tells `tally` of all that a forest knows of the graph.
    pub fn survey(&self, config: &ForestConfig, tally: &mut impl Tally) {
        self.degrees(tally);
        self.triangles(tally);
        self.columns(tally);
        self.labels(tally);
        self.subtrees(config.radius, tally);
        self.paths_and_rings(config.path_length, tally);
        self.distances(tally);
    }
}

/// A graph's sums, which are all positive. A negative one counts under the next key, by its size, so
/// that whatever a graph lacks is below whatever it has.
pub fn count(graph: &EncodedGraph, layout: &Layout, config: &ForestConfig) -> Vec<(u64, f32)> {
    let mut sums: FxHashMap<u64, f64> = FxHashMap::default();
    Coloured::new(graph, layout)
        .survey(config, &mut |key, value, _: Place| *sums.entry(key).or_default() += value);
    let signed = |(key, sum): (u64, f64)| (key | u64::from(sum < 0.0), rounded(sum.abs()));
    sums.into_iter().map(signed).filter(|&(_, size)| size > 0.0).collect()
}

/// To about five digits, and to 0 below 10⁻⁹: no tree may tell sums apart by their order of addition.
fn rounded(size: f64) -> f32 {
    let bits = (size.min(1e30) as f32).to_bits();
    if size < 1e-9 { 0.0 } else { f32::from_bits((bits + 0x40) & !0x7f) }
}

/// Small counts stay apart, and larger ones share a bucket with those within a fifth of them.
fn bucket(count: usize) -> u64 {
    if count <= 8 { count as u64 } else { (5.0 * (count as f64).ln()) as u64 - 1 }
}

/// Tells of the sum, mean, variance, least and greatest of some values, each with its nodes.
fn summarise<const ENDS: usize>(
    family: Family,
    name: u64,
    values: &[(f64, [u32; ENDS])],
    tally: &mut impl Tally,
) {
    let key = |statistic: u64| family.key(mix(name, statistic));
    let count = values.len() as f64;
    let mean = values.iter().map(|value| value.0).sum::<f64>() / count;
    for (value, nodes) in values {
        tally(key(0), *value, Place::Nodes(nodes));
        tally(key(1), value / count, Place::Nodes(nodes));
        tally(key(2), (value - mean).powi(2) / count, Place::Nodes(nodes));
    }
    for (statistic, pick) in [(3, f64::min as fn(f64, f64) -> f64), (4, f64::max)] {
        let Some(extreme) = values.iter().map(|value| value.0).reduce(pick) else { return };
        let ties = values.iter().filter(|value| value.0 == extreme);
        let share = extreme / ties.clone().count() as f64;
        ties.for_each(|(_, nodes)| tally(key(statistic), share, Place::Nodes(nodes)));
    }
}
