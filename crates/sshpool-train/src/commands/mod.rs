//! One file for each command that is more than a listing.

pub mod convert;
pub mod cv;
pub mod explain;
pub mod inspect;
pub mod predict;
pub mod report;
pub mod train;

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use serde_json::json;
use sshpool_nn::Method;

use crate::backend::KINDS;
use crate::cli::{Command, definition};
use crate::config::{PRESETS, preset};
use crate::fit::{STOP, terminal};
use crate::output::{Destination, print};

pub fn run(command: Command, methods: &[Method]) -> Result<()> {
    match command {
        Command::Train(options) => train::run(&options, methods),
        Command::Cv(options) => cv::run(&options, methods),
        Command::Predict(options) => predict::run(&options, predict::Product::Classes, methods),
        Command::Embed(options) => predict::run(&options, predict::Product::Vectors, methods),
        Command::Explain(options) => explain::run(&options, methods),
        Command::Inspect(options) => inspect::run(&options, methods),
        Command::Report(options) => report::run(options),
        Command::Convert(options) => convert::run(&options, methods),
        Command::Backends(destination) => list_backends(&destination),
        Command::Preset { name: None, destination } => list_presets(&destination),
        Command::Preset { name: Some(name), destination } => {
            let lines = preset(&name)?.lines().filter(|line| !line.starts_with("preset ="));
            // A file builds on `default` unless it says otherwise, so a printed preset names itself.
            let text = format!("preset = \"{name}\"\n{}", Vec::from_iter(lines).join("\n"));
            destination.show(&toml::from_str::<serde_json::Value>(&text)?, || Ok(text.clone()))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(methods), "sshpool-train", &mut script);
            print(String::from_utf8(script)?)
        }
    }
}

fn list_backends(destination: &Destination) -> Result<()> {
    let (mut listed, mut lines) = (Vec::new(), Vec::new());
    for kind in &KINDS {
        let devices: Vec<_> = kind.devices().iter().map(|device| kind.describe(device)).collect();
        if !kind.is_built_in() {
            lines.push(format!(
                "{:12}not in this build: add `--features {}`",
                kind.name, kind.feature
            ));
        } else if devices.is_empty() {
            lines.push(format!("{:12}no device: {}", kind.name, kind.advice));
        }
        lines.extend(
            (0..)
                .zip(&devices)
                .map(|(index, device)| format!("{:12}{device}", format!("{}:{index}", kind.name))),
        );
        listed
            .push(json!({ "name": kind.name, "built_in": kind.is_built_in(), "devices": devices }));
    }
    destination.show(&json!({ "backends": listed }), || Ok(lines.join("\n")))
}

fn list_presets(destination: &Destination) -> Result<()> {
    let purpose =
        |text: &'static str| text.lines().next().unwrap_or_default().trim_start_matches("# ");
    let names: Vec<_> = PRESETS.iter().map(|(name, _)| name).collect();
    let lines = PRESETS.iter().map(|(name, text)| format!("{name:12}{}\n", purpose(text)));
    destination.show(&json!({ "presets": names }), || Ok(lines.collect()))
}

/// The first Ctrl-C asks the work to stop, and the second ends the process.
fn stop_on_ctrl_c() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        if STOP.swap(true, Relaxed) {
            terminal::restore();
            std::process::exit(130);
        }
    })?)
}
