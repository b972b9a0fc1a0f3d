//! `convert`: a data set in another format.

use anyhow::{Context, Result, ensure};
use sshpool_data::{Dataset, write_jsonl, write_tu};
use sshpool_nn::Method;

use crate::options::ConfigOptions;
use crate::output::{Destination, warn_all};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A name or a path
    #[arg(long)]
    dataset: String,
    /// The format to write; TU needs a folder as --out
    #[arg(long, alias = "format", default_value = "jsonl")]
    to: Target,
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Target {
    Jsonl,
    Tu,
}

pub fn run(options: &Options, methods: &[Method]) -> Result<()> {
    let destination = &options.destination;
    ensure!(!destination.json || destination.out.is_some(), "with --json, the graphs need --out");
    let dataset = options.config.data.load(&options.dataset, &options.config.settings(methods)?)?;
    match options.to {
        Target::Jsonl => destination.write(|out| Ok(write_jsonl(&dataset, out).map(warn_all)?)),
        Target::Tu => to_tu(&dataset, destination),
    }
}

fn to_tu(dataset: &Dataset, destination: &Destination) -> Result<()> {
    let folder = destination.out.as_ref().context("TU is a folder of files, so it needs --out")?;
    sshpool_data::drafts::remove_abandoned(folder);
    let is_taken = folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    ensure!(
        destination.force || !is_taken,
        "{} is not empty; --force writes into it",
        folder.display()
    );
    warn_all(write_tu(dataset, folder)?);
    destination.announce(folder)
}
