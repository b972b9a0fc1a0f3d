//! Square matrices, one for each graph: text, CSV or NumPy files, or one stack of them in NumPy's.

mod matrix;
mod npy;
mod text;

use std::collections::BTreeSet;

use matrix::Matrix;
pub(super) use npy::is_stack;

use super::{
    Format,
    documents::read_documents,
    files::{Entry, Files},
    sheet, tables,
};
use crate::{
    DatasetBuilder, Result,
    error::{Place, ensure, invalid},
    text::{counted, listed, quoted, same_id, whole},
};

pub(super) const FORMATS: [Format; 1] = [Format { name: "matrices", find, read }];
const EXTENSIONS: [&str; 4] = ["npy", "txt", "csv", "tsv"];

/// Whether a file that stands alone is a square matrix, and so no table without its header.
pub(super) fn is_matrix(entry: &Entry) -> Result<bool> {
    Ok(npy::is_npy(entry) || text::begins_like_one(&entry.head()?) && text::is_about_square(entry)?)
}

fn candidates(files: &Files) -> impl Iterator<Item = &Entry> {
    let is_table = |entry: &Entry| tables::NAMES.iter().any(|name| tables::is_table(entry, name));
    files.with_extension(&EXTENSIONS).filter(move |entry| !is_table(entry))
}

fn find(files: &Files) -> Result<Vec<&Entry>> {
    let mut found = Vec::new();
    for entry in candidates(files) {
        if npy::is_npy(entry) || text::begins_like_one(&entry.head()?) {
            found.push(entry);
        }
    }
    Ok(found)
}

fn read(files: &Files, found: &[&Entry], builder: &mut DatasetBuilder) -> Result<()> {
    builder.is_matrices = true;
    let shown: BTreeSet<_> = found.iter().map(|entry| &entry.shown).collect();
    for other in candidates(files).filter(|entry| !shown.contains(&entry.shown)) {
        builder.warn(format!("{} is no matrix of numbers, and is not used", other.shown));
    }
    let mut nodes = SharedNodes::listed_in(files, builder)?;
    match found.iter().find(|entry| is_stack(entry)) {
        Some(stack) => {
            let others = found.iter().filter(|other| other.shown != stack.shown);
            others.for_each(|other| builder.warn_unused("file", &other.path()));
            ensure!(
                found.iter().filter(|entry| is_stack(entry)).count() == 1,
                "there are several stacks of matrices here; name one of them"
            );
            read_stack(files, stack, &mut nodes, builder)?;
        }
        None => read_documents(files, found, builder, |entry, builder| match npy::is_npy(entry) {
            true => npy::each(entry, |matrix| nodes.add(matrix, builder)),
            false => nodes.add(text::read(entry, builder)?, builder),
        })?,
    }
    if nodes.gaps > 0 {
        let gaps = counted(nodes.gaps, "cell");
        builder.warn(format!("{gaps} without a number, such as NaN; they make no edge"));
    }
    Ok(())
}

/// The rows of `graphs.csv` go with the matrices in order, unless their ids are the positions from 0.
fn read_stack(
    files: &Files,
    stack: &Entry,
    nodes: &mut SharedNodes,
    builder: &mut DatasetBuilder,
) -> Result<()> {
    builder.place = Place::file(&stack.shown);
    npy::each(stack, |matrix| nodes.add(matrix, builder))?;
    if let Some(table) = files.0.iter().find(|entry| tables::is_table(entry, "graphs")) {
        let mut ids = Vec::new();
        sheet::rows(table, builder, ["graph"], |_, row| {
            ids.push(same_id(row.keys[0]).to_owned());
            Ok(())
        })?;
        let count = builder.heads.len();
        ensure!(
            ids.len() == count,
            "it lists {}, but {} has {count}",
            counted(ids.len(), "graph"),
            stack.name
        );
        ensure!(BTreeSet::from_iter(&ids).len() == count, "some graph is listed twice");
        let positions: Option<Vec<_>> =
            ids.iter().map(|id| whole(id).filter(|&at| at < count)).collect();
        let mut positions = positions.unwrap_or_else(|| (0..count).collect()).into_iter();
        tables::read_graphs(table, builder, |builder, id| {
            let graph = positions.next().ok_or_else(|| invalid!("the file has changed"))?;
            builder.heads[graph].id = id.to_owned();
            Ok(graph)
        })?;
    }
    builder.check_targets_seen()
}

/// The nodes that all matrices have.
#[derive(Default)]
struct SharedNodes {
    /// Their number, and the file that showed it.
    size: Option<(usize, String)>,
    /// Their names, if a file so far has any.
    names: Vec<String>,
    /// The cells off the diagonals that hold no number.
    gaps: usize,
}

impl SharedNodes {
    /// With the names in `nodes.csv`, if there is one.
    fn listed_in(files: &Files, builder: &mut DatasetBuilder) -> Result<Self> {
        let Some(table) = files.0.iter().find(|entry| tables::is_table(entry, "nodes")) else {
            return Ok(Self::default());
        };
        let mut names = Vec::new();
        sheet::rows(table, builder, ["node"], |builder, row| {
            row.others.iter().for_each(|(name, _)| builder.warn_unused("node column", name));
            names.push(same_id(row.keys[0]).to_owned());
            Ok(())
        })?;
        check_distinct(&names)?;
        Ok(Self { size: Some((names.len(), table.shown.clone())), names, gaps: 0 })
    }

    fn add(&mut self, mut matrix: Matrix, builder: &mut DatasetBuilder) -> Result<()> {
        let (size, first) = self.size.get_or_insert((matrix.size, builder.place.file.to_string()));
        ensure!(
            matrix.size == *size,
            "this matrix has {}, but {first} has {size}; all must have the same nodes",
            counted(matrix.size, "node")
        );
        check_distinct(&matrix.names)?;
        if matrix.names.is_empty() {
            matrix.names.clone_from(&self.names);
        } else if self.names.is_empty() {
            self.names.clone_from(&matrix.names);
            let names: Vec<_> = self.names.iter().map(|name| name.as_str().into()).collect();
            builder.heads.iter_mut().for_each(|head| head.node_ids.clone_from(&names));
        }
        let known = BTreeSet::from_iter(&self.names);
        let new: Vec<_> = matrix.names.iter().filter(|name| !known.contains(name)).collect();
        ensure!(
            new.is_empty(),
            "this matrix names {}, which earlier files lack; all must have the same nodes",
            listed(new)
        );
        self.gaps += matrix.gaps();
        matrix.add_to(builder)
    }
}

fn check_distinct(names: &[String]) -> Result<()> {
    let mut seen = BTreeSet::new();
    match names.iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(invalid!("two nodes have the name {}", quoted(name))),
        None => Ok(()),
    }
}
