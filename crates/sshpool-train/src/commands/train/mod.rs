//! `train`: one model, from data to a file.

mod summary;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use sshpool_data::{Dataset, Folds, Split};
use sshpool_nn::{Classifier, Method};
use sshpool_study::StudySpec;
use summary::Summary;
pub use summary::in_words;

use crate::cli::FitOptions;
use crate::fit::{Display, Fit};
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
