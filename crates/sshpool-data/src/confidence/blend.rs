//! How much to believe each of several models.

use crate::{Target, Task};

/// Equal weights count as much as this many graphs would, on which the models differ by a typical
/// error. A hundred validation graphs then move the weights only for a clear gap.
const PULL: f64 = 10.0;
const SWEEPS: usize = 100;

/// Weights w ≥ 0 that sum to 1, for models that have each predicted these targets.
///
/// They minimise Σ ‖Σ_m w_m error_m‖² / s² + PULL · ‖w‖², where s² is a graph's mean squared error
/// under equal weights. Errors are in the units of the loss, so that all targets count alike.
pub fn blend_weights(task: &dyn Task, targets: &[Target], models: &[Vec<Vec<f32>>]) -> Vec<f32> {
    let errors: Vec<Vec<f64>> = models.iter().map(|rows| errors(task, targets, rows)).collect();
    let dot = |a: &Vec<f64>, b: &Vec<f64>| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut products: Vec<Vec<f64>> =
        errors.iter().map(|a| errors.iter().map(|b| dot(a, b)).collect()).collect();
    let count = models.len();
    let typical =
        products.iter().flatten().sum::<f64>() / (count * count * targets.len().max(1)) as f64;
    for (model, row) in products.iter_mut().enumerate() {
        row[model] += PULL * typical + f64::MIN_POSITIVE;
    }

    // Each step moves the best amount of weight between two models, which keeps the sum.
    let mut weights = vec![1.0 / count as f64; count];
    for _ in 0..SWEEPS {
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let slope = dot(&products[b], &weights) - dot(&products[a], &weights);
            let curvature = products[a][a] + products[b][b] - 2.0 * products[a][b];
            let moved = (slope / curvature).max(-weights[a]).min(weights[b]);
            weights[a] += moved;
            weights[b] -= moved;
        }
    }
    weights.into_iter().map(|weight| weight as f32).collect()
}

fn errors(task: &dyn Task, targets: &[Target], predictions: &[Vec<f32>]) -> Vec<f64> {
    let mut errors = Vec::new();
    for (target, row) in targets.iter().zip(predictions) {
        let found = task.in_units(&Target::Values(row.iter().map(|&value| value.into()).collect()));
        let differences = task.in_units(target).into_iter().zip(found).map(|(a, b)| a - b);
        errors.extend(differences.filter(|difference| !difference.is_nan()));
    }
    errors
}
