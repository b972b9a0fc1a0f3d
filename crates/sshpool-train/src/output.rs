//! Results go to stdout or a file, and everything else to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use serde::Serialize;
use sshpool_data::write_atomically;
use sshpool_fit::{Backend, Method};

use crate::harmless::{Harmless, harmless};

/// A line on stderr. Unlike `eprintln!`, it does not panic when nobody is reading.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", harmless(&message.to_string()));
}

pub fn warn_all(warnings: impl IntoIterator<Item = impl Display>) {
    warnings.into_iter().for_each(|warning| note(format_args!("warning: {warning}")));
}

/// Where a command's one result goes.
#[derive(Debug, Default, clap::Args)]
pub struct Destination {
    /// Write the result here instead of to stdout
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Overwrite an existing result
    #[arg(long)]
    pub force: bool,
    /// Give the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

impl Destination {
    /// Writes a result. A file appears whole or not at all.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let Some(path) = &self.out else {
            let mut stdout = BufWriter::new(io::stdout().lock());
            // A program that reads a pipe gets ids exactly.
            let is_watched = io::stdout().is_terminal();
            if is_watched {
                fill(&mut Harmless(&mut stdout))?
            } else {
                fill(&mut stdout)?
            }
            return Ok(stdout.flush()?);
        };
        refuse_to_overwrite(path, self.force)?;
        let mut failure = None;
        let written = write_atomically(path, self.force, |file| {
            fill(file).map_err(|error| io::Error::other(failure.insert(error).to_string()))
        });
        failure.map_or(written.map_err(Into::into), Err)?;
        self.announce(path)
    }

    /// With `--json`, stdout holds one object even when the result is in a file.
    pub fn announce(&self, path: &Path) -> Result<()> {
        if self.json {
            print_json(&serde_json::json!({ "out": path.to_string_lossy() }))
        } else {
            Ok(())
        }
    }

    /// Writes `value` as JSON if that was asked for, and otherwise `text`.
    pub fn show(
        &self,
        value: &impl Serialize,
        text: impl FnOnce() -> Result<String>,
    ) -> Result<()> {
        let result = if self.json { serde_json::to_string(value)? } else { text()? };
        self.write(|out| Ok(writeln!(out, "{}", harmless(result.trim_end()))?))
    }
}

pub fn print(text: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", harmless(text.to_string().trim_end()))?)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string(value)?)
}

/// Opens a backend's device. Unless that is the CPU, it says which adapter it got.
pub fn open_and_name(backend: Backend) -> Result<Device> {
    let device = backend.open()?;
    if sshpool_ops::is_gpu(&device) {
        let adapter = backend.adapter(&device);
        note(format_args!("backend {backend} runs on {}", adapter.name));
        warn_all(adapter.warning());
    }
    Ok(device)
}

/// The command that began this process, as a shell would take it.
pub fn command_line() -> String {
    let words: Vec<_> = crate::invocation::arguments()
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let words = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    format!("sshpool-train {words}").trim_end().into()
}

/// Where a method's fits run, for the record.
pub fn place_of(method: &Method, backend: Backend) -> String {
    if method.runs_on_host() { "host".into() } else { backend.to_string() }
}

/// Says so if a method will not use the backend.
pub fn note_place_of(name: &str, method: &Method) {
    if method.runs_on_host() {
        note(format_args!("{name} runs on the host, whatever the backend"));
    }
}

pub fn refuse_to_overwrite(path: &Path, force: bool) -> Result<()> {
    ensure!(force || !path.exists(), "{} exists; --force overwrites it", path.display());
    Ok(())
}

/// The first of `runs/NAME-1`, `runs/NAME-2`, ... that is free. If `claim` is set, it is created.
pub fn fresh_run_folder(name: &str, claim: bool) -> Result<PathBuf> {
    let plain = |letter: char| if letter.is_alphanumeric() || letter == '_' { letter } else { '-' };
    let name: String = name.chars().take(40).map(plain).collect();
    let mut folders = (1..).map(|number| PathBuf::from(format!("runs/{name}-{number}")));
    loop {
        let folder = folders.find(|folder| !folder.exists()).expect("the numbers do not end");
        if !claim {
            return Ok(folder);
        }
        std::fs::create_dir_all("runs")
            .context("cannot create runs/; --out names another folder")?;
        match std::fs::create_dir(&folder) {
            // Another run took it first.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made.map(|()| folder).context("cannot create a folder in runs/"),
        }
    }
}
