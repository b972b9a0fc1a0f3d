//! The settings that would keep what a data set has.

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Dataset, Graph,
    column::{Column, Side, Values},
    text::counted,
};

/// A matrix with more edges for each node than this is worth thinning.
const DENSE: usize = 25;

/// One setting, and why.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// Its dotted key.
    pub key: &'static str,
    /// The value to give it.
    pub value: Value,
    /// What speaks for it.
    pub reason: String,
}

pub(super) fn suggestions(dataset: &Dataset, leaking: &[String]) -> Vec<Suggestion> {
    let (losses, mut all) = (&dataset.losses, Vec::new());
    let mut suggest = |key, value, reason| all.push(Suggestion { key, value, reason });
    for (key, count, noun, what) in [
        ("data.directed", losses.one_way, "edge", "not the same in both directions"),
        ("data.self_loops", losses.self_loops, "self-loop", "dropped"),
        ("data.parallel_edges", losses.repeated, "repeated edge", "merged"),
    ] {
        if count > 0 {
            suggest(key, json!(true), format!("{} {what}", counted(count, noun)));
        }
    }
    let spare = dataset.spare_columns.iter().filter(|c| may_teach(c) && !leaking.contains(&c.name));
    let spare: Vec<_> = spare.map(|column| &column.name).collect();
    if !spare.is_empty() {
        let names = Vec::from_iter(dataset.config.graph_features.iter().chain(spare));
        suggest(
            "data.graph_features",
            json!(names),
            "if these are known before the target is".into(),
        );
    }
    let nodes = dataset.row_count(Side::Node);
    if let Some(names) = shared_names(dataset).filter(|_| !dataset.is_matrices) {
        suggest(
            "features.node_names",
            json!(true),
            format!("the graphs share {names} named nodes"),
        );
    }
    if dataset.is_matrices
        && dataset.config.keep_edges.is_none()
        && dataset.row_count(Side::Edge) > DENSE * nodes
    {
        suggest("data.keep_edges", json!(0.1), "for speed, if the weak edges are noise".into());
    }
    if dataset.is_molecules
        && dataset.graphs.iter().all(|g| g.group().is_none() && g.part().is_none())
    {
        suggest("data.group_by", json!("scaffold"), "a random split of molecules flatters".into());
    }
    all
}

/// An input that does not say whether it is directed may still show it.
pub(super) fn hint_at_direction(dataset: &Dataset) -> Option<String> {
    // OGB and programs list each edge once as often as twice.
    let is_unpaired = dataset.losses.unpaired > 0 && dataset.format == "TU";
    (is_unpaired || dataset.losses.backwards > 0 && !dataset.is_molecules).then(|| {
        "hint: some edges are listed one way only. If they have \
         directions, keep those: --set data.directed=true"
            .into()
    })
}

/// Neither a constant nor an id.
fn may_teach(column: &Column) -> bool {
    let labels = column.labels();
    let is_id =
        matches!(column.values, Values::Labels(_)) && 2 * labels.levels.len() > labels.codes.len();
    labels.levels.len() > 1 && !is_id
}

/// The number of node names, if each occurs in ten graphs or more on average.
fn shared_names(dataset: &Dataset) -> Option<usize> {
    if dataset.graphs.iter().all(Graph::has_bare_numbers) {
        return None;
    }
    let all = || dataset.graphs.iter().flat_map(|graph| &graph.head.node_ids);
    let distinct = FxHashSet::from_iter(all()).len();
    (all().count() >= 10 * distinct).then_some(distinct)
}
