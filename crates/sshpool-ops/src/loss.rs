//! Softmax cross-entropy, as one operation.

use burn::tensor::Tensor;

use crate::autodiff::Call;
use crate::portable;

/// `−Σ targets · ln softmax(logits)`, summed over the rows: [n, classes] → \[1\].
///
/// `targets` is row by row, and carries any weights: for the mean loss it is one-hot over n.
pub fn cross_entropy(logits: &Tensor<2>, targets: &[f32]) -> Tensor<1> {
    let [rows, classes] = logits.dims();
    assert_eq!(targets.len(), rows * classes, "one target per logit");
    let Some((call, logits)) = Call::start(logits) else {
        return portable::cross_entropy(logits, targets);
    };
    let kernels = call.kernels;
    let [loss, slopes] = kernels.cross_entropy(&logits, targets);
    call.finish(loss, move |grad, _| [Some(kernels.times_number(&slopes, &grad)), None, None])
}
