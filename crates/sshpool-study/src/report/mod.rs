//! Tables and plots of a study, made from its folder alone, and the page of a single run.

mod baseline;
mod by_setting;
mod chart;
mod closeups;
mod compare;
mod figures;
mod origin;
mod outcomes;
mod page;
mod render;
mod run;
mod sections;
mod summary;
mod table;

use std::path::{Path, PathBuf};

use serde::Serialize;
use sshpool_data::TargetScores;
use sshpool_data::summary::distinct;

pub use self::compare::{Comparison, Rank};
pub use self::render::Format;
pub use self::run::RunReport;
pub use self::summary::{CellResult, Chosen, TargetResult};
pub(crate) use self::table::Table;
use crate::error::require;
use crate::record::{DataRecord, FitHead};
use crate::results::{Cell, Results};
use crate::store::Store;
use crate::{Failure, Metric, MetricValues, Result, external};

/// What a report shows.
#[derive(Clone, Debug, Default)]
pub struct ReportOptions {
    /// The score in the tables, ranks, tests and plots. It does not change which configs were chosen.
    /// A data set whose task lacks it shows its own.
    pub metric: Metric,
    /// Molecules and numeric targets show the metric that their study had, in place of `metric`.
    pub by_own_metrics: bool,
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

    fn targets<'a>(&self, fit: &'a FitHead) -> &'a [TargetScores] {
        if self.validation { &fit.valid_targets } else { &fit.test_targets }
    }

    fn metric_on(&self, data: &DataRecord) -> Metric {
        let own = data.metric.filter(|_| self.by_own_metrics);
        let mut wishes = own.into_iter().chain([self.metric]).chain(data.metric);
        wishes.find(|metric| metric.suits(data.task)).unwrap_or(Metric::of_task(data.task)[0])
    }

    fn score(&self, cell: &Cell, fit: &FitHead) -> Option<f64> {
        self.values(fit).get(self.metric_on(&cell.data.record))
    }
}

/// A study's results and their statistics. It serialises to the JSON report.
#[derive(Serialize)]
pub struct Report {
    /// That of every data set, if they have the same; each result has its own.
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
        let mut results = Vec::new();
        for cells in study.cells.chunk_by(|a, b| a.data.record.name == b.data.record.name) {
            let baseline = baseline::of_each_fold(&cells[0].data, options);
            results.extend(cells.iter().map(|cell| CellResult::new(cell, &baseline, options)));
        }
        let metrics = distinct(results.iter().map(|cell| cell.metric));
        Ok(Self {
            metric: if let [shared] = metrics[..] { shared } else { options.metric },
            scored_on: options.part(),
            ranks: compare::ranks(&study, &results),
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

    fn metric_of(&self, dataset: &str) -> Metric {
        let cell = self.results.iter().find(|cell| cell.dataset == dataset);
        cell.map_or(self.metric, |cell| cell.metric)
    }

    fn has_one_metric(&self) -> bool {
        self.results.iter().all(|cell| cell.metric == self.metric)
    }

    /// A data set's name, with its metric where others have another.
    fn dataset_name(&self, dataset: &str) -> String {
        match self.has_one_metric() {
            true => dataset.into(),
            false => format!("{dataset}, {}", metric_heading(self.metric_of(dataset))),
        }
    }

    /// Such as "Test accuracy (%)".
    fn score_name(&self) -> String {
        let part = if self.options.validation { "Validation" } else { "Test" };
        format!(
            "{part} {}",
            if self.has_one_metric() { metric_heading(self.metric) } else { "score" }
        )
    }

    /// The metrics that some fit has, in the order of [`Metric::ALL`].
    fn metrics_present(&self) -> Vec<Metric> {
        let fits = || self.study.cells.iter().flat_map(|cell| &cell.finished);
        let is_present = |metric: &Metric| {
            fits().any(|outer| self.options.values(outer.winner()).get(*metric).is_some())
        };
        Metric::ALL.into_iter().filter(is_present).collect()
    }
}

/// Shares are shown in percent, and all else as it is.
fn scale(metric: Metric) -> f64 {
    if matches!(metric, Metric::Loss | Metric::Rmse | Metric::Mae | Metric::R2) {
        1.0
    } else {
        100.0
    }
}

fn metric_heading(metric: Metric) -> &'static str {
    match metric {
        Metric::Accuracy => "accuracy (%)",
        Metric::BalancedAccuracy => "balanced accuracy (%)",
        Metric::F1 => "macro F1 (%)",
        Metric::Auc => "ROC AUC (%)",
        Metric::Loss => "loss",
        Metric::Ap => "average precision (%)",
        Metric::Rmse => "RMSE",
        Metric::Mae => "MAE",
        Metric::R2 => "R²",
    }
}
