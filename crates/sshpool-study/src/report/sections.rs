//! The report's tables, in words that every format shares.

use serde::Serialize;
use sshpool_data::figure;
use sshpool_data::summary::distinct;

use super::chart::Chart;
use super::figures::{BY_LEVEL, LevelPlot};
use super::page::Confusion;
use super::table::one_line;
use super::{CellResult, Report, Table, metric_heading};
use crate::Metric;
use crate::keys::{describe, show};

const CELL: [&str; 2] = ["Data set", "Model"];

/// A failing setting can fail thousands of times; the JSON report names them all.
const MOST_FAILURES: usize = 50;

#[derive(Serialize)]
pub(super) struct Section {
    pub title: String,
    pub note: String,
    pub table: Table,
    /// Only the HTML page draws them.
    pub charts: Vec<Chart>,
    pub confusions: Vec<Confusion>,
}

impl Section {
    pub fn new(title: &str, note: &str, table: Table) -> Self {
        Self {
            title: one_line(title),
            note: one_line(note),
            table,
            charts: Vec::new(),
            confusions: Vec::new(),
        }
    }

    /// Without a table, and without the charts that have nothing to draw.
    pub fn of_charts(title: &str, note: &str, charts: impl IntoIterator<Item = Chart>) -> Self {
        let charts = charts.into_iter().filter(Chart::has_points).collect();
        Self { charts, ..Self::new(title, note, Table::new(&[], [""; 0])) }
    }
}

fn number(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".into(), |value| format!("{value:.decimals$}"))
}

pub(super) fn score(metric: Metric, value: Option<f64>) -> String {
    match (metric, value) {
        (Metric::Rmse | Metric::Mae, Some(value)) => figure(value),
        (Metric::Loss | Metric::R2, _) => number(value, 3),
        _ => number(value.map(|value| 100.0 * value), 1),
    }
}

fn estimate(metric: Metric, mean: Option<f64>, error: Option<f64>) -> String {
    match error {
        Some(_) => format!("{} ± {}", score(metric, mean), score(metric, error)),
        None => score(metric, mean),
    }
}

fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".into() } else { format!("{p:.3}") }
}

impl Report {
    /// Every table that has a row; of the scores by setting, those of `keys`.
    pub(super) fn sections(&self, keys: &[String]) -> Vec<Section> {
        let mut sections = vec![
            self.headline(),
            self.failed(),
            self.paired_tests(),
            self.details(),
            self.by_target(),
            self.leak(),
            self.choices(),
        ];
        sections.extend(keys.iter().map(|key| self.setting(key)));
        sections.extend(BY_LEVEL.iter().map(|plot| self.levels(plot)));
        sections.retain(|section| !section.table.is_empty());
        sections
    }

    fn headline(&self) -> Section {
        let datasets = distinct(self.results.iter().map(|cell| cell.dataset.as_str()));
        let names = datasets.iter().map(|dataset| self.dataset_name(dataset));
        let rank_column = self.ranks.first().map(|_| "Average rank".into());
        let mut table = Table::new(&["Model"], names.chain(rank_column));
        for (index, model) in self.study.models.iter().enumerate() {
            let entry = |dataset: &&str| {
                let cell = self
                    .results
                    .iter()
                    .find(|cell| cell.model == *model && cell.dataset == *dataset);
                cell.map_or("not run".into(), |cell| self.entry(cell))
            };
            let rank = self.ranks.get(index).map(|rank| number(Some(rank.average_rank), 2));
            table.row([model], datasets.iter().map(entry).chain(rank));
        }
        let has_baseline = self.study.datasets.iter().any(|data| data.record.metric.is_some());
        if has_baseline {
            let baseline = |dataset: &&str| {
                let mut cells = self.results.iter().filter(|cell| cell.dataset == *dataset);
                score(
                    self.metric_of(dataset),
                    cells.find_map(|cell| cell.baseline.get(cell.metric)),
                )
            };
            table.row(["(baseline)"], datasets.iter().map(baseline));
        }
        let mut note = match &distinct(self.results.iter().map(|cell| &cell.std_error_over))[..] {
            [over] => format!("Mean ± standard error over {over}."),
            _ => "Mean ± standard error over the folds given under Details.".into(),
        };
        if has_baseline {
            note += " The baseline always guesses the training graphs' mean or shares.";
        }
        if let Some(rank) = self.ranks.first().filter(|rank| rank.datasets < datasets.len()) {
            note += &format!(
                " Ranks cover the {} of {} data sets that every model has completed.",
                rank.datasets,
                datasets.len()
            );
        }
        if self.results.iter().any(|cell| cell.complete && cell.means.get(cell.metric).is_none()) {
            note += " A dash: the graphs of some fold all have one class or value, so that fold has \
                     no such score. Use fewer --folds, or see `report --metric loss`.";
        }
        if self.options.validation {
            note += " These graphs chose the epochs and settings, so expect lower test scores.";
        }
        Section::new(&self.score_name(), &note, table)
    }

