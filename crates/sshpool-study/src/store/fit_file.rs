//! One fit's file: a line of scores, then a line of curves and predictions.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{damaged, remove, write};
use crate::error::if_present;
use crate::identity::json;
use crate::record::{FitBody, FitHead, Fold};
use crate::{Error, Result};

/// The version of this file's layout.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct HeadLine {
    format: u32,
    /// The length of the second line, which reveals a cut-off file without reading it.
    body_bytes: u64,
    fit: FitHead,
}

/// What the folder holds for one fit.
pub(crate) enum Stored {
    Done(Box<FitHead>),
    Failed(String),
    Damaged,
    Missing,
}

/// Where one fit lives.
pub(crate) struct FitFile {
    pub id: String,
    pub path: PathBuf,
}

impl FitFile {
    pub fn new(cell_folder: &Path, fold: &Fold, candidate_digest: &str, seed: u64) -> Self {
        let id = fold.fit_id(candidate_digest, seed);
        let path = cell_folder.join(format!("{}.{}.{id}.jsonl", fold.repeat, fold.index));
        Self { id, path }
    }

    /// A failure has its own file, so that it can never replace another writer's result.
    fn failure_path(&self) -> PathBuf {
        self.path.with_extension("failed")
    }

    pub fn checkpoint_path(&self) -> PathBuf {
        self.path.with_extension("checkpoint")
    }

    /// Gains a byte each time that the fit begins, and goes when the fit returns.
    fn attempts_path(&self) -> PathBuf {
        self.path.with_extension("begun")
    }

    /// How often a process has died while it ran this fit.
    pub fn deaths(&self) -> u64 {
        fs::metadata(self.attempts_path()).map_or(0, |metadata| metadata.len())
    }

    /// Runs the fit, so that a later process can tell if this one died in it.
    pub fn attempt<T>(&self, fit: impl FnOnce() -> T) -> Result<T> {
        let path = self.attempts_path();
        let file = File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(b"."))
            .map_err(|error| Error::file(&path, error))?;
        let outcome = fit();
        remove(&path).map(|()| outcome)
    }

    /// Forgets the fit's result, and any unfinished work on it.
    pub fn remove(&self) -> Result<()> {
        remove(&self.path).and_then(|()| remove(&self.checkpoint_path()))
    }

    pub fn read(&self) -> Result<Stored> {
        let Some(file) = if_present(&self.path, File::open(&self.path))? else {
            let path = self.failure_path();
            let error = if_present(&path, fs::read(&path))?;
            return Ok(error.map_or(Stored::Missing, |text| {
                Stored::Failed(String::from_utf8_lossy(&text).into())
            }));
        };
        let mut line = Vec::new();
        let length = BufReader::with_capacity(1024, &file)
            .read_until(b'\n', &mut line)
            .and_then(|_| file.metadata())
            .map_err(|error| Error::file(&self.path, error))?
            .len();
        Ok(match serde_json::from_slice(&line) {
            Ok(HeadLine { format: FORMAT, body_bytes, fit })
                if fit.id == self.id
                    && length.checked_sub(line.len() as u64) == Some(body_bytes) =>
            {
                Stored::Done(Box::new(fit))
            }
            _ => Stored::Damaged,
        })
    }

    /// Reads the curves and the probabilities of `graphs` test graphs.
    pub fn read_body(&self, graphs: usize, classes: usize) -> Result<FitBody> {
        let text =
            fs::read_to_string(&self.path).map_err(|error| Error::file(&self.path, error))?;
        let body: FitBody = serde_json::from_str(text.split_once('\n').unwrap_or_default().1)
            .map_err(|error| damaged(&self.path, error))?;
        let rows = &body.test_probabilities;
        if rows.len() != graphs || rows.iter().any(|row| row.len() != classes) {
            return Err(damaged(&self.path, "its predictions do not fit the fold"));
        }
        Ok(body)
    }

    pub fn write(&self, fit: FitHead, body: &FitBody) -> Result<()> {
        let body = json(body) + "\n";
        let head = json(&HeadLine { format: FORMAT, body_bytes: body.len() as u64, fit });
        write(&self.path, |file| write!(file, "{head}\n{body}"))?;
        remove(&self.failure_path())?;
        remove(&self.checkpoint_path())
    }

    pub fn write_failure(&self, error: &str) -> Result<()> {
        write(&self.failure_path(), |file| file.write_all(error.as_bytes()))?;
        remove(&self.checkpoint_path())
    }
}
