//! The crate's error.

use std::fmt::Display;

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a fit or a prediction could not go on. Each message is complete in itself.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A method, preset, config file or setting is unknown or out of range.
    #[error("{0}")]
    Settings(String),
    /// A backend is unknown, is not in this build, or has no such device.
    #[error("{0}")]
    Backend(String),
    /// The split does not suit the graphs.
    #[error("{0}")]
    Split(String),
    /// Training made numbers that are not finite.
    #[error("epoch {epoch}: {what}, so the fit stopped; a lower train.learning_rate may help")]
    Diverged {
        /// The epoch, from 1.
        epoch: usize,
        /// What was found.
        what: String,
    },
    /// An observer stopped the fit before there was any model to keep.
    #[error("stopped before the first epoch ended, or any other model was finished")]
    Stopped,
    /// The checkpoint is damaged, or is that of another fit.
    #[error("{}: {cause}", path.display())]
    Checkpoint {
        /// Its file.
        path: std::path::PathBuf,
        /// Why the fit cannot go on from it.
        cause: String,
    },
    /// The method would take far too long on one of the graphs.
    #[error("{0}")]
    TooSlow(String),
    /// Burn's trainer failed, as when one of its metrics does.
    #[error("{0}")]
    Trainer(String),
    /// The GPU was lost, or cannot hold a batch.
    #[error(transparent)]
    Device(#[from] sshpool_ops::DeviceFault),
    /// The graphs cannot be read, encoded or scored.
    #[error(transparent)]
    Data(#[from] sshpool_data::Error),
    /// A model cannot be built, read, written or applied.
    #[error(transparent)]
    Model(sshpool_nn::Error),
}

impl Error {
    pub(crate) fn settings(cause: impl Display) -> Self {
        Self::Settings(cause.to_string())
    }

    /// Says in which file or flag a setting is wrong.
    pub(crate) fn within(self, place: impl Display) -> Self {
        Self::Settings(format!("{place}: {self}"))
    }
}

impl From<sshpool_nn::Error> for Error {
    fn from(error: sshpool_nn::Error) -> Self {
        match error {
            sshpool_nn::Error::Data(error) => Self::Data(error),
            sshpool_nn::Error::Device(fault) => Self::Device(fault),
            // Our own trainer's error, back from its way through the model.
            sshpool_nn::Error::Training(cause) => match cause.downcast() {
                Ok(own) => *own,
                Err(other) => Self::Trainer(other.to_string()),
            },
            other => Self::Model(other),
        }
    }
}

/// Returns this variant of [`Error`], with a formatted message, unless the condition holds.
macro_rules! require {
    ($variant:ident, $condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::$variant(format!($($message)+)));
        }
    };
}
pub(crate) use require;
