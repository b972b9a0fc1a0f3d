//! Why a forest says what it says.
//!
//! Each split on a graph's way moves the tree's mean, and that move is credited to the split's column.
//! A column's credit is then shared among the places where the graph has what it counts.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use sshpool_data::EncodedGraph;

use crate::Forest;
use crate::count::{Coloured, Family, Place};

/// A subtree's credit stays with its inner nodes once these have more edges than this.
const MOST_AROUND: usize = 64;
const MOST_LISTED: usize = 10;

/// What moved one output of a forest away from its mean over the training graphs.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reasons {
    /// That mean, in the task's `in_units`.
    pub usual: f64,
    /// The whole move. What the graph lacks, and what it has as a whole, is at no node.
    pub total: f64,
    /// Each node's part in it.
    pub nodes: Vec<f64>,
    /// The same parts by each kept edge, of the substructures that hold any.
    pub edges: Vec<f64>,
    /// The substructures of the graph that moved it most, the largest move first.
    pub substructures: Vec<Substructure>,
}

/// Something that a forest counts, and a graph has.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Substructure {
    /// `label`, `subtree`, `path`, `ring`, or `pair` for two nodes at some distance.
    pub kind: &'static str,
    /// The nodes of the first place where it occurs.
    pub nodes: Vec<u32>,
    /// In how many places it occurs.
    pub count: usize,
    /// How far they moved the output together.
    pub effect: f64,
}

impl Forest {
    /// The reasons for the output at this position.
    pub fn reasons(&self, graph: &EncodedGraph, output: usize) -> Reasons {
        let (usual, credits) = self.credits(graph, output);
        let coloured = Coloured::new(graph, &self.layout);
        let mut sizes: FxHashMap<u64, f64> = FxHashMap::default();
        coloured.survey(&self.config, &mut |key, value: f64, _: Place| {
            if credits.contains_key(&key) {
                *sizes.entry(key).or_default() += value.abs();
            }
        });

        let mut shares = Shares::new(&coloured);
        let mut found: FxHashMap<u64, Substructure> = FxHashMap::default();
        coloured.survey(&self.config, &mut |key, value: f64, place: Place| {
            let Some((&effect, size)) =
                credits.get(&key).zip(sizes.get(&key)).filter(|_| value != 0.0)
            else {
                return;
            };
            let nodes = shares.nodes_at(place);
            shares.add(&nodes, effect * value.abs() / size);
            let family = Family::of(key);
            if !matches!(family, Family::Shape | Family::Column) {
                found
                    .entry(key)
                    .or_insert(Substructure { kind: family.name(), nodes, count: 0, effect })
                    .count += 1;
            }
        });
        let mut substructures = merged(found.into_values());
        substructures.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        substructures.truncate(MOST_LISTED);
        Reasons {
            usual,
            total: credits.values().sum(),
            nodes: shares.nodes,
            edges: shares.edges,
            substructures,
        }
    }

    /// The output's mean, and each key's credit. A sum's two signs share one.
    fn credits(&self, graph: &EncodedGraph, output: usize) -> (f64, FxHashMap<u64, f64>) {
        let (row, factor) = (self.row(graph), f64::from(self.grown.factor));
        let (mut usual, mut credits) = (0.0, FxHashMap::default());
        for tree in &self.grown.trees {
            let means = tree.means(output);
            usual += factor * means[0];
            tree.descend(&row, |column, parent, child| {
                *credits.entry(self.grown.keys[column] & !1).or_default() +=
                    factor * (means[child] - means[parent]);
            });
        }
        (usual, credits)
    }
}

/// In a small graph, subtrees of several radii or roots cover the same nodes. They are listed as one.
fn merged(found: impl Iterator<Item = Substructure>) -> Vec<Substructure> {
    let mut by_place = BTreeMap::new();
    for one in found {
        let place = (one.kind, BTreeSet::from_iter(one.nodes.iter().copied()));
        by_place
            .entry(place)
            .and_modify(|first: &mut Substructure| {
                first.effect += one.effect;
                first.count = first.count.max(one.count);
            })
            .or_insert(one);
    }
    by_place.into_values().collect()
}

struct Shares<'a> {
    graph: &'a Coloured<'a>,
    nodes: Vec<f64>,
    edges: Vec<f64>,
    /// The kept edges between two nodes, the lower first.
    between: FxHashMap<(u32, u32), Vec<usize>>,
    hops: Vec<u32>,
}

impl<'a> Shares<'a> {
    fn new(graph: &'a Coloured) -> Self {
        let mut between: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (edge, (a, b)) in graph.adjacency.kept_edges().into_iter().enumerate() {
            between.entry((a.min(b), a.max(b))).or_default().push(edge);
        }
        let (nodes, edges) = (graph.nodes.len(), graph.edges.len());
        Self {
            graph,
            nodes: vec![0.0; nodes],
            edges: vec![0.0; edges],
            between,
            hops: vec![u32::MAX; nodes],
        }
    }

    fn nodes_at(&mut self, place: Place) -> Vec<u32> {
        let (root, radius) = match place {
            Place::Whole => return Vec::new(),
            Place::Nodes(nodes) => return nodes.to_vec(),
            Place::Around(root, radius) => (root, radius),
        };
        let mut nodes = vec![root];
        for hops in 1..=radius {
            if nodes.iter().map(|&node| self.graph.adjacency.degree(node as usize)).sum::<usize>()
                > MOST_AROUND
            {
                break;
            }
            nodes.clear();
            self.graph.search_from(root, hops, &mut self.hops, &mut nodes);
            nodes.iter().for_each(|&node| self.hops[node as usize] = u32::MAX);
        }
        nodes
    }

    fn add(&mut self, nodes: &[u32], effect: f64) {
        nodes.iter().for_each(|&node| self.nodes[node as usize] += effect / nodes.len() as f64);
        let pairs = nodes
            .iter()
            .enumerate()
            .flat_map(|(at, &a)| nodes[..at].iter().map(move |&b| (a.min(b), a.max(b))));
        let inside: Vec<usize> =
            pairs.filter_map(|pair| self.between.get(&pair)).flatten().copied().collect();
        inside.iter().for_each(|&edge| self.edges[edge] += effect / inside.len() as f64);
    }
}
