use std::sync::Arc;

use burn::module::Module;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use sshpool_data::EncodedGraph;
use sshpool_ops::{Activation::Relu, Pattern, propagate_back, segment_sum};

use crate::conv::Gcn;
use crate::layer::Head;
use crate::pool::{Assignment, CodingTree, coding_tree};
use crate::{
    AnyNetwork, Architecture, Batch, DataShape, Edges, GraphBatch, Init, Network, Output, Pass,
    Prepared, Result,
};

/// SEP (Wu et al. 2022): X_l = S_lᵀ ReLU(GCN(X_{l−1})) along a fixed [`coding_tree`], then a last
/// GCN. The head sees the sum of rows of the input and of every layer.
#[derive(Module, Debug)]
struct SePool {
    convs: Vec<Gcn>,
    head: Head,
}

/// The settings of `sepool`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SePoolSettings {
    /// The width d of node features.
    pub width: usize,
    /// The dropout rate of the head.
    pub dropout: f64,
}

impl Default for SePoolSettings {
    fn default() -> Self {
        Self { width: 20, dropout: 0.5 }
    }
}

impl Architecture for SePoolSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let (d, inputs) = (self.width, shape.node_width);
        AnyNetwork::new(SePool {
            convs: [inputs, d, d].map(|inputs| Gcn::new(inputs, d, init)).into(),
            head: Head::tapered([inputs + 3 * d, d, shape.classes], self.dropout, init),
        })
    }
}

/// Each graph's sum of input rows: [G, features].
fn input_sums(batch: &Batch) -> Tensor<2> {
    let (rows, graphs, width) =
        (&batch.nodes.pattern, batch.graphs.rows(), batch.nodes.pattern.width());
    let graph_of = batch.graphs.entry_rows();
    let entries = rows.entry_rows().iter().zip(rows.columns());
    let cells =
        entries.map(|(&node, column)| graph_of[node as usize] * width as u32 + column).collect();
    propagate_back(&Pattern::uniform(cells, 1, graphs * width), None, &batch.nodes.values)
        .reshape([graphs, width])
}

impl Network for SePool {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let mut graphs = batch.with_features(self.convs[0].then(&batch.nodes, &batch.edges, Relu));
        let mut sums = vec![input_sums(batch)];
        for (level, conv) in self.convs[1..].iter().enumerate() {
            let trees = batch.prepared::<CodingTree>();
            let cluster: Vec<u32> =
                trees.flat_map(|tree| tree.levels[level].iter().copied()).collect();
            let clusters = Assignment::new(&cluster, &graphs.graphs);
            let joined = clusters.coarsen(&graphs.edges, &graphs.device()).pattern().clone();
            let coarse = GraphBatch {
                features: segment_sum(&clusters.members, &graphs.features),
                edges: Edges::new(joined, None).filtered(|from, to| from != to),
                graphs: clusters.graphs.clone(),
            };
            pass.trace_level(|| clusters.traced(&graphs, &coarse, &vec![1.0; cluster.len()]));
            sums.push(coarse.sum());
            graphs = coarse.with_features(conv.then(&coarse.features, &coarse.edges, Relu));
        }
        sums.push(graphs.sum());
        self.head.forward(Tensor::cat(sums, 1), pass)
    }

    fn prepare(&self, graph: &EncodedGraph) -> Result<Option<Prepared>> {
        Ok(Some(Arc::new(coding_tree(&graph.adjacency))))
    }
}
