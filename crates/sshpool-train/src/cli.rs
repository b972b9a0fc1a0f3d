//! The command line: its commands, and which function runs each.

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use sshpool_fit::{BACKENDS, Method};

use crate::commands::{backends, convert, cv, explain, inspect, predict, preset, report, train};
use crate::output::print;

const EXAMPLES: &str = "\
Examples:
  sshpool-train                                    train on built-in data
  sshpool-train --dataset mine.jsonl --out run     train on your own graphs
  sshpool-train --dataset assay.csv --target pIC50 --group-by scaffold
  sshpool-train --dataset mine.jsonl --model auto  the best answer, without tuning
  sshpool-train predict run/model.safetensors --dataset new.jsonl --confidence 0.9
  sshpool-train cv --dataset PROTEINS --model sshpool,gin --folds 10
  sshpool-train preset default > mine.toml         start a config of your own";

/// Learning on whole graphs with SSHPool. Without a command, it trains.
#[derive(Debug, Parser)]
#[command(name = "sshpool-train", args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    train: train::Options,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Train one model, choose its epoch on validation graphs, test it and save it
    Train(train::Options),
    /// Cross-validate models on data sets, resumably
    Cv(cv::Options),
    /// Write each graph's prediction as CSV
    Predict(predict::Options),
    /// Write each graph's vector as CSV
    Embed(predict::RowOptions),
    /// Show the reasons for one graph's prediction, and its hierarchy, as an HTML page
    Explain(explain::Options),
    /// Say what a data set holds, and what is odd about it
    Inspect(inspect::Options),
    /// Make tables and plots from the folder of a `cv` run
    Report(report::Options),
    /// Write a data set as JSON Lines or TU
    Convert(convert::Options),
    /// List the backends of this build, and their devices, or check them
    Backends(backends::Options),
    /// Print a preset as a commented TOML file to start from
    Preset(preset::Options),
    /// Print a completion script for a shell
    Completions {
        /// bash, elvish, fish, powershell or zsh
        #[arg(hide_possible_values = true)]
        shell: clap_complete::Shell,
    },
}

pub fn definition(methods: &[Method]) -> clap::Command {
    let built_in: Vec<_> =
        BACKENDS.iter().filter(|kind| kind.is_built_in()).map(|kind| kind.name).collect();
    let models: Vec<_> = methods.iter().map(Method::name).collect();
    let models = format!("Models: {}", models.join(", "));
    let with_keys = format!("{models}\n\n{}", preset::keys_by_method(methods));
    let list_models =
        |command: clap::Command| command.after_help(&models).after_long_help(&with_keys);
    Cli::command()
        .version(format!("{} (backends: {})", env!("CARGO_PKG_VERSION"), built_in.join(", ")))
        .after_help(format!("{models}\n\n{EXAMPLES}"))
        .after_long_help(format!("{with_keys}\n{EXAMPLES}"))
        .mut_subcommand("train", list_models)
        .mut_subcommand("cv", list_models)
}

/// Runs the command that this process was given.
pub fn run(methods: &[Method]) -> Result<()> {
    let own_name = crate::invocation::program().unwrap_or("sshpool-train".into()).into_os_string();
    let words = [own_name].into_iter().chain(crate::invocation::arguments());
    let cli = Cli::from_arg_matches(&definition(methods).get_matches_from(words))
        .unwrap_or_else(|e| e.exit());
    crate::signals::listen();
    match cli.command.unwrap_or(Command::Train(cli.train)) {
        Command::Train(options) => train::run(&options, methods),
        Command::Cv(options) => cv::run(&options, methods),
        Command::Predict(options) => predict::run(&options, methods),
        Command::Embed(options) => predict::embed(&options, methods),
        Command::Explain(options) => explain::run(&options, methods),
        Command::Inspect(options) => inspect::run(&options, methods),
        Command::Report(options) => report::run(options),
        Command::Convert(options) => convert::run(&options, methods),
        Command::Backends(options) => backends::run(&options),
        Command::Preset(options) => preset::run(&options, methods),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(methods), "sshpool-train", &mut script);
            print(String::from_utf8(script)?)
        }
    }
}

#[test]
fn the_command_line_is_consistent() {
    definition(sshpool_nn::METHODS).debug_assert();
}
