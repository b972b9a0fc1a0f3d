//! Which features to make.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::Structural;
use crate::{Kind, column::Side};

/// Which features to make. The default is the paper's: one-hot labels, or else one-hot degrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FeatureConfig {
    /// One-hot the categorical node columns.
    pub labels: bool,
    /// Standardise the numeric node columns.
    pub attributes: bool,
    /// Make edge features from edge labels and attributes.
    pub edges: bool,
    /// When to one-hot each node's degree: `"always"`, `"never"`, or `"auto"` where there are no labels.
    pub degree: DegreeOneHot,
    /// Standardised numbers computed from the graph: `"log-degree"`, `"log-size"`, `"neighbour-degrees"`
    /// or `"clustering"`.
    pub structure: Vec<Structural>,
    /// How numeric columns are scaled: `"standard"`, or `"robust"`, which first compresses outliers.
    #[serde(skip_serializing_if = "Scaling::is_standard")]
    pub scaling: Scaling,
    /// One-hot each node's name, or its position where nodes have no names.
    #[serde(skip_serializing_if = "Not::not")]
    pub node_names: bool,
    /// The first numeric edge column multiplies each edge's messages, and is no edge feature.
    #[serde(skip_serializing_if = "Not::not")]
    pub weighted: bool,
    /// With those two, each node also gets its weight to every named node: its row of the matrix.
    #[serde(skip_serializing_if = "Not::not")]
    pub profiles: bool,
}

/// How a numeric column is brought to a mean of 0 and a deviation of 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Scaling {
    /// By shifting and stretching alone.
    #[default]
    Standard,
    /// Likewise, but where outliers would flatten the other values, its tails are compressed first.
    Robust,
}

impl Scaling {
    fn is_standard(&self) -> bool {
        *self == Self::Standard
    }
}

/// When degrees become one-hot features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DegreeOneHot {
    /// Only where no categorical node column with two values or more is used.
    #[default]
    Auto,
    /// Beside any labels.
    Always,
    /// Not at all.
    Never,
}

impl Default for FeatureConfig {
    fn default() -> Self {
        Self {
            labels: true,
            attributes: false,
            edges: false,
            degree: DegreeOneHot::Auto,
            structure: Vec::new(),
            scaling: Scaling::Standard,
            node_names: false,
            weighted: false,
            profiles: false,
        }
    }
}

impl FeatureConfig {
    /// The same without anything that is made from edges.
    pub fn without_edges(&self) -> Self {
        let structure = self.structure.iter().copied().filter(|&s| s == Structural::LogSize);
        Self {
            edges: false,
            weighted: false,
            profiles: false,
            degree: DegreeOneHot::Never,
            structure: structure.collect(),
            ..*self
        }
    }

    pub(super) fn uses(&self, side: Side, kind: Kind) -> bool {
        match (side, kind) {
            (Side::Node, Kind::Categorical) => self.labels,
            (Side::Node, Kind::Numeric) => self.attributes,
            (Side::Edge, _) => self.edges,
            (Side::Graph, _) => true,
        }
    }
}
