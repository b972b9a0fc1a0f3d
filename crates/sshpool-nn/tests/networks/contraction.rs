//! The hierarchy of the `default` SSHPool.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use sshpool_data::{Adjacency, EncodedGraph};
use sshpool_nn::pool::{Assignment, ContractionPool};
use sshpool_nn::*;
use sshpool_ops::testing::assert_close;
use sshpool_ops::{column, values};

use crate::support::*;

/// A network for graphs of about 64 nodes with one feature.
fn network(mut settings: Value) -> AnyNetwork {
    (settings["select"], settings["conv"]) = (json!("contraction"), json!("gin"));
    let (config, shape) =
        (serde_json::from_value(settings).unwrap(), DataShape::new([1, 0], 2, vec![64]));
    METHODS[0].build(&config, &shape, &mut Init::new(0, cpu())).unwrap()
}

/// A grid that has lost some edges, with two kinds of node, so that most costs tie. Node i of the
/// grid gets the number `order[i]`.
fn grid(side: u32, order: &[u32], seed: u64) -> EncodedGraph {
    let mut random = Random::seed_from_u64(seed);
    let all = lattice(side, side).into_iter();
    let renumber = |(a, b): (u32, u32)| (order[a as usize], order[b as usize]);
    let edges: Vec<_> = all.filter(|_| random.random_bool(0.9)).map(renumber).collect();
    let mut features = vec![0.0; order.len()];
    order.iter().for_each(|&node| features[node as usize] = f32::from(random.random_bool(0.3)));
    encoded(order.len(), &edges, features)
}

/// The edges of a whole grid.
fn lattice(width: u32, height: u32) -> Vec<(u32, u32)> {
    let nodes = width * height;
    let across = (0..nodes).filter(|node| (node + 1) % width > 0).map(|node| (node, node + 1));
    across.chain((width..nodes).map(|node| (node - width, node))).collect()
}

fn in_order(side: u32) -> Vec<u32> {
    (0..side * side).collect()
}

fn levels(network: &AnyNetwork, graph: EncodedGraph) -> Vec<LevelTrace> {
    let mut pass = Pass::tracing();
    network.forward(&batch(network, &[graph], cpu()), &mut pass);
    std::mem::take(&mut pass.trace().unwrap().levels)
}

fn vector(network: &AnyNetwork, graph: EncodedGraph) -> Vec<f32> {
    values(&network.forward(&batch(network, &[graph], cpu()), &mut Pass::evaluation()).embedding)
}

fn part_count(cluster: &[u32], graphs: &GraphBatch) -> usize {
    Assignment::connected(cluster, graphs, usize::MAX).members.rows()
}

#[test]
fn the_order_of_nodes_breaks_no_tie() {
    let network = network(json!({}));
    for seed in 0..20 {
        let mut order = in_order(9);
        order.shuffle(&mut Random::seed_from_u64(seed));
        let [plain, shuffled] =
            [in_order(9), order].map(|order| vector(&network, grid(9, &order, seed)));
        assert_close(&format!("seed {seed}"), &shuffled, &plain, 1e-4);
    }
}

#[test]
fn lattices_and_chains_shrink_evenly_in_any_order_of_their_nodes() {
    let (network, nodes) = (network(json!({ "levels": 8 })), 900);
    let ring = Vec::from_iter((0..nodes).map(|node| (node, (node + 1) % nodes)));
    // The last has so many marks that no colour is rare.
    for (name, edges, marks) in [
        ("grid", lattice(30, 30), vec![]),
        ("marked grid", lattice(30, 30), vec![217, 680]),
        ("ladder", lattice(450, 2), vec![]),
        ("path", lattice(900, 1), vec![]),
        ("marked ring", ring.clone(), vec![5]),
        ("periodic ring", ring, Vec::from_iter((0..nodes).step_by(45))),
    ] {
        let graph = |order: &[u32]| {
            let renumber = |&(a, b): &(u32, u32)| (order[a as usize], order[b as usize]);
            let mut features = vec![0.0; order.len()];
            marks.iter().for_each(|&node| features[order[node as usize] as usize] = 1.0);
            encoded(order.len(), &Vec::from_iter(edges.iter().map(renumber)), features)
        };
        let mut order = in_order(30);
        let kept = levels(&network, graph(&order))[0].coarse.node_count();
        assert!((300..=540).contains(&kept), "{name}: {kept} of {nodes}");
        let plain = vector(&network, graph(&order));
        order.shuffle(&mut Random::seed_from_u64(0));
        assert_close(name, &vector(&network, graph(&order)), &plain, 1e-4);
    }
}

