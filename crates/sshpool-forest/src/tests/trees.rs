//! Against scikit-learn, on the table of `reference/make_forest_fixture.py`.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde::Deserialize;
use sshpool_data::summary::mean;

use crate::forest::{BOOSTED, Grown, Nursery, RANDOM};
use crate::grow::{Goals, Rule, grow};
use crate::table::Table;

type Rows = Vec<Vec<f32>>;

#[derive(Deserialize)]
struct Fixture {
    train: usize,
    counts: Rows,
    numbers: Vec<f32>,
    classes: Vec<usize>,
    gini_tree: Rows,
    squares_tree: Rows,
    forest: Rows,
    boosted: Rows,
}

impl Fixture {
    fn read() -> Self {
        serde_json::from_str(include_str!("../../fixtures/scikit-learn.json")).unwrap()
    }

    /// A column's key is its position.
    fn table(&self) -> Table {
        let sparse =
            |row: &Vec<f32>| (0..).zip(row.iter().copied()).filter(|cell| cell.1 > 0.0).collect();
        Table::new(&Vec::from_iter(self.counts[..self.train].iter().map(sparse)))
    }

    fn one_hot(&self) -> Rows {
        self.classes
            .iter()
            .map(|&class| (0..3).map(|at| f32::from(at == class)).collect())
            .collect()
    }

    fn values(&self) -> Rows {
        self.numbers.iter().map(|&number| vec![number]).collect()
    }

    fn goals(&self, rows: &Rows) -> Goals {
        Goals {
            outputs: rows[0].len(),
            values: rows[..self.train].concat(),
            scales: vec![1.0; rows[0].len()],
        }
    }
}

fn predict(grown: &Grown, counts: &[Vec<f32>], outputs: usize) -> Rows {
    let asked = |row: &Vec<f32>| Vec::from_iter(grown.keys.iter().map(|&key| row[key as usize]));
    counts.iter().map(|row| grown.sum(&asked(row), outputs)).collect()
}

fn distance(a: &[Vec<f32>], b: &[Vec<f32>]) -> f64 {
    assert_eq!(a.len(), b.len());
    mean(a.concat().into_iter().zip(b.concat()).map(|(a, b)| f64::from(a - b).powi(2))).sqrt()
}

#[test]
fn a_tree_that_tries_every_column_is_scikit_learns() {
    let known = Fixture::read();
    let table = known.table();
    for (truth, levels, theirs) in
        [(known.one_hot(), 3, &known.gini_tree), (known.values(), 5, &known.squares_tree)]
    {
        let (rule, goals) = (Rule { levels, breadth: 100.0, least_leaf: 3.0 }, known.goals(&truth));
        let tree =
            grow(&table, &goals, &vec![1.0; known.train], rule, &mut ChaCha8Rng::seed_from_u64(0));
        let ours = predict(
            &Grown::new(&table, 1.0, vec![tree]),
            &known.counts[..known.train],
            goals.outputs,
        );
        assert!(distance(&ours, theirs) < 1e-4, "{}", distance(&ours, theirs));
    }
}

#[test]
fn forests_are_near_scikit_learns_and_as_good_on_new_rows() {
    let known = Fixture::read();
    let (table, threads) = (known.table(), rayon::ThreadPoolBuilder::new().build().unwrap());
    let nursery =
        Nursery { table: &table, weights: &vec![1.0; known.train], seed: 0, threads: &threads };
    let (classes, values) = (known.one_hot(), known.values());
    let random = nursery.random(&known.goals(&classes), RANDOM, 400, &mut |_, _| true);
    let boosted = nursery.boosted(known.goals(&values), BOOSTED, 1600, &mut |_, _| true);
    for (grown, truth, theirs, near) in
        [(random, classes, &known.forest, 0.04), (boosted, values, &known.boosted, 0.35)]
    {
        let ours = predict(&grown, &known.counts[known.train..], truth[0].len());
        let errors = [&ours, theirs].map(|found| distance(found, &truth[known.train..]));
        assert!(
            distance(&ours, theirs) < near && errors[0] < 1.1 * errors[1],
            "{}, {errors:?}",
            distance(&ours, theirs)
        );
    }
}
