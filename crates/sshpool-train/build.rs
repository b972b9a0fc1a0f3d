//! Names this build by its sources, so that a study can warn when other code made its fits.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The code that decides a fit's numbers. A packaged crate has none of it, and its version tells.
const SOURCES: [&str; 6] = [
    "../sshpool-chem/src",
    "../sshpool-data/src",
    "../sshpool-fit/src",
    "../sshpool-forest/src",
    "../sshpool-nn/src",
    "../sshpool-ops/src",
];

fn main() -> io::Result<()> {
    let mut hash = 0;
    for folder in SOURCES.map(Path::new).into_iter().filter(|folder| folder.exists()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        hash = fold(hash, folder)?;
    }
    println!("cargo::rustc-env=SSHPOOL_BUILD={}+{hash:08x}", env!("CARGO_PKG_VERSION"));
    Ok(())
}

fn fold(hash: u32, path: &Path) -> io::Result<u32> {
    if path.is_file() {
        return Ok(fs::read(path)?
            .iter()
            .fold(hash, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into())));
    }
    let mut entries =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>()?;
    entries.sort();
    entries.iter().try_fold(hash, |hash, entry| fold(hash, entry))
}