#[test]
fn clusters_are_connected_and_the_last_level_spans_any_graph() {
    let network = network(json!({}));
    for side in [2, 8, 60] {
        let levels = levels(&network, grid(side, &in_order(side), 1));
        assert_eq!(levels.len(), 4);
        for level in &levels {
            let cluster: Vec<u32> = level.coarse_of.iter().flatten().copied().collect();
            assert_eq!(part_count(&cluster, &level.fine), level.coarse.node_count());
        }
        let (input, top) = (&levels[0].fine, &levels[3].coarse);
        let parts = part_count(&vec![0; input.node_count()], input);
        assert!(top.node_count() <= parts + 3, "{} of side {side}", top.node_count());
    }
}

#[test]
fn nodes_without_edges_leave_the_others_hierarchy_as_it_is() {
    let network = network(json!({}));
    let counts = |alone: usize| {
        let EncodedGraph { adjacency, nodes, .. } = grid(12, &in_order(12), 0);
        let features = [nodes.values, vec![0.0; alone]].concat();
        let graph = encoded(144 + alone, &Vec::from_iter(adjacency.edges()), features);
        Vec::from_iter(
            levels(&network, graph).iter().map(|level| level.coarse.node_count() - alone),
        )
    };
    assert_eq!(counts(250), counts(0));
}

#[test]
fn a_level_keeps_about_its_ratio() {
    for ratio in [0.25, 0.5] {
        let graph = grid(30, &in_order(30), 0);
        let graphs = GraphBatch::new([&*graph.adjacency], column(graph.nodes.values, cpu()));
        let clusters = ContractionPool::new(1, ratio, &mut Init::new(0, cpu())).select(&graphs);
        let kept = clusters.members.rows() as f64 / 900.0;
        assert!((0.6 * ratio..=1.2 * ratio).contains(&kept), "{kept} for {ratio}");
    }
}

#[test]
fn the_hierarchies_of_a_graph_differ_and_training_draws_among_them() {
    let graph = || grid(8, &in_order(8), 0);
    let [one, four] = [1, 4].map(|count| network(json!({ "hierarchies": count, "dropout": 0.0 })));
    assert_ne!(vector(&one, graph()), vector(&four, graph()));

    // With so many graphs, no pass depends on the statistics that those before it left.
    let graphs = [vec![graph()], vec![encoded(1, &[], vec![1.0]); 8]].concat();
    let outcomes = |network: &AnyNetwork| {
        let (batch, mut random) = (batch(network, &graphs, cpu()), Random::seed_from_u64(0));
        let logits = |_| {
            format!(
                "{:?}",
                values(&network.forward(&batch, &mut Pass::training(&mut random)).logits)
            )
        };
        std::collections::BTreeSet::from_iter((0..40).map(logits)).len()
    };
    assert_eq!([outcomes(&one), outcomes(&four)], [1, 4]);
}

#[test]
fn a_level_is_its_equations() {
    // Node 1 is the middle of a path of three equals, and node 3 is unlike them.
    let graph = Adjacency::from_edges(4, &[(0, 1), (1, 2), (2, 3)]).unwrap();
    let graphs = GraphBatch::new([&graph], column(vec![7.0, 14.0, 21.0, 100.0], cpu()));
    let level = ContractionPool::new(1, 0.5, &mut Init::new(0, cpu()));
    let weights = [("mean", 2.0), ("max", 10.0), ("size", 100.0)];
    let weights =
        weights.map(|(name, weight)| (format!("{name}.weight"), (vec![1, 1], vec![weight])));
    let level = replace_weights(level, weights.into()).unwrap();

    let clusters = level.select(&graphs);
    assert_eq!(clusters.coarse_of, [0, 0, 0, 1]);
    let coarse = level.pool(&graphs, &clusters, &[3, 1], &mut Pass::evaluation()).coarse;
    let h = (2.0 * 7.0 + 3.0 * 14.0 + 2.0 * 21.0) / 7.0;
    let expected = [3.0 * h + 10.0 * 21.0 + 100.0 * 3f32.ln(), 13.0 * 100.0];
    assert_close("features", &values(&coarse.features), &expected, 1e-5);
    assert_eq!(coarse.edges.pattern().columns(), [1, 0]);
}
