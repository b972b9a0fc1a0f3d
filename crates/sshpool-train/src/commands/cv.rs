//! `cv`: a study, here or on Slurm.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, ensure};
use burn::tensor::Device;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Deserialize;
use serde_json::{Value, json};
use sshpool_data::{Dataset, FeatureEncoder};
use sshpool_nn::Method;
use sshpool_study::{
    BoxError, FitJob, FitOutcome, Format, Progress, ReportOptions, Setting, Shard, SlurmJob, Study,
    StudyOptions, StudySpec, Trainer,
};

use crate::backend::Backend;
use crate::cli::FitOptions;
use crate::config::{Config, Settings};
use crate::fit::{Display, Fit, STOP};
use crate::output::{fresh_run_folder, note, print, print_json, warn_all};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Names or paths, separated by commas [default: builtin]
    #[arg(long, value_delimiter = ',')]
    dataset: Option<Vec<String>>,
    /// Methods, separated by commas [default: sshpool]
    #[arg(long, value_delimiter = ',')]
    model: Option<Vec<String>>,
    #[command(flatten)]
    fit: FitOptions,
    /// Folds in each repeat [default: 10]
    #[arg(long)]
    folds: Option<usize>,
    /// Repeats of the cross-validation [default: 1]
    #[arg(long)]
    repeats: Option<usize>,
    /// Fits to run side by side [default: the number of cores]
    #[arg(long)]
    jobs: Option<NonZeroUsize>,
    /// Show the plan, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Run these models' fits again
    #[arg(long, value_delimiter = ',', value_name = "MODEL")]
    redo: Vec<String>,
    /// Run share I of N, counted from 0
    #[arg(long, value_name = "I/N", conflicts_with = "slurm", requires = "out")]
    shard: Option<Shard>,
    /// Submit N shards as a Slurm job array
    #[arg(long, value_name = "N")]
    slurm: Option<usize>,
    /// An option for sbatch, such as --sbatch=--time=2:00:00
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Show validation scores only, for work in which test graphs must choose nothing
    #[arg(long)]
    validation: bool,
}

struct Fitter<'a> {
    settings: Settings,
    methods: &'a [Method],
    backend: Backend,
    /// `None` where no fit runs, so that a login node needs no GPU.
    device: Option<Device>,
}

impl Trainer for Fitter<'_> {
    fn resolve(&self, model: &str, settings: &[Setting]) -> Result<Value, BoxError> {
        Ok(json!(self.settings.resolve(model, settings).map_err(flatten)?.1))
    }

    fn fit(&self, job: &FitJob) -> Result<FitOutcome, BoxError> {
        let FitJob { dataset, model, split, seed, .. } = *job;
        let (method, config) =
            (Method::find(self.methods, model)?, &Config::deserialize(job.config)?);
        let device = self.device.as_ref().ok_or("no device is open")?;
        let fit =
            Fit { dataset, split, method, config, seed, device, start: None, watch_test: true };
        let outcome = fit.run(&mut Display::silent()).map_err(flatten)?.outcome;
        Ok(FitOutcome {
            backend: if method.is_kernel() { "host".into() } else { self.backend.to_string() },
            ..outcome
        })
    }
}

/// A boxed error would show only its outermost context.
fn flatten(error: anyhow::Error) -> BoxError {
    format!("{error:#}").into()
}

