//! Encoded graphs on their way into a network.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use sshpool_data::{EncodedGraph, FeatureRows};
use sshpool_ops::{Pattern, column, is_gpu, propagate, upload};

use super::{Edges, GraphBatch, HostMatrix, Messages};

/// A batch for evaluation ends at this many nodes, so that its features stay in cache.
const EVALUATION_NODES: usize = 2048;
/// A GPU pays for each launch instead, however little that does.
const EVALUATION_NODES_ON_GPU: usize = 32_768;
/// Each edge may get rows of its own, so dense graphs end a batch sooner.
const EVALUATION_EDGES: usize = 65_536;

/// Whatever a method works out once for each graph, such as a coding tree.
pub type Prepared = Arc<dyn Any + Send + Sync>;

/// A graph that is ready for one network. [`crate::AnyNetwork::sample`] makes it.
#[derive(Debug)]
pub struct Sample {
    pub(crate) graph: EncodedGraph,
    pub(crate) prepared: Option<Prepared>,
}

impl Sample {
    /// The graph.
    pub fn graph(&self) -> &EncodedGraph {
        &self.graph
    }
}

/// Input features. They are mostly one-hot, so their product with a matrix is a look-up.
#[derive(Clone, Debug)]
pub struct SparseRows {
    /// The features that each row has.
    pub pattern: Pattern,
    /// Their values: [entries, 1].
    pub values: Tensor<2>,
}

impl SparseRows {
    /// `None` if there are no rows. On a GPU, the patterns `beside` go up in the same buffer.
    pub(super) fn stack(
        parts: &[&FeatureRows],
        beside: &[&Pattern],
        device: &Device,
    ) -> Option<Self> {
        let columns = parts.iter().map(|part| &part.columns[..]).collect::<Vec<_>>().concat();
        let values = parts.iter().map(|part| &part.values[..]).collect::<Vec<_>>().concat();
        let first = parts.first().filter(|_| !columns.is_empty())?;
        let pattern = Pattern::uniform(columns, first.per_row, first.width);
        let [values] = upload(&[beside, &[&pattern]].concat(), [values], device);
        Some(Self { pattern, values })
    }

    /// The same with each feature multiplied by its factor.
    pub(crate) fn with_columns_times(&self, factors: &[f32]) -> Self {
        let by_entry = self.pattern.columns().iter().map(|&feature| factors[feature as usize]);
        let values = self.values.clone() * column(by_entry.collect(), &self.values.device());
        Self { pattern: self.pattern.clone(), values }
    }

    /// X W: [features, d] → [rows, d].
    pub fn times(&self, weight: &Tensor<2>) -> Tensor<2> {
        propagate(&self.pattern, Some(&self.values), weight)
    }
}

/// The input of a [`crate::Network`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// A row for each node.
    pub nodes: SparseRows,
    /// A row for each entry of `edges`, if edges have features and the graphs are simple.
    pub arcs: Option<SparseRows>,
    /// Which nodes are joined, with any weights. It has no directions, loops or parallel edges.
    pub edges: Edges,
    /// Those two for simple graphs. Others have here all that `[data]` keeps.
    pub messages: Messages,
    /// Row g lists the nodes of graph g.
    pub graphs: Pattern,
    prepared: Vec<Prepared>,
}

impl Batch {
    /// Joins graphs that one encoder made.
    ///
    /// # Panics
    /// If there is no graph.
    pub fn new(samples: &[&Sample], device: &Device) -> Self {
        let graphs = || samples.iter().map(|sample| &sample.graph);
        let (mut edges, members) =
            Edges::join(&graphs().map(|g| &*g.adjacency).collect::<Vec<_>>());
        let weights: Option<Vec<_>> = graphs().map(|graph| graph.adjacency.weights()).collect();
        if let Some(weights) = weights {
            let matrix = HostMatrix { pattern: edges.pattern().clone(), values: weights.concat() };
            edges = Edges::from_host(matrix, device);
        }
        let nodes: Vec<_> = graphs().map(|graph| &graph.nodes).collect();
        let nodes = SparseRows::stack(&nodes, &[edges.pattern(), &members], device);
        let linked = Messages::of_links(&Vec::from_iter(graphs()), device);
        let arcs: Vec<_> =
            graphs().filter(|_| linked.is_none()).filter_map(|graph| graph.arcs.as_ref()).collect();
        let arcs = SparseRows::stack(&arcs, &[], device);
        Self {
            nodes: nodes.expect("a batch has a graph"),
            messages: linked.unwrap_or_else(|| Messages {
                along: (edges.clone(), arcs.clone()),
                against: None,
            }),
            arcs,
            edges,
            graphs: members,
            prepared: samples.iter().filter_map(|sample| sample.prepared.clone()).collect(),
        }
    }

    /// Cuts a list of graphs into runs that each make a good batch to evaluate on a CPU.
    pub fn evaluation_runs<'a>(samples: impl IntoIterator<Item = &'a Sample>) -> Vec<Range<usize>> {
        Self::runs(samples, EVALUATION_NODES)
    }

    /// Like [`Self::evaluation_runs`], for any device.
    pub fn evaluation_runs_on<'a>(
        samples: impl IntoIterator<Item = &'a Sample>,
        device: &Device,
    ) -> Vec<Range<usize>> {
        Self::runs(samples, if is_gpu(device) { EVALUATION_NODES_ON_GPU } else { EVALUATION_NODES })
    }

    fn runs<'a>(samples: impl IntoIterator<Item = &'a Sample>, enough: usize) -> Vec<Range<usize>> {
        let (mut runs, mut run, mut nodes, mut edges) = (Vec::new(), 0..0, 0, 0);
        for sample in samples {
            run.end += 1;
            nodes += sample.graph.adjacency.node_count();
            edges += sample.graph.adjacency.kept_edge_count();
            if nodes >= enough || edges >= EVALUATION_EDGES {
                runs.push(run.clone());
                (run.start, nodes, edges) = (run.end, 0, 0);
            }
        }
        runs.extend((!run.is_empty()).then_some(run));
        runs
    }

    /// What [`crate::Network::prepare`] returned for each graph.
    pub fn prepared<T: 'static>(&self) -> impl Iterator<Item = &T> {
        self.prepared.iter().filter_map(|prepared| prepared.downcast_ref())
    }

    /// These graphs with dense features.
    pub fn with_features(&self, features: Tensor<2>) -> GraphBatch {
        GraphBatch { features, edges: self.edges.clone(), graphs: self.graphs.clone() }
    }

    /// The same nodes, all alone.
    pub(crate) fn without_edges(&self) -> Self {
        let edges = Edges::none(self.graphs.width());
        Self { messages: Messages::over(edges.clone()), edges, arcs: None, ..self.clone() }
    }
}
