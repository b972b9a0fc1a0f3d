//! Graphs and data sets, as they are after reading.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use sha2::{Digest, Sha256};

use crate::{
    Adjacency, DataConfig, Result, TaskKind,
    column::{Column, Side, Values},
    error::ensure,
    losses::Losses,
    summary::differ,
    text::{is_digits, listed, quoted},
};

/// The part of a split that the data itself puts a graph in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Fits the weights.
    Train,
    /// Chooses the epoch and the config.
    Valid,
    /// Scores the result.
    Test,
}

impl Part {
    /// `train`, `valid` or `test`.
    pub fn name(self) -> &'static str {
        ["train", "valid", "test"][self as usize]
    }

    /// The part that a word such as `Validation` names.
    pub(crate) fn named(word: &str) -> Option<Self> {
        match word.to_lowercase().as_str() {
            "train" | "training" => Some(Self::Train),
            "valid" | "validation" | "val" | "dev" => Some(Self::Valid),
            "test" | "testing" => Some(Self::Test),
            _ => None,
        }
    }
}

/// One graph. Its columns are kept by its [`Dataset`].
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) head: Head,
    pub(crate) class: Option<usize>,
    pub(crate) adjacency: Arc<Adjacency>,
    /// Its first row in the columns of each [`Side`].
    pub(crate) first_rows: [usize; 3],
    /// Costly, and wanted again by every fit.
    pub(crate) clustering: OnceLock<Box<[f32]>>,
}

/// What the input says about a graph besides its edges and columns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Head {
    pub id: String,
    pub label: Option<String>,
    /// NaN is not measured. A finished data set has labels or these, never both.
    pub targets: Vec<f64>,
    pub smiles: Option<Box<str>>,
    /// The same for every spelling of one molecule.
    pub molecule: Option<u64>,
    /// It could not be read, and so has no nodes.
    pub is_skipped: bool,
    pub part: Option<Part>,
    pub group: Option<String>,
    /// Empty where the input numbers its nodes, from `first_node_id`.
    pub node_ids: Vec<Box<str>>,
    pub first_node_id: usize,
    pub listing: Listing,
}

/// What the input means by listing an edge from one node to another.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Listing {
    /// It does not say.
    #[default]
    Unknown,
    /// It calls the graph directed.
    Directed,
    /// It calls the graph undirected.
    Undirected,
    /// It lists an undirected edge in both directions, so one alone is an arc, as in `edge_index`.
    Arcs,
    /// It should list both directions, but one alone is common enough, as in TU.
    BothWays,
}

impl Graph {
    /// The input's own id, or else the graph's position from 0.
    pub fn id(&self) -> &str {
        &self.head.id
    }

    /// The name of its class, if it has one.
    pub fn label(&self) -> Option<&str> {
        self.head.label.as_deref()
    }

    /// Its number for each of [`Dataset::target_names`]; NaN where that is not measured.
    pub fn targets(&self) -> &[f64] {
        &self.head.targets
    }

    /// Its SMILES, as the input has it.
    pub fn smiles(&self) -> Option<&str> {
        self.head.smiles.as_deref()
    }

    /// Whether it could not be read, and `data.skip_bad` left it without nodes.
    pub fn is_skipped(&self) -> bool {
        self.head.is_skipped
    }

    /// Whether any of [`Self::targets`] is measured.
    pub(crate) fn has_numbers(&self) -> bool {
        self.targets().iter().any(|value| !value.is_nan())
    }

    /// Its entry in the data's `split` column.
    pub fn part(&self) -> Option<Part> {
        self.head.part
    }

    /// Its entry in the data's `group` column, or what `data.group_by` names.
    pub fn group(&self) -> Option<&str> {
        self.head.group.as_deref()
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.adjacency.node_count()
    }

    /// Its edges.
    pub fn adjacency(&self) -> &Arc<Adjacency> {
        &self.adjacency
    }

    /// What the input calls the node at this position.
    pub fn node_id(&self, node: usize) -> String {
        let number = || (self.head.first_node_id + node).to_string();
        self.head.node_ids.get(node).map_or_else(number, |id| id.to_string())
    }

    /// Whether its nodes have no ids but numbers.
    pub(crate) fn has_bare_numbers(&self) -> bool {
        self.head.node_ids.iter().all(|id| is_digits(id))
    }

    /// Its rows in the columns of `side`. Edges come in the order of [`Adjacency::kept_edges`].
    pub(crate) fn rows(&self, side: Side) -> Range<usize> {
        let first = self.first_rows[side as usize];
        first..first + [self.node_count(), self.adjacency.kept_edge_count(), 1][side as usize]
    }
}

/// Every graph of an input in its order, also those without a label or without nodes.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub(crate) name: String,
    pub(crate) format: &'static str,
    pub(crate) graphs: Vec<Graph>,
    pub(crate) task: TaskKind,
    pub(crate) classes: Vec<String>,
    pub(crate) target_names: Vec<String>,
    /// The targets that the config named, or that the reader chose by their names.
    pub(crate) picked: Vec<String>,
    pub(crate) is_molecules: bool,
    pub(crate) is_matrices: bool,
    /// For each [`Side`]; the categorical ones first.
    pub(crate) columns: [Vec<Column>; 3],
    /// The columns of whole graphs that are no features, for the audit to look at.
    pub(crate) spare_columns: Vec<Column>,
    pub(crate) config: DataConfig,
    pub(crate) losses: Losses,
    pub(crate) warnings: Vec<String>,
    /// Where the classes may be, if the reader found none and has an idea.
    pub(crate) class_hint: Option<String>,
    pub(crate) fingerprint: OnceLock<String>,
}

