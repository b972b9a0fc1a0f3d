//! `cv`: a study, here or on Slurm.

mod fitter;
mod ledger;

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fitter::Fitter;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;
use sshpool_data::Dataset;
use sshpool_data::summary::distinct;
use sshpool_fit::{Config, Method, Metric, Settings, cores};
use sshpool_study::{
    Format, Progress, ReportOptions, Setting, Shard, SlurmJob, Study, StudyOptions, StudySpec,
};

use crate::display::can_redraw;
use crate::harmless::harmless;
use crate::options::{FitOptions, set_if_given};
use crate::output::{
    command_line, fresh_run_folder, note, note_place_of, open_and_name, print, print_json, warn_all,
};
use crate::{invocation, signals};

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
    /// Repeat the data's own split with other seeds, in place of folds
    #[arg(long, conflicts_with_all = ["folds", "splits"])]
    own_split: bool,
    /// Repeats of the cross-validation [default: 1]
    #[arg(long)]
    repeats: Option<usize>,
    /// Fits to run side by side [default: the number of cores, or 1 on a GPU]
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

pub fn run(options: &Options, methods: &[Method]) -> Result<()> {
    let mut settings = options.fit.settings(methods)?;
    set_if_given(&mut settings, "study.datasets", options.dataset.as_deref().map(trimmed))?;
    set_if_given(&mut settings, "study.models", options.model.as_deref().map(trimmed))?;
    set_if_given(&mut settings, "study.folds", options.folds)?;
    set_if_given(&mut settings, "study.repeats", options.repeats)?;
    set_if_given(&mut settings, "study.own_split", options.own_split.then_some(true))?;
    match options.fit.out.as_deref().map(Study::format_of).transpose()?.flatten() {
        Some(1) => {
            note(
                "this study began in an earlier version, and keeps that one's reading and presets",
            );
            settings.as_in_format_1();
        }
        Some(2) => {
            note("this study began in an earlier version, and keeps that one's presets");
            settings.as_in_format_2();
        }
        Some(3) => settings.as_in_format_3(),
        _ => {}
    }
    let (spec, backend) = (settings.study::<StudySpec>()?, settings.backend()?);
    let device = (!options.dry_run && options.slurm.is_none())
        .then(|| open_and_name(backend))
        .transpose()?;
    let load = |name: &String| options.fit.config.data.load(name, &settings);
    let datasets = spec.datasets.iter().map(load).collect::<Result<Vec<_>>>()?;
    ensure!(!datasets.is_empty(), "the study has no data set");
    say_what_is_used(&settings, &spec, &datasets)?;

    let name = if let [only] = &datasets[..] { only.name() } else { "study" };
    let folder = match &options.fit.out {
        Some(folder) => folder.clone(),
        None => fresh_run_folder(name, !options.dry_run)?,
    };
    let adapter = device.as_ref().map(|device| backend.adapter(device).name).unwrap_or_default();
    let fitter = Fitter::new(&settings, backend, device);
    let (force, redo, shard) = (options.fit.force, options.redo.clone(), options.shard);
    let study = Study::new(
        &spec,
        &datasets,
        &fitter,
        &folder,
        StudyOptions {
            build: env!("SSHPOOL_BUILD").into(),
            command: command_line(),
            device: adapter,
            force,
            redo,
            shard,
        },
    );
    let study = study
        .inspect_err(|_| drop(options.fit.out.is_none().then(|| std::fs::remove_dir(&folder))))?;
    warn_all(study.warnings());
    warn_all(settings.unread(&Vec::from_iter(&datasets), &spec.single_changes()?)?);
    let own_specs = datasets.iter().map(|dataset| settings.for_data(dataset).study::<StudySpec>());
    let own_specs = own_specs.collect::<Result<Vec<_>, _>>()?;
    let asks_for_folds =
        own_specs.iter().filter(|own| options.folds.is_some() || own.folds != spec.folds);
    for splits in distinct(asks_for_folds.filter_map(|own| own.splits.as_ref())) {
        note(format_args!(
            "the folds are those of {}, whatever number is asked for",
            splits.display()
        ));
    }
    if options.dry_run {
        return if options.fit.json { print_json(study.plan()) } else { print(study.plan()) };
    }
    if let Some(shards) = options.slurm {
        let job = SlurmJob {
            program: invocation::program()?,
            arguments: invocation::arguments(),
            shards,
            sbatch: options.sbatch.clone(),
        };
        let (submission, warnings) = study.submit_with_warnings(&job)?;
        warnings.into_iter().for_each(note);
        return if options.fit.json { print_json(&submission) } else { print(submission) };
    }
    // Graphs with classes share one metric: that of them all, or else the study's own.
    let metrics = distinct(own_specs.iter().map(|own| own.metric));
    let metric = if let [shared] = metrics[..] { shared } else { spec.metric };
    run_here(study, &fitter, metric, &folder, options)
}

