//! One fit, from an estimator's parameters.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use pyo3::prelude::*;
use serde_json::{Value, json};
use sshpool_fit::{Dataset, DatasetBuilder, Fit, Fitted, TaskKind};

use crate::model::Model;
use crate::source::{Source, flat};
use crate::worker;

/// What graphs in memory are called in messages, and in a config's `[datasets]`.
const NAME: &str = "X";

#[derive(FromPyObject)]
pub struct Recipe {
    model: String,
    config: PathBuf,
    /// Each value is JSON.
    settings: Vec<(String, String)>,
    threads: Option<usize>,
    holds_out_test: bool,
    is_regressor: bool,
}

#[derive(FromPyObject)]
pub enum Targets {
    Classes {
        labels: Vec<String>,
    },
    Numbers {
        names: Vec<String>,
        #[pyo3(from_py_with = flat)]
        values: Vec<f64>,
    },
}

impl Recipe {
    fn fit(&self) -> Result<Fit> {
        let mut fit = Fit::new(&self.model).config(&self.config)?;
        for (key, value) in &self.settings {
            fit = fit.set(key, serde_json::from_str::<Value>(value)?);
        }
        if let Some(threads) = self.threads {
            fit = fit.threads(threads);
        }
        Ok(if self.holds_out_test { fit } else { fit.without_test() })
    }

    fn label(&self, graphs: Dataset, targets: Option<Targets>) -> Result<Dataset> {
        let task = if self.is_regressor { TaskKind::Regression } else { TaskKind::Multilabel };
        let graphs = match targets {
            Some(Targets::Classes { labels }) => graphs.with_classes(&labels)?,
            Some(Targets::Numbers { names, values }) => {
                graphs.with_numbers(task, &names, &values)?
            }
            None => graphs,
        };
        ensure!(
            self.is_regressor || graphs.task_kind() != TaskKind::Regression,
            "the targets of {} are numbers, which a GraphRegressor learns",
            graphs.name()
        );
        Ok(graphs)
    }
}

/// The config as JSON, before any graphs are read.
#[pyfunction]
pub fn resolve(py: Python<'_>, recipe: Recipe) -> PyResult<String> {
    worker::run(py, None, move |_| Ok(serde_json::to_string(&recipe.fit()?.resolve(NAME)?)?))
}

/// The model, and its scores as JSON.
#[pyfunction]
pub fn fit(
    recipe: Recipe,
    source: Source,
    targets: Option<Targets>,
    groups: Option<Vec<String>>,
    listener: &Bound<'_, PyAny>,
) -> PyResult<(Model, String)> {
    worker::run(listener.py(), Some(listener), move |line| {
        let fit = recipe.fit()?;
        let graphs = match source {
            Source::Path(path) => fit.read(&path)?,
            Source::Memory(graphs) => {
                graphs.build(DatasetBuilder::with_config(NAME, &fit.resolve(NAME)?.data))?
            }
        };
        let mut graphs = recipe.label(graphs, targets)?;
        if let Some(groups) = groups {
            graphs = graphs.with_groups(&groups)?;
        }
        line.warn_all(graphs.warnings());
        let Fitted { model, split, valid, test, best_epoch, epochs, members, trust, .. } =
            fit.observer(line).run(&graphs)?;
        let report = json!({
            "split": {"train": split.train, "valid": split.valid, "test": split.test},
            "valid": valid, "test": test, "best_epoch": best_epoch, "epochs": epochs,
            "members": members, "trust": trust,
        });
        Ok((Model(model), report.to_string()))
    })
}
