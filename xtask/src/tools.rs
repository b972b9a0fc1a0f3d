//! The programs and files that tasks need: Cargo, Python, the binary, the data.

use std::env;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

/// Runs a command that speaks for itself.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {}", describe(command)))?;
    ensure!(status.success(), "{}: {status}", describe(command));
    Ok(())
}

/// A command's stdout. Its stderr is shown only if it fails.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {}", describe(command)))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}: {}\n{stderr}", describe(command), output.status);
    Ok(String::from_utf8(output.stdout)?)
}

pub fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    format!("`{}`", words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "))
}

/// Cargo with these words, as if typed in the workspace.
pub fn cargo(words: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    leave_cargo(&mut command);
    command.current_dir(root()).args(words.split(' '));
    command
}

/// `cargo run` set some variables for xtask. Build scripts watch them, and would run again.
fn leave_cargo(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
}

/// The `sshpool-train` of `SSHPOOL_BINARY`, or else the one that `cargo run` gives users.
pub fn binary() -> Result<PathBuf> {
    if let Some(path) = path_in("SSHPOOL_BINARY")? {
        ensure!(path.is_file(), "SSHPOOL_BINARY names {}, which is no file", path.display());
        return Ok(path);
    }
    let mut build = cargo("build --workspace --message-format=json-render-diagnostics");
    let messages = output(build.stderr(Stdio::inherit()))?;
    messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == "sshpool-train")
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("Cargo built no sshpool-train")
}

/// The zip of a TU data set, which the Python peers read too.
pub fn dataset(name: &str) -> Result<PathBuf> {
    file_in("SSHPOOL_DATA_DIR", &format!("{name}.zip"))
}

/// A table of `smiles`, targets and `split`.
pub fn molecules(name: &str) -> Result<PathBuf> {
    file_in("SSHPOOL_DATA_DIR", &format!("molecules/{name}.csv.gz"))
}

pub fn splits(name: &str) -> Result<PathBuf> {
    file_in("SSHPOOL_SPLITS_DIR", &format!("{name}.json"))
}

pub fn splits_folder() -> Result<PathBuf> {
    Ok(splits("DD")?.with_file_name(""))
}

fn file_in(variable: &str, name: &str) -> Result<PathBuf> {
    let file = path_in(variable)?.map(|folder| folder.join(name)).filter(|file| file.is_file());
    file.with_context(|| format!("set {variable} to a folder that holds {name}"))
}

fn path_in(variable: &str) -> Result<Option<PathBuf>> {
    Ok(env::var_os(variable).filter(|path| !path.is_empty()).map(absolute).transpose()?)
}

/// A virtual environment.
pub struct Python {
    folder: PathBuf,
}

impl Python {
    /// Makes or reuses the environment, with these packages at their pinned versions.
    pub fn with(packages: &str) -> Result<Self> {
        let python = Self { folder: path_in("SSHPOOL_VENV")?.unwrap_or(root().join(".venv")) };
        if !python.folder.join("pyvenv.cfg").exists() {
            eprintln!("Making {} with {packages}", python.folder.display());
            let system = if cfg!(windows) { "python" } else { "python3" };
            run(Command::new(system).args(["-m", "venv"]).arg(&python.folder))?;
        }
        let mut pip = python.command();
        pip.args("-m pip install --quiet --disable-pip-version-check --constraint".split(' '));
        run(pip.arg(root().join("reference/requirements.txt")).args(packages.split(' ')))?;
        Ok(python)
    }

    /// Like [`Self::with`], for the packages that compile against the installed PyTorch.
    pub fn with_poolers() -> Result<Self> {
        let python = Self::with("torch torch-geometric scikit-learn setuptools wheel")?;
        let mut pip = python.command();
        pip.args(
            "-m pip install --quiet --disable-pip-version-check --no-build-isolation -r".split(' '),
        );
        run(pip.arg(root().join("reference/requirements-fixtures.txt")))?;
        Ok(python)
    }

    fn programs(&self) -> PathBuf {
        self.folder.join(if cfg!(windows) { "Scripts" } else { "bin" })
    }

    fn command(&self) -> Command {
        Command::new(self.programs().join("python"))
    }

    /// An installed package's program, as if typed in the workspace.
    pub fn program(&self, name: &str) -> Command {
        let mut command = self.command();
        leave_cargo(&mut command);
        command.current_dir(root()).env("VIRTUAL_ENV", &self.folder).args(["-m", name]);
        command
    }

    /// A script of `reference/`.
    pub fn script(&self, name: &str) -> Command {
        let mut command = self.command();
        command.arg(root().join("reference").join(name));
        command
    }

    /// Python source, which can import from `reference/`.
    pub fn source(&self, text: &str) -> Command {
        let mut command = self.command();
        command.env("PYTHONPATH", root().join("reference")).args(["-c", text]);
        command
    }

    /// Lets `command` build against, and load, the libtorch inside this environment's PyTorch.
    pub fn lend_libtorch(&self, command: &mut Command) -> Result<()> {
        let torch = output(&mut self.source("import torch; print(torch.__path__[0])"))?;
        let libraries = Path::new(torch.trim()).join("lib");
        let before = |variable: &str, first: &[&Path]| {
            let rest = env::var_os(variable).filter(|paths| !paths.is_empty());
            let rest = rest.iter().flat_map(env::split_paths);
            env::join_paths(first.iter().map(PathBuf::from).chain(rest))
        };
        let loader =
            if cfg!(target_os = "macos") { "DYLD_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
        command
            .env("LIBTORCH_USE_PYTORCH", "1")
            .env("VIRTUAL_ENV", &self.folder)
            // Windows looks for libraries on the PATH.
            .env("PATH", before("PATH", &[&self.programs(), &libraries])?)
            .env(loader, before(loader, &[&libraries])?);
        Ok(())
    }
}
