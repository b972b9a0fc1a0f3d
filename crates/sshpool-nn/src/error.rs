use std::path::PathBuf;

/// What can go wrong in making, loading or applying a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or a graph does not suit the method.
    #[error("{0}")]
    Invalid(String),
    /// A model file cannot be used.
    #[error("{}: {cause}", path.display())]
    ModelFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The graphs cannot be read or encoded.
    #[error(transparent)]
    Data(#[from] sshpool_data::Error),
    /// The GPU was lost, or cannot hold a batch.
    #[error(transparent)]
    Device(#[from] sshpool_ops::DeviceFault),
    /// Bytes do not hold a model that can be used.
    #[error("{0}")]
    ModelBytes(String),
    /// The error of a [`crate::NetworkTrainer`], as it gave it.
    #[error(transparent)]
    Training(Box<dyn std::error::Error + Send + Sync>),
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
