//! The options that several commands share.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use serde::Serialize;
use serde_json::json;
use sshpool_data::{Catalog, DataConfig, Dataset, Metric, TaskKind};
use sshpool_fit::{Backend, Method, Settings};
use sshpool_study::StudySpec;

use crate::display::show_download;
use crate::output::warn_all;

// Where data sets are found.
#[derive(Debug, Args)]
pub struct CatalogOptions {
    /// Where names are looked up, as NAME/ or NAME.zip; may be read-only
    #[arg(long, env = "SSHPOOL_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Never download a data set
    #[arg(long)]
    offline: bool,
    /// The column to learn; repeat it for several
    #[arg(long, value_name = "COLUMN")]
    pub target: Vec<String>,
    /// Warn of a molecule or JSON line that cannot be read, and go on
    #[arg(long)]
    pub skip_bad: bool,
}

impl CatalogOptions {
    pub fn catalog(&self) -> Catalog {
        let mut catalog = Catalog::from_environment();
        (catalog.data_dir, catalog.offline) = (self.data_dir.clone(), self.offline);
        catalog.on_download = Some(show_download);
        catalog
    }

    /// Reads a data set as the settings for it say, and prints its warnings.
    pub fn load(&self, name: &str, settings: &Settings) -> Result<Dataset> {
        self.load_with(name, &settings.on(&self.catalog().name_of(name)).data()?)
    }

    pub fn load_with(&self, name: &str, config: &DataConfig) -> Result<Dataset> {
        let dataset = self.catalog().load(name, config)?;
        warn_all(dataset.warnings().iter().map(|warning| format!("{}: {warning}", dataset.name())));
        Ok(dataset)
    }
}

// The config, and how it reads data.
#[derive(Debug, Args)]
pub struct ConfigOptions {
    /// A preset or a TOML file
    #[arg(long, default_value = "default", value_name = "NAME|FILE")]
    pub config: String,
    /// Override a setting, such as model.width=64
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// multiclass, multilabel or regression [default: by the targets' values]
    #[arg(long)]
    task: Option<TaskKind>,
    /// `scaffold` or a column, whose graphs stay on one side of every split
    #[arg(long, value_name = "COLUMN")]
    group_by: Option<String>,
    #[command(flatten)]
    pub data: CatalogOptions,
}

impl ConfigOptions {
    pub fn settings(&self, methods: &[Method]) -> Result<Settings> {
        let mut settings = Settings::open_for_study::<StudySpec>(&self.config, methods)?;
        for assignment in &self.set {
            settings.assign(assignment).with_context(|| format!("--set {assignment}"))?;
        }
        match &self.data.target[..] {
            [] => {}
            [only] => settings.set("data", json!({ "target": only, "targets": [] }))?,
            several => settings.set("data.targets", several)?,
        }
        set_if_given(&mut settings, "data.task", self.task)?;
        set_if_given(&mut settings, "data.group_by", self.group_by.as_ref())?;
        set_if_given(&mut settings, "data.skip_bad", self.data.skip_bad.then_some(true))?;
        Ok(settings)
    }
}

// What `train` and `cv` share.
#[derive(Debug, Args)]
pub struct FitOptions {
    /// cpu, ndarray, wgpu, tch, tch-cuda or cuda; NAME:N picks a device [default: cpu]
    #[arg(long)]
    backend: Option<Backend>,
    /// Threads inside one fit; they change no result [default: the cores that --jobs leaves free]
    #[arg(long, value_name = "N", value_parser = threads_parser())]
    pub threads: Option<usize>,
    #[command(flatten)]
    pub config: ConfigOptions,
    /// Override the number of epochs
    #[arg(long)]
    epochs: Option<usize>,
    /// What chooses epochs and configs: accuracy, balanced-accuracy, f1, auc, ap, rmse, mae, r2 or loss
    #[arg(long)]
    metric: Option<Metric>,
    /// Average this many fits of the method, in one model
    #[arg(long, value_name = "N")]
    ensemble: Option<usize>,
    /// End each model's training after about this long, with what there is by then
    #[arg(long, value_name = "SECONDS")]
    time_budget: Option<f64>,
    /// Choose the probability that decides for a rare class on validation graphs, by f1 or balanced-accuracy
    #[arg(long, value_name = "METRIC")]
    threshold: Option<Metric>,
    /// A file of fixed folds, or for `cv` a folder with one for each data set
    #[arg(long, value_name = "FILE")]
    splits: Option<String>,
    /// The seed of the weights [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// The seed of the folds [default: 0]
    #[arg(long, value_name = "SEED")]
    fold_seed: Option<u64>,
    /// The folder for the results [default: a fresh runs/NAME-N]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Overwrite existing results
    #[arg(long)]
    pub force: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

impl FitOptions {
    pub fn settings(&self, methods: &[Method]) -> Result<Settings> {
        let mut settings = self.config.settings(methods)?;
        set_if_given(&mut settings, "backend", self.backend.map(|backend| backend.to_string()))?;
        set_if_given(&mut settings, "train.epochs", self.epochs)?;
        set_if_given(&mut settings, "model.ensemble", self.ensemble)?;
        set_if_given(&mut settings, "train.time_budget", self.time_budget)?;
        set_if_given(&mut settings, "train.threshold", self.threshold)?;
        set_if_given(&mut settings, "study.metric", self.metric)?;
        set_if_given(&mut settings, "study.splits", self.splits.as_ref())?;
        set_if_given(&mut settings, "study.seed", self.seed)?;
        set_if_given(&mut settings, "study.fold_seed", self.fold_seed)?;
        Ok(settings)
    }
}

pub fn threads_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=1024)
}

/// Sets a dotted key, if its flag was given.
pub fn set_if_given(
    settings: &mut Settings,
    key: &str,
    value: Option<impl Serialize>,
) -> Result<()> {
    Ok(value.map_or(Ok(()), |value| settings.set(key, value))?)
}
