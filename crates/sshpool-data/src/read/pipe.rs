//! Input that can be read only once: the standard input, and named pipes.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use tempfile::TempDir;

use super::files::{Entry, Files};
use super::json::is_node_link;
use super::stream::unreadable;
use crate::{Error, Result, limits};

/// The path that stands for the standard input.
pub(crate) const STDIN: &str = "-";

pub(crate) type Pipe = BufReader<Box<dyn Read + Send>>;

/// `None` for a file or a folder.
pub(crate) fn open(path: &Path) -> Result<Option<Pipe>> {
    let input: Box<dyn Read + Send> = if path == STDIN {
        Box::new(io::stdin())
    } else if is_named_pipe(path) {
        Box::new(File::open(path).map_err(Error::file(path))?)
    } else {
        return Ok(None);
    };
    Ok(Some(BufReader::with_capacity(1 << 16, input)))
}

#[cfg(unix)]
fn is_named_pipe(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    fs::metadata(path).is_ok_and(|metadata| metadata.file_type().is_fifo())
}

#[cfg(not(unix))]
fn is_named_pipe(path: &Path) -> bool {
    path.starts_with(r"\\.\pipe")
}

/// What messages call an input.
pub(crate) fn shown(path: &Path) -> String {
    if path == STDIN { "stdin".into() } else { path.display().to_string() }
}

/// Whether a pipe has a graph on each line. It waits for the first bytes, and for no more.
pub(crate) fn has_lines(path: &Path, pipe: &mut Pipe, takes_molecules: bool) -> Result<bool> {
    let head = String::from_utf8_lossy(pipe.fill_buf().map_err(Error::file(path))?);
    let head = head.trim_start_matches('\u{feff}').trim_start();
    let is_named = |extensions: &[&str]| {
        extensions.iter().any(|e| Entry::on_disk("", path).extension().eq_ignore_ascii_case(e))
    };
    // Packed bytes and UTF-16 both have zeros early on.
    let is_whole = head.chars().take(16).any(|c| c == '\0')
        || head.starts_with('<')
        || is_node_link(head)
        || is_named(&["sdf", "mol"]);
    Ok(!is_whole
        && (path == STDIN
            || takes_molecules
            || head.starts_with('{')
            || is_named(&["jsonl", "ndjson"])))
}

/// Copies a pipe to a file, which is then read like any other. It goes when the folder is dropped.
pub(super) fn spool(path: &Path, pipe: Pipe) -> Result<(Files, TempDir)> {
    let folder = tempfile::tempdir().map_err(Error::file(std::env::temp_dir()))?;
    let copy = folder.path().join(path.file_name().unwrap_or(STDIN.as_ref()));
    let mut file = File::create(&copy).map_err(Error::file(&copy))?;
    let length =
        io::copy(&mut pipe.take(limits::UNPACKED.most + 1), &mut file).map_err(unreadable)?;
    limits::UNPACKED.check(length.try_into().unwrap_or(usize::MAX))?;
    let mut files = Files::open(&copy)?;
    for entry in &mut files.0 {
        entry.shown = entry.shown.replacen(&copy.display().to_string(), &shown(path), 1);
    }
    Ok((files, folder))
}
