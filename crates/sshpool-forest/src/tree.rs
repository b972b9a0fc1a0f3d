//! One decision tree, whose leaves have a number for each output.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Node {
    /// A row goes to `below + 1` if its value in `column` is above `threshold`, and else to `below`.
    Split { column: u32, threshold: f32, below: u32 },
    /// `rows` training rows ended here. Its values are so many of [`Tree::values`], from `first`.
    Leaf { rows: u32, first: u32, count: u32 },
}

/// The root comes first, and children after their parent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// Outputs with their values, leaf after leaf. Zeros are left out.
    pub values: Vec<(u32, f32)>,
}

impl Tree {
    /// The values of the leaf that a row ends in. `step` hears of each split on the way: its column,
    /// its node, and the child that the row goes to.
    pub fn descend(&self, row: &[f32], mut step: impl FnMut(usize, usize, usize)) -> &[(u32, f32)] {
        let mut at = 0;
        loop {
            match self.nodes[at] {
                Node::Leaf { first, count, .. } => {
                    return &self.values[first as usize..][..count as usize];
                }
                Node::Split { column, threshold, below } => {
                    let child = below as usize + usize::from(row[column as usize] > threshold);
                    step(column as usize, at, child);
                    at = child;
                }
            }
        }
    }

    /// For each node, the mean of one output over the training rows beneath it.
    pub fn means(&self, output: usize) -> Vec<f64> {
        let (mut rows, mut means) = (vec![0.0; self.nodes.len()], vec![0.0; self.nodes.len()]);
        for (at, node) in self.nodes.iter().enumerate().rev() {
            (rows[at], means[at]) = match *node {
                Node::Leaf { rows, first, count } => {
                    let mut values = self.values[first as usize..][..count as usize].iter();
                    let own = values.find(|value| value.0 as usize == output);
                    (f64::from(rows.max(1)), own.map_or(0.0, |value| value.1.into()))
                }
                Node::Split { below, .. } => {
                    let [a, b] = [below as usize, below as usize + 1];
                    let all: f64 = rows[a] + rows[b];
                    (all, (rows[a] * means[a] + rows[b] * means[b]) / all)
                }
            };
        }
        means
    }

    /// Whether a tree that came from a file can be descended to an end, without a panic.
    pub fn is_sound(&self, columns: usize, outputs: usize) -> bool {
        let is_sound = |(at, node): (usize, &Node)| match *node {
            Node::Split { column, below, .. } => {
                (column as usize) < columns
                    && (at + 1..self.nodes.len() - 1).contains(&(below as usize))
            }
            Node::Leaf { first, count, .. } => first as usize + count as usize <= self.values.len(),
        };
        !self.nodes.is_empty()
            && self.nodes.iter().enumerate().all(is_sound)
            && self
                .values
                .iter()
                .all(|&(output, value)| (output as usize) < outputs && value.abs() < 1e20)
    }
}
