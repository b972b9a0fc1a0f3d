//! What encoding gives.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use crate::{
    Adjacency,
    text::{counted, listed},
};

/// The graphs of a data set with their features.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Encoded {
    /// One for each graph, also for those without nodes.
    pub graphs: Vec<EncodedGraph>,
    /// What training never saw.
    pub unseen: Unseen,
}

/// A graph as a model takes it.
#[derive(Clone, Debug, PartialEq)]
pub struct EncodedGraph {
    /// Its edges.
    pub adjacency: Arc<Adjacency>,
    /// A row for each node.
    pub nodes: FeatureRows,
    /// If edges have features, a row for each entry of [`Adjacency::targets`]; or where there are
    /// links, for each of [`crate::Links::messages`].
    pub arcs: Option<FeatureRows>,
}

/// Sparse rows with one entry for each source column, the one-hot columns first.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureRows {
    /// The number of features.
    pub width: usize,
    /// The number of entries in each row.
    pub per_row: usize,
    /// The feature of each entry, row by row.
    pub columns: Vec<u32>,
    /// The value of each entry; 0 for an unseen label.
    pub values: Vec<f32>,
}

impl FeatureRows {
    /// Rows of `width` values each, one after another.
    pub fn dense(width: usize, values: Vec<f32>) -> Self {
        let columns = (0..width as u32).cycle().take(values.len()).collect();
        Self { width, per_row: width, columns, values }
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.values.len().checked_div(self.per_row).unwrap_or(0)
    }

    /// Every feature of every row, zeros included.
    pub fn to_dense(&self) -> Vec<f32> {
        let mut dense = vec![0.0; self.row_count() * self.width];
        for (entry, (&column, value)) in self.columns.iter().zip(&self.values).enumerate() {
            dense[entry / self.per_row * self.width + column as usize] += value;
        }
        dense
    }

    /// The feature and the value at position `slot` of a row. Panics if there is none.
    pub fn entry(&self, row: usize, slot: usize) -> (u32, f32) {
        let at = row * self.per_row + slot;
        (self.columns[at], self.values[at])
    }

    /// These rows, in this order.
    pub(super) fn picked(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let entries = rows.into_iter().flat_map(|row| row * self.per_row..(row + 1) * self.per_row);
        let (columns, values) = entries.map(|at| (self.columns[at], self.values[at])).unzip();
        Self { columns, values, ..*self }
    }

    pub(super) fn zeros(rows: usize, width: usize, per_row: usize) -> Self {
        Self { width, per_row, columns: vec![0; rows * per_row], values: vec![0.0; rows * per_row] }
    }

    /// Sets the entry at position `slot` of each row.
    pub(super) fn fill(&mut self, slot: usize, entries: impl Iterator<Item = (u32, f32)>) {
        for (row, entry) in entries.enumerate() {
            let at = row * self.per_row + slot;
            (self.columns[at], self.values[at]) = entry;
        }
    }
}

/// Counts of the labels and degrees that training never saw, with a few examples.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unseen {
    /// By a description of the column.
    labels: BTreeMap<String, (usize, BTreeSet<String>)>,
    pub(super) degrees: usize,
}

impl Unseen {
    /// Adds the counts of another chunk.
    pub fn merge(&mut self, other: Unseen) {
        self.degrees += other.degrees;
        for (column, (count, examples)) in other.labels {
            self.add_labels(column, count, examples);
        }
    }

    /// A line for each column with unseen values.
    pub fn warnings(&self) -> Vec<String> {
        let label = |(column, (count, examples)): (&String, &(usize, BTreeSet<String>))| {
            let (count, examples) = (counted(*count, "value"), listed(examples));
            format!("{column} has {count} unseen in training, such as {examples}; encoded as zeros")
        };
        let mut warnings: Vec<_> = self.labels.iter().map(label).collect();
        if self.degrees > 0 {
            let nodes = counted(self.degrees, "node");
            warnings.push(format!(
                "{nodes} with a degree unseen in training; encoded as the nearest seen"
            ));
        }
        warnings
    }

    pub(super) fn add_labels(
        &mut self,
        column: String,
        count: usize,
        examples: impl IntoIterator<Item = String>,
    ) {
        const EXAMPLES: usize = 5;
        let (total, kept) = self.labels.entry(column).or_default();
        *total += count;
        for example in examples {
            kept.insert(example);
            if kept.len() > EXAMPLES {
                kept.pop_last();
            }
        }
    }
}
