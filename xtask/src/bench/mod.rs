//! Speed and memory, as ratios between processes measured in one run on one machine.

mod graphs;
mod limits;
mod measure;
mod own;
mod peers;
mod service;

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use measure::{Clock, Cost, Meter};
use serde_json::Value;
use tempfile::TempDir;

use crate::tools::{binary, dataset, output, splits};

type Section = fn(&Bench) -> Result<()>;

const SECTIONS: [(&str, Section); 21] = [
    ("epoch", peers::epoch),
    ("wide", peers::wide),
    ("threads", own::threads),
    ("kernels", own::kernels),
    ("jobs", own::jobs),
    ("scaling", own::scaling),
    ("large", own::large),
    ("shapes", limits::shapes),
    ("memory", limits::memory),
    ("checkpoints", limits::checkpoints),
    ("latency", own::latency),
    ("reading", peers::reading),
    ("rivals", peers::rivals),
    ("poolers", peers::poolers),
    ("select", own::select),
    ("molecules", peers::molecules),
    ("matrices", peers::matrices),
    ("directed", own::directed),
    ("gpu", own::gpu),
    ("service", service::lines),
    ("python", service::python),
];

const DATASETS: [&str; 3] = ["PROTEINS", "DD", "IMDB-BINARY"];

/// Runs the named sections, or all.
pub fn run(names: &[&str]) -> Result<()> {
    let all = SECTIONS.map(|(name, _)| name);
    let find = |name: &&str| {
        let found = SECTIONS.into_iter().find(|(known, _)| known == name);
        found.with_context(|| format!("there is no section `{name}`, only {}", all.join(", ")))
    };
    let names = if names.is_empty() { &all } else { names };
    let sections = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    let bench = Bench { binary: binary()?, meter: Meter::new()?, folder: tempfile::tempdir()? };
    println!("{}\n\n{}", bench.hardware()?, measure::METHOD);
    for (name, section) in sections {
        println!("\n## {name}\n");
        section(&bench).with_context(|| format!("section {name}"))?;
    }
    Ok(())
}

struct Bench {
    binary: PathBuf,
    meter: Meter,
    folder: TempDir,
}

impl Bench {
    /// `sshpool-train` with these words, in the scratch folder.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.current_dir(&self.folder).args(words.split_whitespace());
        command
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn train(&self, dataset: impl AsRef<OsStr>, options: &str) -> Command {
        let mut command = self.command(&format!("train --json --out fit --force {options}"));
        command.arg("--dataset").arg(dataset);
        command
    }

    fn train_on_fold(&self, name: &str, options: &str) -> Result<Command> {
        let mut command = self.train(dataset(name)?, options);
        command.args(["--fold", "0", "--splits"]).arg(splits(name)?);
        Ok(command)
    }

    /// The models that `--help` lists.
    fn models(&self) -> Result<Vec<String>> {
        let help = output(&mut self.command("--help"))?;
        let names = help.lines().find_map(|line| line.strip_prefix("Models: "));
        Ok(names.context("--help lists no models")?.split(", ").map(String::from).collect())
    }

    fn per_epoch(&self, train: &Command) -> Result<Cost> {
        self.meter.best(train, Clock::PerEpoch)
    }

    /// Each GPU as `--backend` names it, and what it is. It says which backends it leaves out.
    fn gpus(&self) -> Result<Vec<(String, String)>> {
        let listing: Value = serde_json::from_str(&output(&mut self.command("backends --json"))?)?;
        let mut gpus = Vec::new();
        for backend in listing["backends"].as_array().context("no `backends`")? {
            let name = backend["name"].as_str().context("a backend has no `name`")?;
            if !["wgpu", "tch-cuda", "cuda"].contains(&name) {
                continue;
            }
            let devices: Vec<String> = serde_json::from_value(backend["devices"].clone())?;
            if devices.is_empty() {
                let reason = if backend["built_in"] == true {
                    "has no device"
                } else {
                    "is not in this build"
                };
                eprintln!("Skipped {name}, which {reason}");
            }
            for (index, device) in devices.into_iter().enumerate() {
                if backend["software"][index] == true {
                    eprintln!("Skipped {name}:{index}, which is software: {device}");
                } else {
                    gpus.push((format!("{name}:{index}"), device));
                }
            }
        }
        Ok(gpus)
    }

    fn hardware(&self) -> Result<String> {
        let cpu = proc_field("cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.into());
        let kibibytes: f64 = proc_field("meminfo", "MemTotal")?.trim_end_matches(" kB").parse()?;
        let gpus: Vec<_> =
            self.gpus()?.iter().map(|(name, gpu)| format!("{gpu} ({name})")).collect();
        Ok(format!(
            "Hardware: {cpu}, {} cores, {:.0} GiB, {}. Load before the run: {}.",
            std::thread::available_parallelism()?,
            kibibytes / 1024.0 / 1024.0,
            if gpus.is_empty() { "no GPU".into() } else { gpus.join(", ") },
            fs::read_to_string("/proc/loadavg")?.split(' ').next().unwrap_or_default(),
        ))
    }
}

fn proc_field(file: &str, key: &str) -> Result<String> {
    let text = fs::read_to_string(format!("/proc/{file}")).context("benchmarks need Linux")?;
    let found = text.lines().filter_map(|line| line.split_once(':')).find(|f| f.0.trim() == key);
    Ok(found.with_context(|| format!("/proc/{file} has no {key}"))?.1.trim().into())
}

/// Starts a Markdown table. Its rows follow as they are measured.
fn table(caption: &str, columns: &str) {
    let rule = "---|".repeat(columns.split('|').count());
    println!("{caption}\n\n| {columns} |\n|{rule}");
}
