//! Graphs that come more than once, and whether their targets agree.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Dataset, Split, summary::differ};

/// A molecule that several rows spell.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RepeatedMolecule {
    /// The ids of those rows.
    pub graphs: Vec<String>,
    /// Whether two of them disagree in their class, or in a target that both have.
    pub conflicting: bool,
    /// Whether they lie in different parts of a split.
    pub straddling: bool,
}

/// The positions of the graphs with nodes that share a signature, in the order of their first.
pub(super) fn alike(dataset: &Dataset, signatures: &[u64]) -> Vec<Vec<usize>> {
    let mut by_signature: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (graph, &signature) in signatures.iter().enumerate() {
        if dataset.graphs()[graph].node_count() > 0 {
            by_signature.entry(signature).or_default().push(graph);
        }
    }
    let mut sets: Vec<_> = by_signature.into_values().collect();
    sets.sort_unstable();
    sets
}

pub(super) fn conflict(dataset: &Dataset, graphs: &[usize]) -> bool {
    let differ_in = |target: usize| {
        let values = graphs.iter().map(|&graph| dataset.graphs()[graph].targets()[target]);
        differ(values.filter(|value| !value.is_nan()))
    };
    differ(graphs.iter().filter_map(|&graph| dataset.class_of(graph)))
        || (0..dataset.target_names().len()).any(differ_in)
}

pub(super) fn molecules(
    dataset: &Dataset,
    alike: &[Vec<usize>],
    splits: &[Split],
) -> Vec<RepeatedMolecule> {
    let part_of_each = |Split { train, valid, test }: &Split| {
        let mut parts = vec![None; dataset.graphs().len()];
        for (part, graphs) in [train, valid, test].into_iter().enumerate() {
            graphs.iter().for_each(|&graph| parts[graph] = Some(part));
        }
        parts
    };
    let parts: Vec<_> = splits.iter().map(part_of_each).collect();
    let repeated = |graphs: &Vec<usize>| RepeatedMolecule {
        graphs: graphs.iter().map(|&graph| dataset.graphs()[graph].id().into()).collect(),
        conflicting: conflict(dataset, graphs),
        straddling: parts.iter().any(|parts| differ(graphs.iter().filter_map(|&g| parts[g]))),
    };
    alike.iter().filter(|graphs| graphs.len() > 1).map(repeated).collect()
}
