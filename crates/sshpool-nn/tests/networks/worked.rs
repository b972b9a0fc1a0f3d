//! Values that follow by hand from each method's equations.

use std::f32::consts::LN_2;

use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_data::Adjacency;
use sshpool_nn::pool::{AbdPool, AsaPool, EgoPool, SoftAssignment, SshPoolConfig, Subgraphs};
use sshpool_nn::{GraphBatch, Init, Pass, replace_weights, weights_of};
use sshpool_ops::testing::assert_close;
use sshpool_ops::{Pattern, column, constant, values};

use crate::support::*;

fn with_values(graph: &Adjacency, features: &[f32]) -> GraphBatch {
    GraphBatch::new([graph], column(features.into(), cpu()))
}

/// The module with ones in the named weights, and zeros in the others.
fn ones_in<M: Module>(module: M, names: &[&str]) -> M {
    let mut weights = weights_of(&module, None);
    weights
        .iter_mut()
        .for_each(|(name, (_, numbers))| numbers.fill(names.contains(&&name[..]).into()));
    replace_weights(module, weights).unwrap()
}

#[track_caller]
fn expect(actual: &Tensor<2>, expected: &[f32]) {
    assert_close("values", &values(actual), expected, 1e-5);
}

fn adjacency(graphs: &GraphBatch) -> Tensor<2> {
    graphs.edges.times(&Tensor::eye(graphs.node_count(), cpu()))
}

/// Logits whose softmax is the one-hot of these clusters.
fn saturated(cluster: &[usize], count: usize) -> Tensor<2> {
    let logits =
        cluster.iter().flat_map(|&own| (0..count).map(move |c| if c == own { 50.0 } else { 0.0 }));
    constant(logits.collect(), [cluster.len(), count], cpu())
}

#[test]
fn a_node_reaches_only_its_own_clusters_coarse_node() {
    let level = SshPoolConfig::paper(20, 5).init(&mut Init::new(0, cpu()));
    let features = noise(30 * 20, 1);
    let graphs = |features| GraphBatch::new([&path(30)], constant(features, [30, 20], cpu()));
    let clusters = level.select(&graphs(features.clone()), &mut Pass::evaluation());
    let pooled = |features| {
        values(&level.pool(&graphs(features), &clusters, &mut Pass::evaluation()).features)
    };
    assert_eq!(clusters.cluster_ids.len(), 5);
    for node in 0..30 {
        let mut changed = features.clone();
        changed[node * 20..][..20].iter_mut().for_each(|value| *value += 0.5);
        let (before, after) = (pooled(features.clone()), pooled(changed));
        let moved: Vec<_> =
            (0..5).filter(|&c| before.chunks(20).nth(c) != after.chunks(20).nth(c)).collect();
        assert_eq!(moved, [clusters.coarse_of[node] as usize]);
    }
}

#[test]
fn diffpool_on_a_path() {
    let batch = with_values(&path(4), &[1.0, 2.0, 3.0, 4.0]);
    let hard = SoftAssignment::new(&saturated(&[0, 0, 1, 1], 2), &batch.graphs);
    expect(&hard.pool(&batch).features, &[3.0, 7.0]);
    expect(&adjacency(&hard.pool(&batch)), &[2.0, 1.0, 1.0, 2.0]);
    expect(&hard.link_loss(&batch).unsqueeze(), &[6f32.sqrt() / 16.0]);
    expect(&hard.entropy_loss(&batch).unsqueeze(), &[0.0]);

    let even = SoftAssignment::new(&Tensor::zeros([4, 2], cpu()), &batch.graphs);
    expect(&even.entropy_loss(&batch).unsqueeze(), &[LN_2]);
    let any = SoftAssignment::new(&constant(noise(12, 0), [4, 3], cpu()), &batch.graphs);
    expect(&adjacency(&any.pool(&batch)).sum().unsqueeze(), &[6.0]);
}

#[test]
fn asap_on_a_path() {
    let pool = ones_in(AsaPool::new(1, 0.5, 0.0, &mut Init::new(0, cpu())), &["own.weight"]);
    let coarse = pool.forward(&with_values(&path(3), &[1.0, 2.0, 3.0]), &mut Pass::evaluation());
    expect(&coarse.features, &[2.31035, 1.76159]);
    expect(&adjacency(&coarse), &[1.0, 5.0 / 6.0, 5.0 / 6.0, 1.0]);
}

#[test]
fn abdpool_attends_within_clusters() {
    let pooled = |names: &[&str], features: &[f32], logits: &Tensor<2>| {
        let batch = with_values(&path(3), features);
        let pool = ones_in(AbdPool::new(1, &mut Init::new(0, cpu())), names);
        pool.forward(&batch, &SoftAssignment::new(logits, &batch.graphs), &mut Pass::evaluation())
            .features
    };
    // Cluster 1 is empty, and so is no node.
    let (all, logits) = (["query.weight", "key.weight", "value.weight"], saturated(&[0, 0, 2], 3));
    expect(&pooled(&all[1..], &[0.0, 1.0, 2.0], &logits), &[1.0, 2.0]);
    expect(&pooled(&all, &[0.0, 1.0, 2.0], &logits), &[1.23106, 2.0]);
    expect(&pooled(&all, &[0.0, 1.0, 9.0], &logits), &[1.23106, 9.0]);

    let logits = (logits / 50.0).autodiff().require_grad();
    let gradients = pooled(&all, &[0.0, 1.0, 2.0], &logits).square().sum().backward();
    assert!(values(&logits.grad(&gradients).unwrap()).iter().all(|&slope| slope != 0.0));
}

#[test]
fn ego_networks() {
    let pool = EgoPool::new(1, 0.0, &mut Init::new(0, cpu()));
    let pooled = |graph: &Adjacency, features: &[f32]| {
        pool.forward(&with_values(graph, features), &mut Pass::evaluation())
    };

    let star = pooled(
        &Adjacency::from_edges(4, &[(0, 1), (0, 2), (0, 3)]).unwrap(),
        &[1.0, -2.0, 3.0, 0.5],
    );
    expect(&adjacency(&star.coarse), &[6.0]);
    expect(&star.unpool(&column(vec![1.0], cpu())), &[1.0; 4]);

    let line = pooled(&path(5), &[1.0; 5]);
    expect(&adjacency(&line.coarse), &[3.0, 1.0, 1.0, 3.0]);
    // Node 2 has two entries of ½, and unpooling divides them by two.
    expect(
        &line.unpool(&Tensor::eye(2, cpu())),
        &[1.0, 0.0, 1.0, 0.0, 0.25, 0.25, 0.0, 1.0, 0.0, 1.0],
    );

    let ring = Adjacency::from_edges(5, &[(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)]).unwrap();
    assert_eq!(pooled(&ring, &[1.0; 5]).coarse.node_count(), 5);
}

#[test]
fn sugar_samples_a_path() {
    let rows = |pattern: &Pattern| -> Vec<Vec<u32>> {
        let sorted = |row| {
            std::collections::BTreeSet::from_iter(pattern.row(row)).into_iter().copied().collect()
        };
        (0..pattern.rows()).map(sorted).collect()
    };
    let sets = Subgraphs::sample(&path(5), 3, 3).members;
    assert_eq!(rows(&sets), [[0, 1, 2], [1, 2, 3], [2, 3, 4]]);
    assert_eq!(rows(&Subgraphs::sketch(&sets, 0)), [[0, 1, 2]; 3]);
    assert_eq!(rows(&Subgraphs::sketch(&sets, 1)), [vec![0, 1], vec![0, 1, 2], vec![1, 2]]);
}
