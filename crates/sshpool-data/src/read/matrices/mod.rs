//! Square matrices, one for each graph: text, CSV or NumPy files, or one stack of them in NumPy's.

mod layout;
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
    text::{counted, counts_up, listed, quoted, same_id, whole},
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
    let table = files.0.iter().find(|entry| tables::is_table(entry, "graphs"));
    let ids = table.map_or(Ok(Vec::new()), |table| ids_in(table, builder))?;
    // A file that the table lists must be a matrix, and reading it tells why it is none.
    let (shown, names) = (
        BTreeSet::from_iter(found.iter().map(|entry| &entry.shown)),
        BTreeSet::from_iter(ids.iter().map(String::as_str)),
    );
    let is_meant = |entry: &&Entry| shown.contains(&entry.shown) || names.contains(entry.stem());
    let (found, others): (Vec<_>, Vec<_>) = candidates(files).partition(is_meant);
    for other in others {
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
            builder.place = Place::file(&stack.shown);
            npy::each(stack, |matrix| nodes.add(matrix, builder))?;
            table.map_or(Ok(()), |table| label_stack(table, &ids, builder))?;
            builder.check_targets_seen()?;
        }
        None => {
            read_documents(files, &found, builder, |entry, builder| match npy::is_npy(entry) {
                true => npy::each(entry, |matrix| nodes.add(matrix, builder)),
                false => nodes.add(text::read(entry, builder)?, builder),
            })?
        }
    }
    nodes.warn_of_gaps(builder);
    Ok(())
}

impl DatasetBuilder {
    /// Adds square matrices that share their nodes: each row by row, with a name for each node or none.
    pub fn add_matrices<'a>(
        &mut self,
        matrices: impl IntoIterator<Item = (&'a [f64], &'a [String])>,
    ) -> Result<()> {
        self.is_matrices = true;
        let mut nodes = SharedNodes::default();
        for (cells, names) in matrices {
            self.guarded(|builder| {
                let size = cells.len().isqrt();
                ensure!(
                    size * size == cells.len() && [0, size].contains(&names.len()),
                    "the matrix is not square"
                );
                nodes.add(Matrix { size, cells: cells.to_vec(), names: names.to_vec() }, builder)
            })?;
        }
        nodes.warn_of_gaps(self);
        Ok(())
    }
}

fn ids_in(table: &Entry, builder: &mut DatasetBuilder) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    sheet::rows(table, builder, ["graph"], |_, row| {
        ids.push(same_id(row.keys[0]).to_owned());
        Ok(())
    })?;
    Ok(ids)
}

/// The rows of `graphs.csv`, which have these `ids`, go with the stack's matrices in order.
fn label_stack(table: &Entry, ids: &[String], builder: &mut DatasetBuilder) -> Result<()> {
    let count = builder.heads.len();
    builder.place = Place::file(&table.shown);
    ensure!(
        ids.len() == count,
        "it lists {}, but the stack has {count}",
        counted(ids.len(), "graph")
    );
    ensure!(BTreeSet::from_iter(ids).len() == count, "some graph is listed twice");
    let mut sorted = ids.to_vec();
    sorted.sort_by_key(|id| whole(id));
    ensure!(
        counts_up(ids) || !counts_up(&sorted),
        "its ids could be positions in the stack, but they are out of order, and its rows go with \
         the matrices in order; sort it by `graph`, or if it is in order, put a letter before each id"
    );
    let mut positions = 0..count;
    tables::read_graphs(table, builder, |builder, id| {
        let graph = positions.next().ok_or_else(|| invalid!("the file has changed"))?;
        builder.heads[graph].id = id.to_owned();
        Ok(graph)
    })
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
    /// The first number on a diagonal.
    diagonal: Option<f64>,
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
        Ok(Self { size: Some((names.len(), table.shown.clone())), names, ..Self::default() })
    }

    fn add(&mut self, mut matrix: Matrix, builder: &mut DatasetBuilder) -> Result<()> {
        let (size, first) = self.size.get_or_insert((matrix.size, builder.place.file.to_string()));
        ensure!(
            matrix.size == *size,
            "this matrix has {}, but {first} has {size}; all must have the same nodes",
            counted(matrix.size, "node")
        );
        check_distinct(&matrix.names)?;
        let are_made_up = counts_up(&matrix.names)
            && !self.names.is_empty()
            && !self.lacks(&matrix.names).is_empty();
        if matrix.names.is_empty() || are_made_up {
            matrix.names.clone_from(&self.names);
        } else if self.names.is_empty() {
            self.names.clone_from(&matrix.names);
            let names: Vec<_> = self.names.iter().map(|name| name.as_str().into()).collect();
            builder.heads.iter_mut().for_each(|head| head.node_ids.clone_from(&names));
        }
        let new = self.lacks(&matrix.names);
        ensure!(
            new.is_empty(),
            "this matrix names {}, which earlier files lack; all must have the same nodes",
            listed(new)
        );
        self.gaps += matrix.gaps();
        matrix.add_to(builder, &mut self.diagonal)
    }

    fn warn_of_gaps(&self, builder: &mut DatasetBuilder) {
        if self.gaps > 0 {
            let gaps = counted(self.gaps, "cell");
            builder.warn(format!("{gaps} without a number, such as NaN; they make no edge"));
        }
    }

    fn lacks<'a>(&self, names: &'a [String]) -> Vec<&'a String> {
        let known = BTreeSet::from_iter(&self.names);
        names.iter().filter(|name| !known.contains(name)).collect()
    }
}

fn check_distinct(names: &[String]) -> Result<()> {
    let mut seen = BTreeSet::new();
    match names.iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(invalid!("two nodes have the name {}", quoted(name))),
        None => Ok(()),
    }
}
