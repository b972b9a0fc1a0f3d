//! Layers against PyTorch Geometric: values and gradients. `reference/make_fixtures.py` makes the cases.

use std::ops::Range;

use burn::module::Module;
use burn::tensor::Tensor;
use serde_json::Value;
use sshpool_data::Adjacency;
use sshpool_nn::conv::{Gat, Gcn, Gin};
use sshpool_nn::pool::{AsaPool, SoftAssignment, TopKPool, sort_pool};
use sshpool_nn::{Edges, GraphBatch, Init, Pass, SparseRows, replace_weights, weights_of};
use sshpool_ops::testing::assert_close;
use sshpool_ops::{Activation::Identity, Pattern, constant, values};

use crate::support::*;

struct Case {
    json: Value,
    batch: GraphBatch,
}

/// A module's weight, the fixture's input that holds it, and where in that input it lies.
type Part = (String, &'static str, Vec<usize>);

fn whole<const N: usize>(names: [(&str, &'static str); N]) -> Vec<Part> {
    names.map(|(weight, input)| (weight.into(), input, Vec::new())).into()
}

fn part(weight: &str, input: &'static str, cells: Range<usize>) -> Part {
    (weight.into(), input, cells.collect())
}

fn pick(all: Vec<f32>, cells: &[usize]) -> Vec<f32> {
    if cells.is_empty() { all } else { cells.iter().map(|&cell| all[cell]).collect() }
}

fn tensor(json: &Value) -> Tensor<2> {
    let (shape, numbers) = shaped(json);
    constant(numbers, [shape[0], shape[1]], cpu()).autodiff().require_grad()
}

fn init() -> Init {
    Init::new(0, &cpu().clone().autodiff())
}

/// The dense form of one graph's weighted edges.
fn dense(edges: &Edges) -> Tensor<2> {
    edges.times(&Tensor::eye(edges.pattern().rows(), cpu()))
}

impl Case {
    fn open(name: &str) -> Self {
        let json = serde_json::from_str::<Value>(include_str!("../fixtures/pyg.json")).unwrap()
            [name]
            .take();
        let graph = |g: &Value| {
            Adjacency::from_edges(g["nodes"].as_u64().unwrap() as usize, &edge_list(g)).unwrap()
        };
        let graphs: Vec<_> = json["graphs"].as_array().unwrap().iter().map(graph).collect();
        Self { batch: GraphBatch::new(&graphs, tensor(&json["inputs"]["x"])), json }
    }

    /// Loads the fixture's weights, runs the module, and compares its output and all gradients.
    fn check_module<M: Module>(
        &self,
        module: M,
        parts: &[Part],
        forward: impl Fn(&M, &GraphBatch) -> Tensor<2>,
    ) -> M {
        let mut weights = weights_of(&module, None);
        weights.values_mut().for_each(|(_, numbers)| numbers.fill(0.0));
        for (weight, input, cells) in parts {
            weights.get_mut(weight).unwrap().1 = pick(shaped(&self.json["inputs"][input]).1, cells);
        }
        let module = replace_weights(module, weights).unwrap();
        let gradients = self.check(&[("x", forward(&module, &self.batch))], &[]);
        let gradients = weights_of(&module, Some(&gradients));
        for (weight, input, cells) in parts {
            assert_close(
                weight,
                &gradients[weight].1,
                &pick(shaped(&self.json["gradients"][input]).1, cells),
                1e-4,
            );
        }
        module
    }

    fn check(
        &self,
        outputs: &[(&str, Tensor<2>)],
        more_inputs: &[(&str, &Tensor<2>)],
    ) -> burn::tensor::Gradients {
        let probed = outputs.iter().map(|(name, output)| {
            assert_close(name, &values(output), &shaped(&self.json["outputs"][name]).1, 1e-4);
            (output.clone() * tensor(&self.json["probes"][name])).sum()
        });
        let gradients = probed.reduce(|sum, next| sum + next).unwrap().backward();
        for (name, input) in [("x", &self.batch.features)].iter().chain(more_inputs) {
            let expected = shaped(&self.json["gradients"][name]).1;
            assert_close(
                &format!("∂{name}"),
                &values(&input.grad(&gradients).unwrap()),
                &expected,
                1e-4,
            );
        }
        gradients
    }
}

#[test]
fn gcn() {
    let parts = whole([("weight", "weight"), ("bias", "bias")]);
    Case::open("gcn").check_module(Gcn::new(4, 3, &mut init()), &parts, |gcn, g| {
        gcn.then(&g.features, &g.edges, Identity)
    });
}

#[test]
fn gin_and_gine() {
    let mut parts = whole([
        ("hidden.weight", "w1"),
        ("hidden.bias", "b1"),
        ("output.weight", "w2"),
        ("output.bias", "b2"),
    ]);
    Case::open("gin").check_module(Gin::plain([4, 5, 3], 0, &mut init()), &parts, |gin, g| {
        gin.then(&g.features, &g.edges, None, Identity, &Pass::evaluation())
    });

    let case = Case::open("gine");
    let (pattern, attributes) =
        (case.batch.edges.pattern(), shaped(&case.json["inputs"]["edge_attr"]).1);
    let graphs = case.json["graphs"].as_array().unwrap().iter().zip(case.batch.graphs.offsets());
    let edges: Vec<_> = graphs
        .flat_map(|(g, first)| edge_list(g).into_iter().map(move |(u, v)| (u + first, v + first)))
        .collect();
    let by_arc = pattern.entry_rows().iter().zip(pattern.columns()).flat_map(|(&u, &v)| {
        &attributes[2 * edges.iter().position(|&edge| edge == (u, v) || edge == (v, u)).unwrap()..]
            [..2]
    });
    let values = sshpool_ops::column(by_arc.copied().collect(), cpu());
    let arcs =
        SparseRows { pattern: Pattern::uniform([0, 1].repeat(pattern.entries()), 2, 2), values };
    parts.extend(whole([("edge.weight", "we"), ("edge.bias", "be")]));
    case.check_module(Gin::plain([4, 5, 3], 2, &mut init()), &parts, |gin, g| {
        gin.then(&g.features, &g.edges, Some(&arcs), Identity, &Pass::evaluation())
    });
}

#[test]
fn gat() {
    let parts = (0..2).flat_map(|head| {
        let columns = (0..4).flat_map(|row| 6 * row + 3 * head..6 * row + 3 * head + 3).collect();
        [
            (format!("projections.{head}.weight"), "weight", columns),
            part(&format!("scores.{head}.target.weight"), "a_target", 3 * head..3 * head + 3),
            part(&format!("scores.{head}.source.weight"), "a_source", 3 * head..3 * head + 3),
        ]
    });
    Case::open("gat").check_module(
        Gat::new([4, 3], 2, 0.0, &mut init()),
        &parts.collect::<Vec<_>>(),
        |gat, g| {
            let looped = (0..g.node_count())
                .map(|node| [g.edges.pattern().row(node), &[node as u32]].concat());
            gat.forward(
                &g.features,
                &Pattern::from_rows(looped, g.node_count()),
                &mut Pass::evaluation(),
            )
        },
    );
}

#[test]
fn sort_pooling() {
    let case = Case::open("sort");
    case.check(&[("rows", sort_pool(&case.batch, 4))], &[]);
}

#[test]
fn top_k() {
    Case::open("topk").check_module(
        TopKPool::new(4, 0.5, &mut init()),
        &whole([("direction", "p")]),
        |pool, g| pool.forward(g, &mut Pass::evaluation()).features,
    );
}

#[test]
fn diffpool() {
    let case = Case::open("diffpool");
    let (batch, logits) = (&case.batch, tensor(&case.json["inputs"]["logits"]));
    let soft = SoftAssignment::new(&logits, &batch.graphs);
    let coarse = soft.pool(batch);
    let outputs = [
        ("adjacency", dense(&coarse.edges)),
        ("x", coarse.features),
        ("link", soft.link_loss(batch).unsqueeze()),
        ("entropy", soft.entropy_loss(batch).unsqueeze()),
    ];
    case.check(&outputs, &[("logits", &logits)]);
}

#[test]
fn asap() {
    let mut parts = whole([
        ("conv.weight", "gcn_weight"),
        ("conv.bias", "gcn_bias"),
        ("query.weight", "wq"),
        ("query.bias", "bq"),
        ("attention.target.bias", "ba"),
        ("own.weight", "w1"),
        ("own.bias", "b1"),
        ("outgoing.weight", "w2"),
        ("outgoing.bias", "b2"),
        ("incoming.weight", "w3"),
    ]);
    parts.extend([
        part("attention.target.weight", "a", 0..4),
        part("attention.source.weight", "a", 4..8),
    ]);
    let (case, forward) = (Case::open("asap"), |pool: &AsaPool, g: &GraphBatch| {
        pool.forward(g, &mut Pass::evaluation())
    });
    let pool = case.check_module(AsaPool::new(4, 0.5, 0.0, &mut init()), &parts, |pool, g| {
        forward(pool, g).features
    });
    let expected = case.json["adjacency"].get("values").unwrap_or(&case.json["adjacency"]);
    assert_close(
        "adjacency",
        &values(&dense(&forward(&pool, &case.batch).edges)),
        &numbers(expected),
        1e-4,
    );
}
