//! What `train` says of its fit, in words or as JSON.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use serde::Serialize;
use sshpool_fit::{Backend, Epoch, Fitted, Job, Metric, Scores, Split};

use crate::output::place_of;

#[derive(Serialize)]
pub struct Summary {
    model_file: String,
    dataset: String,
    model: &'static str,
    backend: String,
    device: String,
    classes: Vec<String>,
    graphs: Counts,
    metric: Metric,
    best_epoch: usize,
    test_accuracy: Option<f64>,
    valid: Scores,
    test: Option<Scores>,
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
            classes: fitted.model.classes().to_vec(),
            graphs: Counts { train: train.len(), valid: valid.len(), test: test.len() },
            metric: job.config.train.metric,
            best_epoch: fitted.best_epoch,
            test_accuracy: fitted.test.as_ref().map(|scores| scores.accuracy),
            valid: fitted.valid.clone(),
            test: fitted.test.clone(),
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
        if let Some(test) = &self.test {
            writeln!(f, "Test, {} graphs: {}", graphs.test, in_words(test))?;
            write_confusion(f, &self.classes, &test.confusion)?;
        }
        let refit = if self.refit { ", trained again on all graphs" } else { "" };
        write!(f, "Saved {}{refit}", self.model_file)
    }
}

fn write_confusion(f: &mut fmt::Formatter, classes: &[String], rows: &[Vec<usize>]) -> fmt::Result {
    const MOST_CLASSES: usize = 40;
    if classes.len() > MOST_CLASSES {
        return writeln!(f, "The {} classes are too many for a confusion matrix", classes.len());
    }
    writeln!(f, "Test graphs by class (rows) and prediction (columns, in the same order):")?;
    let names = Vec::from_iter(classes.iter().map(|class| class.replace(char::is_control, " ")));
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).min(40);
    for (name, row) in names.iter().zip(rows) {
        let counts: String = row.iter().map(|count| format!(" {count:4}")).collect();
        writeln!(f, "  {name:width$}{counts}")?;
    }
    Ok(())
}

pub fn in_words(scores: &Scores) -> String {
    let Scores { accuracy, balanced_accuracy, f1, auc, loss, .. } = scores;
    let auc = auc.map(|auc| format!(", AUC {auc:.3}")).unwrap_or_default();
    let [accuracy, balanced] = [accuracy, balanced_accuracy].map(|share| 100.0 * share);
    format!(
        "accuracy {accuracy:.1}%, balanced {balanced:.1}%, macro F1 {f1:.3}{auc}, loss {loss:.3}"
    )
}
