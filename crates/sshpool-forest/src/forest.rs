//! A sum of trees: a random forest for classes and 0/1 targets, and boosted trees for numbers.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sshpool_data::summary::mean;
use sshpool_data::{EncodedGraph, Error, Layout, Result, Target, Task, TaskKind, memory};

use crate::count::count;
use crate::grow::{Goals, Rule, grow};
use crate::table::Table;
use crate::tree::{Node, Tree};
use crate::{ForestConfig, Growing};

/// Of the bytes, and of the keys in them.
const VERSION: u32 = 1;
/// A tree's work and size grow with them.
const MOST_OUTPUTS: usize = 1_000;
/// The memory of a fit is estimated from so many graphs.
const SAMPLED: usize = 64;

pub const RANDOM: Rule = Rule { levels: 100, breadth: 1.0, least_leaf: 1.0 };
pub const BOOSTED: Rule = Rule { levels: 5, breadth: 3.0, least_leaf: 4.0 };
/// A random forest is stopped only between so many trees.
const TREES_AT_ONCE: usize = 64;
/// A round of boosting adds the mean of so many trees, which can grow side by side.
const TREES_IN_A_ROUND: usize = 8;
const BOOSTING_RATE: f32 = 0.2;

/// Trees on the substructures and statistics of graphs.
#[derive(Clone, Debug, PartialEq)]
pub struct Forest {
    pub(crate) config: ForestConfig,
    pub(crate) layout: Layout,
    outputs: usize,
    pub(crate) grown: Grown,
}

/// output = factor · Σ trees, in the task's [`Task::in_units`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grown {
    /// What each column counts, ascending.
    pub keys: Vec<u64>,
    pub trees: Vec<Tree>,
    pub factor: f32,
}

impl Forest {
    /// A forest without trees, for graphs whose rows have this layout.
    pub fn new(config: ForestConfig, layout: Layout, outputs: usize) -> Self {
        Self { config, layout, outputs, grown: Grown::default() }
    }

    /// Learns a target for each graph, of which there must be some.
    ///
    /// Now and then `goes_on` hears how many trees there are and will be. If it says no, those are all.
    pub fn fit(
        &mut self,
        graphs: &[EncodedGraph],
        targets: &[Target],
        task: &dyn Task,
        growing: &Growing,
        goes_on: &mut dyn FnMut(usize, usize) -> bool,
    ) -> Result<()> {
        self.check(graphs)?;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(growing.threads).build();
        let threads =
            threads.map_err(|cause| Error::Invalid(format!("cannot start threads: {cause}")))?;
        let table = threads.install(|| {
            Table::new(
                &graphs
                    .par_iter()
                    .map(|graph| count(graph, &self.layout, &self.config))
                    .collect::<Vec<_>>(),
            )
        });
        let weight = |target| growing.weights.get(task.stratum(target)).copied().unwrap_or(1.0);
        let weights: Vec<f32> = targets.iter().map(weight).collect();
        let nursery =
            Nursery { table: &table, weights: &weights, seed: growing.seed, threads: &threads };
        let goals = goals(task, targets);
        self.grown = match task.kind() {
            TaskKind::Regression => nursery.boosted(goals, BOOSTED, 4 * self.config.trees, goes_on),
            _ => nursery.random(&goals, RANDOM, self.config.trees, goes_on),
        };
        Ok(())
    }

    fn check(&self, graphs: &[EncodedGraph]) -> Result<()> {
        self.config.validate().map_err(Error::Invalid)?;
        if self.outputs > MOST_OUTPUTS {
            let cause = format!(
                "forest takes at most {MOST_OUTPUTS} classes or targets, and these are {}",
                self.outputs
            );
            return Err(Error::Invalid(cause));
        }
        let sampled = graphs.iter().step_by(graphs.len().div_ceil(SAMPLED).max(1));
        let cells =
            mean(sampled.map(|graph| count(graph, &self.layout, &self.config).len() as f64));
        // A cell is held by its row and by its column, and a tree has about a node for each graph.
        let bytes = graphs.len() as f64 * (40.0 * cells + 24.0 * self.config.trees as f64);
        let purpose = || format!("a forest on {} graphs", graphs.len());
        memory::check(bytes, purpose, "lower model.forest.trees, radius or path_length")
    }

    /// The probability of each class or target, or each target's value.
    pub fn predict(&self, graph: &EncodedGraph, task: &dyn Task) -> Vec<f32> {
        let outputs = self.grown.sum(&self.row(graph), self.outputs);
        match task.kind() {
            TaskKind::Regression => task.decode(&outputs),
            _ => outputs.into_iter().map(|share| share.clamp(0.0, 1.0)).collect(),
        }
    }

    /// A graph's value in each column.
    pub(crate) fn row(&self, graph: &EncodedGraph) -> Vec<f32> {
        let mut row = vec![0.0; self.grown.keys.len()];
        for (key, value) in count(graph, &self.layout, &self.config) {
            if let Ok(column) = self.grown.keys.binary_search(&key) {
                row[column] = value;
            }
        }
        row
    }

    /// All that it has learned, the same on every machine.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(&(VERSION, &self.grown)).expect("lists of numbers serialise")
    }

    /// Takes over what [`Self::to_bytes`] gave of a forest with the same settings.
    pub fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let is_sound = |Grown { keys, trees, factor }: &Grown| {
            keys.is_sorted()
                && (0.0..=1.0).contains(factor)
                && trees.iter().all(|tree| tree.is_sound(keys.len(), self.outputs))
        };
        match postcard::take_from_bytes::<(u32, Grown)>(bytes) {
            Ok(((VERSION, grown), [])) if is_sound(&grown) => self.grown = grown,
            _ => {
                return Err(Error::Invalid(
                    "the forest is damaged, or is of another version".into(),
                ));
            }
        }
        Ok(())
    }
}

