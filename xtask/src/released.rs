//! Holds the crates' public interfaces to those of the release.

use anyhow::Result;

use crate::tools::{cargo, output, run};

/// The commit whose interfaces must keep working.
const RELEASE: &str = "f289f6c";
const CRATES: [&str; 5] =
    ["sshpool-data", "sshpool-ops", "sshpool-nn", "sshpool-study", "sshpool-train"];

pub fn check_interfaces() -> Result<()> {
    let mut check = cargo("semver-checks --release-type patch --default-features");
    if output(&mut cargo("semver-checks --version")).is_err() {
        run(&mut cargo("install --locked cargo-semver-checks"))?;
    }
    check.args(["--baseline-rev", RELEASE]);
    for name in CRATES {
        check.args(["--package", name]);
    }
    run(&mut check)
}
