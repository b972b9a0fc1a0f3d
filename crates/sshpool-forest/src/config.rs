//! The `[model.forest]` table.

use serde::{Deserialize, Serialize};

/// What a [`crate::Forest`] counts, and how many trees it grows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ForestConfig {
    /// The number of trees. Regression boosts four times as many shallow ones.
    pub trees: usize,
    /// The subtrees that are counted reach up to this many hops from their root.
    pub radius: usize,
    /// The most edges of a path that is counted. A ring may have one more.
    pub path_length: usize,
}

impl Default for ForestConfig {
    fn default() -> Self {
        Self { trees: 400, radius: 3, path_length: 5 }
    }
}

impl ForestConfig {
    /// Names the first setting that is out of range.
    pub fn validate(&self) -> Result<(), String> {
        let ranges = [
            ("trees", self.trees, 1..=100_000),
            ("radius", self.radius, 0..=8),
            ("path_length", self.path_length, 1..=12),
        ];
        match ranges.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((key, value, range)) => {
                Err(format!("model.forest.{key} is {value}, but must be in {range:?}"))
            }
            None => Ok(()),
        }
    }
}

/// What one fit of a forest gets besides its graphs.
#[derive(Clone, Debug, Default)]
pub struct Growing {
    /// The source of every random number.
    pub seed: u64,
    /// How many trees grow at once; 0 is one for each core. It changes no result.
    pub threads: usize,
    /// How much a graph counts, for each of the task's strata. Without any, all count alike.
    pub weights: Vec<f32>,
}
