//! One suite for every [`Pool`]. A new one adds a line to [`poolers`].

use burn::tensor::{Device, Tensor};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use sshpool_data::Adjacency;
use sshpool_nn::pool::*;
use sshpool_nn::{GraphBatch, Init, Pass, Random};
use sshpool_ops::testing::{assert_close, assert_panics, devices};
use sshpool_ops::{Pattern, column, constant, values};

use crate::support::{cpu, noise, weighted};

const D: usize = 4;
/// These have no weights, and go by the numbers of the nodes.
const UNLEARNED: [&str; 2] = ["graclus", "random"];

fn poolers(device: &Device) -> Vec<(&'static str, Box<dyn Pool>)> {
    let init = &mut Init::new(1, device);
    vec![
        ("sshpool", Box::new(SshPoolConfig::new(D, 3).init(init))),
        ("paper", Box::new(SshPoolConfig::paper(D, 3).init(init))),
        ("topk", Box::new(TopKPool::new(D, 0.5, init))),
        ("asap", Box::new(AsaPool::new(D, 0.5, 0.1, init))),
        ("ego", Box::new(EgoPool::new(D, 0.1, init))),
        ("diff", Box::new(DiffPool::new([D, 5, 3], init))),
        ("abd", Box::new(DiffPool::new([D, 5, 3], init).with_attention(D, init))),
        ("contraction", Box::new(ContractionPool::new(D, 0.5, init))),
        ("sag", Box::new(SagPool::new(D, 0.5, init))),
        ("mincut", Box::new(MinCutPool::new(D, 3, init))),
        ("dmon", Box::new(DmonPool::new(D, 3, init))),
        ("just-balance", Box::new(JustBalancePool::new(D, 3, init))),
        ("edge", Box::new(EdgePool::new(D, init))),
        ("graclus", Box::new(GraclusPool::default())),
        ("kmis", Box::new(KMisPool::new(D, 1, init))),
        ("maxcut", Box::new(MaxCutPool::new(D, 0.5, init))),
        ("random", Box::new(RandomPool::new(0.5))),
    ]
}

/// A tree with a few more edges and its features, renumbered by `order`.
fn graph(order: &[u32]) -> (Adjacency, Vec<f32>) {
    let (nodes, mut random) = (order.len(), Random::seed_from_u64(0));
    let ends = (1..nodes).chain((1..nodes).step_by(3));
    let edges: Vec<_> =
        ends.map(|node| (order[node], order[random.random_range(0..node)])).collect();
    let mut features = vec![0.0; nodes * D];
    for (&node, row) in order.iter().zip(noise(nodes * D, nodes as u64).chunks(D)) {
        features[node as usize * D..][..D].copy_from_slice(row);
    }
    (Adjacency::from_edges(nodes, &edges).unwrap(), features)
}

fn joined(graphs: &[(Adjacency, Vec<f32>)], device: &Device) -> GraphBatch {
    let features: Vec<f32> = graphs.iter().flat_map(|(_, features)| features.clone()).collect();
    let shape = [features.len() / D, D];
    GraphBatch::new(graphs.iter().map(|(edges, _)| edges), constant(features, shape, device))
}

fn of_sizes(sizes: &[u32], device: &Device) -> GraphBatch {
    joined(&Vec::from_iter(sizes.iter().map(|&size| graph(&Vec::from_iter(0..size)))), device)
}

/// Numbers for each graph that depend on its coarse features and edges, and not on their order.
fn digest(pool: &dyn Pool, graphs: &GraphBatch) -> Vec<f32> {
    let coarse = pool.coarsen(graphs, &mut Pass::evaluation()).coarse;
    values(&coarse.with_features(coarse.edges.with_self_times(&coarse.features)).sum())
}

fn identity(size: usize) -> Tensor<2> {
    constant(
        (0..size * size).map(|at| f32::from(at / size == at % size)).collect(),
        [size; 2],
        cpu(),
    )
}

#[test]
fn every_graph_stays_itself_and_shrinks() {
    let mut all = vec![graph(&[0]), (Adjacency::from_edges(3, &[]).unwrap(), noise(3 * D, 0))];
    all.push(graph(&Vec::from_iter(0..40)));
    let fine = joined(&all, cpu());
    for (name, pool) in poolers(cpu()) {
        let mut pass = Pass::tracing();
        let coarse = pool.coarsen(&fine, &mut pass).coarse;
        assert_eq!(coarse.features.dims(), [coarse.node_count(), D], "{name}");
        assert!(values(&coarse.features).iter().all(|x| x.is_finite()), "{name}");
        let sizes: Vec<_> =
            (0..coarse.graphs.rows()).map(|at| coarse.graphs.span(at).len()).collect();
        assert!(matches!(sizes[..], [1..=3, 1..=3, 1..40]), "{name}: {sizes:?}");

        let (edges, graph_of) = (coarse.edges.pattern(), coarse.graphs.entry_rows());
        let mut ends = edges.entry_rows().iter().zip(edges.columns());
        assert!(ends.all(|(&a, &b)| graph_of[a as usize] == graph_of[b as usize]), "{name}");
        let [level] = &pass.trace().unwrap().levels[..] else { panic!("{name} traces one level") };
        for (coarse_node, graph) in level.coarse_of.iter().zip(fine.graphs.entry_rows()) {
            assert!(coarse_node.is_none_or(|node| graph_of[node as usize] == *graph), "{name}");
        }
    }
}

