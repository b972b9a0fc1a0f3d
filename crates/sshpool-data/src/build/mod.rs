//! The one builder that every reader feeds, so that all formats share their checks and messages.

mod arrays;
mod draft;
mod edges;
mod feed;
mod finish;
mod given;
mod graph_columns;
mod many;
mod memory;
mod molecule;
mod node_names;
mod oddities;
mod table;
mod targets;

pub use arrays::GraphArrays;
pub use many::{Cells, ManyGraphs, NamedColumn, Words};
pub use memory::NewGraph;
pub(crate) use molecule::read_smiles;
pub(crate) use table::{Declared, Table, Trained};
pub(crate) use targets::{Targets, is_unmeasured, target_number};

use crate::{DataConfig, Dataset, column::Side, dataset::Head, error::Place};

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
    pub(crate) earlier: usize,
    pub(crate) heads: Vec<Head>,
    sizes: Vec<usize>,
    /// The graph of each node. Nodes are numbered across all graphs, in the order of arrival.
    owners: Vec<u32>,
    edges: Vec<edges::Edge>,
    /// The pairs of nodes whose two directions a reader has merged, though they differ.
    pub(crate) unequal_pairs: usize,
    /// For each [`Side`].
    pub(crate) tables: [Table; 3],
    /// The columns of whole graphs that are no features.
    spare: Table,
    pub(crate) targets: Targets,
    pub(crate) is_molecules: bool,
    pub(crate) is_matrices: bool,
    /// The columns of whole graphs that `data.ignore` keeps from being targets.
    pub(crate) ignored_targets: Vec<String>,
    /// The id of each molecule that has an atom of an odd valence, and which atom.
    odd_valences: Vec<(String, String)>,
    warnings: Vec<String>,
    pub(crate) class_hint: Option<String>,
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
            unequal_pairs: 0,
            tables: Side::ALL.map(|side| Table::new(side, config)),
            spare: Table::new(Side::Graph, config),
            is_matrices: false,
            targets: Targets::new(config.picked_targets()),
            is_molecules: false,
            ignored_targets: Vec::new(),
            odd_valences: Vec::new(),
            warnings: Vec::new(),
            class_hint: None,
            broken: false,
        }
    }

    /// A builder without graphs, that reads on from here with the same columns and targets.
    pub(crate) fn successor(&self) -> Self {
        Self {
            format: self.format,
            place: self.place.clone(),
            predicting: self.predicting,
            earlier: self.earlier + self.heads.len(),
            tables: self.tables.each_ref().map(Table::emptied),
            targets: self.targets.emptied(),
            is_molecules: self.is_molecules,
            ..Self::with_config(&self.name, &self.config)
        }
    }
}

/// The nodes, or the listed edges, of one graph.
pub(crate) type Rows = std::ops::Range<usize>;
