use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{Pattern, propagate};

use crate::layer::{dropout::Dropout, linear::Linear, pair_score::PairScore};
use crate::{Edges, Init, Pass};

/// y_i = mean over heads r of Σ_j α^r_ij x_j W_r (Veličković et al. 2018): [n, in] → [n, out].
///
/// α^r is a [`PairScore`] of x_i W_r and x_j W_r.
#[derive(Module, Debug)]
pub struct Gat {
    projections: Vec<Linear>,
    scores: Vec<PairScore>,
    dropout: Dropout,
}

impl Gat {
    /// `dropout` applies to α.
    pub fn new([inputs, outputs]: [usize; 2], heads: usize, dropout: f64, init: &mut Init) -> Self {
        Self {
            projections: (0..heads).map(|_| Linear::unbiased(inputs, outputs, init)).collect(),
            scores: (0..heads).map(|_| PairScore::new(outputs, 0.2, init)).collect(),
            dropout: Dropout::new(dropout),
        }
    }

    /// Row i of `neighbours` lists the nodes j that it attends to, itself included.
    pub fn forward(&self, x: &Tensor<2>, neighbours: &Pattern, pass: &mut Pass) -> Tensor<2> {
        self.over(x, &Edges::new(neighbours.clone(), None), pass)
    }

    /// The same over `edges`, whose weights scale each α_ij and get gradients.
    ///
    /// # Panics
    /// If the layer has no head.
    pub fn over(&self, x: &Tensor<2>, edges: &Edges, pass: &mut Pass) -> Tensor<2> {
        let heads = self.projections.iter().zip(&self.scores).map(|(projection, score)| {
            let z = projection.forward(x);
            let mut shares = self.dropout.forward(score.forward(edges.pattern(), &z, &z), pass);
            if let Some(weights) = edges.weights() {
                shares = shares * weights.clone();
            }
            propagate(edges.pattern(), Some(&shares), &z)
        });
        heads.reduce(|sum, head| sum + head).expect("one head at least") / self.scores.len() as f32
    }
}
