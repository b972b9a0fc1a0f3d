//! Graphs as `python/sshpool/_source.py` hands them over.

#![expect(clippy::large_enum_variant, reason = "a call makes one of each, and pyo3 fills no Box")]

use anyhow::Result;
use numpy::{Element, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use sshpool_fit::data::{Cells, ManyGraphs, NamedColumn, Words};
use sshpool_fit::{Dataset, DatasetBuilder};

/// A copy, as Python may change its array while a worker reads.
pub fn flat<T: Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    Ok(array.extract::<PyReadonlyArrayDyn<T>>()?.as_array().iter().copied().collect())
}

#[derive(FromPyObject)]
pub enum Source {
    Path(String),
    Memory(Memory),
}

#[derive(FromPyObject)]
pub struct Memory {
    graphs: Graphs,
    graph_columns: Vec<Column>,
}

#[derive(FromPyObject)]
enum Graphs {
    Molecules { smiles: Vec<String> },
    Matrices { matrices: Vec<Matrix> },
    Lists(Lists),
}

#[derive(FromPyObject)]
struct Matrix {
    #[pyo3(from_py_with = flat)]
    cells: Vec<f64>,
    names: Vec<String>,
}

#[derive(FromPyObject)]
struct Lists {
    sizes: Vec<[usize; 2]>,
    ids: Vec<String>,
    #[pyo3(from_py_with = flat)]
    ends: Vec<i64>,
    directed: Option<bool>,
    lists_arcs: bool,
    node_names: Option<Column>,
    node_columns: Vec<Column>,
    edge_columns: Vec<Column>,
}

/// It has `numbers`, or else `levels` and `codes`.
#[derive(FromPyObject)]
struct Column {
    name: String,
    #[pyo3(from_py_with = flat)]
    numbers: Vec<f64>,
    width: Option<usize>,
    levels: Vec<String>,
    #[pyo3(from_py_with = flat)]
    codes: Vec<i64>,
}

impl Column {
    fn words(&self) -> Words<'_> {
        Words { levels: &self.levels, codes: &self.codes }
    }

    fn view(&self) -> NamedColumn<'_> {
        let cells = match self.width {
            _ if !self.codes.is_empty() => Cells::Words(self.words()),
            Some(width) => Cells::Vectors(&self.numbers, width),
            None => Cells::Numbers(&self.numbers),
        };
        NamedColumn { name: &self.name, cells }
    }
}

impl Lists {
    fn view(&self) -> ManyGraphs<'_> {
        let mut graphs = ManyGraphs::default();
        (graphs.sizes, graphs.ids, graphs.ends) = (self.sizes.clone(), &self.ids, &self.ends);
        (graphs.directed, graphs.lists_arcs) = (self.directed, self.lists_arcs);
        graphs.node_names = self.node_names.as_ref().map(Column::words);
        graphs.columns = [&self.node_columns, &self.edge_columns]
            .map(|side| side.iter().map(Column::view).collect());
        graphs
    }
}

impl Memory {
    pub fn build(self, mut builder: DatasetBuilder) -> Result<Dataset> {
        match &self.graphs {
            Graphs::Molecules { smiles } => {
                smiles.iter().try_for_each(|smiles| builder.add_smiles(smiles, &[]))?
            }
            Graphs::Matrices { matrices } => {
                builder.add_matrices(
                    matrices.iter().map(|matrix| (&matrix.cells[..], &matrix.names[..])),
                )?;
            }
            Graphs::Lists(lists) => builder.add_many(&lists.view())?,
        }
        for column in &self.graph_columns {
            builder.add_graph_column(&column.view())?;
        }
        Ok(builder.finish()?)
    }
}
