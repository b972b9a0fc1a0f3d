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
}
