//! Graphs that a program hands over, in place of a file.

use super::{DatasetBuilder, Declared, Rows, arrays::GraphArrays, draft::Cell, read_smiles};
use crate::{
    Kind, Part, Result,
    column::Side,
    dataset::Listing,
    error::{Place, ensure},
    text::counted,
    token::Typed,
};

/// A graph for [`DatasetBuilder::add`]. Each list of rows is empty, or has a row per node or edge.
///
/// It may gain fields, so end a literal with `..NewGraph::default()`.
#[derive(Clone, Debug, Default)]
pub struct NewGraph {
    /// By default its position from 0.
    pub id: Option<String>,
    /// Its class.
    pub label: Option<String>,
    /// The part of a fixed split that it belongs to.
    pub split: Option<Part>,
    /// Graphs of one group stay on one side of every split.
    pub group: Option<String>,
    /// The number of nodes.
    pub nodes: usize,
    /// Pairs of nodes, numbered from 0, in either or both directions; with `data.directed`, the source first.
    pub edges: Vec<(u32, u32)>,
    /// Categorical node columns; an empty text is a blank.
    pub node_labels: Vec<Vec<String>>,
    /// Numeric node columns.
    pub node_attributes: Vec<Vec<f64>>,
    /// Categorical edge columns.
    pub edge_labels: Vec<Vec<String>>,
    /// Numeric edge columns.
    pub edge_attributes: Vec<Vec<f64>>,
}

impl DatasetBuilder {
    /// Adds a graph. After an error, [`Self::finish`] fails too.
    pub fn add(&mut self, graph: NewGraph) -> Result<()> {
        self.guarded(|builder| {
            let outline = GraphArrays {
                id: graph.id.as_deref(),
                label: graph.label.as_deref(),
                split: graph.split,
                group: graph.group.as_deref(),
                ..GraphArrays::new(graph.nodes, &graph.edges)
            };
            let [nodes, edges] = builder.add_outline(&outline)?;
            builder.add_rows(Side::Node, Kind::Categorical, &nodes, graph.node_labels.iter())?;
            builder.add_rows(Side::Node, Kind::Numeric, &nodes, graph.node_attributes.iter())?;
            builder.add_rows(Side::Edge, Kind::Categorical, &edges, graph.edge_labels.iter())?;
            builder.add_rows(Side::Edge, Kind::Numeric, &edges, graph.edge_attributes.iter())
        })
    }

    /// Like [`Self::add`], for a graph whose columns are flat arrays of numbers.
    pub fn add_arrays(&mut self, graph: &GraphArrays) -> Result<()> {
        self.guarded(|builder| {
            let [nodes, edges] = builder.add_outline(graph)?;
            builder.add_matrix(Side::Node, Kind::Categorical, &nodes, graph.node_labels)?;
            builder.add_matrix(Side::Node, Kind::Numeric, &nodes, graph.node_attributes)?;
            builder.add_matrix(Side::Edge, Kind::Categorical, &edges, graph.edge_labels)?;
            builder.add_matrix(Side::Edge, Kind::Numeric, &edges, graph.edge_attributes)?;
            let own = builder.heads.len() - 1..builder.heads.len();
            builder.add_matrix(Side::Graph, Kind::Categorical, &own, graph.graph_labels)?;
            builder.add_matrix(Side::Graph, Kind::Numeric, &own, graph.graph_attributes)
        })
    }

    /// Adds a molecule, with a number for each of its targets as in [`GraphArrays::targets`].
    ///
    /// ```
    /// use sshpool_data::{DatasetBuilder, TaskKind};
    ///
    /// let mut builder = DatasetBuilder::new("boiling points");
    /// builder.add_smiles("CCO", &[78.4])?;
    /// builder.add_smiles("c1ccccc1", &[80.1])?;
    /// assert_eq!(builder.finish()?.task_kind(), TaskKind::Regression);
    /// # Ok::<(), sshpool_data::Error>(())
    /// ```
    pub fn add_smiles(&mut self, smiles: &str, targets: &[f64]) -> Result<()> {
        self.is_molecules = true;
        self.guarded(|builder| {
            let graph = builder.add_molecule(None, read_smiles(smiles.trim()))?;
            builder.heads[graph].smiles = Some(smiles.trim().into());
            builder.add_numbers(graph, targets)
        })
    }

    fn add_numbers(&mut self, graph: usize, targets: &[f64]) -> Result<()> {
        if targets.is_empty() {
            return Ok(());
        }
        let texts: Vec<_> = targets.iter().map(|value| Typed::bare(value.to_string())).collect();
        let name = |at: usize| if targets.len() == 1 { "y".into() } else { at.to_string() };
        self.set_all_targets(graph, &texts, name)
    }

    /// Names the graph in an error, and remembers that it may be half added.
    pub(crate) fn guarded(&mut self, add: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let position = self.heads.len();
        self.place = Place::file(format_args!("graph {position}"));
        add(self).map_err(|error| {
            self.broken = true;
            error.at(&self.place)
        })
    }

    /// Adds all of a graph but its columns. Returns the rows of its nodes, and of its edges.
    fn add_outline(&mut self, new: &GraphArrays) -> Result<[Rows; 2]> {
        let graph = self.add_graph(new.id.map(String::from))?;
        self.set_label(graph, &Typed::string(new.label.unwrap_or_default()));
        self.add_numbers(graph, new.targets)?;
        self.set_group(graph, new.group.unwrap_or_default());
        self.heads[graph].part = new.split;
        let nodes = self.add_nodes(graph, new.nodes)?;
        ensure!(
            [0, new.nodes].contains(&new.node_names.len()),
            "there are {} for {}",
            counted(new.node_names.len(), "name"),
            counted(new.nodes, "node")
        );
        self.heads[graph].node_ids = new.node_names.iter().map(|&name| name.into()).collect();
        self.heads[graph].listing = Listing::BothWays;
        let first_edge = self.edges.len();
        for &(a, b) in new.edges {
            self.add_edge_within(&nodes, a as usize, b as usize)?;
        }
        Ok([nodes, first_edge..self.edges.len()])
    }

    fn add_matrix<T: Cell>(
        &mut self,
        side: Side,
        kind: Kind,
        rows: &Rows,
        values: &[T],
    ) -> Result<()> {
        ensure!(
            values.len().is_multiple_of(rows.len()),
            "`{}` has {}, which do not make a row for each of {}",
            side.block(kind),
            counted(values.len(), "number"),
            counted(rows.len(), &side.to_string())
        );
        let width = values.len().checked_div(rows.len()).unwrap_or(0);
        self.add_rows(side, kind, rows, values.chunks(width.max(1)))
    }

    fn add_rows<T: Cell>(
        &mut self,
        side: Side,
        kind: Kind,
        rows: &Rows,
        values: impl ExactSizeIterator<Item = impl AsRef<[T]>>,
    ) -> Result<()> {
        let block = side.block(kind);
        self.expect_rows(side, block, rows, values.len())?;
        let table = &mut self.tables[side as usize];
        for (row, cells) in rows.clone().zip(values) {
            let cells = cells.as_ref();
            for (column, cell) in
                table.block(block, Declared::Format(kind), cells.len())?.zip(cells)
            {
                cell.put(table.column_for(column, row)?, row, &self.place)?;
            }
        }
        Ok(())
    }
}
