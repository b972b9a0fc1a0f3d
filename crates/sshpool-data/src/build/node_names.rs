//! Columns that only say which node is which.

use rustc_hash::FxHashSet;

use super::draft::{AS_IN_MODEL, BY_CONFIG};
use crate::{
    Dataset, Graph,
    column::{Column, Side},
    text::quoted,
};

/// Where igraph keeps a node's id, also one that came from NetworkX or from a file.
const NAMES: [&str; 3] = ["name", "_nx_name", "id"];

/// Takes each such column from the features. The first becomes the nodes' ids where their own are
/// made up by the program that wrote them: in GraphML, and where they are only numbers.
pub(super) fn take_node_names(dataset: &mut Dataset, predicting: bool) {
    let mut are_ids_wanted =
        dataset.format == "GraphML" || dataset.graphs.iter().all(Graph::has_bare_numbers);
    for name in NAMES {
        let columns = &mut dataset.columns[Side::Node as usize];
        let is_it = |column: &Column| {
            column.name.eq_ignore_ascii_case(name)
                && column.reason != AS_IN_MODEL
                && !BY_CONFIG.contains(&column.reason)
                && tells_nodes_apart(column, &dataset.graphs)
        };
        let Some(position) = columns.iter().position(is_it) else { continue };
        let column = columns.remove(position);
        if std::mem::take(&mut are_ids_wanted) {
            for graph in &mut dataset.graphs {
                graph.head.node_ids =
                    graph.rows(Side::Node).map(|row| column.text(row).into()).collect();
            }
        }
        if !predicting {
            dataset.warnings.push(format!(
                "the node column {} differs for every node of a graph, so it is an id and no \
                 feature; features.node_names or data.categorical makes it one",
                quoted(&column.name)
            ));
        }
    }
}

fn tells_nodes_apart(column: &Column, graphs: &[Graph]) -> bool {
    let labels = column.labels();
    let are_distinct = |graph: &Graph| {
        let codes: FxHashSet<_> = labels.codes[graph.rows(Side::Node)].iter().collect();
        codes.len() == graph.node_count()
    };
    column.blanks() == 0 && graphs.iter().all(are_distinct)
}
