//! What `train` says of its fit, in words or as JSON.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use serde::Serialize;
use sshpool_fit::{
    Backend, Epoch, Fitted, Job, MemberReport, Metric, Scores, Split, TaskKind, Trust,
};

use crate::output::place_of;
use crate::scores::{in_words, write_confusion, write_targets};

#[derive(Serialize)]
pub struct Summary {
    model_file: String,
    dataset: String,
    model: &'static str,
    pub backend: String,
    pub device: String,
    task: TaskKind,
    classes: Vec<String>,
    /// The names of numeric targets.
    targets: Vec<String>,
    graphs: Counts,
    metric: Metric,
    best_epoch: usize,
    test_accuracy: Option<f64>,
    valid: Scores,
    test: Option<Scores>,
    /// The scores of always guessing the training graphs' mean or shares.
    valid_baseline: Scores,
    test_baseline: Option<Scores>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    members: Vec<MemberReport>,
    /// On the test graphs.
    trust: Option<Trust>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    thresholds: Vec<f32>,
    live_clusters: Vec<f64>,
    epochs: Vec<Epoch>,
    /// Of the fit: features, every epoch, and the test.
    seconds: f64,
    /// The saved model has also seen the validation and test graphs; the scores are from before.
    pub refit: bool,
    pub interrupted: bool,
}

#[derive(Serialize)]
struct Counts {
    train: usize,
    valid: usize,
    test: usize,
}

impl Summary {
    pub fn new(job: &Job, fitted: &Fitted, began: Instant, file: &Path, backend: Backend) -> Self {
        let Split { train, valid, test } = &job.split;
        Self {
            model_file: file.to_string_lossy().into(),
            dataset: job.dataset.name().into(),
            model: job.method.name(),
            backend: place_of(&job.method, backend),
            device: match job.method.runs_on_host() {
                true => "the CPU".into(),
                false => backend.adapter(job.device()).name,
            },
            task: job.dataset.task_kind(),
            targets: job.dataset.target_names().to_vec(),
            classes: fitted.model.classes().to_vec(),
            graphs: Counts { train: train.len(), valid: valid.len(), test: test.len() },
            metric: fitted.metric,
            best_epoch: fitted.best_epoch,
            test_accuracy: fitted.test.as_ref().and_then(|scores| scores.value(Metric::Accuracy)),
            valid: fitted.valid.clone(),
            test: fitted.test.clone(),
            valid_baseline: fitted.valid_baseline.clone(),
            test_baseline: fitted.test_baseline.clone(),
            members: fitted.members.clone(),
            trust: fitted.trust.clone(),
            thresholds: fitted.model.classifier().description().thresholds.values().to_vec(),
            live_clusters: fitted.live_clusters.clone(),
            epochs: fitted.epochs.clone(),
            seconds: began.elapsed().as_secs_f64(),
            refit: false,
            interrupted: fitted.interrupted,
        }
    }
}

impl Summary {
    fn write_members(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let metric = self.metric;
        if !self.members.is_empty() {
            writeln!(
                f,
                "{:20}{:>6}{:>12}{:>10}{:>10}  ({metric})",
                "Member", "Weight", "Validation", "Test", "Seconds"
            )?;
        }
        for MemberReport { model, weight, valid, test, seconds, .. } in &self.members {
            let [valid, test] = [Some(valid), test.as_ref()].map(|scores| {
                scores
                    .and_then(|scores| scores.value(metric))
                    .map_or("-".into(), sshpool_data::figure)
            });
            writeln!(f, "  {model:18}{weight:6.2}{valid:>12}{test:>10}{seconds:10.1}")?;
        }
        Ok(())
    }

    fn write_trust(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Trust { calibration_error, coverage, unfamiliar, .. }) = &self.trust else {
            return Ok(());
        };
        let regions = if self.task == TaskKind::Regression { "intervals" } else { "sets" };
        let at_ninety = coverage.iter().find(|one| one.level == 0.9);
        let parts = [
            calibration_error.map(|error| format!("calibration error {error:.3}")),
            at_ninety.map(|one| format!("90% {regions} cover {:.0}%", 100.0 * one.covered)),
            unfamiliar.map(|share| format!("{:.0}% are unfamiliar", 100.0 * share)),
        ];
        writeln!(
            f,
            "Confidence on the test graphs: {}",
            Vec::from_iter(parts.into_iter().flatten()).join(", ")
        )
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { model, dataset, backend, seconds, graphs, metric, best_epoch, .. } = self;
        writeln!(
            f,
            "{model} on {dataset}: {} training graphs, backend {backend}, {seconds:.1} s",
            graphs.train
        )?;
        if self.interrupted {
            writeln!(f, "Stopped early; the best model so far is kept")?;
        }
        self.write_members(f)?;
        if !self.epochs.is_empty() && self.members.is_empty() {
            writeln!(
                f,
                "Epoch {best_epoch} of {}, chosen by validation {metric}",
                self.epochs.len()
            )?;
        }
        if !self.live_clusters.is_empty() && self.members.is_empty() {
            let counts: Vec<_> =
                self.live_clusters.iter().map(|count| format!("{count:.1}")).collect();
            writeln!(f, "Live clusters per graph, by level: {}", counts.join(", "))?;
        }
        match (&self.thresholds[..], self.classes.get(1)) {
            ([], _) => {}
            ([threshold], Some(class)) => writeln!(
                f,
                "Threshold: {class} is predicted above a probability of {threshold:.3}"
            )?,
            _ => writeln!(f, "Each target has a threshold of its own, which --json lists")?,
        }
        writeln!(f, "Validation, {} graphs: {}", graphs.valid, in_words(&self.valid))?;
        if let Some((test, baseline)) = self.test.as_ref().zip(self.test_baseline.as_ref()) {
            writeln!(f, "Test, {} graphs: {}", graphs.test, in_words(test))?;
            let guess = if self.task == TaskKind::Regression { "mean" } else { "shares" };
            writeln!(f, "Baseline, guessing the training {guess}: {}", in_words(baseline))?;
            self.write_trust(f)?;
            match test.targets.len() {
                0 => write_confusion(f, &self.classes, &test.confusion)?,
                1 => {}
                _ => write_targets(f, &test.targets, &baseline.targets)?,
            }
        }
        let refit = if self.refit { ", trained again on all graphs" } else { "" };
        write!(f, "Saved {}{refit}; report.html beside it shows the run", self.model_file)
    }
}
