//! What `train` says of its fit, in words or as JSON.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use serde::Serialize;
use sshpool_fit::{Backend, Epoch, Fitted, Job, Metric, Scores, Split, TaskKind};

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
            live_clusters: fitted.live_clusters.clone(),
            epochs: fitted.epochs.clone(),
            seconds: began.elapsed().as_secs_f64(),
            refit: false,
            interrupted: fitted.interrupted,
        }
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
        if !self.epochs.is_empty() {
            writeln!(
                f,
                "Epoch {best_epoch} of {}, chosen by validation {metric}",
                self.epochs.len()
            )?;
        }
        if !self.live_clusters.is_empty() {
            let counts: Vec<_> =
                self.live_clusters.iter().map(|count| format!("{count:.1}")).collect();
            writeln!(f, "Live clusters per graph, by level: {}", counts.join(", "))?;
        }
        writeln!(f, "Validation, {} graphs: {}", graphs.valid, in_words(&self.valid))?;
        if let Some((test, baseline)) = self.test.as_ref().zip(self.test_baseline.as_ref()) {
            writeln!(f, "Test, {} graphs: {}", graphs.test, in_words(test))?;
            let guess = if self.task == TaskKind::Regression { "mean" } else { "shares" };
            writeln!(f, "Baseline, guessing the training {guess}: {}", in_words(baseline))?;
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
