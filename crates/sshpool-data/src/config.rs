//! The `[data]` table.

use std::{fmt, ops::Not, str::FromStr};

use serde::{Deserialize, Serialize};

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
    /// The column to learn: its name, or its position from 0 among unnamed targets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Several such columns. If there are any, `target` is not read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// What to learn of them. By default their values decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskKind>,
    /// `scaffold`, or the column whose graphs stay on one side of every split, in place of `group`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group_by: Option<String>,
    /// Each edge leads from its source to its target, and not back.
    #[serde(skip_serializing_if = "Not::not")]
    pub directed: bool,
    /// Keep the edges from a node to itself.
    #[serde(skip_serializing_if = "Not::not")]
    pub self_loops: bool,
    /// Keep every listed edge, in place of one between any two nodes.
    #[serde(skip_serializing_if = "Not::not")]
    pub parallel_edges: bool,
    /// The columns of whole graphs that a model gets as input.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub graph_features: Vec<String>,
    /// Of a matrix, keep only the strongest edges.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_edges: Option<KeepEdges>,
    /// A molecule or line of JSON that cannot be read becomes a graph without nodes, with a warning.
    /// It is not saved.
    #[serde(skip_serializing)]
    pub skip_bad: bool,
    /// Which version of the readers' rules applies. A saved config without it has the first.
    #[serde(default = "Reading::first", skip_serializing_if = "Reading::is_first")]
    pub reading: Reading,
}

impl DataConfig {
    /// The columns to learn, if any are named.
    pub fn picked_targets(&self) -> &[String] {
        if self.targets.is_empty() { self.target.as_slice() } else { &self.targets }
    }

    /// Names the columns to learn.
    pub fn pick_targets(&mut self, names: &[String]) {
        (self.target, self.targets) = match names {
            [only] => (Some(only.clone()), Vec::new()),
            _ => (None, names.to_vec()),
        };
    }

    /// Whether graphs are more than simple and undirected, and so have [`crate::Links`].
    pub fn keeps_links(&self) -> bool {
        self.directed || self.self_loops || self.parallel_edges
    }

    /// Only the settings that hold for graphs without named columns too, such as `directed`.
    pub fn without_columns(&self) -> Self {
        let Self { directed, self_loops, parallel_edges, reading, .. } = *self;
        Self { directed, self_loops, parallel_edges, reading, ..Self::default() }
    }

    /// Whether `data.graph_features` names this column.
    pub(crate) fn is_graph_feature(&self, name: &str) -> bool {
        self.graph_features.iter().any(|pattern| crate::text::names_column(pattern.trim(), name))
    }

    /// The column that holds the groups.
    pub(crate) fn group_column(&self) -> &str {
        self.group_by.as_deref().unwrap_or("group")
    }
}

/// How many of a matrix's edges are kept. The strongest are those farthest from 0, and edges that
/// tie with the weakest of them stay too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Number", into = "serde_json::Value")]
#[non_exhaustive]
pub enum KeepEdges {
    /// This share of all pairs of nodes, written as a fraction.
    Share(f64),
    /// Those that are among so many strongest of either end, written as a whole number.
    PerNode(usize),
}

impl TryFrom<serde_json::Number> for KeepEdges {
    type Error = String;

    fn try_from(number: serde_json::Number) -> Result<Self, String> {
        match (number.as_u64(), number.as_f64()) {
            (Some(count @ 1..), _) => Ok(Self::PerNode(count as usize)),
            (None, Some(share)) if share > 0.0 && share <= 1.0 => Ok(Self::Share(share)),
            _ => Err(format!(
                "data.keep_edges is {number}, but must be a share such as 0.1, or a whole number \
                 of edges for each node"
            )),
        }
    }
}

impl From<KeepEdges> for serde_json::Value {
    fn from(keep: KeepEdges) -> Self {
        match keep {
            KeepEdges::Share(share) => share.into(),
            KeepEdges::PerNode(count) => count.into(),
        }
    }
}

/// What is to be learned of each graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TaskKind {
    /// One of some classes.
    #[default]
    Multiclass,
    /// A 0 or 1 for each of some targets.
    Multilabel,
    /// A number for each of some targets.
    Regression,
}

impl TaskKind {
    /// Its name on the command line and in configs.
    pub fn name(self) -> &'static str {
        ["multiclass", "multilabel", "regression"][self as usize]
    }
}

impl fmt::Display for TaskKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for TaskKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let all = [Self::Multiclass, Self::Multilabel, Self::Regression];
        all.into_iter().find(|task| task.name() == text).ok_or_else(|| {
            format!("unknown task `{text}`; choose from {}", all.map(Self::name).join(", "))
        })
    }
}

/// A version of the rules by which files are read, written as its number.
///
/// A model or study keeps the one that it was made with, so that its files mean what they meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
#[non_exhaustive]
pub enum Reading {
    /// That of models and studies in format 1. Among other things, it takes `"0417"` for 417.
    First = 1,
    /// The current one.
    #[default]
    Second = 2,
}

impl Reading {
    fn first() -> Self {
        Self::First
    }

    pub(crate) fn is_first(&self) -> bool {
        *self == Self::First
    }
}

impl From<Reading> for u32 {
    fn from(reading: Reading) -> Self {
        reading as Self
    }
}

impl TryFrom<u32> for Reading {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            1 => Ok(Self::First),
            2 => Ok(Self::Second),
            _ => Err(format!("data.reading is {number}, but must be 1 or 2")),
        }
    }
}
