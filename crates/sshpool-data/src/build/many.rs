//! Many graphs at once, as the flat columns that numerical libraries hold.

use super::{DatasetBuilder, Declared, Rows, draft::Cell};
use crate::{
    Kind, Result,
    column::Side,
    dataset::Listing,
    error::{Place, ensure, invalid},
    text::{counted, number_label, quoted, same_id},
    token::Typed,
};

/// Graphs for [`DatasetBuilder::add_many`], one after another in every list.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ManyGraphs<'a> {
    /// For each graph, its numbers of nodes and of listed edges.
    pub sizes: Vec<[usize; 2]>,
    /// An id for each graph, or none.
    pub ids: &'a [String],
    /// The source and the target of each edge, numbered from 0 in its graph.
    pub ends: &'a [i64],
    /// Whether edges lead from source to target, if the input says so.
    pub directed: Option<bool>,
    /// An undirected edge is listed in both directions, as in `edge_index`.
    pub lists_arcs: bool,
    /// A name for each node.
    pub node_names: Option<Words<'a>>,
    /// The columns of nodes, and of edges. One that is called `node_feat`, `edge_attr` or
    /// `edge_weight` is that key of JSON Lines.
    pub columns: [Vec<NamedColumn<'a>>; 2],
}

/// A value or a vector for each row.
#[derive(Clone, Copy, Debug)]
pub struct NamedColumn<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its values.
    pub cells: Cells<'a>,
}

/// The values of a [`NamedColumn`].
#[derive(Clone, Copy, Debug)]
pub enum Cells<'a> {
    /// NaN is a blank.
    Numbers(&'a [f64]),
    /// So many numbers for each row.
    Vectors(&'a [f64], usize),
    /// Labels.
    Words(Words<'a>),
}

/// Each row's position among some texts. Any other number is a blank.
#[derive(Clone, Copy, Debug)]
pub struct Words<'a> {
    /// The texts.
    pub levels: &'a [String],
    /// One for each row.
    pub codes: &'a [i64],
}

impl<'a> Words<'a> {
    fn get(&self, row: usize) -> &'a str {
        usize::try_from(self.codes[row])
            .ok()
            .and_then(|code| self.levels.get(code))
            .map_or("", |word| word)
    }
}

impl NamedColumn<'_> {
    fn check(&self, rows: usize, side: Side) -> Result<()> {
        let is_full = match self.cells {
            Cells::Numbers(numbers) => numbers.len() == rows,
            Cells::Vectors(numbers, width) => Some(numbers.len()) == rows.checked_mul(width),
            Cells::Words(words) => words.codes.len() == rows,
        };
        ensure!(
            is_full,
            "the column {} has no row for each of {}",
            quoted(self.name),
            counted(rows, &side.to_string())
        );
        Ok(())
    }
}

impl ManyGraphs<'_> {
    fn check(&self) -> Result<()> {
        let total = |side: usize| {
            self.sizes.iter().fold(0, |sum: usize, size| sum.saturating_add(size[side]))
        };
        let rows = [total(0), total(1), self.sizes.len()];
        ensure!(Some(self.ends.len()) == rows[1].checked_mul(2), "each edge needs two ends");
        ensure!([0, rows[2]].contains(&self.ids.len()), "each graph needs an id, or none");
        ensure!(
            self.node_names.is_none_or(|names| names.codes.len() == rows[0]),
            "each node needs a name, or none"
        );
        for side in Side::BOTH {
            self.columns[side as usize]
                .iter()
                .try_for_each(|column| column.check(rows[side as usize], side))?;
        }
        Ok(())
    }
}

impl DatasetBuilder {
    /// Adds graphs without targets, which [`crate::Dataset::with_classes`] and its like then give.
    pub fn add_many(&mut self, graphs: &ManyGraphs) -> Result<()> {
        graphs.check()?;
        let mut firsts = [0, 0, 0];
        for &[nodes, edges] in &graphs.sizes {
            self.guarded(|builder| builder.add_one_of(graphs, firsts, [nodes, edges]))?;
            firsts = [firsts[0] + nodes, firsts[1] + edges, firsts[2] + 1];
        }
        Ok(())
    }

