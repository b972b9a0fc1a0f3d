//! The crate's one error type.

use std::{fmt, io, path::PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. Each message is complete in itself and meant for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file holds something that cannot be read.
    #[error("{place}: {cause}")]
    Input {
        /// The file and, where known, the line.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// Graphs or settings that do not fit what was asked of them.
    #[error("{0}")]
    Invalid(String),
    /// The operating system refused.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// Its reason.
        cause: io::Error,
    },
    /// A file that was not to be overwritten exists.
    #[error("{} exists already; choose another name, or pass --force", .0.display())]
    Exists(PathBuf),
    /// A public data set could not be fetched.
    #[error("could not download {url}: {cause}. Fetch it by hand and save it as {}", to.display())]
    Download {
        /// The address.
        url: String,
        /// Why not.
        cause: String,
        /// Where a copy will be found.
        to: PathBuf,
    },
}

impl Error {
    /// Says where in the input this happened, unless that is known already.
    pub(crate) fn at(self, place: &Place) -> Self {
        match self {
            Self::Invalid(cause) => Self::Input { place: place.to_string(), cause },
            placed => placed,
        }
    }

    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}

/// A file and a line in it, from 1. Line 0 stands for the whole file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    pub file: String,
    pub line: usize,
}

impl Place {
    pub fn file(file: impl fmt::Display) -> Self {
        Self { file: file.to_string(), line: 0 }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.file),
            line => write!(f, "{}, line {line}", self.file),
        }
    }
}

/// An [`Error::Invalid`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)*) => { $crate::Error::Invalid(format!($($message)*)) };
}

/// Returns an [`Error::Invalid`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)*));
        }
    };
}

pub(crate) use {ensure, invalid};
