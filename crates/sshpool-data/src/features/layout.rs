//! Which entries of an encoded row are of which kind.

use std::ops::Range;

use super::{EncodedGraph, FeatureEncoder, FeatureRows};
use crate::{Kind, column::Side};

/// The positions in each row of [`FeatureRows`] that hold each kind of feature.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Layout {
    /// One for each categorical node column.
    pub labels: Range<usize>,
    /// The one-hot degree, if there is one.
    pub degree: Range<usize>,
    /// One for each numeric node column.
    pub numbers: Range<usize>,
    /// The node's name, if names are features.
    pub name: Range<usize>,
    /// Its weight to each named node.
    pub profile: Range<usize>,
    /// The categorical columns of its graph.
    pub graph_labels: Range<usize>,
    /// The numeric ones.
    pub graph_numbers: Range<usize>,
    /// In the rows of edges, the categorical columns.
    pub edge_labels: Range<usize>,
    /// And the numeric ones.
    pub edge_numbers: Range<usize>,
    /// The feature that stands for the first name.
    first_name: usize,
}

impl FeatureEncoder {
    /// What the rows of its encoded graphs hold.
    pub fn layout(&self) -> Layout {
        let used = |side: Side, kind: Kind| {
            self.inputs(side)
                .iter()
                .filter(|input| input.width() > 0 && input.kind() == kind)
                .count()
        };
        let mut end = 0;
        let [labels, degree, numbers, _structure, name, profile, graph_labels, graph_numbers] = [
            used(Side::Node, Kind::Categorical),
            usize::from(!self.degrees.is_empty()),
            used(Side::Node, Kind::Numeric),
            self.structure_width(),
            usize::from(self.names.is_some()),
            if self.profiles { self.name_count() } else { 0 },
            used(Side::Graph, Kind::Categorical),
            used(Side::Graph, Kind::Numeric),
        ]
        .map(|count| {
            end += count;
            end - count..end
        });
        let edge_labels = 0..used(Side::Edge, Kind::Categorical);
        Layout {
            labels,
            degree,
            numbers,
            name,
            profile,
            graph_labels,
            graph_numbers,
            edge_numbers: edge_labels.end..edge_labels.end + used(Side::Edge, Kind::Numeric),
            edge_labels,
            first_name: self.width_of(Side::Node) + self.degrees.len() + self.structure_width(),
        }
    }
}

impl Layout {
    /// Whether a graph has a label or a node's name that training never saw.
    pub fn has_unseen_labels(&self, graph: &EncodedGraph) -> bool {
        let is_blank_in = |rows: &FeatureRows, slots: &Range<usize>| {
            let mut each = rows.values.chunks(rows.per_row.max(1));
            each.any(|row| row[slots.clone()].contains(&0.0))
        };
        [&self.labels, &self.name, &self.graph_labels]
            .iter()
            .any(|slots| is_blank_in(&graph.nodes, slots))
            || graph.arcs.as_ref().is_some_and(|arcs| is_blank_in(arcs, &self.edge_labels))
    }

    /// The position in every row of the weight to this node, if nodes have profiles.
    pub(super) fn profile_slot(&self, rows: &FeatureRows, node: usize) -> Option<usize> {
        let (name, value) =
            (!self.profile.is_empty()).then(|| rows.entry(node, self.name.start))?;
        (value != 0.0).then(|| self.profile.start + name as usize - self.first_name)
    }
}
