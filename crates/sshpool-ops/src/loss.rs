//! Softmax cross-entropy, fused on the CPU.

use burn::tensor::Tensor;

use crate::autodiff::Call;
use crate::portable;

/// `−Σ targets · ln softmax(logits)`, summed over the rows: [n, classes] → \[1\].
///
/// `targets` is row by row, and carries any weights: for the mean loss it is one-hot over n.
pub fn cross_entropy(logits: &Tensor<2>, targets: &[f32]) -> Tensor<1> {
    let [rows, classes] = logits.dims();
    assert_eq!(targets.len(), rows * classes, "one target per logit");
    let Some((call, logits)) = Call::start_on_host(logits) else {
        return portable::cross_entropy(logits, targets);
    };
    let (mut loss, mut slopes) = (0.0, Vec::with_capacity(targets.len()));
    for (row, targets) in logits.floats().chunks(classes).zip(targets.chunks(classes)) {
        let top = row.iter().copied().fold(f32::MIN, f32::max);
        let log_total = row.iter().map(|logit| (logit - top).exp()).sum::<f32>().ln();
        let weight: f32 = targets.iter().sum();
        for (logit, target) in row.iter().zip(targets) {
            let log_share = logit - top - log_total;
            loss -= target * log_share;
            slopes.push(weight * log_share.exp() - target);
        }
    }
    call.finish(logits.like(vec![loss], [1]), move |grad, _| {
        let factor = grad.floats()[0];
        slopes.iter_mut().for_each(|slope| *slope *= factor);
        [Some(grad.like(slopes, [rows, classes])), None, None]
    })
}
