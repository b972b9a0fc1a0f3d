//! The TU format: `NAME_A.txt`, `NAME_graph_indicator.txt` and their optional companions.

use super::{
    Format,
    files::{Entry, Files},
    numbers::{count, filled_lines, pair, read_block, read_graph_columns, read_labels},
    parts::only,
};
use crate::{
    DatasetBuilder, Kind, Result, TaskKind,
    build::{Declared, Targets},
    column::Side,
    error::{ensure, invalid},
    limits,
    text::{counted, is_fraction, names_column, target_position},
};

pub(super) const FORMAT: Format = Format { name: "TU", find, read };

/// The file of each block of columns, after `NAME_`.
pub(crate) const COLUMN_FILES: [(&str, Side, Kind); 4] = [
    ("node_labels", Side::Node, Kind::Categorical),
    ("node_attributes", Side::Node, Kind::Numeric),
    ("edge_labels", Side::Edge, Kind::Categorical),
    ("edge_attributes", Side::Edge, Kind::Numeric),
];

/// What `--target` calls the columns of `NAME_graph_attributes.txt`.
const ATTRIBUTES: &str = "graph_attributes";

fn prefix(entry: &Entry) -> Option<&str> {
    entry.name.strip_suffix("_A.txt").or_else(|| entry.name.strip_suffix("_a.txt"))
}

fn companion(edges: &Entry, part: &str) -> String {
    format!("{}_{part}.txt", prefix(edges).unwrap_or_default())
}

fn find(files: &Files) -> Result<Vec<&Entry>> {
    let mut found: Vec<_> = files.0.iter().filter(|entry| prefix(entry).is_some()).collect();
    // Strays lack an indicator, and PyG may keep a `raw_cleaned/` beside `raw/`.
    let complete =
        |entry: &&Entry| files.get(&entry.folder, &companion(entry, "graph_indicator")).is_some();
    let uncleaned = |entry: &&Entry| !entry.folder.ends_with("raw_cleaned/");
    for preferred in [&complete as &dyn Fn(&&Entry) -> bool, &uncleaned] {
        if found.iter().any(preferred) {
            found.retain(preferred);
        }
    }
    Ok(found)
}

fn read(files: &Files, found: &[&Entry], builder: &mut DatasetBuilder) -> Result<()> {
    let edges = only(found, builder)?;
    let file = |part| files.get(&edges.folder, &companion(edges, part));
    read_nodes(files.require(&edges.folder, &companion(edges, "graph_indicator"))?, builder)?;
    let patterns = &builder.config.graph_features;
    let has_features = patterns.iter().any(|pattern| names_column(ATTRIBUTES, pattern.trim()));
    let is_picked = builder.targets.picks.iter().any(|pick| names_column(ATTRIBUTES, pick));
    let attributes = file(ATTRIBUTES);
    read_targets(file("graph_labels"), attributes.filter(|_| is_picked || !has_features), builder)?;
    if let Some(attributes) = attributes.filter(|_| has_features) {
        read_graph_columns(attributes, builder, ATTRIBUTES)?;
    }
    read_edges(edges, builder)?;
    builder.expect_both_ways();
    for (part, side, kind) in COLUMN_FILES {
        if let Some(entry) = file(part) {
            let read = read_block(entry, builder, side, side.block(kind), Declared::Format(kind));
            if read.is_err() && part == "node_labels" && is_temporal(entry) {
                return Err(invalid!(
                    "this is one of TU's temporal sets, whose node labels are pairs of a time and \
                     a label; graphs that change over time are not supported"
                ));
            }
            read?;
        }
    }
    Ok(())
}

/// The graphs' attributes hold the targets of TU's regression sets, and the classes of a few others.
fn read_targets(
    labels: Option<&Entry>,
    attributes: Option<&Entry>,
    builder: &mut DatasetBuilder,
) -> Result<()> {
    let Some(attributes) = attributes else {
        return labels.map_or(Ok(()), |labels| read_labels(labels, builder, true));
    };
    if let Some(positions) = picked_attributes(attributes, labels.is_some(), builder)? {
        let picks = std::mem::replace(&mut builder.targets, Targets::new(&positions)).picks;
        read_labels(attributes, builder, true)?;
        builder.targets.picks = picks;
        return Ok(());
    }
    let hint = format!(
        "if {} holds the class, `--target {ATTRIBUTES}.0` picks its first column",
        attributes.name
    );
    builder.warn(format!(
        "{} is not used, unless --target or data.graph_features names `{ATTRIBUTES}`",
        attributes.name
    ));
    match labels {
        Some(labels) => read_labels(labels, builder, true)?,
        None if builder.predicting => {}
        None => {
            builder.warn(hint.clone());
            builder.class_hint = Some(hint);
        }
    }
    Ok(())
}

