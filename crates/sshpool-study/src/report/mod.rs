//! Tables and plots of a study, made from its folder alone.

mod by_setting;
mod chart;
mod compare;
mod figures;
mod render;
mod sections;
mod summary;
mod table;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::compare::{Comparison, Rank};
pub use self::render::Format;
pub use self::summary::{CellResult, Chosen};
pub(crate) use self::table::Table;
use crate::error::require;
use crate::record::FitHead;
use crate::results::Results;
use crate::store::Store;
use crate::{Failure, Metric, MetricValues, Result, external};

/// What a report shows.
#[derive(Clone, Debug, Default)]
pub struct ReportOptions {
    /// The score in the tables, ranks, tests and plots. It does not change which configs were chosen.
    pub metric: Metric,
    /// Other tools' predictions on the study's folds, in the columns of `predictions.csv`.
    pub with: Vec<PathBuf>,
    /// Compares this model with each of the others, instead of all pairs.
    pub against: Option<String>,
    /// A key of the grid to show the score against, or `similarity` or `live-clusters` by level.
    pub plot: Option<String>,
    /// Also shows what choosing each fold's epoch on its test graphs would have added.
    pub test_epoch_leak: bool,
    /// Scores on the validation graphs throughout, and shows no figure of any test graph.
    pub validation: bool,
}

impl ReportOptions {
    fn part(&self) -> &'static str {
        if self.validation { "validation" } else { "test" }
    }

    /// The only way in which a report reads a fit's test scores.
    fn values(&self, fit: &FitHead) -> MetricValues {
        if self.validation { fit.valid } else { fit.test }
    }

    fn score(&self, fit: &FitHead) -> Option<f64> {
        self.values(fit).get(self.metric)
    }
}

/// A study's results and their statistics. It serialises to the JSON report.
#[derive(Serialize)]
pub struct Report {
    metric: Metric,
    scored_on: &'static str,
    /// One for each model on each data set.
    pub results: Vec<CellResult>,
    /// The models' average ranks; empty unless two or more are complete on the same data set.
    pub ranks: Vec<Rank>,
    /// Paired tests between complete cells.
    pub comparisons: Vec<Comparison>,
    by_setting: Vec<by_setting::SettingScore>,
    /// Fits that failed or whose files are damaged.
    pub failures: Vec<Failure>,
    #[serde(skip)]
    study: Results,
    #[serde(skip)]
    options: ReportOptions,
}

impl Report {
    /// Reports on everything in a study's folder.
    pub fn open(folder: &Path, options: &ReportOptions) -> Result<Self> {
        Self::new(Results::read(&Store::new(folder))?, options)
    }

    pub(crate) fn new(mut study: Results, options: &ReportOptions) -> Result<Self> {
        require!(
            !options.validation || (options.with.is_empty() && !options.test_epoch_leak),
            "--validation shows no test figure, so it cannot go with --with or --test-epoch-leak"
        );
        options.with.iter().try_for_each(|path| external::add(&mut study, path))?;
        if let Some(model) = &options.against {
            require!(
                study.models.contains(model),
                "no model `{model}` to compare against; the study has {}",
                study.models.join(", ")
            );
        }
        let keys = by_setting::keys(&study);
        if let Some(key) = &options.plot {
            let known: Vec<&str> = keys
                .iter()
                .map(String::as_str)
                .chain(figures::BY_LEVEL.map(|plot| plot.key))
                .collect();
            require!(
                known.contains(&key.as_str()),
                "cannot plot `{key}`; choose from {}",
                known.join(", ")
            );
        }
        let results: Vec<_> =
            study.cells.iter().map(|cell| CellResult::new(cell, options)).collect();
        Ok(Self {
            metric: options.metric,
            scored_on: options.part(),
            ranks: compare::ranks(&study, &results, options.metric),
            comparisons: compare::pairs(&study, options),
            by_setting: keys
                .iter()
                .flat_map(|key| by_setting::scores(&study, key, options))
                .collect(),
            failures: study.cells.iter().flat_map(|cell| cell.failures.clone()).collect(),
            results,
            study,
            options: options.clone(),
        })
    }

    /// Losses are shown as they are, and all else in percent.
    fn scale(&self) -> f64 {
        if self.metric == Metric::Loss { 1.0 } else { 100.0 }
    }

    /// Such as "Test accuracy (%)".
    fn score_name(&self) -> String {
        let part = if self.options.validation { "Validation" } else { "Test" };
        format!("{part} {}", metric_heading(self.metric))
    }
}

fn metric_heading(metric: Metric) -> &'static str {
    match metric {
        Metric::Accuracy => "accuracy (%)",
        Metric::BalancedAccuracy => "balanced accuracy (%)",
        Metric::F1 => "macro F1 (%)",
        Metric::Auc => "ROC AUC (%)",
        Metric::Loss => "loss",
    }
}
