//! Formats that hold a graph in each file: GraphML, node-link JSON and matrices.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    files::{Entry, Files},
    parts::{are_parts, part_of},
    tables,
};
use crate::{
    DatasetBuilder, Result,
    error::{Place, ensure, invalid},
    text::quoted,
};

/// A file, and the positions of its graphs.
struct Document<'a> {
    entry: &'a Entry,
    graphs: Range<usize>,
}

/// Reads files of a graph each, named after them, and each `graphs.csv` beside or above them.
pub(super) fn read_documents(
    files: &Files,
    entries: &[&Entry],
    builder: &mut DatasetBuilder,
    mut read: impl FnMut(&Entry, &mut DatasetBuilder) -> Result<()>,
) -> Result<()> {
    let whole = builder.place.clone();
    let has_parts = are_parts(entries) && !builder.has_first_rules();
    let mut documents = Vec::new();
    for &entry in entries {
        let first = builder.heads.len();
        builder.place = Place::file(&entry.shown);
        read(entry, builder)?;
        builder.place.line = 0;
        ensure!(builder.heads.len() > first, "there is no graph in this file");
        if let [only] = &mut builder.heads[first..] {
            only.id = entry.stem().to_owned();
        }
        if has_parts {
            let heads = builder.heads[first..].iter_mut();
            heads.for_each(|head| head.part = head.part.or(part_of(entry)));
        }
        documents.push(Document { entry, graphs: first..builder.heads.len() });
    }
    let mut tables = files.0.iter().filter(|entry| tables::is_table(entry, "graphs"));
    if builder.has_first_rules() {
        if let Some(table) = tables.find(|table| entries[0].folder.starts_with(&table.folder)) {
            read_table(table, &Vec::from_iter(&documents), builder)?;
        }
    } else {
        for table in tables {
            let is_below = |document: &&Document| document.entry.folder.starts_with(&table.folder);
            match &Vec::from_iter(documents.iter().filter(is_below))[..] {
                [] => builder.warn_unused("file", &table.path()),
                below => read_table(table, below, builder)?,
            }
        }
        add_folders_to_ids(&documents, builder);
    }
    builder.place = whole;
    builder.check_targets_seen()
}

/// Reads a `graphs.csv`, which names a graph by its id or its file, with or without the folders.
fn read_table(table: &Entry, documents: &[&Document], builder: &mut DatasetBuilder) -> Result<()> {
    let mut by_name: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for Document { entry, graphs } in documents {
        let folders = entry.folder.strip_prefix(&table.folder).unwrap_or_default();
        for graph in graphs.clone() {
            let file = (graphs.len() == 1).then_some(&entry.name);
            for name in file.into_iter().chain([&builder.heads[graph].id]) {
                by_name.entry(name.clone()).or_default().push(graph);
                by_name.entry(format!("{folders}{name}")).or_default().push(graph);
            }
        }
    }
    tables::read_graphs(table, builder, |builder, id| {
        let graphs = by_name.get(id).or_else(|| by_name.get(&id.replace('\\', "/")));
        let graphs =
            graphs.ok_or_else(|| invalid!("there is no file for the graph {}", quoted(id)))?;
        let last = graphs[graphs.len() - 1];
        ensure!(
            graphs[0] == last || builder.has_first_rules(),
            "several graphs are named {}; name each with its folder, as in `train/{}`, or give \
             each folder a graphs.csv of its own",
            quoted(id),
            quoted(id).trim_matches('`')
        );
        Ok(last)
    })
}

/// Where several folders use the same names, a graph's id says which folder is meant.
fn add_folders_to_ids(documents: &[Document], builder: &mut DatasetBuilder) {
    let ids: FxHashSet<_> = builder.heads.iter().map(|head| &head.id).collect();
    if ids.len() == builder.heads.len() {
        return;
    }
    // A zip often wraps everything in one more folder.
    let first = &documents[0].entry.folder;
    let mut wrappers = first.rmatch_indices('/').map(|(end, _)| &first[..=end]);
    let wraps_all = |wrapper: &&str| documents.iter().all(|d| d.entry.folder.starts_with(wrapper));
    let shared = wrappers.find(wraps_all).map_or(0, str::len);
    for Document { entry, graphs } in documents {
        for head in &mut builder.heads[graphs.clone()] {
            head.id.insert_str(0, &entry.folder[shared..]);
        }
    }
}
