//! `train`: one model, from data to a file.

use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use sshpool_data::{Dataset, Folds, Split};
use sshpool_nn::{Classifier, Method};
use sshpool_study::{Epoch, Metric, Scores, StudySpec};

use crate::cli::FitOptions;
use crate::fit::{Display, Fit, Fitted, class_in};
use crate::output::{fresh_run_folder, note, print, print_json, refuse_to_overwrite, warn_all};

const MODEL_FILE: &str = "model.safetensors";

#[derive(Debug, clap::Args)]
#[group(id = "train")]
pub struct Options {
    /// A name or a path [default: builtin]
    #[arg(long)]
    dataset: Option<String>,
    /// The method [default: sshpool]
    #[arg(long)]
    model: Option<String>,
    #[command(flatten)]
    fit: FitOptions,
    /// Which fold of --splits, from 0
    #[arg(long, value_name = "K")]
    fold: Option<usize>,
    /// After testing, train again on all graphs for the chosen number of epochs, and save that
    #[arg(long)]
    refit: bool,
    /// Train on from a saved model, with its features and, unless --set says otherwise, its settings
    #[arg(long, value_name = "MODEL")]
    init: Option<PathBuf>,
}

#[derive(Serialize)]
struct Summary {
    model_file: String,
    dataset: String,
    model: &'static str,
    backend: String,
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
    refit: bool,
    interrupted: bool,
}

#[derive(Serialize)]
struct Counts {
    train: usize,
    valid: usize,
    test: usize,
}

pub fn run(options: &Options, methods: &[Method]) -> Result<()> {
    let mut settings = options.fit.settings(methods)?;
    let (backend, study) = (settings.backend()?, settings.study()?);
    ensure!(
        study.grid.is_empty() && study.model_grid.is_empty(),
        "the config has a grid, which `cv` runs"
    );
    let device = backend.open()?;
    let start = options
        .init
        .as_ref()
        .map(|path| Classifier::load_with(path, &device, methods))
        .transpose()?;
    let saved = start.as_ref().map(Classifier::description);
    if let Some(saved) = saved {
        let is_same = options.model.as_ref().is_none_or(|model| *model == saved.method);
        ensure!(is_same, "the model of --init is {}, so --model cannot be another", saved.method);
        settings.continue_from(&saved.config)?;
    }
    let model = saved.map(|saved| &saved.method).or(options.model.as_ref());
    let (method, config) = settings.resolve(the_one(model, &study.models, "--model")?, &[])?;
    if let Some(folder) = &options.fit.out {
        refuse_to_overwrite(&folder.join(MODEL_FILE), options.fit.force)?;
    }

    let name = the_one(options.dataset.as_ref(), &study.datasets, "--dataset")?;
    let dataset = options.fit.config.data.load(Some(name), &config.data)?;
    dataset.check_trainable()?;
    let split = choose_split(&dataset, &study, options.fold)?;
    let folder = match &options.fit.out {
        Some(folder) => folder.clone(),
        None => fresh_run_folder(dataset.name(), true)?,
    };
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    tempfile::tempfile_in(&folder)
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    if method.is_kernel() {
        note(format_args!("{} runs on the host, whatever the backend", method.name()));
    }

    super::stop_on_ctrl_c()?;
    let (seed, start, began) = (study.seed, start.as_ref(), Instant::now());
    let fit = Fit {
        dataset: &dataset,
        split: &split,
        method,
        config: &config,
        seed,
        device: &device,
        start,
        watch_test: false,
    };
    // An unused folder would only clutter runs/; this removes none that holds a file.
    let fitted = fit
        .run(&mut Display::for_user(options.fit.json))
        .inspect_err(|_| drop(std::fs::remove_dir(&folder)))?;
    let file = folder.join(MODEL_FILE);
    let mut summary = Summary::new(&fit, &fitted, began)?;
    summary.model_file = file.to_string_lossy().into();
    summary.backend = if method.is_kernel() { "host".into() } else { backend.to_string() };
    fitted.classifier.save(&file, options.fit.force)?;
    if options.refit && !fitted.interrupted {
        note("training again on all graphs");
        match fit.refit(&fitted, &mut Display::for_user(options.fit.json)) {
            Ok(refitted) if refitted.interrupted => summary.interrupted = true,
            refitted => {
                let kept =
                    || format!("the refit failed; {} holds the model from before", file.display());
                refitted.with_context(kept)?.classifier.save(&file, true)?;
                summary.refit = true;
            }
        }
    }
    if options.fit.json { print_json(&summary) } else { print(summary) }
}

