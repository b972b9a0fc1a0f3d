//! Grows one tree by least squares, a whole level at a time.
//!
//! A level draws some columns, and one pass down each finds its best split for every open node at
//! once. So the work follows the cells that are not 0. On one-hot classes, least squares is Gini's rule.

use rand::rngs::ChaCha8Rng;
use rand::seq::index::sample;

use crate::table::{Cell, Table};
use crate::tree::{Node, Tree};

/// A node that so many levels have found no split for becomes a leaf.
const MOST_TRIES: u32 = 10;
/// The place of a row that is not drawn, or has reached its leaf.
const DONE: u32 = u32::MAX;

/// What the trees are to predict.
pub struct Goals {
    pub outputs: usize,
    /// Row by row; NaN where it is not measured.
    pub values: Vec<f32>,
    /// How much each output counts in choosing a split.
    pub scales: Vec<f32>,
}

/// How far a tree grows.
#[derive(Clone, Copy)]
pub struct Rule {
    pub levels: usize,
    /// A level tries this many times the square root of each family's columns.
    pub breadth: f64,
    /// The least weight on either side of a split.
    pub least_leaf: f32,
}

/// A leaf that may still be split.
struct Open {
    node: usize,
    rows: Vec<u32>,
    weight: f32,
    /// Of each output. One that no row here has measured keeps its parent's.
    means: Vec<f32>,
    tries: u32,
}

/// The best split of one open node so far.
#[derive(Clone, Copy, Default)]
struct Choice {
    gain: f32,
    column: usize,
    threshold: f32,
}

/// How far the pass down a column has come in one open node.
#[derive(Clone, Copy, Default)]
struct Above {
    weight: f32,
    least: f32,
}

struct Growth<'a> {
    table: &'a Table,
    goals: &'a Goals,
    weights: &'a [f32],
    rule: Rule,
    tree: Tree,
    open: Vec<Open>,
    /// Each row's position in `open`.
    places: Vec<u32>,
    /// For each row, weight · scale · (goal − its node's mean). They sum to 0 in a node.
    pulls: Vec<f32>,
}

/// `weights` has one for each row, and 0 leaves a row out. Some must be positive.
pub fn grow(
    table: &Table,
    goals: &Goals,
    weights: &[f32],
    rule: Rule,
    random: &mut ChaCha8Rng,
) -> Tree {
    let mut growth = Growth {
        table,
        goals,
        weights,
        rule,
        tree: Tree::default(),
        open: Vec::new(),
        places: vec![DONE; table.rows],
        pulls: vec![0.0; goals.values.len()],
    };
    let drawn = (0..table.rows as u32).filter(|&row| weights[row as usize] > 0.0);
    growth.add_node(drawn.collect(), &vec![0.0; goals.outputs]);
    for _ in 0..rule.levels {
        if growth.open.is_empty() {
            break;
        }
        let choices = growth.choose(random);
        growth.split(&choices);
    }
    std::mem::take(&mut growth.open).iter().for_each(|open| growth.close(open));
    growth.tree
}

