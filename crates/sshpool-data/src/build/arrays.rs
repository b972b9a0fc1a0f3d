//! A graph as borrowed arrays.

use crate::Part;

/// A graph for [`DatasetBuilder::add_arrays`](crate::DatasetBuilder::add_arrays), as numerical
/// libraries hold one. Each array of columns is empty, or a matrix laid out row by row.
///
/// ```
/// use sshpool_data::{DatasetBuilder, GraphArrays};
///
/// let mut water = GraphArrays::new(3, &[(0, 1), (0, 2)]);
/// water.node_labels = &[8, 1, 1];
/// water.node_attributes = &[0.0, 0.0, 0.76, 0.59, -0.76, 0.59];
/// water.label = Some("polar");
///
/// let mut builder = DatasetBuilder::new("molecules");
/// builder.add_arrays(&water)?;
/// assert_eq!(builder.finish()?.graphs()[0].node_count(), 3);
/// # Ok::<(), sshpool_data::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct GraphArrays<'a> {
    /// By default its position from 0.
    pub id: Option<&'a str>,
    /// Its class.
    pub label: Option<&'a str>,
    /// In place of a class, a number for each target; NaN where it is not measured. They make a
    /// task as they would in a file, and the config's `targets` may name them.
    pub targets: &'a [f64],
    /// The part of a fixed split that it belongs to.
    pub split: Option<Part>,
    /// Graphs of one group stay on one side of every split.
    pub group: Option<&'a str>,
    /// The number of nodes.
    pub nodes: usize,
    /// Pairs of nodes, numbered from 0, in either or both directions; with `data.directed`, the source first.
    pub edges: &'a [(u32, u32)],
    /// Categorical node columns: [nodes, columns].
    pub node_labels: &'a [i64],
    /// Numeric node columns: [nodes, columns].
    pub node_attributes: &'a [f64],
    /// Categorical edge columns: [edges, columns].
    pub edge_labels: &'a [i64],
    /// Numeric edge columns: [edges, columns].
    pub edge_attributes: &'a [f64],
    /// Categorical columns of the whole graph. They are features, whatever the config names.
    pub graph_labels: &'a [i64],
    /// Numeric columns of the whole graph, likewise.
    pub graph_attributes: &'a [f64],
    /// A name for each node, or none.
    pub node_names: &'a [&'a str],
}

impl<'a> GraphArrays<'a> {
    /// A graph without a class or any column.
    pub fn new(nodes: usize, edges: &'a [(u32, u32)]) -> Self {
        Self { nodes, edges, ..Self::default() }
    }
}