/// What the flag names, or else the config's only one.
fn the_one<'a>(flag: Option<&'a String>, listed: &'a [String], name: &str) -> Result<&'a str> {
    let only = listed.first().filter(|_| listed.len() == 1);
    Ok(flag.or(only).with_context(|| format!("`train` takes one {name}; `cv` runs a list"))?)
}

fn choose_split(dataset: &Dataset, study: &StudySpec, fold: Option<usize>) -> Result<Split> {
    ensure!(
        fold.is_none() || study.splits.is_some(),
        "--fold picks a fold of --splits, which is missing"
    );
    let folds = match &study.splits {
        Some(path) => Folds::read(path, dataset)?,
        None => Folds::holdout(dataset, study.fold_seed)?,
    };
    warn_all(&folds.warnings);
    let (fold, count) = (fold.unwrap_or(0), folds.splits.len());
    folds
        .splits
        .into_iter()
        .nth(fold)
        .with_context(|| format!("--fold is {fold}, but the {count} folds count from 0"))
}

impl Summary {
    fn new(fit: &Fit, fitted: &Fitted, began: Instant) -> Result<Self> {
        let (outcome, model, Split { train, valid, test }) =
            (&fitted.outcome, fitted.classifier.description(), fit.split);
        let scores = |graphs: &[usize], found| -> Result<Scores> {
            let label = |&graph: &usize| {
                class_in(model, fit.dataset.graphs()[graph].label().unwrap_or_default())
            };
            Ok(Scores::new(
                model.classes.len(),
                &graphs.iter().map(label).collect::<Result<Vec<_>>>()?,
                found,
            ))
        };
        let test_scores =
            (!test.is_empty()).then(|| scores(test, &outcome.test_probabilities)).transpose()?;
        Ok(Self {
            model_file: String::new(),
            dataset: fit.dataset.name().into(),
            model: fit.method.name(),
            backend: String::new(),
            classes: model.classes.clone(),
            graphs: Counts { train: train.len(), valid: valid.len(), test: test.len() },
            metric: fit.config.train.metric,
            best_epoch: outcome.best_epoch,
            test_accuracy: test_scores.as_ref().map(|scores| scores.accuracy),
            valid: scores(valid, &outcome.valid_probabilities)?,
            test: test_scores,
            live_clusters: outcome.live_clusters.clone(),
            epochs: outcome.epochs.clone(),
            seconds: began.elapsed().as_secs_f64(),
            refit: false,
            interrupted: fitted.interrupted,
        })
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
            writeln!(f, "Stopped early by the user; the best model so far is kept")?;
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
            writeln!(
                f,
                "Test graphs by class (rows) and prediction (columns, in the same order):"
            )?;
            let width =
                self.classes.iter().map(|class| class.chars().count()).max().unwrap_or(0).min(40);
            for (class, row) in self.classes.iter().zip(&test.confusion) {
                writeln!(
                    f,
                    "  {class:width$}{}",
                    row.iter().map(|count| format!(" {count:4}")).collect::<String>()
                )?;
            }
        }
        let refit = if self.refit { ", trained again on all graphs" } else { "" };
        write!(f, "Saved {}{refit}", self.model_file)
    }
}

pub fn in_words(scores: &Scores) -> String {
    let Scores { accuracy, balanced_accuracy, f1, auc, loss, .. } = scores;
    let auc = auc.map(|auc| format!(", AUC {auc:.3}")).unwrap_or_default();
    let [accuracy, balanced] = [accuracy, balanced_accuracy].map(|share| 100.0 * share);
    format!(
        "accuracy {accuracy:.1}%, balanced {balanced:.1}%, macro F1 {f1:.3}{auc}, loss {loss:.3}"
    )
}
