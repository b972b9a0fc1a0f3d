//! The `[data]` table.

use serde::{Deserialize, Serialize};

/// How to read the columns of a data set: the `[data]` table of a config.
///
/// A name stands for a column (`node_feat.0`) or for a whole vector (`node_feat`).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DataConfig {
    /// Columns to one-hot, whatever the format says.
    pub categorical: Vec<String>,
    /// Columns to take as numbers, whatever the format says.
    pub numeric: Vec<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// The column that holds the class: its name, or its position from 0 among unnamed targets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Which version of the readers' rules applies. A saved config without it has the first.
    #[serde(default = "Reading::first", skip_serializing_if = "Reading::is_first")]
    pub reading: Reading,
}

/// A version of the rules by which files are read, written as its number.
///
/// A model or study keeps the one that it was made with, so that its files mean what they meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
#[non_exhaustive]
pub enum Reading {
    /// That of models and studies in format 1. Among other things, it takes `"0417"` for 417.
    First = 1,
    /// The current one.
    #[default]
    Second = 2,
}

impl Reading {
    fn first() -> Self {
        Self::First
    }

    pub(crate) fn is_first(&self) -> bool {
        *self == Self::First
    }
}

impl From<Reading> for u32 {
    fn from(reading: Reading) -> Self {
        reading as Self
    }
}

impl TryFrom<u32> for Reading {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            1 => Ok(Self::First),
            2 => Ok(Self::Second),
            _ => Err(format!("data.reading is {number}, but must be 1 or 2")),
        }
    }
}
