//! Warnings about what a finished data set holds.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Dataset, Graph,
    column::{Side, Values},
    dataset::Listing,
    text::{counted, exact_number, listed, quoted, same_label},
};

pub(super) const UNLABELLED: &str = "without a label left out of training";

pub(super) fn unlabelled(dataset: &Dataset) -> Option<String> {
    let count = dataset.graphs.iter().filter(|graph| is_unlabelled(graph)).count();
    (count > 0).then(|| format!("{} {UNLABELLED}", counted(count, "graph")))
}

pub(super) fn oddities(dataset: &Dataset, predicting: bool) -> Vec<String> {
    let graphs = |is: fn(&Graph) -> bool| dataset.graphs.iter().filter(|graph| is(graph)).count();
    // A prediction comes in chunks, so its caller does the counting.
    let skipped = if predicting { 0 } else { graphs(Graph::is_skipped) };
    let ids: FxHashSet<_> = dataset.graphs.iter().map(Graph::id).collect();
    let empty =
        dataset.graphs.iter().filter(|graph| graph.node_count() == 0 && !graph.is_skipped());
    let counts = [
        (skipped, "graph", "that could not be read left out"),
        (
            empty.clone().count(),
            "graph",
            &*format!("without nodes left out: {}", listed(empty.map(Graph::id))),
        ),
        (dataset.graphs.len() - ids.len(), "graph", "with the id of an earlier one"),
        (
            if dataset.config.directed { graphs(is_declared_undirected) } else { 0 },
            "graph",
            "declared undirected, but data.directed leads each edge only from its source to its target",
        ),
    ];
    let found = counts.into_iter().filter(|(count, ..)| *count > 0);
    let mut warnings: Vec<_> =
        found.map(|(count, noun, what)| format!("{} {what}", counted(count, noun))).collect();
    warnings.extend(unlabelled(dataset).filter(|_| !predicting));
    warnings.extend(dataset.losses.in_words(!predicting));
    if dataset.config.keep_edges.is_some() && !dataset.is_matrices {
        warnings.push(
            "data.keep_edges thins only matrices, so these graphs keep all their edges".into(),
        );
    }
    for side in Side::ALL {
        let blanks = dataset.columns(side).iter().map(|column| (&column.name, column.blanks()));
        let (names, counts): (Vec<_>, Vec<_>) = blanks.filter(|(_, count)| *count > 0).unzip();
        if !names.is_empty() {
            warnings.push(format!(
                "{} in the {side} columns {}: a blank is the training mean, or a category of its own",
                counted(counts.iter().sum(), "blank cell"),
                listed(names)
            ));
        }
    }
    if !predicting && dataset.row_count(Side::Edge) == 0 {
        warnings.push("no graph has an edge".into());
    }
    let words = dataset.classes.iter().filter(|class| exact_number(class).is_none());
    if (1..dataset.classes.len().div_ceil(2)).contains(&words.clone().count()) {
        warnings.push(format!("most classes are numbers, but not {}", listed(words)));
    }
    warnings.extend(spelled_alike("classes", dataset.classes.iter().map(String::as_str)));
    warnings.extend(odd_numbering(dataset));
    if !predicting {
        warnings.extend(spelled_alike("groups", dataset.graphs.iter().filter_map(Graph::group)));
        warnings.extend(odd_labels(dataset));
        warnings.extend(hint_at_regression(dataset));
    }
    warnings
}

fn is_declared_undirected(graph: &Graph) -> bool {
    graph.head.listing == Listing::Undirected
}

fn is_unlabelled(graph: &Graph) -> bool {
    graph.label().is_none() && !graph.has_numbers() && !graph.is_skipped()
}

/// Whole numbers are classes unless the user says otherwise, but so many of them seldom are.
fn hint_at_regression(dataset: &Dataset) -> Option<String> {
    const MANY: usize = 30;
    let classes = &dataset.classes;
    let are_numbers = classes.iter().all(|class| exact_number(class).is_some());
    let are_thin =
        classes.len() > MANY || classes.len() > 5 && dataset.graphs.len() < 3 * classes.len();
    (dataset.config.task.is_none() && are_numbers && are_thin).then(|| {
        let count = classes.len();
        format!("the {count} classes are numbers; if they are quantities, use --task regression")
    })
}

/// Names labels that count as two, and may be meant as one.
fn spelled_alike<'a>(what: &str, labels: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut first_of = FxHashMap::default();
    for label in labels {
        let first = *first_of.entry(same_label(label).to_lowercase()).or_insert(label);
        if first != label {
            let is_case = first.to_lowercase() == label.to_lowercase();
            let how = if is_case { "letter case" } else { "how a number is written" };
            let both = listed([first, label]);
            return Some(format!("some {what} differ only in {how}, and count as two: {both}"));
        }
    }
    None
}

fn odd_labels(dataset: &Dataset) -> Vec<String> {
    /// Fewer values than this may all differ by chance.
    const MANY: usize = 50;
    let mut warnings = Vec::new();
    for side in Side::ALL {
        for column in dataset.columns(side) {
            let Values::Labels(labels) = &column.values else { continue };
            let name = format!("the {side} column {}", quoted(&column.name));
            let levels = labels.levels.iter().map(String::as_str);
            warnings.extend(spelled_alike(&format!("labels of {name}"), levels));
            if labels.levels.len() >= MANY && 10 * labels.levels.len() > 9 * labels.codes.len() {
                warnings.push(format!(
                    "{name} has another label for nearly every {side}, such as {}, so nothing \
                     can be learned from it; data.ignore leaves it out",
                    quoted(&labels.levels[0])
                ));
            }
        }
    }
    warnings
}

/// Nodes that exist only because edges name them by other numbers than their positions.
fn odd_numbering(dataset: &Dataset) -> Option<String> {
    // With columns, each node is listed on its own. So it is where nodes have ids.
    if !dataset.columns(Side::Node).is_empty() || dataset.is_matrices {
        return None;
    }
    let numbered = || {
        let has_edges = |graph: &&Graph| graph.adjacency.edge_count() > 0;
        dataset.graphs.iter().filter(has_edges).filter(|graph| graph.head.node_ids.is_empty())
    };
    let is_hollow = |graph: &&Graph| graph.node_count() > 50 + 10 * graph.adjacency.edge_count();
    if let Some(largest) = numbered().filter(is_hollow).max_by_key(|graph| graph.node_count()) {
        let others = match numbered().filter(is_hollow).count() - 1 {
            0 => String::new(),
            more => format!(", and so it is with {more} more"),
        };
        return Some(format!(
            "graph {} has {} nodes but only {}{others}; if its edges hold ids of your own, number \
             the nodes from 0 in each graph, or use tables, which take any ids",
            quoted(largest.id()),
            largest.node_count(),
            counted(largest.adjacency.edge_count(), "edge")
        ));
    }
    (numbered().count() >= 10 && numbered().all(|graph| graph.adjacency.degree(0) == 0)).then(
        || {
            "no graph's first node has an edge; if the edges number nodes from 1, each graph has \
         gained a node, and they should count from 0"
                .into()
        },
    )
}
