//! Formats that hold a graph in each file: GraphML and node-link JSON.

use rustc_hash::FxHashMap;

use super::{
    files::{Entry, Files},
    named::Attributes,
    tables,
};
use crate::{
    DatasetBuilder, Result,
    error::{ensure, invalid},
    text::quoted,
};

/// Reads files of a graph each, named after them, and the `graphs.csv` beside them if there is one.
pub(super) fn read_documents(
    files: &Files,
    documents: &[&Entry],
    builder: &mut DatasetBuilder,
    read: fn(&Entry, &mut DatasetBuilder, &mut Attributes) -> Result<()>,
) -> Result<()> {
    let whole = builder.place.clone();
    let mut attributes = Attributes::default();
    let mut by_name = FxHashMap::default();
    for entry in documents {
        let first = builder.heads.len();
        builder.place = crate::error::Place::file(&entry.shown);
        read(entry, builder, &mut attributes)?;
        builder.place.line = 0;
        ensure!(builder.heads.len() > first, "there is no graph in this file");
        if let [only] = &mut builder.heads[first..] {
            only.id = entry.stem().to_owned();
            by_name.insert(entry.name.clone(), first);
        }
    }
    let folder = &documents[0].folder;
    let table =
        files.0.iter().find(|e| tables::is_table(e, "graphs") && folder.starts_with(&e.folder));
    if let Some(table) = table {
        by_name.extend(builder.heads.iter().zip(0..).map(|(head, graph)| (head.id.clone(), graph)));
        tables::read_graphs(table, builder, &mut attributes, |_, id| {
            by_name
                .get(id)
                .copied()
                .ok_or_else(|| invalid!("there is no file for the graph {}", quoted(id)))
        })?;
    }
    builder.place = whole;
    attributes.check_target(builder)
}
