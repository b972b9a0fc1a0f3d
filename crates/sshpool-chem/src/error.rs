//! Why a text is not a molecule, and where.

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a SMILES or a molfile cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    line: Option<usize>,
}

impl Error {
    /// The line at fault within a molfile's record, from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

/// Where something was written, counting from 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Place {
    Character(usize),
    Line(usize),
    #[default]
    Anywhere,
}

impl Place {
    pub fn error(self, cause: impl Into<String>) -> Error {
        let cause = cause.into();
        match self {
            Self::Character(at) => {
                Error { message: format!("at character {at}: {cause}"), line: None }
            }
            Self::Line(line) => Error { message: cause, line: Some(line) },
            Self::Anywhere => Error { message: cause, line: None },
        }
    }
}
