use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{Pattern, propagate};

use crate::layer::{Linear, PairScore};
use crate::{Init, Pass};

/// y_i = mean over heads r of Σ_j α^r_ij x_j W_r (Veličković et al. 2018): [n, in] → [n, out].
///
/// α^r is a [`PairScore`] of x_i W_r and x_j W_r.
#[derive(Module, Debug)]
pub struct Gat {
    projections: Vec<Linear>,
    scores: Vec<PairScore>,
    dropout: f64,
}

impl Gat {
    /// `dropout` applies to α.
    pub fn new([inputs, outputs]: [usize; 2], heads: usize, dropout: f64, init: &mut Init) -> Self {
        Self {
            projections: (0..heads).map(|_| Linear::unbiased(inputs, outputs, init)).collect(),
            scores: (0..heads).map(|_| PairScore::new(outputs, 0.2, init)).collect(),
            dropout,
        }
    }

    /// Row i of `neighbours` lists the nodes j that it attends to, itself included.
    pub fn forward(&self, x: &Tensor<2>, neighbours: &Pattern, pass: &mut Pass) -> Tensor<2> {
        let heads = self.projections.iter().zip(&self.scores).map(|(projection, score)| {
            let z = projection.forward(x);
            let shares = pass.dropout(score.forward(neighbours, &z, &z), self.dropout);
            propagate(neighbours, Some(&shares), &z)
        });
        heads.reduce(|sum, head| sum + head).expect("one head at least") / self.scores.len() as f32
    }
}
