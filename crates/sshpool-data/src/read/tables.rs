//! Tables: `edges.csv`, and optionally `graphs.csv` and `nodes.csv`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Format,
    decimal::Marks,
    files::{Entry, Files},
    matrices,
    named::Nodes,
    parts::only_or_parts,
    sheet::{self, Row, SMILES},
    vector,
};
use crate::{
    DatasetBuilder, Result,
    build::Declared,
    column::Side,
    error::ensure,
    text::{quoted, same_id},
};

pub(super) const FORMAT: Format = Format { name: "tables", find, read };
pub(super) const NAMES: [&str; 3] = ["edges", "nodes", "graphs"];
const EDGE_KEYS: [&str; 3] = ["graph", "source", "target"];

pub(super) fn is_csv(entry: &Entry) -> bool {
    ["csv", "tsv"].iter().any(|extension| entry.extension().eq_ignore_ascii_case(extension))
}

pub(super) fn is_table(entry: &Entry, name: &str) -> bool {
    is_csv(entry) && entry.stem().eq_ignore_ascii_case(name)
}

/// Whether a file is meant as the table of edges.
pub(super) fn has_edges(entry: &Entry) -> bool {
    is_table(entry, "edges")
        || entry.head().is_ok_and(|head| sheet::delimiter(&head, &EDGE_KEYS).is_some())
}

fn find(files: &Files) -> Result<Vec<&Entry>> {
    Ok(match &files.0[..] {
        // Alone, the table of edges may have any name.
        [only] if sheet::delimiter(&only.head()?, &EDGE_KEYS).is_some() => vec![only],
        [only] if matrices::is_matrix(only)? => Vec::new(),
        [only] if is_csv(only) && sheet::delimiter(&only.head()?, &[SMILES]).is_none() => {
            vec![only]
        }
        [_] => Vec::new(),
        all => all.iter().filter(|entry| is_table(entry, "edges")).collect(),
    })
}

fn read(files: &Files, found: &[&Entry], builder: &mut DatasetBuilder) -> Result<()> {
    let mut marks = Marks::default();
    for (edges, part) in only_or_parts(found, builder)? {
        let first = builder.heads.len();
        read_folder(files, edges, &mut marks, builder)?;
        builder.heads[first..].iter_mut().for_each(|head| head.part = head.part.or(part));
    }
    marks.warn_of_points(builder);
    Ok(())
}

fn read_folder(
    files: &Files,
    edges: &Entry,
    marks: &mut Marks,
    builder: &mut DatasetBuilder,
) -> Result<()> {
    let beside = || files.0.iter().filter(|e| e.folder == edges.folder && e.shown != edges.shown);
    let table = |name| beside().find(|entry| is_table(entry, name));
    for other in beside().filter(|e| is_csv(e) && !NAMES.iter().any(|name| is_table(e, name))) {
        builder.warn_unused("file", &other.name);
    }
    let mut graphs = Graphs::default();
    if let Some(entry) = table("graphs") {
        read_graphs(entry, builder, |builder, id| Ok(graphs.get(builder, id)?.graph))?;
    }
    builder.check_targets_seen()?;
    let node_table = table("nodes");
    if let Some(entry) = node_table {
        sheet::rows(entry, builder, ["graph", "node"], |builder, row| {
            let [graph, node] = row.keys;
            let node = graphs.get(builder, graph)?.declare(builder, node)?;
            set_columns(builder, Side::Node, node, &row, marks)
        })?;
    }
    sheet::rows(edges, builder, EDGE_KEYS, |builder, row| {
        let [graph, source, target] = row.keys;
        let nodes = graphs.get(builder, graph)?;
        let mut end = |id| {
            if node_table.is_some() { nodes.get(builder, id) } else { nodes.mention(builder, id) }
        };
        let (source, target) = (end(source)?, end(target)?);
        let edge = builder.add_edge(source, target)?;
        set_columns(builder, Side::Edge, edge, &row, marks)
    })
}

/// The graphs so far, by id.
#[derive(Default)]
struct Graphs {
    positions: FxHashMap<String, usize>,
    nodes: Vec<Nodes>,
}

impl Graphs {
    /// The graph of this id, which is added if it is new.
    fn get(&mut self, builder: &mut DatasetBuilder, id: &str) -> Result<&mut Nodes> {
        let id = same_id(id);
        if !self.positions.contains_key(id) {
            self.positions.insert(id.to_owned(), self.nodes.len());
            self.nodes.push(Nodes::new(builder.add_graph(Some(id.to_owned()))?));
        }
        Ok(&mut self.nodes[self.positions[id]])
    }
}

/// Reads `graphs.csv`; `position` finds the graph of each id.
pub(super) fn read_graphs(
    entry: &Entry,
    builder: &mut DatasetBuilder,
    mut position: impl FnMut(&mut DatasetBuilder, &str) -> Result<usize>,
) -> Result<()> {
    let mut seen = FxHashSet::default();
    let mut marks = Marks::default();
    sheet::rows(entry, builder, ["graph"], |builder, row| {
        let graph = position(builder, same_id(row.keys[0]))?;
        ensure!(seen.insert(graph), "the graph {} is listed twice", quoted(row.keys[0]));
        let is_read = |name: &str| {
            builder.targets.pick_named(name).is_some()
                || builder.config.is_graph_feature(name)
                || ["y", "label"].contains(&&*name.to_lowercase())
        };
        for (_, cell) in row.others.iter().filter(|(name, _)| row.has_semicolons() && is_read(name))
        {
            marks.note(cell, &builder.place)?;
        }
        let reading = builder.config.reading;
        row.others.iter().try_for_each(|&(name, cell)| match vector::bracketed(cell, reading) {
            Some(values) => builder.set_attribute(graph, name, &values),
            None => builder.set_attribute(graph, name, &[row.decimal(cell)]),
        })
    })?;
    marks.warn_of_points(builder);
    Ok(())
}

fn set_columns<const KEYS: usize>(
    builder: &mut DatasetBuilder,
    side: Side,
    at: usize,
    row: &Row<KEYS>,
    marks: &mut Marks,
) -> Result<()> {
    for &(name, cell) in &row.others {
        if let Some(values) = vector::bracketed(cell, builder.config.reading) {
            vector::set_columns(builder, side, name, at, &values)?;
            continue;
        }
        if row.has_semicolons()
            && !builder.has_first_rules()
            && !builder.tables[side as usize].is_known_as_text(name)
        {
            marks.note(cell, &builder.place)?;
        }
        builder.set_cell(side, name, Declared::Nothing, at, &row.decimal(cell))?;
    }
    Ok(())
}
