//! Any network, with the columns of whole graphs joined to its graph vectors.

use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_data::EncodedGraph;
use sshpool_ops::{Pattern, gather, propagate_back};

use super::{AnyNetwork, Network, Output};
use crate::layer::Head;
use crate::{Batch, DataShape, Init, Pass, Prepared, Random, Result};

const HIDDEN: usize = 64;

/// logits = inner(G) + Head(c), and the graph's vector is that of `inner` ‖ c, for its columns c.
///
/// Every node has c among its features too, so `inner` can learn how they act with the structure.
#[derive(Module, Debug)]
pub(crate) struct WithGraphColumns {
    inner: AnyNetwork,
    head: Head,
    width: usize,
}

impl WithGraphColumns {
    /// `inner` alone, if the graphs have no columns.
    pub fn around(inner: AnyNetwork, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let width = shape.graph_width;
        if width == 0 {
            return inner;
        }
        AnyNetwork::new(Self {
            inner,
            head: Head::new([width, HIDDEN, shape.classes], 0.0, init),
            width,
        })
    }

    /// The last features of each graph's first node: [G, width].
    fn columns(&self, batch: &Batch) -> Tensor<2> {
        let (features, graphs) = (&batch.nodes.pattern, batch.graphs.rows());
        let first_column = features.width() - self.width;
        let (mut entries, mut cells) = (Vec::new(), Vec::new());
        for (graph, &node) in batch.graphs.offsets()[..graphs].iter().enumerate() {
            for (entry, &feature) in features.span(node as usize).zip(features.row(node as usize)) {
                if let Some(column) = (feature as usize).checked_sub(first_column) {
                    entries.push(entry as u32);
                    cells.push((graph * self.width + column) as u32);
                }
            }
        }
        let places = Pattern::uniform(cells, 1, graphs * self.width);
        propagate_back(&places, None, &gather(&batch.nodes.values, &entries))
            .reshape([graphs, self.width])
    }
}

impl Network for WithGraphColumns {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let (inner, own) =
            (self.inner.forward(batch, pass), self.head.forward(self.columns(batch), pass));
        Output::new(inner.logits + own.logits, Tensor::cat(vec![inner.embedding, own.embedding], 1))
    }

    fn prepare(&self, graph: &EncodedGraph) -> Result<Option<Prepared>> {
        self.inner.prepare(graph)
    }

    fn start_epoch(&self, last_accuracy: Option<f64>, random: &mut Random) {
        self.inner.start_epoch(last_accuracy, random);
    }
}
