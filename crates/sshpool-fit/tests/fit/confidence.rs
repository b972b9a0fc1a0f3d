//! Intervals, sets and flags keep their promises on fresh graphs.

use rand::RngExt;
use sshpool_fit::{Dataset, DatasetBuilder, Fit, GraphArrays, Model, Split};

use crate::support::{quick, trees};

/// The target is the number of nodes with the label 0, plus noise; or which of three ranges that is in.
fn noisy(count: usize, seed: u64, has_classes: bool) -> Dataset {
    trees(count, seed, has_classes, |labels, _, random| {
        let value = labels.iter().filter(|&&label| label == 0).count() as f64
            + random.random_range(-2.0..2.0);
        if has_classes { (value / 3.5).floor().clamp(0.0, 2.0) } else { value }
    })
}

/// Calibrated on 1,000 graphs.
fn fitted(fit: Fit, has_classes: bool) -> Model {
    let split = Split { train: (0..500).collect(), valid: (500..1500).collect(), test: Vec::new() };
    let fit = fit.epochs(4).set("model.forest.trees", 50).split(split);
    fit.run(&noisy(1500, 0, has_classes)).unwrap().model
}

#[test]
fn nine_in_ten_fresh_graphs_are_covered_and_few_are_flagged() {
    for (method, has_classes) in
        [("sshpool", false), ("forest", false), ("gin", true), ("auto", true)]
    {
        let (model, fresh) = (fitted(quick(method), has_classes), noisy(2000, 1, has_classes));
        let (task, found) =
            (model.task(), model.predict_with_confidence(&fresh, 0.9).unwrap().graphs);
        let (mut covered, mut flagged) = (0, 0);
        for (found, target) in found.into_iter().flatten().zip(fresh.targets_for(&*task)) {
            covered += usize::from(found.region.unwrap().hits(&target.unwrap().unwrap())[0]);
            flagged += usize::from(found.unfamiliar.unwrap());
        }
        assert!(
            (1740..=1860).contains(&covered) && flagged <= 200,
            "{method}: {covered}, {flagged}"
        );
    }
}

#[test]
fn a_graph_of_another_kind_or_with_an_unseen_label_is_flagged() {
    let clique = Vec::from_iter((0..12).flat_map(|a| (0..a).map(move |b| (a, b))));
    let long_path = Vec::from_iter((1..200).map(|node| (node - 1, node)));
    let tree = Vec::from_iter((1..12).map(|node| (node / 3, node)));
    let mut builder = DatasetBuilder::new("odd");
    for (nodes, edges, last_label) in
        [(12, &clique, 0), (200, &long_path, 0), (12, &tree, 7), (12, &tree, 0)]
    {
        let labels = Vec::from_iter((1..nodes).map(|node| node % 3).chain([last_label]));
        let mut graph = GraphArrays::new(nodes as usize, edges);
        graph.node_labels = &labels;
        builder.add_arrays(&graph).unwrap();
    }
    let found = fitted(quick("gin"), true)
        .predict_with_confidence(&builder.finish().unwrap(), 0.9)
        .unwrap();
    let flags =
        Vec::from_iter(found.graphs.into_iter().flatten().flat_map(|found| found.unfamiliar));
    assert_eq!(flags, [true, true, true, false]);
}

#[test]
fn a_threshold_finds_a_rare_class_that_the_likelier_class_would_hide() {
    let rare = |count, seed| {
        trees(count, seed, true, |labels, _, random| {
            random.random_bool(if labels.len() > 16 { 0.3 } else { 0.01 }).into()
        })
    };
    let balanced = |fit: Fit| {
        let model = fit.set("train.metric", "loss").epochs(4).run(&rare(1500, 0)).unwrap().model;
        let saved = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        saved.score(&rare(1000, 1)).unwrap().balanced_accuracy
    };
    let (plain, chosen) = (
        balanced(quick("gin")),
        balanced(quick("gin").set("train.threshold", "balanced-accuracy")),
    );
    assert!(plain < 0.6 && chosen > 0.72, "{plain}, {chosen}");
}
