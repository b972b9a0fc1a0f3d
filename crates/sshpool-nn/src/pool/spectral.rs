//! What MinCut, DMoN and Just-Balance pooling share: a dense S, and sums over its c × c products.

use burn::tensor::Tensor;
use sshpool_ops::{
    Activation::Identity, Pattern, column, constant, gather, linear, scale_rows, segment_sum,
};

use super::membership::Dense;
use super::{Pooled, SoftAssignment};
use crate::{Edges, GraphBatch, Pass};

/// Below this, a sum is taken as zero: a graph may have no edges, and a cluster no members.
pub const FLOOR: f32 = 1e-8;

/// S = softmax(logits), and A' = Tᵀ |A| T, where T is S with its rows scaled.
pub struct Clustering {
    soft: SoftAssignment,
    /// A', as a c × c block for each graph: [G · c, c].
    blocks: Tensor<2>,
}

impl Clustering {
    /// `logits` is [n, c], and `scale` [n, 1]; without it, T is S.
    pub fn new(logits: &Tensor<2>, graphs: &GraphBatch, scale: Option<&Tensor<2>>) -> Self {
        let soft = SoftAssignment::new(logits, &graphs.graphs);
        let shares = scale.map_or_else(
            || soft.dense().shares.clone(),
            |scale| scale_rows(&soft.dense().shares, scale),
        );
        let blocks =
            Dense { shares, ..soft.dense().clone() }.quadratic_form(&graphs.edges.unsigned());
        Self { soft, blocks }
    }

    /// S: [n, c].
    pub fn shares(&self) -> &Tensor<2> {
        &self.soft.dense().shares
    }

    /// c
    pub fn count(&self) -> f32 {
        self.shares().dims()[1] as f32
    }

    /// Sᵀ X: [n, d] → [G · c, d].
    pub fn reduce(&self, x: &Tensor<2>) -> Tensor<2> {
        self.soft.membership().reduce(x)
    }

    /// Each graph's tr(A'): [G, 1].
    pub fn trace(&self) -> Tensor<2> {
        let [rows, c] = self.blocks.dims().map(|size| size as u32);
        let diagonals = (0..rows).map(|row| row * c + row % c).collect();
        let by_graph = Pattern::uniform(diagonals, c as usize, (rows * c) as usize);
        segment_sum(&by_graph, &self.blocks.clone().reshape([-1, 1]))
    }

    /// Each graph's ‖Sᵀ S‖²: [G, 1].
    pub fn overlap(&self) -> Tensor<2> {
        self.soft.dense().overlap()
    }

    /// The coarse graphs with these features, and D^-½ A' D^-½ once A' has lost its diagonal.
    pub fn pooled(&self, fine: &GraphBatch, features: Tensor<2>, pass: &mut Pass) -> Pooled {
        let (clusters, device, [rows, c]) =
            (&self.soft.dense().clusters, fine.device(), self.blocks.dims());
        let mut mask = vec![1.0; rows * c];
        (0..rows).for_each(|row| mask[row * c + row % c] = 0.0);
        let between = self.blocks.clone() * constant(mask, [rows, c], &device);
        let scale = inverse_root(linear(&between, &column(vec![1.0; c], &device), None, Identity));
        let by_column = gather(&scale.clone().reshape([rows / c, c]), clusters.entry_rows());
        let weights = (scale_rows(&between, &scale) * by_column).reshape([-1, 1]);

        let edges = Edges::new(Pattern::blocks(clusters, clusters), Some(weights));
        let coarse = GraphBatch { features, edges, graphs: clusters.clone() };
        pass.trace_level(|| self.soft.traced(fine, &coarse));
        Pooled::new(coarse, self.soft.membership())
    }
}

/// x^-½, where x may be 0.
pub fn inverse_root(x: Tensor<2>) -> Tensor<2> {
    x.clamp_min(FLOOR).sqrt().recip()
}

/// A function of each graph's number of nodes: [G, 1].
pub fn by_size(graphs: &GraphBatch, of: impl Fn(f32) -> f32) -> Tensor<2> {
    let sizes = (0..graphs.graphs.rows()).map(|graph| graphs.graphs.span(graph).len() as f32);
    column(sizes.map(of).collect(), &graphs.device())
}
