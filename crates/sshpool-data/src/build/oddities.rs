//! Warnings about what a finished data set holds.

use rustc_hash::FxHashSet;

use crate::{
    Dataset, Graph,
    column::Side,
    dataset::Repairs,
    text::{counted, exact_number, listed},
};

pub(super) fn oddities(dataset: &Dataset, predicting: bool) -> Vec<String> {
    let graphs = |is: fn(&Graph) -> bool| dataset.graphs.iter().filter(|graph| is(graph)).count();
    let unlabelled = if predicting { 0 } else { graphs(|graph| graph.label().is_none()) };
    let ids: FxHashSet<_> = dataset.graphs.iter().map(Graph::id).collect();
    let Repairs { self_loops, disagreeing, .. } = dataset.repairs;
    let empty = dataset.graphs.iter().filter(|graph| graph.node_count() == 0);
    let counts = [
        (
            empty.clone().count(),
            "graph",
            &*format!("without nodes left out: {}", listed(empty.map(Graph::id))),
        ),
        (unlabelled, "graph", "without a label left out of training"),
        (dataset.graphs.len() - ids.len(), "graph", "with the id of an earlier one"),
        (self_loops, "self-loop", "dropped"),
        (
            disagreeing,
            "edge",
            "listed again with values that disagree; kept the mean of the numbers and the least of the labels",
        ),
    ];
    let found = counts.into_iter().filter(|(count, ..)| *count > 0);
    let mut warnings: Vec<_> =
        found.map(|(count, noun, what)| format!("{} {what}", counted(count, noun))).collect();
    for side in Side::BOTH {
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
    let folded: FxHashSet<_> = dataset.classes.iter().map(|class| class.to_lowercase()).collect();
    if folded.len() < dataset.classes.len() {
        warnings
            .push(format!("some classes differ only in letter case: {}", listed(&dataset.classes)));
    }
    warnings
}
