//! A `paper` model trained here must give the same probabilities when PyTorch runs it.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools::{Python, dataset, output};

const TOLERANCE: f64 = 1e-4;
/// Not all: rounding can tip a node between two clusters that nearly tie.
const LEAST_SHARE: f64 = 0.995;

pub fn run(binary: &Path) -> Result<()> {
    let python = Python::with("torch numpy safetensors")?;
    for name in ["PROTEINS", "ENZYMES"] {
        let (zip, folder) = (dataset(name)?, tempfile::tempdir()?);
        let model = folder.path().join("model.safetensors");
        let on_data = |words: &[&str], path: &Path| {
            output(Command::new(binary).args(words).arg(path).arg("--dataset").arg(&zip))
        };
        on_data(&["train", "--config", "paper", "--out"], folder.path())?;
        let ours = on_data(&["predict"], &model)?;
        let theirs = output(python.script("sshpool_torch.py").arg("predict").args([&model, &zip]))?;

        let ours = numbers(ours.lines().skip(1), 2)?;
        let theirs = numbers(theirs.lines(), 0)?;
        let has_same_shape = ours.iter().map(Vec::len).eq(theirs.iter().map(Vec::len));
        ensure!(has_same_shape, "{name}: the two differ in their graphs or classes");
        let agrees = |(ours, theirs): &(&Vec<f64>, &Vec<f64>)| {
            ours.iter().zip(*theirs).all(|(a, b)| (a - b).abs() <= TOLERANCE)
        };
        let (same, graphs) = (ours.iter().zip(&theirs).filter(agrees).count(), ours.len());
        println!("{name}: {same} of {graphs} graphs agree with PyTorch to {TOLERANCE}");
        ensure!(same as f64 / graphs as f64 >= LEAST_SHARE, "that is under {LEAST_SHARE} of them");
    }
    Ok(())
}

fn numbers<'a>(lines: impl Iterator<Item = &'a str>, first_column: usize) -> Result<Vec<Vec<f64>>> {
    let row = |line: &str| line.split(',').skip(first_column).map(str::parse).collect();
    Ok(lines.map(row).collect::<Result<_, _>>()?)
}