#[test]
fn a_graph_is_pooled_alike_in_any_batch_and_any_node_order() {
    let mut order = Vec::from_iter(0..25);
    order.shuffle(&mut Random::seed_from_u64(0));
    for (name, pool) in poolers(cpu()) {
        let alone = digest(&*pool, &of_sizes(&[25], cpu()));
        assert_close(name, &digest(&*pool, &of_sizes(&[60, 1, 25], cpu()))[2 * D..], &alone, 1e-4);
        // To EdgePool, all the edges of leaves are equally good.
        if !UNLEARNED.contains(&name) && name != "edge" {
            assert_close(name, &digest(&*pool, &joined(&[graph(&order)], cpu())), &alone, 1e-4);
        }
    }
}

#[test]
fn reduce_connect_and_lift_are_the_products_of_one_matrix() {
    let plain = of_sizes(&[9, 1, 14], cpu());
    let pattern = plain.edges.pattern();
    let symmetric =
        pattern.entry_rows().iter().zip(pattern.columns()).map(|(a, b)| 0.1 * (1 + a + b) as f32);
    for fine in [plain.clone(), weighted(&plain, column(symmetric.collect(), cpu()))] {
        for (name, pool) in poolers(cpu()) {
            let pooled = pool.coarsen(&fine, &mut Pass::evaluation());
            let eye = identity(pooled.coarse.node_count());
            let (s, a) = (pooled.lift(&eye), fine.edges.times(&identity(fine.node_count())));
            assert!(values(&s).iter().any(|&share| share > 0.0), "{name}");
            let reduced = pooled.membership.reduce(&fine.features);
            assert_close(
                name,
                &values(&reduced),
                &values(&s.clone().t().matmul(fine.features.clone())),
                1e-4,
            );
            let connected = pooled.membership.connect(&fine.edges, cpu()).times(&eye);
            assert_close(
                name,
                &values(&connected),
                &values(&s.clone().t().matmul(a).matmul(s)),
                1e-4,
            );
        }
    }
}

#[test]
fn gradients_reach_the_input_and_agree_between_backends() {
    let gradients = |device: &Device| -> Vec<(&str, Vec<f32>)> {
        let gradient = |(name, pool): (&'static str, Box<dyn Pool>)| {
            let mut fine = of_sizes(&[9, 14], device);
            fine.features = fine.features.autodiff().require_grad();
            let mut random = Random::seed_from_u64(0);
            let mut pass = Pass::training(&mut random);
            let pooled = pool.coarsen(&fine, &mut pass);
            let probe = constant(noise(23 * D, 5), [23, D], device);
            let loss = pass.with_penalties((pooled.lift(&pooled.coarse.features) * probe).sum());
            (name, values(&fine.features.grad(&loss.backward()).expect(name)))
        };
        poolers(&device.clone().autodiff()).into_iter().map(gradient).collect()
    };
    let expected = gradients(cpu());
    assert!(expected.iter().all(|(_, slopes)| slopes.iter().any(|slope| slope.abs() > 1e-3)));
    for (backend, device) in &devices()[1..] {
        for ((name, found), (_, expected)) in gradients(device).iter().zip(&expected) {
            assert_close(&format!("{name} on {backend}"), found, expected, 2e-3);
        }
    }
}

#[test]
fn features_of_another_width_panic() {
    let graphs = of_sizes(&[5], cpu()).with_features(Tensor::ones([5, D + 1], cpu()));
    for (_, pool) in poolers(cpu()).iter().filter(|(name, _)| !UNLEARNED.contains(name)) {
        assert_panics("a column per row", || pool.coarsen(&graphs, &mut Pass::evaluation()));
    }
    assert_panics("each node once", || Membership::partition(Pattern::uniform(vec![0], 1, 2)));
}

#[test]
fn gradients_stay_finite_where_clusters_have_large_sums() {
    for (name, pool) in poolers(&cpu().clone().autodiff()) {
        let mut fine = of_sizes(&[400], cpu());
        fine.features = (fine.features + 3.0).autodiff().require_grad();
        let mut random = Random::seed_from_u64(0);
        let mut pass = Pass::training(&mut random);
        let loss = pool.coarsen(&fine, &mut pass).coarse.features.sum();
        let slopes = fine.features.grad(&pass.with_penalties(loss).backward()).expect(name);
        assert!(values(&slopes).iter().all(|slope| slope.is_finite()), "{name}");
    }
}
