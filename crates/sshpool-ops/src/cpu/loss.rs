//! Softmax cross-entropy.

/// The loss, and its gradient by the logits.
pub fn cross_entropy(logits: &[f32], targets: &[f32], classes: usize) -> (f32, Vec<f32>) {
    let (mut loss, mut slopes) = (0.0, Vec::with_capacity(targets.len()));
    for (row, targets) in logits.chunks(classes).zip(targets.chunks(classes)) {
        let top = row.iter().copied().fold(f32::MIN, f32::max);
        let log_total = row.iter().map(|logit| (logit - top).exp()).sum::<f32>().ln();
        let weight: f32 = targets.iter().sum();
        for (logit, target) in row.iter().zip(targets) {
            let log_share = logit - top - log_total;
            loss -= target * log_share;
            slopes.push(weight * log_share.exp() - target);
        }
    }
    (loss, slopes)
}
