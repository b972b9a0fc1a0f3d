//! The raw layout of the Open Graph Benchmark: headerless CSV in `raw/`, and a split in `split/`.

use super::{
    Format,
    files::{Entry, Files},
    numbers::{count, filled_lines, pair, read_block, read_graph_columns, read_labels},
    parts::only,
};
use crate::{
    DatasetBuilder, Kind, Part, Result,
    build::Declared,
    column::Side,
    error::{ensure, invalid},
    text::counted,
};

pub(super) const FORMAT: Format = Format { name: "OGB", find, read };
pub(super) const SIZES: &str = "num-node-list.csv";
const EDGE_COUNTS: &str = "num-edge-list.csv";
const EDGES: &str = "edge.csv";
const LABELS: &str = "graph-label.csv";
const GRAPH_FEATURES: &str = "graph-feat.csv";
const FEATURES: [&str; 2] = ["node-feat.csv", "edge-feat.csv"];

fn find(files: &Files) -> Result<Vec<&Entry>> {
    Ok(files.0.iter().filter(|entry| entry.name == SIZES).collect())
}

fn read(files: &Files, found: &[&Entry], builder: &mut DatasetBuilder) -> Result<()> {
    let sizes = only(found, builder)?;
    let raw = &sizes.folder;
    let (edge_counts, edges) = (files.require(raw, EDGE_COUNTS)?, files.require(raw, EDGES)?);
    let mut nodes = Vec::new();
    filled_lines(sizes, builder, |builder, line| {
        let graph = builder.add_graph(None)?;
        nodes.push(builder.add_nodes(graph, count(line, "a number of nodes")?)?);
        Ok(())
    })?;
    let mut counts = Vec::new();
    let graphs = counted(nodes.len(), "graph");
    filled_lines(edge_counts, builder, |_, line| {
        ensure!(counts.len() < nodes.len(), "there are more lines than the {graphs} of {SIZES}");
        counts.push(count(line, "a number of edges")?);
        Ok(())
    })?;
    ensure!(
        counts.len() == nodes.len(),
        "it has {}, but {SIZES} has {graphs}",
        counted(counts.len(), "line")
    );

    let mut owners = nodes.iter().zip(counts).flat_map(|(nodes, n)| std::iter::repeat_n(nodes, n));
    filled_lines(edges, builder, |builder, line| {
        let nodes = owners
            .next()
            .ok_or_else(|| invalid!("there are more edges than {EDGE_COUNTS} counts"))?;
        let (a, b) = pair(line)?;
        builder.add_edge_within(nodes, a, b).map(drop)
    })?;
    ensure!(owners.next().is_none(), "there are fewer edges than {EDGE_COUNTS} counts");

    for (side, name) in Side::BOTH.into_iter().zip(FEATURES) {
        if let Some(entry) = files.get(raw, name) {
            read_block(entry, builder, side, side.block(Kind::Numeric), Declared::Integers)?;
        }
    }
    if let Some(labels) = files.get(raw, LABELS) {
        read_labels(labels, builder, false)?;
    }
    builder.expect_both_ways();
    let mut known = vec![SIZES, EDGE_COUNTS, EDGES, LABELS, FEATURES[0], FEATURES[1]];
    if let Some(entry) = files.get(raw, GRAPH_FEATURES)
        && !builder.config.graph_features.is_empty()
    {
        read_graph_columns(entry, builder, Side::Graph.block(Kind::Numeric))?;
        known.push(GRAPH_FEATURES);
    }
    for other in files.0.iter().filter(|e| e.folder == *raw && !known.contains(&e.name.as_str())) {
        builder.warn_unused("file", &other.name);
    }
    read_split(files, &format!("{}split/", raw.strip_suffix("raw/").unwrap_or(raw)), builder)
}

/// Reads the first of the splits in `folder`.
fn read_split(files: &Files, folder: &str, builder: &mut DatasetBuilder) -> Result<()> {
    let mut splits =
        files.0.iter().filter(|e| e.folder.starts_with(folder) && e.name == "train.csv");
    let Some(first) = splits.next() else { return Ok(()) };
    splits.for_each(|other| builder.warn_unused("split", &other.folder));
    for part in [Part::Train, Part::Valid, Part::Test] {
        let Some(entry) = files.get(&first.folder, &format!("{}.csv", part.name())) else {
            continue;
        };
        filled_lines(entry, builder, |builder, line| {
            let (graph, graphs) = (count(line, "a graph")?, builder.heads.len());
            ensure!(graph < graphs, "there is no graph {graph} among {graphs}, numbered from 0");
            let before = builder.heads[graph].part.replace(part);
            ensure!(before.is_none(), "the split names graph {graph} twice");
            Ok(())
        })?;
    }
    Ok(())
}
