//! The one builder that every reader feeds, so that all formats share their checks and messages.

mod draft;
mod feed;
mod finish;
mod oddities;
mod table;

use serde::{Deserialize, Serialize};

pub(crate) use table::{Declared, Table, Trained};

use crate::{Dataset, Kind, Part, Result, column::Side, dataset::Head, error::Place};

/// How to read the columns of a data set: the `[data]` table of a config.
///
/// A name stands for a column (`node_feat.0`) or for a whole vector (`node_feat`).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DataConfig {
    /// Columns to one-hot, whatever the format says.
    pub categorical: Vec<String>,
    /// Columns to take as numbers, whatever the format says.
    pub numeric: Vec<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// The column that holds the class: its name, or its position from 0 among unnamed targets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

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
    /// Pairs of nodes, numbered from 0, in either or both directions.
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

/// Takes a finished chunk of a long input. Returns false when no more are wanted.
pub(crate) type ChunkSink = Box<dyn FnMut(Dataset) -> bool + Send>;

/// Makes a [`Dataset`] from graphs in memory.
///
/// ```
/// use sshpool_data::{DatasetBuilder, NewGraph};
///
/// let mut builder = DatasetBuilder::new("paths");
/// let edges = vec![(0, 1), (1, 2), (2, 1)];
/// builder.add(NewGraph { nodes: 3, edges, label: Some("short".into()), ..NewGraph::default() })?;
/// assert_eq!(builder.finish()?.graphs()[0].adjacency().edge_count(), 2);
/// # Ok::<(), sshpool_data::Error>(())
/// ```
pub struct DatasetBuilder {
    name: String,
    pub(crate) format: &'static str,
    pub(crate) config: DataConfig,
    /// Where the reader is. Errors without a place get this one.
    pub(crate) place: Place,
    /// In prediction the config may name columns that the input lacks.
    pub(crate) predicting: bool,
    pub(crate) sink: Option<ChunkSink>,
    /// The number of graphs in earlier chunks.
    earlier: usize,
    pub(crate) heads: Vec<Head>,
    sizes: Vec<usize>,
    /// The graph of each node. Nodes are numbered across all graphs, in the order of arrival.
    owners: Vec<u32>,
    /// The lower node in the high half, so that sorting brings repeats together.
    edges: Vec<u64>,
    pub(crate) tables: [Table; 2],
    warnings: Vec<String>,
    /// Set by `add` when it fails, perhaps half-way through a graph.
    broken: bool,
}

impl DatasetBuilder {
    /// An empty data set of this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self::with_config(name, &DataConfig::default())
    }

    /// Like [`Self::new`], with columns overridden as `config` says.
    pub fn with_config(name: impl Into<String>, config: &DataConfig) -> Self {
        Self {
            name: name.into(),
            format: "generated",
            config: config.clone(),
            place: Place::default(),
            predicting: false,
            sink: None,
            earlier: 0,
            heads: Vec::new(),
            sizes: Vec::new(),
            owners: Vec::new(),
            edges: Vec::new(),
            tables: Side::BOTH.map(|side| Table::new(side, config)),
            warnings: Vec::new(),
            broken: false,
        }
    }

    /// Adds a graph. After an error, [`Self::finish`] fails too.
    pub fn add(&mut self, graph: NewGraph) -> Result<()> {
        let place = Place::file(format_args!("graph {}", self.heads.len()));
        self.add_whole(graph).map_err(|error| {
            self.broken = true;
            error.at(&place)
        })
    }

    fn add_whole(&mut self, new: NewGraph) -> Result<()> {
        let graph = self.add_graph(new.id)?;
        self.set_label(graph, new.label.as_deref().unwrap_or_default())?;
        self.set_group(graph, new.group.as_deref().unwrap_or_default());
        self.heads[graph].part = new.split;
        let nodes = self.add_nodes(graph, new.nodes)?;
        let first_edge = self.edges.len();
        for &(a, b) in &new.edges {
            self.add_edge_within(&nodes, a as usize, b as usize)?;
        }
        let edges = first_edge..self.edges.len();
        self.add_rows(Side::Node, Kind::Categorical, &nodes, &new.node_labels)?;
        self.add_rows(Side::Node, Kind::Numeric, &nodes, &new.node_attributes)?;
        self.add_rows(Side::Edge, Kind::Categorical, &edges, &new.edge_labels)?;
        self.add_rows(Side::Edge, Kind::Numeric, &edges, &new.edge_attributes)
    }

    fn add_rows<T: ToString>(
        &mut self,
        side: Side,
        kind: Kind,
        rows: &Rows,
        values: &[Vec<T>],
    ) -> Result<()> {
        let block = side.block(kind);
        self.expect_rows(side, block, rows, values.len())?;
        for (row, values) in rows.clone().zip(values) {
            let cells: Vec<_> = values.iter().map(T::to_string).collect();
            self.set_row(side, block, Declared::Format(kind), row, &cells)?;
        }
        Ok(())
    }
}

/// The nodes, or the listed edges, of one graph.
pub(crate) type Rows = std::ops::Range<usize>;
