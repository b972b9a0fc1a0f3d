//! A bundle that checks and times the GPU backends on a machine with no Rust and no network.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::tools::{dataset, output, root, run, splits};

const LARGEST: u64 = 64_000_000;

pub fn bundle(binary: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (kit, archive) = (scratch.path().join("gpu-kit"), root().join("target/gpu-kit.tar.gz"));
    let data = kit.join("data");
    fs::create_dir_all(&data)?;
    run(Command::new("strip").arg("-o").arg(kit.join("sshpool-train")).arg(binary))?;
    for script in ["gpu_kit.py", "sshpool_torch.py"] {
        fs::copy(root().join("reference").join(script), kit.join(script))?;
    }
    // A generated set, so that there is always one.
    let convert = ["convert", "--dataset", "builtin-far", "--to", "tu", "--out"];
    output(Command::new(binary).args(convert).arg(data.join("far")))?;
    for name in ["PROTEINS", "DD", "IMDB-BINARY"] {
        match dataset(name).and_then(|zip| Ok((zip, splits(name)?))) {
            Ok((zip, folds)) => {
                fs::copy(zip, data.join(format!("{name}.zip")))?;
                fs::copy(folds, data.join(format!("{name}.json")))?;
            }
            Err(advice) => eprintln!("Left out {name}: {advice}"),
        }
    }
    fs::create_dir_all(archive.parent().context("the archive has no folder")?)?;
    run(Command::new("tar")
        .arg("-czf")
        .arg(&archive)
        .arg("-C")
        .arg(scratch.path())
        .arg("gpu-kit"))?;
    let bytes = fs::metadata(&archive)?.len();
    ensure!(bytes < LARGEST, "{} has {bytes} bytes, and may have {LARGEST}", archive.display());
    println!(
        "{} ({} MB). On the other machine:\n  tar -xzf gpu-kit.tar.gz && python3 gpu-kit/gpu_kit.py",
        archive.display(),
        bytes.div_ceil(1_000_000)
    );
    Ok(())
}
