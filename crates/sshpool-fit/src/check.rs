//! Whether a device computes what the CPU does.

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::tensor::Device;
use serde::Serialize;
use sshpool_data::{BUILT_IN, Dataset, Split};
use sshpool_ops::{catch_device_fault, check, without_kernels};

use crate::{Backend, Fit, Model, Result};

/// A hard choice of cluster can turn rounding into a slightly different fit.
const LOSS_TOLERANCE: f32 = 0.03;

/// How one device did against Burn's stock operations on the CPU.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The backend's name.
    pub backend: &'static str,
    /// The adapter's name.
    pub device: String,
    /// Whether the adapter only imitates a GPU.
    pub software: bool,
    /// Whether every trial passed.
    pub passed: bool,
    /// Each operation, forwards and backwards; then a short fit, and a prediction.
    pub trials: Vec<Trial>,
}

/// One comparison.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// What was compared.
    pub name: &'static str,
    /// The largest difference; NaN if there was no result.
    pub difference: f32,
    /// Whether rounding explains that.
    pub passed: bool,
    /// Why there was no result.
    pub error: Option<String>,
}

impl Backend {
    /// Runs every operation and a short fit on this device. A GPU first compiles its kernels.
    pub fn check(self) -> Result<Check> {
        let (device, cpu) = (self.open()?, Self::default().open()?);
        let operation = |case: check::Case| {
            Trial::run(case.name, check::TOLERANCE, || Ok(case.difference(&device, &cpu)))
        };
        let mut trials: Vec<_> = check::cases().into_iter().map(operation).collect();

        let graphs = Dataset::read(BUILT_IN)?;
        let split =
            Split { train: (0..96).collect(), valid: (96..112).collect(), test: Vec::new() };
        let fit = Fit::new("sshpool").epochs(2).split(split);
        let expected = without_kernels(|| fit.run(&graphs))?;
        trials.push(Trial::run("a fit's loss", LOSS_TOLERANCE, || {
            let found = fit.device(device.clone()).run(&graphs)?;
            let pairs = found.epochs.iter().zip(&expected.epochs);
            let differences = pairs.map(|(a, b)| (a.train_loss / b.train_loss - 1.0).abs());
            Ok(differences.fold(0.0, f64::max) as f32)
        }));
        trials.push(Trial::run("a prediction", check::TOLERANCE, || {
            difference_in_predictions(&expected.model, &graphs, &device)
        }));

        let (adapter, passed) = (self.adapter(&device), trials.iter().all(|trial| trial.passed));
        Ok(Check {
            backend: self.name(),
            device: adapter.name,
            software: adapter.is_software,
            passed,
            trials,
        })
    }
}

/// What 95% of the graphs keep within: a node of the others may lie between two clusters.
fn difference_in_predictions(model: &Model, graphs: &Dataset, device: &Device) -> Result<f32> {
    let moved = Model::from(sshpool_nn::Classifier::from_bytes(&model.to_bytes()?, device)?);
    let (found, expected) = (moved.predict(graphs)?, without_kernels(|| model.predict(graphs))?);
    let pairs = found.graphs.iter().flatten().zip(expected.graphs.iter().flatten());
    let mut differences =
        Vec::from_iter(pairs.map(|(a, b)| (a.probabilities[0] - b.probabilities[0]).abs()));
    differences.sort_by(f32::total_cmp);
    Ok(differences[differences.len() * 95 / 100])
}

impl Trial {
    /// A driver's fault may show as a panic, and the other trials still belong in the report.
    fn run(name: &'static str, tolerance: f32, compare: impl FnOnce() -> Result<f32>) -> Self {
        let outcome = match catch_unwind(AssertUnwindSafe(|| catch_device_fault(compare)?)) {
            Ok(compared) => compared.map_err(|error| error.to_string()),
            Err(_) => Err("it panicked, as shown above".into()),
        };
        let difference = *outcome.as_ref().unwrap_or(&f32::NAN);
        Self { name, difference, passed: difference <= tolerance, error: outcome.err() }
    }
}

#[test]
fn a_large_difference_a_nan_an_error_and_a_panic_each_fail_a_trial() {
    let passes = |compare: fn() -> Result<f32>| Trial::run("trial", 0.1, compare).passed;
    assert!(passes(|| Ok(0.1)));
    assert!(!passes(|| Ok(0.2)) && !passes(|| Ok(f32::NAN)));
    assert!(!passes(|| Err(crate::Error::Stopped)) && !passes(|| panic!("a driver")));
}
