//! A hard choice of cluster that still passes a gradient.

use burn::tensor::Tensor;

use crate::autodiff::Call;
use crate::portable;

/// The result of [`select`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// The cluster of each row.
    pub cluster: Vec<u32>,
    /// `1 + p − stopgrad(p)` for the probability `p` of each row's cluster: [n, 1]. Its value is
    /// 1, and its gradient is that of `p`.
    pub gate: Tensor<2>,
}

/// Gives each row the cluster of its largest entry in `softmax(x · weight)`; the lowest of equals.
///
/// `x`: [n, d], `weight`: [d, clusters]. The tuned kernels keep nothing of size n × clusters:
/// the backward pass computes the probabilities. On a GPU this is one read-back.
pub fn select(x: &Tensor<2>, weight: &Tensor<2>) -> Selection {
    assert_eq!(x.dims()[1], weight.dims()[0], "x needs a column per row of the weight");
    let Some((mut call, x)) = Call::start(x) else {
        let (cluster, gate) = portable::select(x, weight);
        return Selection { cluster, gate };
    };
    let (kernels, weight) = (call.kernels, call.input(weight));
    let (cluster, ones) = kernels.select(&x, &weight);
    let chosen = cluster.clone();
    let gate = call.finish(ones, move |grad, _| {
        let [x, weight] = kernels.select_gradient(&x, &weight, &chosen, &grad);
        [Some(x), Some(weight), None]
    });
    Selection { cluster, gate }
}
