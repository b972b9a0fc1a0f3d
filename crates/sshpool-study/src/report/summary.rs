//! The means of one model on one data set.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use sshpool_data::summary::{distinct, mean, standard_error};
use sshpool_data::{TargetScores, TaskKind};

use super::ReportOptions;
use super::baseline::Baseline;
use crate::record::FitHead;
use crate::results::{Cell, Outer};
use crate::{Metric, MetricValues};

/// One model on one data set. Scores are fractions, on the test graphs unless the report is of
/// validation scores, and are `None` while any fold is missing.
#[derive(Clone, Debug, Serialize)]
pub struct CellResult {
    /// The data set.
    pub dataset: String,
    /// The model.
    pub model: String,
    /// The data set's task.
    pub task: TaskKind,
    /// The score that the tables, ranks and tests show for it.
    pub metric: Metric,
    /// Mean accuracy over the outer folds.
    pub accuracy: Option<f64>,
    /// Its standard error.
    pub std_error: Option<f64>,
    /// What standard errors are taken over, in words.
    pub std_error_over: String,
    /// Finished outer folds, over all repeats. Each has one chosen fit.
    pub fits: usize,
    /// Planned outer folds.
    pub expected_fits: usize,
    /// Whether those two agree.
    pub complete: bool,
    /// The mean of every metric.
    pub means: MetricValues,
    /// The standard error of every metric.
    pub std_errors: MetricValues,
    /// The means of always guessing the training graphs' mean or shares, on the same folds.
    pub baseline: MetricValues,
    /// Each numeric target on its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<TargetResult>,
    /// The chosen fits' mean scores on their validation graphs.
    pub validation: MetricValues,
    /// Only while incomplete: the means of the folds so far.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial_means: Option<MetricValues>,
    /// Mean wall time of a fit, over all candidates.
    pub seconds_per_fit: Option<f64>,
    /// The backends that ran the fits.
    pub backends: Vec<String>,
    /// The mean chosen epoch.
    pub best_epoch: Option<f64>,
    /// Mean live clusters per graph at each level, over the chosen fits that have that level.
    pub live_clusters: Vec<f64>,
    /// Likewise the similarity of node features, before pooling and then after each level.
    pub similarity: Vec<f64>,
    /// The settings that were chosen, most often first.
    pub chosen: Vec<Chosen>,
    /// On request: the accuracy that choosing each epoch on the test graphs would have added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_epoch_leak: Option<f64>,
}

/// One target of a complete cell. Each mean is over the folds that have that score.
#[derive(Clone, Debug, Serialize)]
pub struct TargetResult {
    /// The target.
    pub name: String,
    /// The folds in which it has two values or more, and so every score.
    pub folds: usize,
    /// The model's means.
    pub means: MetricValues,
    /// Those of always guessing the training graphs' mean or share.
    pub baseline: MetricValues,
}

/// A grid point that won.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Chosen {
    /// Its values.
    pub settings: BTreeMap<String, Value>,
    /// In how many outer folds.
    pub folds: usize,
}

impl CellResult {
    pub(super) fn new(cell: &Cell, baseline: &Baseline, options: &ReportOptions) -> Self {
        let complete = cell.is_complete();
        let estimate = |value: &dyn Fn(&FitHead) -> Option<f64>| {
            Estimate::new(cell, |outer| value(outer.winner()))
        };
        let scores = |metric| estimate(&|fit| options.values(fit).get(metric));
        let means = MetricValues::from_fn(|metric| scores(metric).mean);
        let std_errors = MetricValues::from_fn(|metric| scores(metric).std_error);
        let winners = || cell.finished.iter().map(|outer| outer.winner());
        let own_fits =
            || cell.finished.iter().filter(|_| !cell.is_external()).flat_map(|outer| &outer.fits);
        let so_far = |metric| mean_of_all(winners().map(|fit| options.values(fit).get(metric)));
        let leak = || estimate(&|fit| Some(fit.best_test_accuracy? - fit.test.accuracy?)).mean;
        let guessed = |outer: &Outer| &baseline[&(outer.fold.repeat, outer.fold.index)];
        let target = |(at, name): (usize, &String)| {
            let own: Vec<_> = winners().filter_map(|fit| options.targets(fit).get(at)).collect();
            let blind: Vec<_> =
                cell.finished.iter().map(|outer| &guessed(outer).targets[at]).collect();
            TargetResult {
                name: name.clone(),
                folds: own.iter().filter(|scores| scores.auc.or(scores.r2).is_some()).count(),
                means: target_means(&own),
                baseline: target_means(&blind),
            }
        };
        let names = cell.data.record.targets.iter().filter(|_| complete);
        Self {
            task: cell.data.record.task,
            metric: options.metric_on(&cell.data.record),
            baseline: MetricValues::from_fn(|metric| {
                Estimate::new(cell, |outer| guessed(outer).value(metric)).mean
            }),
            targets: names.enumerate().map(target).collect(),
            dataset: cell.data.record.name.clone(),
            model: cell.model.name.clone(),
            accuracy: means.accuracy,
            std_error: std_errors.accuracy,
            std_error_over: describe_units(cell),
            fits: cell.finished.len(),
            expected_fits: cell.expected(),
            complete,
            means,
            std_errors,
            validation: MetricValues::from_fn(|metric| estimate(&|fit| fit.valid.get(metric)).mean),
            partial_means: (!complete).then(|| MetricValues::from_fn(so_far)),
            seconds_per_fit: mean_of_all(own_fits().map(|fit| Some(fit.seconds))),
            backends: distinct(own_fits().map(|fit| &fit.backend)).into_iter().cloned().collect(),
            best_epoch: mean_of_all(
                winners().map(|fit| (fit.best_epoch > 0).then_some(fit.best_epoch as f64)),
            ),
            live_clusters: means_by_place(
                &winners().map(|fit| &fit.live_clusters[..]).collect::<Vec<_>>(),
            ),
            similarity: means_by_place(
                &winners().map(|fit| &fit.similarity[..]).collect::<Vec<_>>(),
            ),
            chosen: chosen(cell),
            test_epoch_leak: options.test_epoch_leak.then(leak).flatten(),
        }
    }

