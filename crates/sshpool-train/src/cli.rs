//! The command line: its commands, and the options that several of them share.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use sshpool_data::{BUILT_IN, Catalog, DataConfig, Dataset};
use sshpool_nn::Method;
use sshpool_study::Metric;

use crate::backend::{Backend, KINDS};
use crate::commands::{convert, cv, explain, inspect, predict, report, train};
use crate::config::Settings;
use crate::output::{Destination, warn_all};

const EXAMPLES: &str = "\
Examples:
  sshpool-train                                    train on built-in data
  sshpool-train --dataset mine.jsonl --out run     train on your own graphs
  sshpool-train predict run/model.safetensors --dataset new.jsonl
  sshpool-train cv --dataset PROTEINS --model sshpool,gin --folds 10
  sshpool-train preset default > mine.toml         start a config of your own";

/// Graph classification with SSHPool. Without a command, it trains.
#[derive(Debug, Parser)]
#[command(name = "sshpool-train", args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    train: train::Options,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Train one model, choose its epoch on validation graphs, test it and save it
    Train(train::Options),
    /// Cross-validate models on data sets, resumably
    Cv(cv::Options),
    /// Write each graph's class and probabilities as CSV
    Predict(predict::Options),
    /// Write each graph's vector as CSV
    Embed(predict::Options),
    /// Draw the hierarchy that a model builds for one graph, as an HTML page
    Explain(explain::Options),
    /// Say what a data set holds, and what is odd about it
    Inspect(inspect::Options),
    /// Make tables and plots from the folder of a `cv` run
    Report(report::Options),
    /// Write a data set as JSON Lines or TU
    Convert(convert::Options),
    /// List the backends of this build, and their devices
    Backends(Destination),
    /// Print a preset as a commented TOML file to start from
    Preset {
        /// Without a name, list the presets
        name: Option<String>,
        #[command(flatten)]
        destination: Destination,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn definition(methods: &[Method]) -> clap::Command {
    let built_in: Vec<_> =
        KINDS.iter().filter(|kind| kind.is_built_in()).map(|kind| kind.name).collect();
    let models: Vec<_> = methods.iter().map(Method::name).collect();
    let models = format!("Models: {}", models.join(", "));
    Cli::command()
        .version(format!("{} (backends: {})", env!("CARGO_PKG_VERSION"), built_in.join(", ")))
        .after_help(format!("{models}\n\n{EXAMPLES}"))
        .mut_subcommand("train", |command| command.after_help(&models))
        .mut_subcommand("cv", |command| command.after_help(&models))
}

pub fn parse(methods: &[Method]) -> Command {
    let cli =
        Cli::from_arg_matches(&definition(methods).get_matches()).unwrap_or_else(|e| e.exit());
    cli.command.unwrap_or(Command::Train(cli.train))
}

// Where data sets are found.
#[derive(Debug, Args)]
pub struct CatalogOptions {
    /// Where names are looked up, as NAME/ or NAME.zip; may be read-only
    #[arg(long, env = "SSHPOOL_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Never download a data set
    #[arg(long)]
    offline: bool,
    /// The column that holds the class
    #[arg(long, value_name = "COLUMN")]
    pub target: Option<String>,
}

impl CatalogOptions {
    pub fn catalog(&self) -> Catalog {
        let mut catalog = Catalog::default();
        (catalog.data_dir, catalog.offline) = (self.data_dir.clone(), self.offline);
        catalog.base_url = std::env::var("SSHPOOL_TU_URL").ok().filter(|url| !url.is_empty());
        catalog
    }

    /// Reads a data set, by default the built-in one, and prints its warnings.
    pub fn load(&self, name: Option<&str>, config: &DataConfig) -> Result<Dataset> {
        let dataset = self.catalog().load(name.unwrap_or(BUILT_IN), config)?;
        warn_all(dataset.warnings().iter().map(|warning| format!("{}: {warning}", dataset.name())));
        Ok(dataset)
    }
}

// The config, and how it reads data.
#[derive(Debug, Args)]
pub struct ConfigOptions {
    /// A preset or a TOML file
    #[arg(long, default_value = "default", value_name = "NAME|FILE")]
    config: String,
    /// Override a setting, such as model.width=64
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    pub data: CatalogOptions,
}

impl ConfigOptions {
    pub fn settings(&self, methods: &[Method]) -> Result<Settings> {
        let mut settings = Settings::open(&self.config, methods)?;
        self.set.iter().try_for_each(|assignment| settings.assign(assignment))?;
        settings.flag("data.target", self.data.target.as_ref())?;
        Ok(settings)
    }
}

// What `train` and `cv` share.
#[derive(Debug, Args)]
pub struct FitOptions {
    /// cpu, ndarray, wgpu, tch, tch-cuda or cuda; NAME:N picks a device [default: cpu]
    #[arg(long)]
    backend: Option<Backend>,
    #[command(flatten)]
    pub config: ConfigOptions,
    /// Override the number of epochs
    #[arg(long)]
    epochs: Option<usize>,
    /// What chooses epochs and configs: accuracy, balanced-accuracy, f1, auc or loss
    #[arg(long)]
    metric: Option<Metric>,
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
        settings.flag("backend", self.backend.map(|backend| backend.to_string()))?;
        settings.flag("train.epochs", self.epochs)?;
        settings.flag("study.metric", self.metric)?;
        settings.flag("study.splits", self.splits.as_ref())?;
        settings.flag("study.seed", self.seed)?;
        settings.flag("study.fold_seed", self.fold_seed)?;
        Ok(settings)
    }
}

#[test]
fn the_command_line_is_consistent() {
    definition(sshpool_nn::METHODS).debug_assert();
}
