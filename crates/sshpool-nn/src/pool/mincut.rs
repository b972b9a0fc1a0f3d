use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{row_dots, segment_sum};

use super::spectral::{Clustering, FLOOR, inverse_root};
use super::{Level, Pool, Pooled, Stackable};
use crate::layer::Linear;
use crate::{GraphBatch, Init, Pass};

/// MinCutPool (Bianchi, Grattarola and Alippi 2020): [n, d] → [c, d] for each graph.
///
/// With S = softmax(X W + b) and Ã = D^-½ |A| D^-½: X' = Sᵀ X, and A' is Sᵀ Ã S without its diagonal,
/// normalised in the same way. Training adds two losses, where D̃ has the degrees of Ã:
/// - the cut, −tr(Sᵀ Ã S) / tr(Sᵀ D̃ S);
/// - the distance of Sᵀ S / ‖Sᵀ S‖ from I / √c.
#[derive(Module, Debug)]
pub struct MinCutPool {
    assign: Linear,
}

impl MinCutPool {
    /// For features of this width.
    pub fn new(width: usize, clusters: usize, init: &mut Init) -> Self {
        Self { assign: Linear::new(width, clusters, init) }
    }
}

impl Pool for MinCutPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let ties = graphs.edges.unsigned();
        let scale = inverse_root(ties.row_sums(&graphs.device()));
        let s = Clustering::new(&self.assign.forward(&graphs.features), graphs, Some(&scale));
        if pass.is_training() {
            pass.penalise(losses(&s, ties.times(&scale) * scale, graphs));
        }
        s.pooled(graphs, s.reduce(&graphs.features), pass)
    }
}

impl Stackable for MinCutPool {
    fn for_level(level: &Level, init: &mut Init) -> Self {
        Self::new(level.width, level.clusters, init)
    }
}

/// `degrees` is the diagonal of D̃: [n, 1].
fn losses(s: &Clustering, degrees: Tensor<2>, graphs: &GraphBatch) -> Tensor<1> {
    let squares = row_dots(s.shares(), s.shares());
    let volume = segment_sum(&graphs.graphs, &(squares.clone() * degrees));
    let cut = -s.trace() / volume.clamp_min(FLOOR);
    // Both matrices have the norm 1, so their distance follows from their inner product.
    let cosine = segment_sum(&graphs.graphs, &squares) * inverse_root(s.overlap() * s.count());
    let distance = (cosine * -2.0 + 2.0).clamp_min(FLOOR).sqrt();
    (cut + distance).mean()
}