/// `None` unless the attributes are the targets; then the positions to read, or none for all.
fn picked_attributes(
    attributes: &Entry,
    has_labels: bool,
    builder: &DatasetBuilder,
) -> Result<Option<Vec<String>>> {
    let position = |pick: &String| match pick.split_once('.') {
        Some((ATTRIBUTES, position)) => Some(position.to_owned()),
        _ => target_position(pick).filter(|_| !has_labels).map(|at| at.to_string()),
    };
    Ok(match &builder.targets.picks[..] {
        _ if builder.has_first_rules() => None,
        [only] if only == ATTRIBUTES => Some(Vec::new()),
        [] if has_labels => None,
        [] => {
            let are_targets = match builder.config.task {
                Some(TaskKind::Multiclass) => !builder.predicting,
                Some(_) => true,
                None => attributes.document()?.split([',', ' ', '\n', '\r']).any(is_fraction),
            };
            are_targets.then(Vec::new)
        }
        picks => picks.iter().map(position).collect(),
    })
}

fn read_edges(edges: &Entry, builder: &mut DatasetBuilder) -> Result<()> {
    const ACROSS: &str =
        "TU files number their nodes across all graphs, and these numbers seem to restart in each";
    let nodes = builder.row_count(Side::Node);
    let (mut first_graph, mut is_spread) = (None, false);
    filled_lines(edges, builder, |builder, line| {
        let (a, b) = pair(line)?;
        ensure!(a.min(b) > 0, "there is no node 0: TU files number their nodes from 1");
        ensure!(
            a.max(b) <= nodes,
            "there is no node {}: the graph indicator lists {}",
            a.max(b),
            counted(nodes, "node")
        );
        let graph = builder.graph_of(a - 1).min(builder.graph_of(b - 1));
        is_spread |= *first_graph.get_or_insert(graph) != graph;
        match builder.add_edge(a - 1, b - 1) {
            Err(error) if graph == 0 && !is_spread => Err(invalid!("{error}; {ACROSS}")),
            added => added.map(drop),
        }
    })?;
    let could_have_edges = (1..builder.heads.len()).any(|graph| builder.size_of(graph) > 1);
    if first_graph == Some(0) && !is_spread && could_have_edges {
        builder.warn(format!("{}: only the first graph has edges. {ACROSS}", edges.shown));
    }
    Ok(())
}

/// Whether each line holds pairs, and some more than others.
fn is_temporal(node_labels: &Entry) -> bool {
    let Ok(text) = node_labels.document() else { return false };
    let widths =
        || text.lines().filter(|line| !line.trim().is_empty()).map(|line| line.split(',').count());
    widths().all(|width| width % 2 == 0) && widths().min() != widths().max()
}

fn read_nodes(indicator: &Entry, builder: &mut DatasetBuilder) -> Result<()> {
    /// A mistyped number must not make millions of empty graphs.
    const MOST_EMPTY: usize = 1_000_000;
    let mut owners = Vec::new();
    let mut highest = (0, 0);
    filled_lines(indicator, builder, |builder, line| {
        let graph = count(line, "a graph")?;
        ensure!(graph > 0, "there is no graph 0: TU files number their graphs from 1");
        limits::GRAPHS.check(graph)?;
        limits::NODES.check(owners.len() + 1)?;
        owners.push(graph as u32 - 1);
        highest = highest.max((graph, builder.place.line));
        Ok(())
    })?;
    let (graphs, line) = highest;
    builder.place.line = line;
    ensure!(graphs <= owners.len() + MOST_EMPTY, "graph {graphs} is far beyond the others");
    builder.place.line = 0;
    for number in 1..=graphs {
        builder.add_graph(Some(number.to_string()))?;
    }
    if owners.is_sorted() {
        for run in owners.chunk_by(|a, b| a == b) {
            let graph = run[0] as usize;
            builder.heads[graph].first_node_id = builder.add_nodes(graph, run.len())?.start + 1;
        }
    } else {
        for (node, &graph) in owners.iter().enumerate() {
            builder.add_named_node(graph as usize, &(node + 1).to_string())?;
        }
    }
    Ok(())
}
