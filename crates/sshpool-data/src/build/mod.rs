//! The one builder that every reader feeds, so that all formats share their checks and messages.

mod finish;
mod table;

use serde::{Deserialize, Serialize};

pub(crate) use table::{Declared, Table, Trained};

use crate::{
    Dataset, Kind, Part, Result,
    column::Side,
    dataset::Head,
    error::{Place, ensure, invalid},
    limits,
    text::{counted, means_missing, number, quoted, same_label},
};

/// How to read the columns of a data set: the `[data]` table of a config.
///
/// A name stands for a column (`node_feat.0`) or for a whole vector (`node_feat`).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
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

/// What readers call.
impl DatasetBuilder {
    pub(crate) fn add_graph(&mut self, id: Option<String>) -> Result<usize> {
        let graph = self.heads.len();
        limits::GRAPHS.check(graph + 1)?;
        let id = id.unwrap_or_else(|| (self.earlier + graph).to_string());
        self.heads.push(Head { id, ..Head::default() });
        self.sizes.push(0);
        Ok(graph)
    }

    pub(crate) fn set_label(&mut self, graph: usize, text: &str) -> Result<()> {
        let label = same_label(text);
        ensure!(
            number(&label).is_none_or(|value| value.fract() == 0.0),
            "the label {} is fractional, but a graph has one class and regression is not \
             supported; --target picks the column that holds the class",
            quoted(text)
        );
        let blank = label.is_empty() || label.eq_ignore_ascii_case("nan");
        self.heads[graph].label = (!blank).then_some(label);
        Ok(())
    }

    /// Sets the label from a list of unnamed targets, of which `--target` picks one by position.
    pub(crate) fn set_targets<T: AsRef<str>>(&mut self, graph: usize, targets: &[T]) -> Result<()> {
        let count = targets.len();
        let chosen = match (&self.config.target, targets) {
            (_, []) => return Ok(()),
            (None, [only]) => only,
            (Some(_), [only]) if self.predicting => only,
            (None, _) if self.predicting => return Ok(()),
            (None, _) => Err(invalid!(
                "there are several targets ({count}), but a graph has one class; \
                 --target 0 to --target {} picks one",
                count - 1
            ))?,
            (Some(target), _) => {
                let index = target.strip_prefix("y.").unwrap_or(target).parse::<usize>().ok();
                index.and_then(|index| targets.get(index)).ok_or_else(|| {
                    let (target, count) = (quoted(target), counted(count, "target"));
                    invalid!("there is no target {target}, only {count} numbered from 0")
                })?
            }
        };
        self.set_label(graph, chosen.as_ref())
    }

    pub(crate) fn set_split(&mut self, graph: usize, text: &str) -> Result<()> {
        self.heads[graph].part = match text.trim().to_lowercase().as_str() {
            "train" | "training" => Some(Part::Train),
            "valid" | "validation" | "val" | "dev" => Some(Part::Valid),
            "test" | "testing" => Some(Part::Test),
            _ if text.trim().is_empty() || means_missing(text.trim()) => None,
            _ => Err(invalid!("the split {} is not train, valid or test", quoted(text)))?,
        };
        Ok(())
    }

    pub(crate) fn set_group(&mut self, graph: usize, text: &str) {
        let group = crate::text::same_id(text);
        self.heads[graph].group = (!group.is_empty()).then(|| group.to_owned());
    }

    pub(crate) fn add_nodes(&mut self, graph: usize, count: usize) -> Result<Rows> {
        let first = self.owners.len();
        limits::GRAPH_NODES.check(self.sizes[graph].saturating_add(count))?;
        limits::NODES.check(first + count)?;
        self.sizes[graph] += count;
        self.owners.resize(first + count, graph as u32);
        Ok(first..first + count)
    }

    /// Adds a node under the user's own id. A graph has such ids for all its nodes or for none.
    pub(crate) fn add_named_node(&mut self, graph: usize, id: &str) -> Result<usize> {
        self.heads[graph].node_ids.push(id.into());
        Ok(self.add_nodes(graph, 1)?.start)
    }

    /// Lists an edge between two nodes that exist, and returns its row.
    pub(crate) fn add_edge(&mut self, a: usize, b: usize) -> Result<usize> {
        let graph = |node: usize| quoted(&self.heads[self.owners[node] as usize].id);
        ensure!(
            self.owners[a] == self.owners[b],
            "this edge joins two graphs, {} and {}",
            graph(a),
            graph(b)
        );
        limits::EDGES.check(self.edges.len() + 1)?;
        self.edges.push((a.min(b) as u64) << 32 | a.max(b) as u64);
        Ok(self.edges.len() - 1)
    }

    /// Lists an edge between two of `nodes`, which it numbers from 0.
    pub(crate) fn add_edge_within(&mut self, nodes: &Rows, a: usize, b: usize) -> Result<usize> {
        ensure!(
            a.max(b) < nodes.len(),
            "an edge names node {}, but the graph has {}, numbered from 0",
            a.max(b),
            counted(nodes.len(), "node")
        );
        self.add_edge(nodes.start + a, nodes.start + b)
    }

    /// The number of nodes, or of listed edges, so far.
    pub(crate) fn row_count(&self, side: Side) -> usize {
        [self.owners.len(), self.edges.len()][side as usize]
    }

    /// Checks that a graph gives a block of columns for all its `rows`, if any graph gives it.
    pub(crate) fn expect_rows(
        &mut self,
        side: Side,
        block: &str,
        rows: &Rows,
        given: usize,
    ) -> Result<()> {
        let known = self.tables[side as usize].has_block(block);
        ensure!(
            given == rows.len() || given == 0 && !known,
            "`{block}` has {} for {}",
            counted(given, "row"),
            counted(rows.len(), &side.to_string())
        );
        ensure!(
            given == 0 || known || rows.start == 0,
            "this graph has `{block}`, but the graphs before it have none"
        );
        Ok(())
    }

    /// Fills one row of the unnamed columns `block.0`, `block.1` and so on.
    pub(crate) fn set_row<T: AsRef<str>>(
        &mut self,
        side: Side,
        block: &'static str,
        declared: Declared,
        row: usize,
        cells: &[T],
    ) -> Result<()> {
        let table = &mut self.tables[side as usize];
        for (column, cell) in table.block(block, declared, cells.len())?.zip(cells) {
            table.set(column, row, cell.as_ref(), &self.place)?;
        }
        Ok(())
    }

    /// Fills one cell of a named column.
    pub(crate) fn set_cell(
        &mut self,
        side: Side,
        name: &str,
        declared: Declared,
        row: usize,
        text: &str,
    ) -> Result<()> {
        let table = &mut self.tables[side as usize];
        let column = table.column(name, declared)?;
        table.set(column, row, text, &self.place)
    }

    /// Notes something once, however often it happens.
    pub(crate) fn warn(&mut self, warning: String) {
        const MOST: usize = 50;
        if self.warnings.len() < MOST && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}