impl Growth<'_> {
    fn add_node(&mut self, rows: Vec<u32>, parent_means: &[f32]) {
        let Goals { outputs, values, scales } = self.goals;
        let of_row = |row: u32| row as usize * outputs..(row as usize + 1) * outputs;
        let mut totals = vec![[0.0_f64; 2]; *outputs];
        for &row in &rows {
            let weight = f64::from(self.weights[row as usize]);
            for (total, &value) in
                totals.iter_mut().zip(&values[of_row(row)]).filter(|(_, value)| !value.is_nan())
            {
                *total = [total[0] + weight * f64::from(value), total[1] + weight];
            }
        }
        let mean = |(&[sum, weight], &parent): (&[f64; 2], &f32)| {
            if weight > 0.0 { (sum / weight) as f32 } else { parent }
        };
        let means: Vec<f32> = totals.iter().zip(parent_means).map(mean).collect();

        let mut is_pure = true;
        for &row in &rows {
            let cells = self.pulls[of_row(row)].iter_mut().zip(&values[of_row(row)]);
            for ((pull, value), (mean, scale)) in cells.zip(means.iter().zip(scales)) {
                *pull = if value.is_nan() {
                    0.0
                } else {
                    self.weights[row as usize] * scale * (value - mean)
                };
                is_pure &= *pull == 0.0;
            }
        }
        let weight = rows.iter().map(|&row| self.weights[row as usize]).sum();
        let open = Open { node: self.tree.nodes.len(), rows, weight, means, tries: 0 };
        self.tree.nodes.push(Node::Leaf { rows: 0, first: 0, count: 0 });
        if is_pure || weight < 2.0 * self.rule.least_leaf {
            self.close(&open);
        } else {
            self.keep_open(open);
        }
    }

    fn keep_open(&mut self, open: Open) {
        open.rows.iter().for_each(|&row| self.places[row as usize] = self.open.len() as u32);
        self.open.push(open);
    }

    fn close(&mut self, open: &Open) {
        open.rows.iter().for_each(|&row| self.places[row as usize] = DONE);
        let first = self.tree.values.len();
        self.tree
            .values
            .extend((0..).zip(open.means.iter().copied()).filter(|value| value.1 != 0.0));
        let (rows, count) = (open.weight.round() as u32, (self.tree.values.len() - first) as u32);
        self.tree.nodes[open.node] = Node::Leaf { rows, first: first as u32, count };
    }

    /// The best split of each open node, among the columns that this level draws.
    fn choose(&self, random: &mut ChaCha8Rng) -> Vec<Choice> {
        let mut pass = Pass {
            growth: self,
            choices: vec![Choice::default(); self.open.len()],
            above: vec![Above::default(); self.open.len()],
            sums: vec![0.0; self.open.len() * self.goals.outputs],
            touched: Vec::new(),
        };
        for family in &self.table.families {
            let count = (self.rule.breadth * (family.len() as f64).sqrt()).ceil() as usize;
            for offset in sample(random, family.len(), count.min(family.len())) {
                pass.go_down(family.start + offset);
            }
        }
        pass.choices
    }

    fn split(&mut self, choices: &[Choice]) {
        let mut is_above = vec![false; self.table.rows];
        let mut columns: Vec<usize> =
            choices.iter().filter(|choice| choice.gain > 0.0).map(|choice| choice.column).collect();
        columns.sort_unstable();
        columns.dedup();
        for column in columns {
            for &Cell { row, value } in &self.table.columns[column].cells {
                if let Some(choice) = choices.get(self.places[row as usize] as usize) {
                    is_above[row as usize] |= choice.column == column && value > choice.threshold;
                }
            }
        }
        for (open, choice) in std::mem::take(&mut self.open).into_iter().zip(choices) {
            if choice.gain > 0.0 {
                let (column, below) = (choice.column as u32, self.tree.nodes.len() as u32);
                self.tree.nodes[open.node] =
                    Node::Split { column, threshold: choice.threshold, below };
                let (above, below) = open.rows.iter().partition(|&&row| is_above[row as usize]);
                self.add_node(below, &open.means);
                self.add_node(above, &open.means);
            } else if open.tries < MOST_TRIES {
                self.keep_open(Open { tries: open.tries + 1, ..open });
            } else {
                self.close(&open);
            }
        }
    }
}

/// The search of one level. All its lists go with [`Growth::open`].
struct Pass<'a> {
    growth: &'a Growth<'a>,
    choices: Vec<Choice>,
    above: Vec<Above>,
    /// The pulls of the rows that are above, for each output.
    sums: Vec<f32>,
    /// The nodes that have a row in the column at hand.
    touched: Vec<usize>,
}

impl Pass<'_> {
    fn go_down(&mut self, column: usize) {
        let Growth { table, goals, weights, places, pulls, .. } = self.growth;
        let outputs = goals.outputs;
        for &Cell { row, value } in &table.columns[column].cells {
            let (row, place) = (row as usize, places[row as usize] as usize);
            let Some(&above) = self.above.get(place) else { continue };
            if above.weight == 0.0 {
                self.touched.push(place);
            } else if value < above.least {
                self.consider(place, column, value);
            }
            self.above[place] = Above { weight: above.weight + weights[row], least: value };
            let sums = self.sums[place * outputs..][..outputs].iter_mut();
            sums.zip(&pulls[row * outputs..][..outputs]).for_each(|(sum, pull)| *sum += pull);
        }
        while let Some(place) = self.touched.pop() {
            self.consider(place, column, 0.0);
            self.above[place] = Above::default();
            self.sums[place * outputs..][..outputs].fill(0.0);
        }
    }

    /// Weighs the split between the rows so far and those of the value `next` or less. It lowers the
    /// squared error by ‖sums‖² (1 / weight above + 1 / weight below).
    #[inline]
    fn consider(&mut self, place: usize, column: usize, next: f32) {
        let (Above { weight, least }, outputs) = (self.above[place], self.growth.goals.outputs);
        let below = self.growth.open[place].weight - weight;
        if weight.min(below) < self.growth.rule.least_leaf {
            return;
        }
        let square: f32 = self.sums[place * outputs..][..outputs].iter().map(|sum| sum * sum).sum();
        let gain = square * (weight + below) / (weight * below);
        if gain > self.choices[place].gain {
            self.choices[place] =
                Choice { gain, column, threshold: least.midpoint(next).min(least.next_down()) };
        }
    }
}
