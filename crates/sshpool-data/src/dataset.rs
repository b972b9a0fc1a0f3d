//! Graphs and data sets, as they are after reading.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use sha2::{Digest, Sha256};

use crate::{
    Adjacency, DataConfig, Result,
    column::{Column, Side, Values},
    error::ensure,
    text::{listed, quoted},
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
    /// Its first row in the node columns, and in the edge columns.
    pub(crate) first_rows: [usize; 2],
    /// Costly, and wanted again by every fit.
    pub(crate) clustering: OnceLock<Box<[f32]>>,
}

/// What the input says about a graph besides its edges and columns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Head {
    pub id: String,
    pub label: Option<String>,
    pub part: Option<Part>,
    pub group: Option<String>,
    /// Empty where the input numbers its nodes, from `first_node_id`.
    pub node_ids: Vec<Box<str>>,
    pub first_node_id: usize,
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

    /// Its entry in the data's `split` column.
    pub fn part(&self) -> Option<Part> {
        self.head.part
    }

    /// Its entry in the data's `group` column.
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

    /// Its rows in the columns of `side`. Edges come in the order of [`Adjacency::edges`].
    pub(crate) fn rows(&self, side: Side) -> Range<usize> {
        let first = self.first_rows[side as usize];
        first..first + [self.node_count(), self.adjacency.edge_count()][side as usize]
    }
}

/// What reading did to make the graphs simple.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Repairs {
    pub self_loops: usize,
    /// Listings of an edge after its first, in either direction.
    pub merged: usize,
    /// Edges whose listings differ in some column.
    pub disagreeing: usize,
}

/// Every graph of an input in its order, also those without a label or without nodes.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub(crate) name: String,
    pub(crate) format: &'static str,
    pub(crate) graphs: Vec<Graph>,
    pub(crate) classes: Vec<String>,
    /// For nodes and for edges; the categorical ones first.
    pub(crate) columns: [Vec<Column>; 2],
    pub(crate) config: DataConfig,
    pub(crate) repairs: Repairs,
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

    /// The classes of the usable graphs: ascending, by number where all are numbers.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The position of a graph's label in [`Self::classes`].
    pub fn class_of(&self, graph: usize) -> Option<usize> {
        self.graphs.get(graph)?.class
    }

    /// The positions of the graphs that have a label and nodes.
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

    /// Fails unless the usable graphs have two classes or more.
    pub fn check_trainable(&self) -> Result<()> {
        let name = quoted(&self.name);
        ensure!(
            !self.classes.is_empty(),
            "{name} has no labelled graph with nodes; {}",
            self.class_hint.as_deref().unwrap_or("--target names the column that holds the class")
        );
        ensure!(
            self.classes.len() > 1,
            "{name} has only one class, {}; training needs two or more",
            listed(&self.classes)
        );
        Ok(())
    }

    pub(crate) fn is_usable(&self, graph: usize) -> bool {
        self.graphs[graph].class.is_some() && self.graphs[graph].node_count() > 0
    }

    pub(crate) fn columns(&self, side: Side) -> &[Column] {
        &self.columns[side as usize]
    }

    /// The number of nodes, or of edges, in all graphs.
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