    fn entry(&self, cell: &CellResult) -> String {
        let (metric, folds) =
            (cell.metric, format!("{} of {} folds", cell.fits, cell.expected_fits));
        match cell.partial_means.map(|means| means.get(metric)) {
            None => estimate(metric, cell.means.get(metric), cell.std_errors.get(metric)),
            Some(None) => format!("incomplete: {folds}"),
            Some(mean) => format!("incomplete: {} on {folds}", score(metric, mean)),
        }
    }

    fn failed(&self) -> Section {
        let mut table = Table::new(&["Fit", "Error"], [""; 0]);
        for failure in self.failures.iter().take(MOST_FAILURES) {
            table.row([&failure.fit.to_string(), &failure.error], [""; 0]);
        }
        let mut note = String::from("Running the study again tries them again.");
        if self.failures.len() > MOST_FAILURES {
            note += &format!(
                " These are the first {MOST_FAILURES} of {}; the JSON report has all.",
                self.failures.len()
            );
        }
        Section::new("Failed fits", &note, table)
    }

    fn paired_tests(&self) -> Section {
        let figures = ["Difference", "Pairs", "t", "p", "Holm, this set", "Holm, all sets"];
        let mut table = Table::new(&["Data set", "Model", "Against"], figures);
        for test in &self.comparisons {
            let sizes = [
                score(self.metric_of(&test.dataset), Some(test.difference)),
                test.pairs.to_string(),
                number(Some(test.t), 2),
            ];
            let p_values = [test.p, test.p_holm_dataset, test.p_holm].map(p_value);
            table.row([&test.dataset, &test.model, &test.other], sizes.into_iter().chain(p_values));
        }
        let note = "Corrected resampled t-tests, two-sided, between complete cells on the folds that both have. \
                    They allow for the overlap of the folds' training graphs, which the standard errors do not.";
        Section::new("Paired comparisons", note, table)
    }

    fn details(&self) -> Section {
        let mut metrics = self.metrics_present();
        metrics.retain(|&metric| metric != self.metric || !self.has_one_metric());
        let others = || metrics.iter().copied();
        let headings = others().map(metric_heading).chain(["validation", "epoch", "s/fit"]);
        let mut table = Table::new(&["Data set", "Model", "Over", "Backend"], headings);
        for cell in &self.results {
            let scores = others().map(|metric| score(metric, cell.means.get(metric)));
            let validation = score(cell.metric, cell.validation.get(cell.metric));
            table.row(
                [&cell.dataset, &cell.label(), &cell.std_error_over, &cell.backends.join(", ")],
                scores.chain([
                    validation,
                    number(cell.best_epoch, 0),
                    number(cell.seconds_per_fit, 2),
                ]),
            );
        }
        let note = format!(
            "Means of the other {} scores, the validation {}, the chosen epoch and the seconds per fit.",
            self.options.part(),
            if self.has_one_metric() { metric_heading(self.metric) } else { "score" }
        );
        Section::new("Details", &note, table)
    }

