//! What in a graph speaks for a prediction, found by taking it away.

use sshpool_data::{Adjacency, EncodedGraph, Layout, Task, TaskKind};
use sshpool_forest::Substructure;

use crate::{Prediction, Result};

/// The nodes and edges of all the graphs that are tried, once for nodes and once for edges. It
/// allows every single one of a graph with about 500 of each.
const WORK: usize = 600_000;
const FEWEST_TRIES: usize = 16;
/// So many nodes and edges go to the model at once, or one graph.
const AT_ONCE: usize = 50_000;

/// The output that is to be explained.
#[derive(Clone, Copy, Debug)]
pub struct Aim<'a> {
    /// The model's task.
    pub task: &'a dyn Task,
    /// The position of a class or target.
    pub output: usize,
}

impl Aim<'_> {
    /// Its value in regression, and otherwise its log odds, which unlike a probability never saturate.
    fn measure(&self, prediction: &Prediction) -> f64 {
        let values = prediction.values();
        let own = f64::from(values[self.output]);
        let others = values.iter().enumerate().filter(|&(class, _)| class != self.output);
        let rest = match self.task.kind() {
            TaskKind::Regression => return own,
            TaskKind::Multilabel => (1.0 - own).max(f32::EPSILON.into()),
            TaskKind::Multiclass => others.map(|(_, &share)| f64::from(share)).sum(),
        };
        (own.max(1e-30) / rest.max(1e-30)).ln()
    }
}

/// Signed numbers in log odds, or in a target's own units. A positive one raises the output.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Attributions {
    /// For each node.
    pub nodes: Vec<f64>,
    /// For each of the graph's kept edges.
    pub edges: Vec<f64>,
    /// What a forest found most telling.
    pub substructures: Vec<Substructure>,
}

impl Attributions {
    pub(crate) fn times(mut self, factor: f64) -> Self {
        let effects = self.substructures.iter_mut().map(|found| &mut found.effect);
        self.nodes
            .iter_mut()
            .chain(&mut self.edges)
            .chain(effects)
            .for_each(|value| *value *= factor);
        self
    }

    /// A substructure that both have is listed once.
    pub(crate) fn add(&mut self, other: Self) {
        for (sums, more) in [(&mut self.nodes, other.nodes), (&mut self.edges, other.edges)] {
            sums.resize(more.len(), 0.0);
            sums.iter_mut().zip(more).for_each(|(sum, value)| *sum += value);
        }
        for found in other.substructures {
            match self
                .substructures
                .iter_mut()
                .find(|own| (own.kind, &own.nodes) == (found.kind, &found.nodes))
            {
                Some(own) => own.effect += found.effect,
                None => self.substructures.push(found),
            }
        }
        self.substructures.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
    }
}

type Predict<'a> = &'a dyn Fn(Vec<EncodedGraph>) -> Result<Vec<Prediction>>;

/// How far the aim falls without each node, and without each edge.
pub(crate) fn occlude(
    graph: &EncodedGraph,
    layout: &Layout,
    aim: Aim,
    predict: Predict,
) -> Result<Attributions> {
    let (adjacency, ends) = (&graph.adjacency, graph.adjacency.kept_edges());
    let size = adjacency.node_count() + ends.len();
    let whole = aim.measure(&predict(vec![graph.clone()])?[0]);
    let falls = |groups: &[&[u32]], without: &dyn Fn(&[u32]) -> EncodedGraph| -> Result<Vec<f64>> {
        let mut falls = Vec::new();
        for some in groups.chunks(AT_ONCE.div_ceil(size)) {
            let found = predict(some.iter().map(|group| without(group)).collect())?;
            falls.extend(found.iter().map(|found| whole - aim.measure(found)));
        }
        Ok(falls)
    };

    let nodes = depth_first(adjacency);
    let mut ranks = vec![0; nodes.len()];
    nodes.iter().enumerate().for_each(|(rank, &node)| ranks[node as usize] = rank);
    let mut edges: Vec<u32> = (0..ends.len() as u32).collect();
    edges.sort_by_key(|&edge| {
        ranks[ends[edge as usize].0 as usize].max(ranks[ends[edge as usize].1 as usize])
    });
    let tries = (WORK / size).max(FEWEST_TRIES);
    Ok(Attributions {
        nodes: search(&nodes, tries, &|groups| {
            falls(groups, &|group| graph.without(group, &[], layout))
        })?,
        edges: search(&edges, tries, &|groups| {
            falls(groups, &|group| graph.without(&[], group, layout))
        })?,
        substructures: Vec::new(),
    })
}

/// The effect of removing each of some groups.
type Effects<'a> = &'a dyn Fn(&[&[u32]]) -> Result<Vec<f64>>;

/// An effect for each of the items, which are 0, 1 and so on in some order.
///
/// If there are too many to try each alone, half of the tries go to runs of them, and the rest to
/// halving the runs that matter most. The items of a run share its effect equally.
fn search(order: &[u32], tries: usize, effects: Effects) -> Result<Vec<f64>> {
    let length = if order.len() <= tries { 1 } else { order.len().div_ceil(tries / 2) };
    let runs: Vec<&[u32]> = order.chunks(length).collect();
    let mut known: Vec<(&[u32], f64)> = runs.iter().copied().zip(effects(&runs)?).collect();
    for _ in 0..(tries - runs.len()) / 2 {
        let divisible = (0..known.len()).filter(|&at| known[at].0.len() > 1);
        let Some(at) = divisible.max_by(|&a, &b| known[a].1.abs().total_cmp(&known[b].1.abs()))
        else {
            break;
        };
        let (run, _) = known.swap_remove(at);
        let halves: [&[u32]; 2] = run.split_at(run.len() / 2).into();
        known.extend(halves.into_iter().zip(effects(&halves)?));
    }
    let mut each = vec![0.0; order.len()];
    for (run, effect) in known {
        run.iter().for_each(|&item| each[item as usize] = effect / run.len() as f64);
    }
    Ok(each)
}

/// In this order, most nodes follow a neighbour.
fn depth_first(adjacency: &Adjacency) -> Vec<u32> {
    let mut waiting: Vec<u32> = (0..adjacency.node_count() as u32).rev().collect();
    let (mut order, mut is_seen) = (Vec::new(), vec![false; waiting.len()]);
    while let Some(node) = waiting.pop() {
        if !std::mem::replace(&mut is_seen[node as usize], true) {
            order.push(node);
            waiting.extend(adjacency.neighbours(node as usize));
        }
    }
    order
}

#[test]
fn few_tries_find_the_one_item_among_many_that_matters() {
    let tried = std::cell::Cell::new(0);
    let effects = |groups: &[&[u32]]| {
        tried.set(tried.get() + groups.len());
        Ok(groups.iter().map(|group| if group.contains(&777) { -2.0 } else { 0.0 }).collect())
    };
    let found = search(&Vec::from_iter((0..1000).rev()), 40, &effects).unwrap();
    assert_eq!((found[777], found.iter().sum::<f64>()), (-2.0, -2.0));
    assert!(tried.get() <= 40);
}
