//! What a method implements.

use std::fmt;

use burn::tensor::Tensor;
use sshpool_data::EncodedGraph;

use crate::{Batch, Pass, Prepared, Random, Result};

/// A graph classifier. Implement it for a Burn [`Module`](burn::module::Module) to add a method.
pub trait Network: Send + Sync + fmt::Debug {
    /// Classifies a batch.
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output;

    /// Works out, once for each graph, what [`Batch::prepared`] later returns; or refuses the graph.
    fn prepare(&self, _graph: &EncodedGraph) -> Result<Option<Prepared>> {
        Ok(None)
    }

    /// Runs before each epoch, with the training accuracy of the one before.
    fn start_epoch(&self, _last_accuracy: Option<f64>, _random: &mut Random) {}
}

/// What a [`Network`] makes of a batch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// [G, classes]
    pub logits: Tensor<2>,
    /// The graph vectors that the logits come from: [G, any width].
    pub embedding: Tensor<2>,
}

impl Output {
    /// Joins the two.
    pub fn new(logits: Tensor<2>, embedding: Tensor<2>) -> Self {
        Self { logits, embedding }
    }
}
