//! Attributions point at what decides the class.

use std::collections::BTreeSet;

use rand::RngExt;
use sshpool_fit::Dataset;

use crate::support::{quick, toy, trees};

/// Every graph has a node of the label 3, and one of 4. The class is whether they are neighbours.
fn planted(count: usize, seed: u64) -> Dataset {
    trees(count, seed, true, |labels, edges, random| {
        let is_joined = random.random_bool(0.5);
        let (a, b) = loop {
            let [a, b] = [0, 1].map(|_| random.random_range(0..labels.len() as u32));
            if a != b && edges.contains(&(a.min(b), a.max(b))) == is_joined {
                break (a, b);
            }
        };
        (labels[a as usize], labels[b as usize]) = (3, 4);
        is_joined.into()
    })
}

#[test]
fn the_top_attribution_is_on_the_planted_pair() {
    let (graphs, fresh) = (planted(500, 0), planted(100, 1));
    let joined = Vec::from_iter((0..100).filter(|&at| fresh.graphs()[at].label() == Some("1")));
    for method in ["sshpool", "gin", "forest", "auto"] {
        let model = quick(method).set("model.forest.trees", 100).run(&graphs).unwrap().model;
        let (mut on_a_node, mut on_the_edge) = (0, 0);
        for &at in &joined {
            let (graph, found) =
                (&fresh.graphs()[at], model.explain(&fresh, at).unwrap().attributions);
            let is_planted = |node: usize| ["3", "4"].contains(&&*fresh.node_labels(graph)[node]);
            let top =
                |all: &[f64]| (0..all.len()).max_by(|&a, &b| all[a].total_cmp(&all[b])).unwrap();
            let (a, b) = graph.adjacency().kept_edges()[top(&found.edges)];
            on_a_node += usize::from(is_planted(top(&found.nodes)));
            on_the_edge += usize::from(is_planted(a as usize) && is_planted(b as usize));
        }
        assert!(
            10 * on_a_node.min(on_the_edge) >= 9 * joined.len(),
            "{method}: {on_a_node} and {on_the_edge} of {}",
            joined.len()
        );
    }
}

#[test]
fn the_forest_lists_each_substructure_once() {
    let graphs = toy(0..60);
    let model = quick("forest").run(&graphs).unwrap().model;
    for at in 0..14 {
        let listed = model.explain(&graphs, at).unwrap().attributions.substructures;
        let places = listed.iter().map(|found| (found.kind, BTreeSet::from_iter(&found.nodes)));
        assert!(!listed.is_empty() && BTreeSet::from_iter(places).len() == listed.len());
    }
}
