//! Poolers against PyTorch Geometric and Torch Geometric Pool: values, losses and gradients.
//! `reference/make_pool_fixtures.py` makes the cases.

use burn::module::Module;
use burn::tensor::Tensor;
use rand::SeedableRng;
use serde_json::Value;
use sshpool_data::Adjacency;
use sshpool_nn::pool::*;
use sshpool_nn::{GraphBatch, Init, Pass, Random, replace_weights, weights_of};
use sshpool_ops::testing::assert_close;
use sshpool_ops::{column, constant, values};

use crate::support::*;

const WIDTH: usize = 4;
const CLUSTERS: usize = 3;

fn matrix(json: &Value) -> Tensor<2> {
    let (shape, numbers) = shaped(json);
    constant(numbers, [shape[0], shape[1]], cpu()).autodiff()
}

fn graphs_of(case: &Value) -> GraphBatch {
    let graph = |g: &Value| {
        Adjacency::from_edges(g["nodes"].as_u64().unwrap() as usize, &edge_list(g)).unwrap()
    };
    let graphs: Vec<_> = case["graphs"].as_array().unwrap().iter().map(graph).collect();
    let batch = GraphBatch::new(&graphs, matrix(&case["inputs"]["x"]).require_grad());
    let ends = batch.edges.pattern().entry_rows().iter().zip(batch.edges.pattern().columns());
    let weights = ends.map(|(a, b)| 0.5 + ((a * b + a + b) % 17) as f32 / 16.0).collect();
    weighted(&batch, column(weights, cpu()))
}

/// The pooler's weights are the case's inputs of the same names, times `scale`.
fn check<P: Pool + Module>(name: &str, scale: f32, make: impl Fn(&mut Init) -> P) {
    let case =
        &serde_json::from_str::<Value>(include_str!("../fixtures/pools.json")).unwrap()[name];
    let expected = |group: &str, key: &str| shaped(&case[group][key]).1;
    let scaled =
        |numbers: Vec<f32>| Vec::from_iter(numbers.into_iter().map(|number| number * scale));
    let pool = make(&mut Init::new(0, &cpu().clone().autodiff()));
    let mut weights = weights_of(&pool, None);
    weights.iter_mut().for_each(|(key, (_, numbers))| *numbers = scaled(expected("inputs", key)));
    let (pool, graphs) = (replace_weights(pool, weights).unwrap(), graphs_of(case));

    let mut random = Random::seed_from_u64(0);
    let mut pass = Pass::training(&mut random);
    let pooled = pool.coarsen(&graphs, &mut pass);
    let members = pooled.membership.reduce(&Tensor::eye(graphs.node_count(), cpu()));
    let loss = pass.with_penalties(constant(vec![0.0], [1], cpu())).unsqueeze();
    let mut outputs = vec![
        ("x", pooled.lift(&pooled.coarse.features)),
        ("adjacency", pooled.lift(&pooled.coarse.edges.times(&members))),
    ];
    match case["outputs"].get("loss") {
        Some(_) => outputs.push(("loss", loss)),
        None => assert_eq!(values(&loss), [0.0], "{name}"),
    }
    let probed = outputs.into_iter().map(|(key, output)| {
        assert_close(&format!("{name} {key}"), &values(&output), &expected("outputs", key), 1e-4);
        (output * matrix(&case["probes"][key])).sum()
    });
    let gradients = probed.reduce(|sum, next| sum + next).unwrap().backward();

    let at_input = values(&graphs.features.grad(&gradients).unwrap());
    assert_close(&format!("{name} ∂x"), &at_input, &expected("gradients", "x"), 1e-4);
    for (key, (_, slopes)) in weights_of(&pool, Some(&gradients)) {
        assert_close(
            &format!("{name} ∂{key}"),
            &scaled(slopes),
            &expected("gradients", &key),
            1e-4,
        );
    }
}

#[test]
fn mincut() {
    check("mincut", 1.0, |init| MinCutPool::new(WIDTH, CLUSTERS, init));
}

#[test]
fn dmon() {
    check("dmon", 1.0, |init| DmonPool::new(WIDTH, CLUSTERS, init));
}

#[test]
fn just_balance() {
    check("just-balance", 1.0, |init| JustBalancePool::new(WIDTH, CLUSTERS, init));
}

#[test]
fn sag() {
    check("sag", 1.0, |init| SagPool::new(WIDTH, 0.5, init));
}

#[test]
fn edge() {
    check("edge", 1.0, |init| EdgePool::new(WIDTH, init));
}

#[test]
fn graclus() {
    check("graclus", 1.0, |_| GraclusPool::default());
}

#[test]
fn kmis() {
    check("1-mis", 1.0, |init| KMisPool::new(WIDTH, 1, init));
    check("2-mis", 1.0, |init| KMisPool::new(WIDTH, 2, init));
}

#[test]
fn maxcut() {
    check("maxcut", 0.25, |init| MaxCutPool::new(WIDTH, 0.5, init));
}