/// A rare target's errors are small, so each output's count by its own deviation.
fn goals(task: &dyn Task, targets: &[Target]) -> Goals {
    let values: Vec<f32> =
        targets.iter().flat_map(|target| task.in_units(target)).map(|value| value as f32).collect();
    let scale = |share: f32| match task.kind() {
        TaskKind::Multilabel => (share * (1.0 - share)).max(1e-4).sqrt().recip(),
        _ => 1.0,
    };
    Goals {
        outputs: task.outputs(),
        values,
        scales: task.guess(targets).into_iter().map(scale).collect(),
    }
}

/// What all trees of one fit share.
pub(crate) struct Nursery<'a> {
    pub table: &'a Table,
    pub weights: &'a [f32],
    pub seed: u64,
    pub threads: &'a rayon::ThreadPool,
}

impl Nursery<'_> {
    /// Each tree has its own generator, and its own draw of the rows, with replacement.
    fn trees(&self, goals: &Goals, rule: Rule, numbers: std::ops::Range<usize>) -> Vec<Tree> {
        let tree = |number: usize| {
            let mut random = ChaCha8Rng::seed_from_u64(self.seed);
            random.set_stream(number as u64);
            let mut drawn = vec![0.0; self.table.rows];
            for _ in 0..self.table.rows {
                let row = random.random_range(0..self.table.rows);
                drawn[row] += self.weights[row];
            }
            // One row of the lightest class may still be a leaf.
            let lightest = self.weights.iter().copied().fold(f32::MAX, f32::min);
            let rule = Rule { least_leaf: (rule.least_leaf - 0.5) * lightest, ..rule };
            grow(self.table, goals, &drawn, rule, &mut random)
        };
        self.threads.install(|| numbers.into_par_iter().map(tree).collect())
    }

    pub fn random(
        &self,
        goals: &Goals,
        rule: Rule,
        count: usize,
        goes_on: &mut dyn FnMut(usize, usize) -> bool,
    ) -> Grown {
        let mut trees = Vec::new();
        while trees.len() < count && (trees.is_empty() || goes_on(trees.len(), count)) {
            trees.extend(self.trees(
                goals,
                rule,
                trees.len()..count.min(trees.len() + TREES_AT_ONCE),
            ));
        }
        Grown::new(self.table, 1.0 / trees.len() as f32, trees)
    }

    /// Each round learns what the rounds before have left of the goals.
    pub fn boosted(
        &self,
        mut left: Goals,
        rule: Rule,
        count: usize,
        goes_on: &mut dyn FnMut(usize, usize) -> bool,
    ) -> Grown {
        let (mut trees, factor) = (Vec::new(), BOOSTING_RATE / TREES_IN_A_ROUND as f32);
        while trees.len() < count && (trees.is_empty() || goes_on(trees.len(), count)) {
            for tree in self.trees(&left, rule, trees.len()..trees.len() + TREES_IN_A_ROUND) {
                for (row, leaf) in
                    left.values.chunks_mut(left.outputs).zip(self.leaves_of_rows(&tree))
                {
                    let Node::Leaf { first, count, .. } = tree.nodes[leaf] else { continue };
                    for &(output, value) in &tree.values[first as usize..][..count as usize] {
                        row[output as usize] -= factor * value;
                    }
                }
                trees.push(tree);
            }
        }
        Grown::new(self.table, factor, trees)
    }

    /// The leaf that each row of the table ends in.
    fn leaves_of_rows(&self, tree: &Tree) -> Vec<usize> {
        let mut places = vec![0; self.table.rows];
        for (at, node) in tree.nodes.iter().enumerate() {
            let Node::Split { column, threshold, below } = *node else { continue };
            let cells = &self.table.columns[column as usize].cells;
            for cell in cells.iter().take_while(|cell| cell.value > threshold) {
                if places[cell.row as usize] == at {
                    places[cell.row as usize] = below as usize + 1;
                }
            }
            places
                .iter_mut()
                .filter(|place| **place == at)
                .for_each(|place| *place = below as usize);
        }
        places
    }
}

impl Grown {
    /// Keeps only the columns that a tree asks about, and numbers them anew.
    pub fn new(table: &Table, factor: f32, mut trees: Vec<Tree>) -> Self {
        let mut asked: Vec<&mut u32> = Vec::new();
        for node in trees.iter_mut().flat_map(|tree| &mut tree.nodes) {
            if let Node::Split { column, .. } = node {
                asked.push(column);
            }
        }
        let mut is_asked = vec![false; table.columns.len()];
        asked.iter().for_each(|column| is_asked[**column as usize] = true);
        let (mut keys, mut new_number) = (Vec::new(), Vec::new());
        for (column, is_asked) in table.columns.iter().zip(is_asked) {
            new_number.push(keys.len() as u32);
            keys.extend(is_asked.then_some(column.key));
        }
        asked.into_iter().for_each(|column| *column = new_number[*column as usize]);
        Self { keys, trees, factor }
    }

    pub fn sum(&self, row: &[f32], outputs: usize) -> Vec<f32> {
        let mut sums = vec![0.0; outputs];
        for &(output, value) in self.trees.iter().flat_map(|tree| tree.descend(row, |_, _, _| {})) {
            sums[output as usize] += f64::from(value);
        }
        sums.into_iter().map(|sum| (sum * f64::from(self.factor)) as f32).collect()
    }
}
