//! What a data set holds, and what is odd about it.

mod advice;
mod display;
mod leaks;
mod repeats;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

pub use advice::Suggestion;
pub use repeats::RepeatedMolecule;

use crate::{
    Dataset, Folds, Graph, Kind, Part, PublicSet, Split, TaskKind,
    codes::hint_at_codes,
    column::{Column, Side, Values},
};

/// The facts that `inspect` shows. Shares are fractions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The data set's name.
    pub name: String,
    /// The format it was read from.
    pub format: &'static str,
    /// Whom to cite, for a public set.
    pub credit: Option<String>,
    /// The hash of its content.
    pub fingerprint: String,
    /// The number of graphs with nodes.
    pub graphs: usize,
    /// The number of graphs without.
    pub empty_graphs: usize,
    /// The number of graphs with nodes but without a label.
    pub unlabelled_graphs: usize,
    /// The number of nodes.
    pub nodes: usize,
    /// The number of edges that are kept.
    pub edges: usize,
    /// The sizes of the graphs with nodes.
    pub nodes_per_graph: Spread,
    /// Their numbers of edges.
    pub edges_per_graph: Spread,
    /// The number of graphs that could not be read. They count as without nodes.
    pub skipped_graphs: usize,
    /// What its targets ask a model to learn.
    pub task: TaskKind,
    /// Its numeric targets.
    pub targets: Vec<TargetSummary>,
    /// The names of the classes.
    pub classes: Vec<String>,
    /// The number of graphs in each.
    pub class_counts: Vec<usize>,
    /// The columns of the nodes.
    pub node_columns: Vec<ColumnSummary>,
    /// The columns of the edges.
    pub edge_columns: Vec<ColumnSummary>,
    /// The columns of whole graphs that are features.
    pub graph_columns: Vec<ColumnSummary>,
    /// Those of the graphs' columns, features or not, that alone nearly tell the target.
    pub leaking_columns: Vec<String>,
    /// Whether edges keep their directions.
    pub directed: bool,
    /// The number of nodes without an edge.
    pub lone_nodes: usize,
    /// The number of self-loops dropped.
    pub self_loops: usize,
    /// How often an edge was listed again, in either direction.
    pub merged_edges: usize,
    /// The number of edges whose listings differ in some column.
    pub disagreeing_edges: usize,
    /// The number of distinct groups.
    pub groups: usize,
    /// The number of training, validation and test graphs in the data's own split.
    pub own_split: Option<[usize; 3]>,
    /// How many graphs colour refinement tells apart, using every column; or how many molecules differ.
    pub distinct_graphs: usize,
    /// The number of graphs that it cannot tell from some graph with another target.
    pub conflicting_graphs: usize,
    /// The best accuracy on the labelled graphs of a model that is no stronger.
    pub accuracy_ceiling: Option<f64>,
    /// For each fold, or else for the data's own split, the number of test graphs that it cannot
    /// tell from a training or validation graph.
    pub straddling_duplicates: Vec<usize>,
    /// Each molecule that comes more than once; `None` for other graphs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeated_molecules: Option<Vec<RepeatedMolecule>>,
    /// The warnings of the data set and of the folds.
    pub warnings: Vec<String>,
    /// Settings that may suit the data better, if it is as only the user can know.
    pub hints: Vec<String>,
    /// Settings that would keep what the data has.
    pub suggestions: Vec<Suggestion>,
}

/// The least, the mean and the greatest of some numbers; zeros if there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// The least.
    pub min: f64,
    /// The mean.
    pub mean: f64,
    /// The greatest.
    pub max: f64,
}

/// One numeric target, over the graphs with nodes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TargetSummary {
    /// Its name.
    pub name: String,
    /// The number of graphs where it is measured.
    pub measured: usize,
    /// Its values there.
    pub values: Spread,
}

/// One column, and why it has its kind.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ColumnSummary {
    /// The name to use in a config.
    pub name: String,
    /// How it becomes features.
    pub kind: Kind,
    /// What decided that.
    pub reason: &'static str,
    /// The number of distinct labels, a blank included, if it is categorical.
    pub distinct: Option<usize>,
    /// Its values, if it is numeric.
    pub values: Option<Spread>,
    /// The number of blank cells.
    pub blanks: usize,
}