impl Dataset {
    /// The name it was looked up by, or its file's name without extensions.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The `[data]` settings that it was read with.
    pub fn config(&self) -> &DataConfig {
        &self.config
    }

    /// All graphs, in input order.
    pub fn graphs(&self) -> &[Graph] {
        &self.graphs
    }

    /// What its targets ask a model to learn.
    pub fn task_kind(&self) -> TaskKind {
        self.task
    }

    /// The names of its numeric targets; none if it has classes.
    pub fn target_names(&self) -> &[String] {
        &self.target_names
    }

    /// Whether it was read from SMILES or SDF.
    pub fn is_molecules(&self) -> bool {
        self.is_molecules
    }

    /// Whether it was read from square matrices.
    pub fn is_matrices(&self) -> bool {
        self.is_matrices
    }

    /// Whether its edges have a numeric column, which `features.weighted` can take.
    pub fn has_edge_numbers(&self) -> bool {
        self.columns(Side::Edge).iter().any(|column| column.kind() == crate::Kind::Numeric)
    }

    /// Each node's value in the first categorical column, such as an atom's element; or none.
    pub fn node_labels(&self, graph: &Graph) -> Vec<String> {
        let first = self.columns(Side::Node).iter().find(|c| c.kind() == crate::Kind::Categorical);
        let texts = |column: &Column| {
            Vec::from_iter(graph.rows(Side::Node).map(|row| column.text(row).into_owned()))
        };
        first.map(texts).unwrap_or_default()
    }

    /// The classes of the usable graphs: ascending, by number where all are numbers. Other tasks
    /// have none.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The position of a graph's label in [`Self::classes`].
    pub fn class_of(&self, graph: usize) -> Option<usize> {
        self.graphs.get(graph)?.class
    }

    /// The positions of the graphs that have nodes, and a class or a measured target.
    pub fn usable(&self) -> Vec<usize> {
        (0..self.graphs.len()).filter(|&graph| self.is_usable(graph)).collect()
    }

    /// What was odd about the input, or left unread.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A hash of the content: not of the path, the format, or the names of graphs and columns.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| self.hash())
    }

    /// Fails unless the usable graphs have two classes or more, or a target that varies.
    pub fn check_trainable(&self) -> Result<()> {
        let name = quoted(&self.name);
        ensure!(
            (0..self.graphs.len()).any(|graph| self.is_usable(graph)),
            "{name} has no labelled graph with nodes; {}",
            self.class_hint.as_deref().unwrap_or("--target names the column to learn")
        );
        ensure!(
            self.classes.len() != 1,
            "{name} has only one class, {}; training needs two or more",
            listed(&self.classes)
        );
        let varies = |target: usize| {
            let values = self.graphs.iter().map(|graph| graph.targets()[target]);
            differ(values.filter(|value| !value.is_nan()))
        };
        ensure!(
            self.target_names.is_empty() || (0..self.target_names.len()).any(varies),
            "{name} has only one value of each target, {:?}; training needs some that differ",
            self.graphs[self.usable()[0]].targets()
        );
        Ok(())
    }

    /// Whether the graph at this position is one of [`Self::usable`].
    pub fn is_usable(&self, graph: usize) -> bool {
        self.graphs.get(graph).is_some_and(|graph| {
            (graph.class.is_some() || graph.has_numbers()) && graph.node_count() > 0
        })
    }

    pub(crate) fn columns(&self, side: Side) -> &[Column] {
        &self.columns[side as usize]
    }

    /// The number of nodes or of edges in all graphs, or the number of graphs.
    pub(crate) fn row_count(&self, side: Side) -> usize {
        self.graphs.last().map_or(0, |graph| graph.rows(side).end)
    }

    fn hash(&self) -> String {
        // Every field follows its length, so that two contents never give the same bytes.
        let mut hash = Sha256::new();
        let mut field = |bytes: &[u8]| {
            hash.update((bytes.len() as u64).to_le_bytes());
            hash.update(bytes);
        };
        let bytes = |all: &[u32]| all.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>();
        field(&bytes(&[self.graphs.len() as u32, self.columns[0].len() as u32]));
        for graph in &self.graphs {
            for text in [graph.label(), graph.part().map(Part::name), graph.group()] {
                field(text.unwrap_or_default().as_bytes());
            }
            field(&bytes(graph.adjacency.offsets()));
            field(&bytes(graph.adjacency.targets()));
            if let Some(links) = graph.adjacency.links() {
                field(&bytes(&Vec::from_iter(links.ends().iter().flat_map(|&(a, b)| [a, b]))));
            }
            if self.is_matrices {
                graph.head.node_ids.iter().for_each(|name| field(name.as_bytes()));
            }
        }
        if self.task != TaskKind::Multiclass {
            field(self.task.name().as_bytes());
            for graph in &self.graphs {
                field(&Vec::from_iter(graph.targets().iter().flat_map(|x| x.to_le_bytes())));
            }
        }
        for column in self.columns.iter().flatten() {
            match &column.values {
                Values::Labels(labels) => {
                    field(&bytes(&[labels.levels.len() as u32]));
                    labels.levels.iter().for_each(|level| field(level.as_bytes()));
                    field(&bytes(&labels.codes));
                }
                Values::Numbers(numbers) => {
                    field(&[]);
                    field(&numbers.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>());
                }
            }
        }
        format!("{:x}", hash.finalize())
    }
}
