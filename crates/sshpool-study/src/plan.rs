//! The plan of a study, as shown by a dry run.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::keys::describe;
use crate::record::{DataRecord, ModelRecord};
use crate::report::Table;

/// How many fits a study has, and how many have yet to run. Prints as a table.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    /// All fits.
    pub fits: usize,
    /// Those that the folder lacks.
    pub to_run: usize,
    repeats: usize,
    cells: Vec<PlannedCell>,
    models: Vec<PlannedModel>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct PlannedCell {
    dataset: String,
    model: String,
    folds: usize,
    candidates: usize,
    pub fits: usize,
    pub to_run: usize,
}

impl PlannedCell {
    pub fn new(data: &DataRecord, model: &ModelRecord) -> Self {
        Self {
            dataset: data.name.clone(),
            model: model.name.clone(),
            folds: data.folds,
            candidates: model.candidates.len(),
            fits: 0,
            to_run: 0,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct PlannedModel {
    model: String,
    candidates: Vec<BTreeMap<String, Value>>,
}

impl PlannedModel {
    pub fn new(model: &ModelRecord) -> Self {
        let candidates = model.candidates.iter().map(|candidate| candidate.settings.clone());
        Self { model: model.name.clone(), candidates: candidates.collect() }
    }
}

impl Plan {
    pub(crate) fn new(repeats: usize, cells: Vec<PlannedCell>, models: Vec<PlannedModel>) -> Self {
        let fits = cells.iter().map(|cell| cell.fits).sum();
        let to_run = cells.iter().map(|cell| cell.to_run).sum();
        Self { fits, to_run, repeats, cells, models }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(
            &["Data set", "Model"],
            ["Repeats", "Folds", "Candidates", "Fits", "To run"],
        );
        for cell in &self.cells {
            let counts = [self.repeats, cell.folds, cell.candidates, cell.fits, cell.to_run];
            table.row([&cell.dataset, &cell.model], counts);
        }
        writeln!(f, "{}", table.text())?;
        for model in self.models.iter().filter(|model| model.candidates.len() > 1) {
            writeln!(f, "Candidates of {}:", model.model)?;
            model
                .candidates
                .iter()
                .try_for_each(|settings| writeln!(f, "  {}", describe(settings)))?;
        }
        write!(f, "{} of {} fits to run", self.to_run, self.fits)
    }
}
