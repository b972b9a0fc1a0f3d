//! The TU format: `NAME_A.txt`, `NAME_graph_indicator.txt` and their optional companions.

use super::{
    Format,
    files::{Entry, Files, only},
    numbers::{count, filled_lines, pair, read_block, read_labels},
};
use crate::{
    DatasetBuilder, Kind, Result, build::Declared, column::Side, error::ensure, limits,
    text::counted,
};

pub(super) const FORMAT: Format = Format { name: "TU", find, read };

/// The file of each block of columns, after `NAME_`.
pub(crate) const COLUMN_FILES: [(&str, Side, Kind); 4] = [
    ("node_labels", Side::Node, Kind::Categorical),
    ("node_attributes", Side::Node, Kind::Numeric),
    ("edge_labels", Side::Edge, Kind::Categorical),
    ("edge_attributes", Side::Edge, Kind::Numeric),
];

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
    let edges = only(found)?;
    let file = |part| files.get(&edges.folder, &companion(edges, part));
    read_nodes(files.require(&edges.folder, &companion(edges, "graph_indicator"))?, builder)?;
    if let Some(labels) = file("graph_labels") {
        read_labels(labels, builder, true)?;
    }
    let nodes = builder.row_count(Side::Node);
    filled_lines(edges, builder, |builder, line| {
        let (a, b) = pair(line)?;
        ensure!(a.min(b) > 0, "there is no node 0: TU files number their nodes from 1");
        ensure!(
            a.max(b) <= nodes,
            "there is no node {}: the graph indicator lists {}",
            a.max(b),
            counted(nodes, "node")
        );
        builder.add_edge(a - 1, b - 1).map(drop)
    })?;
    for (part, side, kind) in COLUMN_FILES {
        if let Some(entry) = file(part) {
            read_block(entry, builder, side, side.block(kind), Declared::Format(kind))?;
        }
    }
    if let Some(unused) = file("graph_attributes") {
        builder.warn(format!("{} is not used: only nodes and edges have features", unused.name));
    }
    Ok(())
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
