//! Holds the crates' public interfaces to those of the release.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::tools::{cargo, output, root, run};

/// The commit whose interfaces must keep working.
const RELEASE: &str = "f289f6c";
/// The release declares `sshpool-study` internal.
const CRATES: [&str; 4] = ["sshpool_data", "sshpool_ops", "sshpool_nn", "sshpool_train"];

pub fn check_interfaces() -> Result<()> {
    if output(&mut cargo("semver-checks --version")).is_err() {
        run(&mut cargo("install --locked cargo-semver-checks"))?;
    }
    let released = root().join("target/released");
    fs::create_dir_all(&released)?;
    let archive = released.join("source.tar");
    run(Command::new("git")
        .current_dir(root())
        .args(["archive", RELEASE, "--output"])
        .arg(&archive))?;
    run(Command::new("tar").current_dir(&released).arg("-xf").arg(&archive))?;
    let (before, now) = (describe(&released)?, describe(root())?);
    for name in CRATES {
        let mut check = cargo("semver-checks --release-type patch");
        check.arg("--baseline-rustdoc").arg(before.join(format!("{name}.json")));
        run(check.arg("--current-rustdoc").arg(now.join(format!("{name}.json"))))?;
    }
    Ok(())
}

/// Writes a workspace's interfaces as JSON, and returns their folder. Left to itself, the tool
/// would check Burn anew for each crate.
fn describe(workspace: &Path) -> Result<PathBuf> {
    // Only rustdoc may see this variable, or every build script that watches it runs again.
    let rustdoc = root().join("target/unstable-rustdoc");
    fs::write(&rustdoc, "#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc \"$@\"\n")?;
    run(Command::new("chmod").arg("+x").arg(&rustdoc))?;
    let flags = "-Z unstable-options --output-format json --document-private-items \
                 --document-hidden-items --cap-lints allow";
    let target = workspace.join("target");
    let mut doc = cargo("doc --workspace --no-deps --lib");
    doc.current_dir(workspace).env("CARGO_TARGET_DIR", &target);
    run(doc.env("RUSTDOC", rustdoc).env("RUSTDOCFLAGS", flags))?;
    Ok(target.join("doc"))
}
