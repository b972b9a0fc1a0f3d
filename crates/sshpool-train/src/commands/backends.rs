//! `backends`: what this build can run on, and whether that computes rightly.

use std::env::consts::{ARCH, OS};
use std::fmt::Write;

use anyhow::{Result, ensure};
use serde_json::json;
use sshpool_fit::{BACKENDS, Backend, Check, Trial};

use crate::output::{Destination, note};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Run every operation and a short fit on each device, against the CPU
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(options: &Options) -> Result<()> {
    let (mut listed, mut lines) = (Vec::new(), Vec::new());
    for kind in &BACKENDS {
        let adapters = kind.devices().into_iter().map(|device| kind.adapter(&device));
        let (devices, software): (Vec<_>, Vec<_>) =
            adapters.map(|adapter| (adapter.name, adapter.is_software)).unzip();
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
            .push(json!({ "name": kind.name, "built_in": kind.is_built_in(), "devices": devices, "software": software }));
    }
    let (mut result, mut text) = (json!({ "backends": listed }), lines.join("\n"));
    if !options.check {
        return options.destination.show(&result, || Ok(text));
    }
    let version =
        format!("{} ({}) on {ARCH} {OS}", env!("CARGO_PKG_VERSION"), env!("SSHPOOL_BUILD"));
    text = format!("sshpool {version}\n\n{text}\n");
    let mut checks = Vec::new();
    for backend in Backend::all() {
        note(format_args!("checking {backend}"));
        let check = backend.check()?;
        describe(backend, &check, &mut text)?;
        checks.push(check);
    }
    (result["version"], result["checks"]) = (json!(version), json!(checks));
    let shown = options.destination.show(&result, || Ok(text));
    ensure!(
        checks.iter().all(|check| check.passed),
        "a device failed its check; please report this output"
    );
    shown
}

/// A line for the device, and one for each trial that failed.
fn describe(backend: Backend, check: &Check, text: &mut String) -> Result<()> {
    let verdict = if check.passed { "passed" } else { "FAILED" };
    let (passed, all) =
        (check.trials.iter().filter(|trial| trial.passed).count(), check.trials.len());
    let software = if check.software { ", in software" } else { "" };
    write!(
        text,
        "\n{:12}{verdict}, {passed} of {all} trials: {}{software}",
        backend.to_string(),
        check.device
    )?;
    for Trial { name, difference, error, .. } in check.trials.iter().filter(|trial| !trial.passed) {
        let cause = error.clone().unwrap_or_else(|| format!("differs by {difference:.1e}"));
        write!(text, "\n{:12}{name}: {cause}", "")?;
    }
    Ok(())
}
