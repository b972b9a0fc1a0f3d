//! `train`: one model, from data to a folder.

mod folder;
mod record;
mod summary;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use folder::RunFolder;
use record::Record;
use sshpool_fit::{Backend, Error, Fit, Fitted, Job, Settings};
use sshpool_nn::{Classifier, Method};
use sshpool_study::StudySpec;
use summary::Summary;

use crate::display::shown;
use crate::options::FitOptions;
use crate::output::{
    fresh_run_folder, note, note_place_of, open_and_name, print, print_json, warn_all,
};
use crate::scores::in_words;
use crate::signals;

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
    /// Go on from the last checkpoint in --out, to the model that an unbroken run gives
    #[arg(long, requires = "out")]
    resume: bool,
}

pub fn run(options: &Options, methods: &[Method]) -> Result<()> {
    let (fit, name, backend, settings) = describe(options, methods)?;
    let data = &options.fit.config.data;
    let config = fit.resolve(&data.catalog().name_of(&name))?;
    let (given, force) = (options.fit.out.clone().map(RunFolder), options.fit.force);
    let overwrite =
        given.as_ref().map_or(Ok(force), |folder| folder.may_overwrite(force, options.resume))?;
    let dataset = data.load_with(&name, &config.data)?;
    let mut job = shown(fit, dataset.task_kind(), options.fit.json).plan(&dataset)?;
    let folder = match given {
        Some(folder) => folder,
        None => RunFolder(fresh_run_folder(dataset.name(), true)?),
    };
    folder.create()?;
    signals::remove_if_unused(folder.path());
    (job.checkpoint, job.will_refit) = (Some(folder.checkpoint()), options.refit);
    note_place_of(job.method.name(), &job.method);

    let began = Instant::now();
    let fitted = fit_or_resume(&job, &folder, options).inspect_err(|_| folder.remove_if_empty())?;
    let file = folder.model();
    let mut summary = Summary::new(&job, &fitted, began, &file, backend);
    if options.refit || fitted.interrupted {
        folder.mark_unfinished()?;
    }
    fitted.model.classifier().save(&file, overwrite)?;
    let mut failure = None;
    if options.refit && !fitted.interrupted {
        match refit(&job, &fitted, &folder) {
            Ok(is_done) => (summary.refit, summary.interrupted) = (is_done, !is_done),
            Err(error) => failure = Some(error),
        }
    }
    let settings = settings.for_data(&dataset);
    let splits = settings.study::<StudySpec>()?.splits;
    let inputs =
        [options.fit.config.config.clone().into(), name.clone().into(), splits.unwrap_or_default()];
    let record = Record {
        job: &job,
        fitted: &fitted,
        summary: &summary,
        source: &name,
        settings: &settings,
    };
    record.write(folder.path(), overwrite, &inputs);
    if summary.interrupted {
        let out = folder.path().display();
        note(format_args!("to go on, run the same command with --resume --out {out}"));
    } else if failure.is_none() {
        folder.remove_checkpoints();
    }
    let printed = if options.fit.json { print_json(&summary) } else { print(summary) };
    let kept = || format!("the refit failed; {} holds the model from before", file.display());
    failure.map_or(printed, |error| Err(error).with_context(kept))
}

/// A checkpoint of this very fit is used even unasked, as the model is the same either way.
fn fit_or_resume(job: &Job, folder: &RunFolder, options: &Options) -> Result<Fitted> {
    if options.fit.force && !options.resume {
        folder.remove_checkpoints();
    } else if options.resume && !folder.checkpoint().exists() {
        note("there is no checkpoint yet, so the fit starts from the beginning");
    }
    match job.run() {
        Err(error @ Error::Checkpoint { .. }) if options.resume => {
            bail!("{error}; give the options that began it, or start afresh without --resume")
        }
        Err(error @ Error::Checkpoint { .. }) => {
            warn_all([format_args!("{error}; this fit replaces it")]);
            folder.remove_checkpoints();
            Ok(job.run()?)
        }
        fitted => Ok(fitted?),
    }
}

/// Replaces the saved model with one that has seen all graphs. Returns false if it was stopped.
fn refit(job: &Job, fitted: &Fitted, folder: &RunFolder) -> Result<bool> {
    // A kill during the refit would otherwise take the scores with it.
    let test = fitted.test.as_ref().map(|test| format!("; before that, test {}", in_words(test)));
    note(format_args!("training again on all graphs{}", test.unwrap_or_default()));
    match job.refit(fitted) {
        Err(Error::Stopped) => Ok(false),
        Ok(refitted) if refitted.interrupted => Ok(false),
        refitted => Ok(refitted?.model.save(folder.model()).map(|()| true)?),
    }
}

/// The fit that the options ask for, the name or path of its data set, its backend and its settings.
fn describe(options: &Options, methods: &[Method]) -> Result<(Fit, String, Backend, Settings)> {
    let settings = options.fit.settings(methods)?;
    let (backend, study) = (settings.backend()?, settings.study::<StudySpec>()?);
    ensure!(
        study.grid.is_empty() && study.model_grid.is_empty(),
        "the config has a grid, which `cv` runs"
    );
    let device = open_and_name(backend)?;
    let load = |path| Classifier::load_with(path, &device, methods);
    let start = options.init.as_ref().map(load).transpose()?;
    let model = options.model.as_ref().or(start.as_ref().map(|start| &start.description().method));
    let mut fit = Fit::with_settings(the_one(model, &study.models, "--model")?, settings.clone())
        .device(device);
    if let Some(start) = start {
        fit = fit.start_from(start.into());
    }
    if let Some(threads) = options.fit.threads {
        fit = fit.threads(threads);
    }
    if let Some(fold) = options.fold {
        fit = fit.fold(fold);
    }
    let name = the_one(options.dataset.as_ref(), &study.datasets, "--dataset")?.to_owned();
    Ok((fit, name, backend, settings))
}

/// What the flag names, or else the config's only one.
fn the_one<'a>(flag: Option<&'a String>, listed: &'a [String], name: &str) -> Result<&'a str> {
    let only = listed.first().filter(|_| listed.len() == 1);
    Ok(flag.or(only).with_context(|| format!("`train` takes one {name}; `cv` runs a list"))?)
}