    fn by_target(&self) -> Section {
        let cells = || self.results.iter().filter(|cell| !cell.targets.is_empty());
        let mut metrics = distinct(cells().flat_map(|cell| Metric::of_task(cell.task)).copied());
        metrics.retain(|&metric| metric != Metric::Loss);
        let headings = metrics.iter().map(|&metric| metric_heading(metric)).chain(["Folds"]);
        let mut table = Table::new(&["Data set", "Model", "Target"], headings);
        for (cell, target) in
            cells().flat_map(|cell| cell.targets.iter().map(move |one| (cell, one)))
        {
            let entry = |&metric: &Metric| match target.means.get(metric) {
                None => "-".into(),
                mean => format!(
                    "{} ({})",
                    score(metric, mean),
                    score(metric, target.baseline.get(metric))
                ),
            };
            let folds = format!("{} of {}", target.folds, cell.fits);
            table.row(
                [&cell.dataset, &cell.model, &target.name],
                metrics.iter().map(entry).chain([folds]),
            );
        }
        let note = "Means, with the baseline's in brackets. In the folds that are not counted, the target has one \
                    value or none, so it is left out of their AUC, average precision and R².";
        Section::new("By target", note, table)
    }

    fn leak(&self) -> Section {
        let mut table = Table::new(&CELL, ["Accuracy (%)", "With the leak", "Added"]);
        for cell in self.results.iter().filter(|_| self.options.test_epoch_leak) {
            let leaked =
                cell.accuracy.zip(cell.test_epoch_leak).map(|(accuracy, leak)| accuracy + leak);
            let figures = [cell.accuracy, leaked, cell.test_epoch_leak];
            table.row(
                [&cell.dataset, &cell.label()],
                figures.map(|value| score(Metric::Accuracy, value)),
            );
        }
        let note = "What each fold's best test epoch would have added. These figures are inflated and are not results. \
                    A dash: test accuracy was not recorded epoch by epoch.";
        Section::new("Leak: choosing the epoch on the test graphs", note, table)
    }

    fn choices(&self) -> Section {
        let mut table = Table::new(&["Data set", "Model", "Settings", "Chosen by"], ["Folds"]);
        for (cell, source) in self.results.iter().zip(&self.study.cells) {
            for point in &cell.chosen {
                let by = format!("validation {}", source.model.metric);
                table.row(
                    [&cell.dataset, &cell.label(), &describe(&point.settings), &by],
                    [point.folds],
                );
            }
        }
        Section::new(
            "Chosen settings",
            "The number of outer folds that each grid point won.",
            table,
        )
    }

    fn setting(&self, key: &str) -> Section {
        let mut table = Table::new(&["Data set", "Model", key], [self.score_name()]);
        for point in self.by_setting.iter().filter(|point| point.key == key) {
            let complete = self
                .study
                .cell(&point.dataset, &point.model)
                .is_some_and(|cell| cell.is_complete());
            let entry = if complete {
                estimate(self.metric_of(&point.dataset), point.score.mean, point.score.std_error)
            } else {
                "incomplete".into()
            };
            table.row([&point.dataset, &point.model, &show(&point.value)], [entry]);
        }
        let mut note = String::from(
            "Mean ± standard error, with any other settings chosen on validation graphs.",
        );
        if !self.options.validation {
            note += " To pick a value from this table is to choose on test graphs.";
        }
        Section {
            charts: self.setting_charts(key),
            ..Section::new(&format!("By {key}"), &note, table)
        }
    }

    fn levels(&self, plot: &LevelPlot) -> Section {
        let depth = self.results.iter().map(|cell| (plot.values)(cell).len()).max().unwrap_or(0);
        let mut table = Table::new(
            &CELL,
            (0..depth).map(|place| format!("Level {}", plot.first_level + place)),
        );
        for cell in self.results.iter().filter(|cell| !(plot.values)(cell).is_empty()) {
            let figures =
                (plot.values)(cell).iter().map(|&value| number(Some(value), plot.decimals));
            table.row([&cell.dataset, &cell.label()], figures);
        }
        Section { charts: self.level_charts(plot), ..Section::new(plot.title, plot.note, table) }
    }
}
