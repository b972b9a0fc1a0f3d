//! From a model's trace of one graph to a page that draws it.

mod layout;
mod page;

use anyhow::{Context, Result};
pub use page::render;
use page::{Explanation, Level, TargetPrediction};
use sshpool_data::{Dataset, Target, TaskKind};
use sshpool_nn::{Classifier, LevelTrace};
use sshpool_ops::values;

pub fn explanation(
    classifier: &Classifier,
    dataset: &Dataset,
    position: usize,
) -> Result<Explanation> {
    let graph = &dataset.graphs()[position];
    let (prediction, trace) =
        classifier.trace(dataset, position).with_context(|| format!("graph {}", graph.id()))?;
    let task = classifier.description().task();
    let has_classes = task.kind() == TaskKind::Multiclass;
    let measured = match dataset.targets_for(&*task).nth(position) {
        Some(Ok(Some(Target::Values(values)))) => values,
        _ => Vec::new(),
    };
    let target = |at: usize| TargetPrediction {
        name: task.names()[at].clone(),
        prediction: prediction.values()[at],
        measured: measured.get(at).copied().filter(|value| !value.is_nan()),
    };
    Ok(Explanation {
        graph: graph.id().into(),
        model: classifier.description().method.clone(),
        label: graph.label().map(String::from),
        task: task.kind(),
        prediction: classifier.classes().get(prediction.class()).cloned(),
        classes: classifier.classes().to_vec(),
        probabilities: if has_classes { prediction.values().to_vec() } else { Vec::new() },
        targets: if has_classes {
            Vec::new()
        } else {
            Vec::from_iter((0..task.outputs()).map(target))
        },
        node_ids: classifier.description().encoder.node_names(graph),
        edges: graph.adjacency().kept_edges(),
        directed: dataset.config().directed,
        attention: trace.attention,
        levels: trace.levels.into_iter().map(level).collect(),
    })
}

fn level(trace: LevelTrace) -> Level {
    let (pattern, weights) = (trace.coarse.edges.pattern(), trace.coarse.edges.weights());
    let weights = weights.map_or_else(|| vec![1.0; pattern.entries()], values);
    let entries = pattern.entry_rows().iter().zip(pattern.columns()).zip(weights);
    let edges = entries.filter(|((from, to), weight)| from < to && *weight != 0.0);
    Level {
        cluster: trace.coarse_of,
        weight: trace.weights,
        cluster_ids: trace.cluster_ids,
        edges: edges.map(|((&from, &to), weight)| (from, to, weight)).collect(),
    }
}
