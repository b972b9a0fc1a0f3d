//! The per-fold scores behind the manual's tables. They outlive the studies' folders.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use sshpool_data::summary::standard_error;

use super::{Finished, STUDIES};

const HEADER: [&str; 8] =
    ["study", "dataset", "model", "settings", "scored_on", "repeat", "fold", "accuracy"];

pub const LEAK: &str = "best-test-epoch-leak";

/// The columns of `report --format scores` that hold an accuracy, and what it was scored on.
const ACCURACIES: [(&str, &str); 3] = [
    ("accuracy", "test"),
    ("valid_accuracy", "validation"),
    ("leak_best_test_epoch_accuracy", LEAK),
];

#[derive(Clone, PartialEq)]
pub struct Key {
    pub study: String,
    pub dataset: String,
    pub model: String,
    pub settings: String,
    pub scored_on: String,
}

/// One figure of a table.
pub struct Cell {
    pub key: Key,
    /// By repeat and fold.
    accuracies: BTreeMap<(usize, usize), f64>,
}

/// In the order in which they first came.
#[derive(Default)]
pub struct Scores(pub Vec<Cell>);

impl Scores {
    pub fn parse(text: &str) -> Result<Self> {
        let mut scores = Self::default();
        for row in csv::Reader::from_reader(text.as_bytes()).deserialize() {
            let ([study, dataset, model, settings, scored_on], place, accuracy) = row?;
            scores.add(Key { study, dataset, model, settings, scored_on }, place, accuracy);
        }
        Ok(scores)
    }

    pub fn to_csv(&self) -> Result<String> {
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(HEADER)?;
        for Cell { key, accuracies } in &self.0 {
            let names = [&key.study, &key.dataset, &key.model, &key.settings, &key.scored_on];
            for (place, accuracy) in accuracies {
                table.serialize((names, place, accuracy))?;
            }
        }
        Ok(String::from_utf8(table.into_inner()?)?)
    }

    /// Replaces the cells that a study has finished, and keeps the others.
    pub fn take_in(&mut self, study: &str, finished: &Finished) -> Result<()> {
        let is_new = |key: &Key| {
            key.study == study && finished.cells.contains(&[key.dataset.clone(), key.model.clone()])
        };
        self.0.iter_mut().filter(|cell| is_new(&cell.key)).for_each(|cell| cell.accuracies.clear());
        for row in csv::Reader::from_reader(finished.csv.as_bytes()).deserialize() {
            let row: HashMap<String, String> = row?;
            let field = |name| row.get(name).cloned().with_context(|| format!("no column {name}"));
            for (column, scored_on) in ACCURACIES {
                let key = Key {
                    study: study.into(),
                    dataset: field("dataset")?,
                    model: field("model")?,
                    settings: field("settings")?,
                    scored_on: scored_on.into(),
                };
                let is_shown = is_new(&key) && (scored_on != LEAK || key.model == "sshpool");
                if let Some(accuracy) = row.get(column).filter(|_| is_shown) {
                    let place = (field("repeat")?.parse()?, field("fold")?.parse()?);
                    self.add(key, place, accuracy.parse()?);
                }
            }
        }
        self.0.retain(|cell| !cell.accuracies.is_empty());
        Ok(())
    }

    fn add(&mut self, key: Key, place: (usize, usize), accuracy: f64) {
        match self.0.iter_mut().rfind(|cell| cell.key == key) {
            Some(cell) => drop(cell.accuracies.insert(place, accuracy)),
            None => self.0.push(Cell { key, accuracies: [(place, accuracy)].into() }),
        }
    }
}

impl Cell {
    pub fn repeats(&self) -> usize {
        self.accuracies.keys().last().map_or(0, |(repeat, _)| repeat + 1)
    }

    pub fn percent(&self) -> f64 {
        100.0 * self.accuracies.values().sum::<f64>() / self.accuracies.len() as f64
    }

    /// As in `report`: over all folds, but the seeds of a fixed fold are averaged first.
    pub fn std_error(&self) -> f64 {
        let is_fixed = STUDIES.iter().any(|s| s.name == self.key.study && s.on_fixed_folds);
        let mut units: BTreeMap<_, f64> = BTreeMap::new();
        for (&(repeat, fold), accuracy) in &self.accuracies {
            let (repeat, seeds) = if is_fixed { (0, self.repeats()) } else { (repeat, 1) };
            *units.entry((repeat, fold)).or_default() += 100.0 * accuracy / seeds as f64;
        }
        standard_error(&Vec::from_iter(units.into_values())).unwrap_or(f64::NAN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finished(model: &str, accuracies: [f64; 4]) -> Finished {
        let row = |at: usize| format!("DD,{model},{},{},,{}\n", at / 2, at % 2, accuracies[at]);
        let rows: String = (0..4).map(row).collect();
        let csv =
            format!("dataset,model,repeat,fold,settings,accuracy\n{rows}DD,unfinished,0,0,,1\n");
        Finished { cells: vec![["DD".into(), model.into()]], csv }
    }

    #[test]
    fn a_finished_cell_replaces_only_its_own_scores() {
        let mut scores = Scores::default();
        for (model, accuracy) in [("a", 0.25), ("b", 0.5), ("a", 0.75)] {
            scores.take_in("table2", &finished(model, [accuracy; 4])).unwrap();
        }
        let cells = Scores::parse(&scores.to_csv().unwrap()).unwrap().0;
        let found: Vec<_> = cells.iter().map(|c| (&c.key.model[..], c.percent())).collect();
        assert_eq!(found, [("a", 75.0), ("b", 50.0)]);
    }

    #[test]
    fn seeds_on_a_fixed_fold_are_one_observation() {
        for (study, expected) in [("controls", 25.0), ("table2", (5000.0_f64 / 12.0).sqrt())] {
            let mut scores = Scores::default();
            scores.take_in(study, &finished("a", [0.0, 0.5, 0.5, 1.0])).unwrap();
            assert!((scores.0[0].std_error() - expected).abs() < 1e-9, "{study}");
        }
    }
}
