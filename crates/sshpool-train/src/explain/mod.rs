//! From a model's reasons for one graph to a page that draws them.

mod layout;
mod page;

use anyhow::{Context, Result};
use page::reasons::{Found, Reasons, Similar};
pub use page::render;
use page::{Explanation, Level, TargetPrediction};
use sshpool_data::{Dataset, Target, TaskKind};
use sshpool_nn::{Classifier, Explained, LevelTrace, Likeness};
use sshpool_ops::values;

/// Explains the graph at this position, for the class or target of this name or else for the prediction.
pub fn explanation(
    classifier: &Classifier,
    dataset: &Dataset,
    position: usize,
    output: Option<&str>,
) -> Result<Explanation> {
    let graph = &dataset.graphs()[position];
    let Explained {
        prediction, trace, output, is_for_zero, attributions, likeness, similar, ..
    } = classifier
        .explain(dataset, position, output)
        .with_context(|| format!("graph {}", graph.id()))?;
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
    let reasons = Reasons {
        explained: task.names()[output].clone(),
        is_for_zero,
        attributions: attributions.nodes,
        edge_attributions: attributions.edges,
        substructures: attributions.substructures.into_iter().map(Found::from).collect(),
        unfamiliar: likeness.as_ref().map(|found| found.is_unfamiliar().into()),
        oddities: likeness.as_ref().map(oddities).unwrap_or_default(),
        similar: similar
            .into_iter()
            .map(|(example, similarity)| Similar { example, similarity })
            .collect(),
    };
    Ok(Explanation {
        reasons,
        smiles: graph.smiles().map(String::from),
        is_molecule: dataset.is_molecules(),
        node_labels: dataset.node_labels(graph),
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

fn oddities(likeness: &Likeness) -> Vec<&'static str> {
    let all = [
        (likeness.has_unseen_labels, "it has labels that training never saw"),
        (likeness.has_strange_parts, "no training graph has enough of its parts"),
        (likeness.has_strange_statistics, "its size, degrees or numbers are unusual"),
    ];
    all.into_iter().filter(|(holds, _)| *holds).map(|(_, oddity)| oddity).collect()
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
