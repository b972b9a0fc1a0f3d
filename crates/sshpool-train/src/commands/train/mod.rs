//! `train`: one model, from data to a file.

mod summary;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use sshpool_fit::{Backend, Fit, Stop};
use sshpool_nn::{Classifier, Method};
use sshpool_study::StudySpec;
use summary::Summary;
pub use summary::in_words;

use crate::display::{shown, stop_on_ctrl_c};
use crate::options::FitOptions;
use crate::output::{
    fresh_run_folder, note, note_place_of, place_of, print, print_json, refuse_to_overwrite,
};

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
    let (fit, name, backend) = describe(options, methods)?;
    let data = &options.fit.config.data;
    let config = fit.resolve(&data.catalog().name_of(&name))?;
    if let Some(folder) = &options.fit.out {
        refuse_to_overwrite(&folder.join(MODEL_FILE), options.fit.force)?;
    }
    let (dataset, stop) = (data.load_with(&name, &config.data)?, Stop::default());
    let job = shown(fit, options.fit.json).observer(stop.clone()).plan(&dataset)?;
    let folder = writable_folder(options, dataset.name())?;
    note_place_of(job.method.name(), &job.method);

    stop_on_ctrl_c(&stop)?;
    let began = Instant::now();
    // An unused folder would only clutter runs/; this removes none that holds a file.
    let fitted = job.run().inspect_err(|_| drop(std::fs::remove_dir(&folder)))?;
    let file = folder.join(MODEL_FILE);
    let mut summary = Summary::new(&job, &fitted, began, &file, place_of(&job.method, backend));
    fitted.model.classifier().save(&file, options.fit.force)?;
    if options.refit && !fitted.interrupted {
        note("training again on all graphs");
        match job.refit(&fitted) {
            Ok(refitted) if refitted.interrupted => summary.interrupted = true,
            refitted => {
                let kept =
                    || format!("the refit failed; {} holds the model from before", file.display());
                refitted.with_context(kept)?.model.save(&file)?;
                summary.refit = true;
            }
        }
    }
    if options.fit.json { print_json(&summary) } else { print(summary) }
}

/// The fit that the options ask for, the name or path of its data set, and its backend.
fn describe(options: &Options, methods: &[Method]) -> Result<(Fit, String, Backend)> {
    let settings = options.fit.settings(methods)?;
    let (backend, study) = (settings.backend()?, settings.study::<StudySpec>()?);
    ensure!(
        study.grid.is_empty() && study.model_grid.is_empty(),
        "the config has a grid, which `cv` runs"
    );
    let device = backend.open()?;
    let load = |path| Classifier::load_with(path, &device, methods);
    let start = options.init.as_ref().map(load).transpose()?;
    let model = options.model.as_ref().or(start.as_ref().map(|start| &start.description().method));
    let mut fit =
        Fit::with_settings(the_one(model, &study.models, "--model")?, settings).device(device);
    if let Some(start) = start {
        fit = fit.start_from(start.into());
    }
    if let Some(fold) = options.fold {
        fit = fit.fold(fold);
    }
    Ok((fit, the_one(options.dataset.as_ref(), &study.datasets, "--dataset")?.into(), backend))
}

/// Made before the fit, so that a folder that cannot be written to costs no training.
fn writable_folder(options: &Options, dataset: &str) -> Result<PathBuf> {
    let folder = match &options.fit.out {
        Some(folder) => folder.clone(),
        None => fresh_run_folder(dataset, true)?,
    };
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    tempfile::tempfile_in(&folder)
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(folder)
}

/// What the flag names, or else the config's only one.
fn the_one<'a>(flag: Option<&'a String>, listed: &'a [String], name: &str) -> Result<&'a str> {
    let only = listed.first().filter(|_| listed.len() == 1);
    Ok(flag.or(only).with_context(|| format!("`train` takes one {name}; `cv` runs a list"))?)
}
