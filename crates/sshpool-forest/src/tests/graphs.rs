//! Whole forests, on graphs.

use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use sshpool_data::{
    Dataset, DatasetBuilder, EncodedGraph, FeatureConfig, FeatureEncoder, GraphArrays, Layout,
};

use crate::count::count;
use crate::{Forest, ForestConfig, Growing};

fn encoded(dataset: &Dataset) -> (Vec<EncodedGraph>, Layout) {
    let encoder =
        FeatureEncoder::fit(dataset, &dataset.usable(), &FeatureConfig::default()).unwrap();
    (encoder.encode(dataset).unwrap().graphs, encoder.layout())
}

fn fitted(dataset: &Dataset, growing: &Growing) -> Forest {
    let ((graphs, layout), task) = (encoded(dataset), dataset.task());
    let targets: Vec<_> = dataset.targets_for(&*task).flatten().flatten().collect();
    let mut forest =
        Forest::new(ForestConfig { trees: 40, ..ForestConfig::default() }, layout, task.outputs());
    forest.fit(&graphs, &targets, &*task, growing, &mut |_, _| true).unwrap();
    forest
}

#[test]
fn counts_do_not_depend_on_the_order_of_nodes() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for nodes in (1..40).chain([300]) {
        let edges = Vec::from_iter(
            (0..2 * nodes).map(|_| (random.random_range(0..nodes), random.random_range(0..nodes))),
        );
        let mut builder = DatasetBuilder::new("twins");
        let mut order = Vec::from_iter(0..nodes);
        for _ in 0..2 {
            let edges =
                Vec::from_iter(edges.iter().map(|&(a, b)| (order[a as usize], order[b as usize])));
            let mut labels = vec![0; nodes as usize];
            (0..).zip(&order).for_each(|(old, &new)| labels[new as usize] = old % 3);
            let mut graph = GraphArrays::new(nodes as usize, &edges);
            (graph.label, graph.node_labels) = (Some("a"), &labels);
            builder.add_arrays(&graph).unwrap();
            order.shuffle(&mut random);
        }
        let (twins, layout) = encoded(&builder.finish().unwrap());
        let [first, second] = [0, 1].map(|at| {
            let mut counts = count(&twins[at], &layout, &ForestConfig::default());
            counts.sort_by_key(|cell| cell.0);
            counts
        });
        assert!(!first.is_empty() && first == second, "{nodes} nodes");
    }
}

#[test]
fn it_tells_a_hexagon_from_two_triangles_which_colour_refinement_cannot() {
    let mut builder = DatasetBuilder::new("rings");
    for (label, ring) in [("one", 6), ("two", 3)].repeat(5) {
        let edges =
            Vec::from_iter((0..6).map(|node| (node, node / ring * ring + (node + 1) % ring)));
        let mut graph = GraphArrays::new(6, &edges);
        graph.label = Some(label);
        builder.add_arrays(&graph).unwrap();
    }
    let dataset = builder.finish().unwrap();
    let (forest, graphs) = (fitted(&dataset, &Growing::default()), encoded(&dataset).0);
    assert!(
        [0, 1].iter().all(|&class| forest.predict(&graphs[class], &*dataset.task())[class] > 0.9)
    );
}

#[test]
fn the_seed_decides_the_trees_and_the_threads_do_not() {
    let dataset = Dataset::read("builtin").unwrap();
    let bytes = |seed, threads| {
        fitted(&dataset, &Growing { seed, threads, weights: Vec::new() }).to_bytes()
    };
    assert!(bytes(0, 1) == bytes(0, 3) && bytes(0, 1) != bytes(1, 1));
}

#[test]
fn reasons_add_up_to_the_prediction() {
    let dataset = Dataset::read("builtin-bonds").unwrap();
    let forest = fitted(&dataset, &Growing::default());
    for graph in &encoded(&dataset).0[..20] {
        let (reasons, found) =
            (forest.reasons(graph, 1), forest.predict(graph, &*dataset.task())[1]);
        assert!((reasons.usual + reasons.total - f64::from(found)).abs() < 1e-4);
        assert!(
            reasons.nodes.len() == graph.adjacency.node_count()
                && !reasons.substructures.is_empty()
        );
    }
}

#[test]
fn damaged_bytes_are_refused_or_still_predict() {
    let dataset = Dataset::read("builtin").unwrap();
    let (mut forest, graph) =
        (fitted(&dataset, &Growing::default()), encoded(&dataset).0.remove(0));
    let (whole, mut random, mut refused) = (forest.to_bytes(), ChaCha8Rng::seed_from_u64(0), 0);
    for _ in 0..300 {
        let mut bytes = whole.clone();
        bytes[random.random_range(0..whole.len())] = random.random();
        refused += usize::from(forest.load(&bytes).is_err());
        assert!(
            forest
                .predict(&graph, &*dataset.task())
                .iter()
                .all(|share| (0.0..=1.0).contains(share))
        );
    }
    assert!(refused > 30 && forest.load(&whole[..whole.len() - 1]).is_err());
}
