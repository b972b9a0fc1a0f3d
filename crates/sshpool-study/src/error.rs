//! The crate's error.

use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a study or a report could not go on. The message holds the whole cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request cannot be met as it stands.
    #[error("{0}")]
    Invalid(String),
    /// The folder holds a study with other data or settings.
    #[error(
        "{} holds a different study:\n  {}\nUse another --out, or --force to replace these.",
        folder.display(),
        differences.join("\n  ")
    )]
    Changed {
        /// The study's folder.
        folder: PathBuf,
        /// Each difference, in words.
        differences: Vec<String>,
    },
    /// A file could not be read or written, or its content is wrong.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Some fits failed or did not run. The finished ones are stored.
    #[error("{0}")]
    Unfinished(String),
    /// An error in a data set or its folds.
    #[error(transparent)]
    Data(#[from] sshpool_data::Error),
}

impl Error {
    pub(crate) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// Turns "no such file" into `None`.
pub(crate) fn if_present<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::file(path, error)),
    }
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;