impl Audit {
    /// Examines `dataset`, and looks for duplicates across `folds` or else across its own split.
    pub fn new(dataset: &Dataset, folds: Option<&Folds>) -> Self {
        let all = dataset.graphs();
        let filled = || all.iter().filter(|graph| graph.node_count() > 0);
        let signature = |graph: &Graph| {
            let molecule = graph.head.molecule.filter(|_| dataset.columns(Side::Graph).is_empty());
            molecule.unwrap_or_else(|| crate::likeness::signature(dataset, graph))
        };
        let signatures: Vec<_> = all.iter().map(signature).collect();
        let (usable, alike) = (dataset.usable(), repeats::alike(dataset, &signatures));

        let mut class_counts = vec![0; dataset.classes().len()];
        usable
            .iter()
            .filter_map(|&graph| dataset.class_of(graph))
            .for_each(|c| class_counts[c] += 1);
        let conflicts = alike.iter().filter(|graphs| repeats::conflict(dataset, graphs)).flatten();
        let attainable: usize = alike.iter().map(|graphs| largest_class(dataset, graphs)).sum();
        let target = |(at, name): (usize, &String)| {
            let values = filled().map(|graph| graph.targets()[at]).filter(|value| !value.is_nan());
            let measured = values.clone().count();
            TargetSummary { name: name.clone(), measured, values: Spread::new(values) }
        };

        let own = own_split(dataset);
        let splits = folds.map_or(own.as_slice(), |folds| &folds.splits);
        let lone =
            |graph: &Graph| graph.adjacency.offsets().windows(2).filter(|r| r[0] == r[1]).count();
        let columns = |side| dataset.columns(side).iter().map(ColumnSummary::new).collect();
        let public =
            PublicSet::find(dataset.name()).filter(|set| set.difference(dataset).is_none());
        let fold_warnings = folds.iter().flat_map(|folds| &folds.warnings);
        let hint = |side| hint_at_codes(dataset, side, dataset.columns(side).iter());
        let leaking_columns = leaks::leaking_columns(dataset);
        let leaks = leaking_columns.iter().map(|name| leaks::warning(dataset, name));
        Self {
            hints: Side::BOTH
                .into_iter()
                .filter_map(hint)
                .chain(advice::hint_at_direction(dataset))
                .collect(),
            suggestions: advice::suggestions(dataset, &leaking_columns),
            graph_columns: columns(Side::Graph),
            directed: dataset.config.directed,
            name: dataset.name().to_owned(),
            format: dataset.format,
            credit: public
                .map(|set| format!("{}; from TUDataset (Morris et al. 2020)", set.credit)),
            fingerprint: dataset.fingerprint().to_owned(),
            graphs: filled().count(),
            empty_graphs: all.len() - filled().count(),
            unlabelled_graphs: filled().count() - usable.len(),
            nodes: dataset.row_count(Side::Node),
            edges: dataset.row_count(Side::Edge),
            nodes_per_graph: Spread::new(filled().map(|graph| graph.node_count() as f64)),
            edges_per_graph: Spread::new(
                filled().map(|graph| graph.adjacency.kept_edge_count() as f64),
            ),
            skipped_graphs: all.iter().filter(|graph| graph.is_skipped()).count(),
            task: dataset.task_kind(),
            targets: dataset.target_names().iter().enumerate().map(target).collect(),
            classes: dataset.classes().to_vec(),
            class_counts,
            node_columns: columns(Side::Node),
            edge_columns: columns(Side::Edge),
            lone_nodes: all.iter().map(lone).sum(),
            self_loops: dataset.losses.self_loops,
            merged_edges: dataset.losses.merged,
            disagreeing_edges: dataset.losses.disagreeing,
            groups: all.iter().filter_map(Graph::group).collect::<FxHashSet<_>>().len(),
            own_split: own.as_ref().map(|own| [&own.train, &own.valid, &own.test].map(Vec::len)),
            distinct_graphs: alike.len(),
            conflicting_graphs: conflicts.filter(|&&graph| dataset.is_usable(graph)).count(),
            accuracy_ceiling: (attainable > 0).then(|| attainable as f64 / usable.len() as f64),
            repeated_molecules: dataset
                .is_molecules()
                .then(|| repeats::molecules(dataset, &alike, splits)),
            straddling_duplicates: splits
                .iter()
                .map(|split| straddling(split, &signatures))
                .collect(),
            warnings: dataset
                .warnings()
                .iter()
                .chain(fold_warnings)
                .cloned()
                .chain(leaks)
                .collect(),
            leaking_columns,
        }
    }
}

/// How many of these graphs have their most common class.
fn largest_class(dataset: &Dataset, graphs: &[usize]) -> usize {
    let mut counts: FxHashMap<usize, usize> = FxHashMap::default();
    for class in graphs.iter().filter_map(|&graph| dataset.class_of(graph)) {
        *counts.entry(class).or_default() += 1;
    }
    counts.into_values().max().unwrap_or(0)
}

fn own_split(dataset: &Dataset) -> Option<Split> {
    let those = |part| {
        let usable = dataset.usable().into_iter();
        usable.filter(|&graph| dataset.graphs()[graph].part() == Some(part)).collect()
    };
    let split =
        Split { train: those(Part::Train), valid: those(Part::Valid), test: those(Part::Test) };
    (split != Split::default()).then_some(split)
}

fn straddling(split: &Split, signatures: &[u64]) -> usize {
    let seen: FxHashSet<_> =
        split.train.iter().chain(&split.valid).map(|&g| signatures.get(g)).collect();
    split.test.iter().filter(|&&graph| seen.contains(&signatures.get(graph))).count()
}

impl Spread {
    fn new(values: impl Iterator<Item = f64> + Clone) -> Self {
        Self {
            min: values.clone().reduce(f64::min).unwrap_or(0.0),
            mean: values.clone().fold(0.0, |sum, x| sum + x) / values.clone().count().max(1) as f64,
            max: values.reduce(f64::max).unwrap_or(0.0),
        }
    }
}

impl ColumnSummary {
    fn new(column: &Column) -> Self {
        let (distinct, values) = match &column.values {
            Values::Labels(labels) => (Some(labels.levels.len()), None),
            Values::Numbers(all) => {
                (None, Some(Spread::new(all.iter().copied().filter(|x| !x.is_nan()))))
            }
        };
        let (name, kind, blanks) = (column.name.clone(), column.kind(), column.blanks());
        Self { name, kind, reason: column.reason, distinct, values, blanks }
    }
}