fn trimmed(names: &[String]) -> Vec<&str> {
    names.iter().map(|name| name.trim()).collect()
}

/// Prints each distinct note on features once. Each fit then makes its own from its training graphs.
fn say_what_is_used(settings: &Settings, spec: &StudySpec, datasets: &[Dataset]) -> Result<()> {
    for (position, dataset) in datasets.iter().enumerate() {
        dataset.check_trainable()?;
        note(format_args!("{}: task: {}", dataset.name(), dataset.task_in_words()));
        let mut groups: Vec<(Method, Config, Vec<&str>)> = Vec::new();
        for name in &spec.models {
            let variant = spec.variants.get(name);
            let changes: Vec<Setting> =
                variant.iter().flat_map(|variant| variant.set.clone()).collect();
            let model = variant.map_or(name, |variant| &variant.model);
            let (method, config) = settings
                .for_data(dataset)
                .resolve(model, &changes)
                .with_context(|| dataset.name().to_owned())?;
            if position == 0 {
                note_place_of(name, &method);
            }
            let takes_columns = |method: &Method, config: &Config| {
                method.uses(&config.model).graph_columns || config.data.graph_features.is_empty()
            };
            let is_alike = |(other, own, _): &&mut (Method, Config, _)| {
                own.features == config.features
                    && takes_columns(other, own) == takes_columns(&method, &config)
            };
            match groups.iter_mut().find(is_alike) {
                Some((.., models)) => models.push(name),
                None => groups.push((method, config, vec![name])),
            }
        }
        for (method, config, models) in &groups {
            let encoder =
                method.encoder(dataset, &dataset.usable(), &config.features, &config.model)?;
            let notes = encoder.notes(dataset);
            notes.iter().for_each(|text| {
                note(format_args!("{} ({}): {text}", dataset.name(), models.join(", ")))
            });
        }
    }
    Ok(())
}

fn run_here(
    study: Study,
    fitter: &Fitter,
    metric: Metric,
    folder: &Path,
    options: &Options,
) -> Result<()> {
    signals::wait_to_save("the fits under way");
    let jobs = options.jobs.map_or(fitter.jobs_by_default(), NonZeroUsize::get);
    let busy = jobs.min(study.plan().to_run).max(1);
    fitter.threads.get_or_init(|| options.fit.threads.unwrap_or(cores() / busy));
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} fits, {eta} left  {wide_msg}")?;
    let bar = match can_redraw() {
        true => ProgressBar::new(study.plan().to_run as u64).with_style(style),
        false => ProgressBar::hidden(),
    };
    bar.tick();
    let run = study.run(jobs, signals::STOP.flag(), |Progress { done, total, fit, outcome }| {
        bar.set_position(*done as u64);
        bar.set_message(harmless(&fit.to_string()));
        match outcome {
            Err(cause) => bar.suspend(|| note(format_args!("failed: {fit}: {cause}"))),
            Ok(_) if bar.is_hidden() => note(format_args!("{done}/{total} {fit}")),
            Ok(_) => {}
        }
    });
    bar.finish_and_clear();
    warn_all(fitter.warnings());
    let run = run?;
    let report = run.report(&ReportOptions {
        metric,
        by_own_metrics: true,
        validation: options.validation,
        ..Default::default()
    })?;
    let printed = if options.fit.json {
        let mut result: Value = serde_json::from_str(&report.render(Format::Json)?)?;
        result["out"] = folder.to_string_lossy().into();
        print_json(&result)
    } else {
        print(report.render(Format::Text)?)
    };
    note(format_args!("the study is in {}", folder.display()));
    // First, because a closed stdout alone counts as a success.
    run.check()?;
    printed
}
