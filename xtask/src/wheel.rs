//! The Python package: its wheel, and its tests.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::tools::{Python, root, run};

/// Builds the wheel in the profile of `cargo run`, so that all but the last crate is shared with that.
pub fn build() -> Result<PathBuf> {
    let folder = root().join("target/wheels");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    run(Python::with("maturin")?.program("maturin").args(["build", "--out"]).arg(&folder))?;
    Ok(fs::read_dir(&folder)?.next().context("maturin made no wheel")??.path())
}

/// An environment with a new wheel, and these packages.
pub fn installed(packages: &str) -> Result<Python> {
    let (wheel, python) = (build()?, Python::with(packages)?);
    let mut pip = python.program("pip");
    run(pip
        .args("install --quiet --disable-pip-version-check --force-reinstall --no-deps".split(' '))
        .arg(wheel))?;
    Ok(python)
}

/// Those that need PyTorch Geometric, which is gigabytes, are skipped unless the environment has it.
pub fn test() -> Result<()> {
    let python = installed("pytest networkx pandas rdkit scikit-learn")?;
    run(python.program("pytest").args(["-q", "-rs", "-p", "no:cacheprovider"]))
}