pub fn run(options: &Options, methods: &[Method]) -> Result<()> {
    let mut settings = options.fit.settings(methods)?;
    settings.flag("study.datasets", options.dataset.as_deref().map(trimmed))?;
    settings.flag("study.models", options.model.as_deref().map(trimmed))?;
    settings.flag("study.folds", options.folds)?;
    settings.flag("study.repeats", options.repeats)?;
    let (spec, backend, data) = (settings.study()?, settings.backend()?, settings.data()?);
    let device =
        (!options.dry_run && options.slurm.is_none()).then(|| backend.open()).transpose()?;
    let load = |name: &String| options.fit.config.data.load(Some(name), &data);
    let datasets = spec.datasets.iter().map(load).collect::<Result<Vec<_>>>()?;
    ensure!(!datasets.is_empty(), "the study has no data set");
    say_what_is_used(&settings, &spec, &datasets)?;

    let name = if let [only] = &datasets[..] { only.name() } else { "study" };
    let folder = match &options.fit.out {
        Some(folder) => folder.clone(),
        None => fresh_run_folder(name, !options.dry_run)?,
    };
    let fitter = Fitter { settings, methods, backend, device };
    let (force, redo, shard) = (options.fit.force, options.redo.clone(), options.shard);
    let study = Study::new(
        &spec,
        &datasets,
        &fitter,
        &folder,
        StudyOptions { build: env!("SSHPOOL_BUILD").into(), force, redo, shard },
    );
    let study = study
        .inspect_err(|_| drop(options.fit.out.is_none().then(|| std::fs::remove_dir(&folder))))?;
    warn_all(study.warnings());
    if let Some(splits) = options.folds.and(spec.splits.as_ref()) {
        note(format_args!("the folds are those of {}, whatever --folds says", splits.display()));
    }
    if options.dry_run {
        return if options.fit.json { print_json(study.plan()) } else { print(study.plan()) };
    }
    if let Some(shards) = options.slurm {
        let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
        let job = SlurmJob {
            program: std::env::current_exe()?,
            arguments,
            shards,
            sbatch: options.sbatch.clone(),
        };
        let submission = study.submit(&job)?;
        return if options.fit.json { print_json(&submission) } else { print(submission) };
    }
    run_here(study, &spec, &folder, options)
}

fn trimmed(names: &[String]) -> Vec<&str> {
    names.iter().map(|name| name.trim()).collect()
}

/// Prints each distinct note on features once. Each fit then makes its own from its training graphs.
fn say_what_is_used(settings: &Settings, spec: &StudySpec, datasets: &[Dataset]) -> Result<()> {
    let mut groups: Vec<(sshpool_data::FeatureConfig, Vec<&str>)> = Vec::new();
    for name in &spec.models {
        let variant = spec.variants.get(name);
        let changes: Vec<Setting> =
            variant.iter().flat_map(|variant| variant.set.clone()).collect();
        let (method, config) =
            settings.resolve(variant.map_or(name, |variant| &variant.model), &changes)?;
        if method.is_kernel() {
            note(format_args!("{name} runs on the host, whatever the backend"));
        }
        match groups.iter_mut().find(|(features, _)| *features == config.features) {
            Some((_, models)) => models.push(name),
            None => groups.push((config.features, vec![name])),
        }
    }
    for dataset in datasets {
        dataset.check_trainable()?;
        for (features, models) in &groups {
            let notes = FeatureEncoder::fit(dataset, &dataset.usable(), features)?.notes(dataset);
            notes.iter().for_each(|text| {
                note(format_args!("{} ({}): {text}", dataset.name(), models.join(", ")))
            });
        }
    }
    Ok(())
}

fn run_here(study: Study, spec: &StudySpec, folder: &Path, options: &Options) -> Result<()> {
    super::stop_on_ctrl_c()?;
    let jobs =
        options.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} fits, {eta} left  {wide_msg}")?;
    let bar = ProgressBar::new(study.plan().to_run as u64).with_style(style);
    bar.tick();
    let run = study.run(jobs, &STOP, |Progress { done, total, fit, outcome }| {
        bar.set_position(*done as u64);
        bar.set_message(fit.to_string());
        match outcome {
            Err(cause) => bar.suspend(|| note(format_args!("failed: {fit}: {cause}"))),
            Ok(_) if !std::io::stderr().is_terminal() => note(format_args!("{done}/{total} {fit}")),
            Ok(_) => {}
        }
    });
    bar.finish_and_clear();
    let run = run?;
    let report = run.report(&ReportOptions {
        metric: spec.metric,
        validation: options.validation,
        ..Default::default()
    })?;
    if options.fit.json {
        let mut result: Value = serde_json::from_str(&report.render(Format::Json)?)?;
        result["out"] = folder.to_string_lossy().into();
        print_json(&result)?;
    } else {
        print(report.render(Format::Text)?)?;
    }
    note(format_args!("the study is in {}", folder.display()));
    Ok(run.check()?)
}
