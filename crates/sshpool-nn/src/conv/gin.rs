use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::Activation::{self, Identity, Relu};
use sshpool_ops::{Pattern, activate, blend, gather, linear, propagate};

use crate::layer::{linear::Linear, norm::BatchNorm};
use crate::{Edges, Init, Messages, Pass, SparseRows};

/// y_i = ReLU(BN((x_i + Σ_j m_ij) W₁ + b₁)) W₂ + b₂ (Xu et al. 2019): [n, d] → [n, d].
///
/// A neighbour's message m_ij is x_j, or with edge features ReLU(x_j + e_ij W_e + b_e), as in GINE.
/// An edge's weight multiplies its message. Where edges have directions, the sum is over the sources
/// of i's edges, and (Σ_j m_ij) W_a over their targets is added.
#[derive(Module, Debug)]
pub struct Gin {
    edge: Option<Linear>,
    hidden: Linear,
    norm: Option<BatchNorm>,
    output: Linear,
    against: Option<Linear>,
}

impl Gin {
    /// `edge_width` is 0 where edges have no features.
    pub fn new(width: usize, edge_width: usize, init: &mut Init) -> Self {
        Self {
            edge: (edge_width > 0).then(|| Linear::new(edge_width, width, init)),
            // Batch normalisation would cancel a bias.
            hidden: Linear::unbiased(width, width, init),
            norm: Some(BatchNorm::new(width, init)),
            output: Linear::closing(width, width, 0.2, init),
            against: None,
        }
    }

    /// With any widths, and without batch normalisation.
    pub fn plain(
        [inputs, hidden, outputs]: [usize; 3],
        edge_width: usize,
        init: &mut Init,
    ) -> Self {
        Self {
            edge: (edge_width > 0).then(|| Linear::new(edge_width, inputs, init)),
            hidden: Linear::new(inputs, hidden, init),
            norm: None,
            output: Linear::new(hidden, outputs, init),
            against: None,
        }
    }

    /// If `directed`, the messages against edges get weights of their own.
    pub fn with_directions(self, directed: bool, init: &mut Init) -> Self {
        let [width, _] = self.hidden.weight.dims();
        Self { against: directed.then(|| Linear::unbiased(width, width, init)), ..self }
    }

    /// activation(Y). `arcs` has a row for each entry of `edges`.
    pub fn then(
        &self,
        x: &Tensor<2>,
        edges: &Edges,
        arcs: Option<&SparseRows>,
        activation: Activation,
        pass: &Pass,
    ) -> Tensor<2> {
        let sums = self.heard_with_own(x, edges, arcs);
        self.update(&sums, &self.hidden.weight.val(), activation, pass)
    }

    /// Like [`Self::then`], for graphs that may have directions, loops and parallel edges.
    pub fn over(
        &self,
        x: &Tensor<2>,
        messages: &Messages,
        activation: Activation,
        pass: &Pass,
    ) -> Tensor<2> {
        let (edges, arcs) = &messages.along;
        let mut sums = self.heard_with_own(x, edges, arcs.as_ref());
        if let Some((against, (edges, arcs))) = self.against.as_ref().zip(messages.against.as_ref())
        {
            let heard =
                self.heard_with_features(x, edges, arcs.as_ref()).unwrap_or_else(|| edges.times(x));
            sums = blend([1.0; 2], &sums, &against.forward(&heard));
        }
        self.update(&sums, &self.hidden.weight.val(), activation, pass)
    }

    /// x_i + Σ_j m_ij
    fn heard_with_own(&self, x: &Tensor<2>, edges: &Edges, arcs: Option<&SparseRows>) -> Tensor<2> {
        match self.heard_with_features(x, edges, arcs) {
            Some(heard) => heard + x.clone(),
            None => edges.with_self_times(x),
        }
    }

    /// Σ_j m_ij, if edges have features.
    fn heard_with_features(
        &self,
        x: &Tensor<2>,
        edges: &Edges,
        arcs: Option<&SparseRows>,
    ) -> Option<Tensor<2>> {
        let (edge, arcs) = self.edge.as_ref().zip(arcs)?;
        let messages = gather(x, edges.pattern().columns()) + edge.forward(arcs);
        let by_target = Pattern::segments(edges.pattern().offsets().to_vec());
        Some(propagate(&by_target, edges.weights(), &activate(&messages, None, Relu)))
    }

    /// [`Self::then`] for X = `narrow` · `matrix`, without edge features and without forming X.
    ///
    /// (A + I) X W₁ = ((A + I) narrow) (matrix W₁), which spares a product as wide as the layer.
    pub(crate) fn of_product(
        &self,
        [narrow, matrix]: [&Tensor<2>; 2],
        edges: &Edges,
        activation: Activation,
        pass: &Pass,
    ) -> Tensor<2> {
        let weight = linear(matrix, &self.hidden.weight.val(), None, Identity);
        self.update(&edges.with_self_times(narrow), &weight, activation, pass)
    }

    fn update(
        &self,
        sums: &Tensor<2>,
        weight: &Tensor<2>,
        then: Activation,
        pass: &Pass,
    ) -> Tensor<2> {
        match &self.norm {
            Some(norm) => norm.between(sums, (weight, &self.output), then, pass),
            None => {
                self.output.then(&linear(sums, weight, self.hidden.bias().as_ref(), Relu), then)
            }
        }
    }
}
