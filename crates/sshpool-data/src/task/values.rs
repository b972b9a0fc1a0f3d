//! What the tasks with a number for each target share. NaN is a target that is not measured.

use super::seam::Target;
use crate::{
    Graph, Result, TaskKind,
    error::ensure,
    summary::mean,
    text::{counted, listed, quoted},
};

pub(super) fn values_of(target: &Target) -> &[f64] {
    match target {
        Target::Values(values) => values,
        other => panic!("a task of numbers got the target {other:?}"),
    }
}

/// A graph's target, for a task of this kind and these names.
pub(super) fn read(graph: &Graph, task: TaskKind, names: &[String]) -> Result<Option<Target>> {
    ensure!(
        graph.label().is_none(),
        "the model's task is {task}, but a graph has the class {}; --task {task} reads numbers",
        quoted(graph.label().unwrap_or_default())
    );
    if !graph.has_numbers() {
        return Ok(None);
    }
    ensure!(
        graph.targets().len() == names.len(),
        "the model has {} ({}), but the graphs have {}",
        counted(names.len(), "target"),
        listed(names),
        graph.targets().len()
    );
    Ok(Some(Target::Values(graph.targets().to_vec())))
}

/// The values of one target, where it is measured.
pub(super) fn measured(rows: &[&[f64]], target: usize) -> Vec<f64> {
    rows.iter().map(|row| row[target]).filter(|value| !value.is_nan()).collect()
}

/// The mean of each target; `blind` for one that is never measured.
pub(super) fn means(rows: &[&[f64]], outputs: usize, blind: f64) -> Vec<f64> {
    let means = (0..outputs).map(|target| mean(measured(rows, target)));
    means.map(|mean| if mean.is_nan() { blind } else { mean }).collect()
}

/// One target's true values with their predictions, where it is measured.
pub(super) fn pairs(targets: &[Target], predictions: &[Vec<f32>], at: usize) -> Vec<(f64, f32)> {
    let all = targets.iter().zip(predictions).map(|(target, row)| (values_of(target)[at], row[at]));
    all.filter(|(truth, _)| !truth.is_nan()).collect()
}

/// A row for the loss: what each output should be, then its weight. A blank has neither.
pub(super) fn loss_row(wanted: &[f64], weight: f32) -> Vec<f32> {
    let share = weight / wanted.len() as f32;
    let values = wanted.iter().map(|&value| if value.is_nan() { 0.0 } else { value as f32 });
    values.chain(wanted.iter().map(|value| if value.is_nan() { 0.0 } else { share })).collect()
}