    /// Gives all graphs so far a column, which `data.graph_features` may name.
    pub fn add_graph_column(&mut self, column: &NamedColumn) -> Result<()> {
        column.check(self.heads.len(), Side::Graph)?;
        let number = |&value: &f64| {
            Typed::bare(if value.is_nan() { String::new() } else { number_label(value) })
        };
        for graph in 0..self.heads.len() {
            let values: Vec<Typed> = match column.cells {
                Cells::Numbers(numbers) => vec![number(&numbers[graph])],
                Cells::Vectors(numbers, width) => {
                    numbers[graph * width..][..width].iter().map(number).collect()
                }
                Cells::Words(words) => vec![Typed::string(words.get(graph))],
            };
            self.place = Place::file(format_args!("graph {graph}"));
            self.set_graph_column(graph, column.name, &values)
                .map_err(|error| error.at(&self.place))?;
        }
        Ok(())
    }

    /// `firsts` has the graph's first row on each side.
    fn add_one_of(
        &mut self,
        graphs: &ManyGraphs,
        firsts: [usize; 3],
        [nodes, edges]: [usize; 2],
    ) -> Result<()> {
        let graph = self.add_graph(graphs.ids.get(firsts[2]).cloned())?;
        let (own_nodes, first_edge) = (self.add_nodes(graph, nodes)?, self.edges.len());
        for &[a, b] in graphs.ends[2 * firsts[1]..][..2 * edges].as_chunks().0 {
            let node = |end: i64| {
                usize::try_from(end)
                    .map_err(|_| invalid!("an edge names node {end}, but nodes count from 0"))
            };
            self.add_edge_within(&own_nodes, node(a)?, node(b)?)?;
        }
        self.heads[graph].listing = match graphs.directed {
            _ if graphs.lists_arcs => Listing::Arcs,
            Some(true) => Listing::Directed,
            Some(false) => Listing::Undirected,
            None => Listing::Unknown,
        };
        if let Some(names) = graphs.node_names {
            self.heads[graph].node_ids =
                (firsts[0]..firsts[0] + nodes).map(|row| same_id(names.get(row)).into()).collect();
        }
        for (side, rows) in Side::BOTH.into_iter().zip([own_nodes, first_edge..self.edges.len()]) {
            for column in &graphs.columns[side as usize] {
                self.fill_column(side, column, firsts[side as usize], rows.clone())?;
            }
        }
        Ok(())
    }

    /// Copies the column's rows from `first` on into our own `rows`.
    fn fill_column(
        &mut self,
        side: Side,
        column: &NamedColumn,
        first: usize,
        rows: Rows,
    ) -> Result<()> {
        let table = &mut self.tables[side as usize];
        let (numbers, length) = match column.cells {
            Cells::Numbers(numbers) => (numbers, None),
            Cells::Vectors(numbers, width) => (numbers, Some(width)),
            Cells::Words(words) => {
                let own = table.named(column.name, Declared::Text, None)?;
                return (first..).zip(rows).try_for_each(|(from, to)| {
                    table.set(own, to, &Typed::string(words.get(from)), &self.place)
                });
            }
        };
        let width = length.unwrap_or(1);
        let own = match ["node_feat", "edge_attr", "edge_weight"]
            .into_iter()
            .find(|block| *block == column.name)
        {
            Some(block) => table.block(block, Declared::Format(Kind::Numeric), width)?.start,
            None => table.named(column.name, Declared::Nothing, length)?,
        };
        for (from, to) in (first..).zip(rows) {
            for (at, value) in
                (own..).zip(&numbers[from * width..][..width]).filter(|(_, value)| !value.is_nan())
            {
                value.put(table.column_for(at, to)?, to, &self.place)?;
            }
        }
        Ok(())
    }
}