    /// The model's name, marked if its figures cover only some folds.
    pub(super) fn label(&self) -> String {
        if self.complete { self.model.clone() } else { format!("{} (incomplete)", self.model) }
    }
}

/// A mean over all of a cell's outer folds; nothing if one is missing or has no value.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Estimate {
    pub mean: Option<f64>,
    pub std_error: Option<f64>,
}

impl Estimate {
    pub fn new(cell: &Cell, value: impl Fn(&Outer) -> Option<f64>) -> Self {
        let Some(values) = fold_values(cell, value) else { return Self::default() };
        Self { std_error: standard_error(&units(cell, &values)), mean: Some(mean(values)) }
    }
}

/// The value of each outer fold of a complete cell.
pub(super) fn fold_values(cell: &Cell, value: impl Fn(&Outer) -> Option<f64>) -> Option<Vec<f64>> {
    cell.is_complete().then(|| cell.finished.iter().map(|outer| value(outer)).collect())?
}

/// What errors and tests count as observations. Another seed on the same fold is no new
/// evidence about the data, so the repeats of fixed folds are averaged first.
pub(super) fn units(cell: &Cell, values: &[f64]) -> Vec<f64> {
    let data = &cell.data.record;
    if data.fold_seed.is_some() || data.folds == 1 {
        return values.to_vec();
    }
    (0..data.folds)
        .map(|fold| mean(values.iter().copied().skip(fold).step_by(data.folds)))
        .collect()
}

fn describe_units(cell: &Cell) -> String {
    match (cell.data.record.fold_seed, cell.data.record.folds, cell.repeats) {
        (Some(_), folds, 1) => format!("{folds} folds"),
        (Some(_), folds, repeats) => {
            format!("{} folds ({repeats} repeats of {folds})", cell.expected())
        }
        (None, 1, 1) => "one fixed split".into(),
        (None, 1, repeats) => format!("{repeats} seeds on one fixed split"),
        (None, folds, 1) => format!("{folds} fixed folds"),
        (None, folds, repeats) => format!("{folds} fixed folds, each the mean of {repeats} seeds"),
    }
}

fn target_means(folds: &[&TargetScores]) -> MetricValues {
    MetricValues::from_fn(|metric| {
        mean_of_all(folds.iter().filter_map(|scores| scores.value(metric)).map(Some))
    })
}

fn mean_of_all(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    Some(mean(values.collect::<Option<Vec<_>>>()?)).filter(|mean| mean.is_finite())
}

/// The mean at each place, over the rows that reach it.
pub(super) fn means_by_place<T: Copy + Into<f64>>(rows: &[&[T]]) -> Vec<f64> {
    let longest = rows.iter().map(|row| row.len()).max().unwrap_or(0);
    (0..longest)
        .map(|place| mean(rows.iter().filter_map(|row| row.get(place)).map(|&value| value.into())))
        .collect()
}

fn chosen(cell: &Cell) -> Vec<Chosen> {
    let wins = |(index, candidate): (usize, &crate::record::Candidate)| Chosen {
        settings: candidate.settings.clone(),
        folds: cell.finished.iter().filter(|outer| outer.chosen == index).count(),
    };
    let mut chosen: Vec<_> = cell.model.candidates.iter().enumerate().map(wins).collect();
    chosen.retain(|point| point.folds > 0 && cell.model.candidates.len() > 1);
    chosen.sort_by_key(|point| std::cmp::Reverse(point.folds));
    chosen
}
