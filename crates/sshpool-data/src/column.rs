//! Columns of nodes, edges and whole graphs, stored once for a whole data set.

use std::{borrow::Cow, cmp::Ordering, fmt};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    error::invalid,
    text::{number, number_label, quoted, sort_labels},
    token::truth,
};

/// How a column becomes features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Labels: one feature for each distinct value.
    Categorical,
    /// Attributes: one standardised feature.
    Numeric,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Categorical => "categorical",
            Self::Numeric => "numeric",
        })
    }
}

/// Whether a column describes nodes, edges or whole graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Node,
    Edge,
    Graph,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Node, Self::Edge];
    pub const ALL: [Self; 3] = [Self::Node, Self::Edge, Self::Graph];

    /// What formats without column names call the columns of this kind, before `.0`, `.1` and so on.
    pub fn block(self, kind: Kind) -> &'static str {
        match (self, kind) {
            (Self::Node, Kind::Categorical) => "node_labels",
            (Self::Node, Kind::Numeric) => "node_feat",
            (Self::Edge, Kind::Categorical) => "edge_labels",
            (Self::Edge, Kind::Numeric) => "edge_attr",
            (Self::Graph, Kind::Categorical) => "graph_labels",
            (Self::Graph, Kind::Numeric) => "graph_feat",
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Node => "node",
            Self::Edge => "edge",
            Self::Graph => "graph",
        })
    }
}

/// A value for every node, every kept edge or every graph of a data set.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    /// Whether the file gave the name.
    pub named: bool,
    /// Why it has its kind.
    pub reason: &'static str,
    pub values: Values,
}

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Labels(Labels),
    /// NaN is a blank.
    Numbers(Vec<f64>),
}

/// Each row's position in `levels`, which ascend. The empty level is a blank.
#[derive(Clone, Debug)]
pub(crate) struct Labels {
    pub levels: Vec<String>,
    pub codes: Vec<u32>,
}

impl Labels {
    /// Sorts distinct `levels`, and drops those that no row has.
    pub fn new(levels: &[String], mut codes: Vec<u32>) -> Self {
        let mut sorted = present(levels, codes.iter().copied());
        sort_labels(&mut sorted);
        let positions = positions_in(&sorted, levels);
        for code in &mut codes {
            *code = positions[*code as usize].expect("levels in use are kept");
        }
        Self { levels: sorted, codes }
    }

    /// Labels from `numbers`, except where `word` gives a row's position in `words`.
    pub fn mixed(
        numbers: &[f64],
        mut words: Vec<String>,
        word: impl Fn(usize) -> Option<u32>,
    ) -> Self {
        let mut seen = FxHashMap::default();
        let code = |(row, value): (usize, &f64)| {
            word(row).unwrap_or_else(|| {
                let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
                *seen.entry(bits).or_insert_with(|| {
                    words.push(number_label(*value));
                    words.len() as u32 - 1
                })
            })
        };
        let codes = numbers.iter().enumerate().map(code).collect();
        Self::new(&words, codes)
    }

    pub fn get(&self, row: usize) -> &str {
        &self.levels[self.codes[row] as usize]
    }
}

/// The levels that at least one of `codes` stands for.
pub(crate) fn present(levels: &[String], codes: impl Iterator<Item = u32>) -> Vec<String> {
    let mut used = vec![false; levels.len()];
    codes.for_each(|code| used[code as usize] = true);
    levels.iter().zip(used).filter(|(_, used)| *used).map(|(level, _)| level.clone()).collect()
}

/// Where each of `wanted` stands in `levels`.
pub(crate) fn positions_in(levels: &[String], wanted: &[String]) -> Vec<Option<u32>> {
    let positions: FxHashMap<&String, u32> = levels.iter().zip(0..).collect();
    wanted.iter().map(|level| positions.get(level).copied()).collect()
}

impl Column {
    pub fn kind(&self) -> Kind {
        match self.values {
            Values::Labels(_) => Kind::Categorical,
            Values::Numbers(_) => Kind::Numeric,
        }
    }

    /// The value in `row` as text; empty for a blank.
    pub fn text(&self, row: usize) -> Cow<'_, str> {
        match &self.values {
            Values::Labels(labels) => labels.get(row).into(),
            Values::Numbers(numbers) => number_label(numbers[row]).into(),
        }
    }

    /// Orders two rows by their values.
    pub fn compare(&self, a: usize, b: usize) -> Ordering {
        match &self.values {
            Values::Labels(labels) => labels.codes[a].cmp(&labels.codes[b]),
            Values::Numbers(numbers) => numbers[a].total_cmp(&numbers[b]),
        }
    }

    pub fn blanks(&self) -> usize {
        match &self.values {
            Values::Labels(labels) => {
                (0..labels.codes.len()).filter(|&row| labels.get(row).is_empty()).count()
            }
            Values::Numbers(numbers) => numbers.iter().filter(|value| value.is_nan()).count(),
        }
    }

    /// The column as labels, whatever its kind.
    pub fn labels(&self) -> Cow<'_, Labels> {
        match &self.values {
            Values::Labels(labels) => Cow::Borrowed(labels),
            Values::Numbers(numbers) => Cow::Owned(Labels::mixed(numbers, Vec::new(), |_| None)),
        }
    }

    /// The column as numbers, unless it holds words.
    pub fn numbers(&self) -> Result<Cow<'_, [f64]>> {
        let labels = match &self.values {
            Values::Numbers(numbers) => return Ok(numbers.into()),
            Values::Labels(labels) => labels,
        };
        let parse = |level: &String| {
            number(level)
                .or(truth(level).map(f64::from))
                .or(level.is_empty().then_some(f64::NAN))
                .ok_or_else(|| {
                    let (name, level) = (quoted(&self.name), quoted(level));
                    invalid!("the model takes column {name} as numbers, but here it holds {level}")
                })
        };
        let levels = labels.levels.iter().map(parse).collect::<Result<Vec<_>>>()?;
        Ok(labels.codes.iter().map(|&code| levels[code as usize]).collect())
    }
}
