use std::cell::RefCell;
use std::sync::Arc;

use serde::Deserialize;
use sshpool_data::{Adjacency, EncodedGraph, FeatureRows};

use super::svm::Solver;
use super::*;

/// Values from GraKeL and scikit-learn, made by `reference/make_fixtures.py`.
#[derive(Deserialize)]
struct Fixture {
    graphs: Vec<FixtureGraph>,
    /// The first graphs are for training, and the rest for testing.
    train: usize,
    /// For each h, the plain Gram matrix of the first few graphs.
    grams: Vec<Vec<Vec<f64>>>,
    fits: Vec<Fit>,
}

#[derive(Deserialize)]
struct FixtureGraph {
    labels: Vec<u32>,
    edges: Vec<(u32, u32)>,
    class: usize,
}

#[derive(Deserialize)]
struct Fit {
    iterations: usize,
    cost: f64,
    class_weights: Vec<f32>,
    /// For each test graph, a value per pair of classes.
    decisions: Vec<Vec<f64>>,
    predictions: Vec<usize>,
}

fn graph(labels: &[u32], edges: &[(u32, u32)]) -> EncodedGraph {
    let (columns, values) = (labels.to_vec(), vec![1.0; labels.len()]);
    EncodedGraph {
        adjacency: Arc::new(Adjacency::from_edges(labels.len(), edges).unwrap()),
        nodes: FeatureRows { width: 4, per_row: 1, columns, values },
        arcs: None,
    }
}

fn fixture() -> (Fixture, Vec<EncodedGraph>) {
    let text = include_str!("../../tests/fixtures/wlsk.json");
    let fixture: Fixture = serde_json::from_str(text).unwrap();
    let graphs = fixture.graphs.iter().map(|g| graph(&g.labels, &g.edges)).collect();
    (fixture, graphs)
}

fn examples<'a>(fixture: &Fixture, graphs: &'a [EncodedGraph]) -> Vec<Example<'a>> {
    graphs.iter().zip(fixture.graphs.iter().map(|graph| graph.class)).collect()
}

fn kernel(a: &EncodedGraph, b: &EncodedGraph, iterations: usize) -> f64 {
    let mut row = [0.0];
    let index = Index::new(&[Histogram::new(a, iterations)]);
    index.add_kernels(&Histogram::new(b, iterations), &mut row);
    row[0]
}

fn argmax(probabilities: &[f32]) -> usize {
    let top = probabilities.iter().copied().fold(0.0, f32::max);
    probabilities.iter().position(|&p| p == top).unwrap()
}

/// Two classes of one tiny graph each.
fn tiny_model() -> Wlsk {
    let (a, b) = (graph(&[0, 1], &[(0, 1)]), graph(&[1, 1, 2], &[(0, 1)]));
    let all = [(&a, 0), (&b, 2)];
    let config = WlskConfig { iterations: 0, costs: vec![10.0] };
    Wlsk::fit(&config, 3, &all, &all, &[1.0; 3], &|_| 0.0).unwrap()
}

#[test]
fn worked_kernel_values() {
    let path = graph(&[0; 3], &[(0, 1), (1, 2)]);
    let triangle = graph(&[0; 3], &[(0, 1), (1, 2), (0, 2)]);
    let cycle = graph(&[0; 6], &[(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (0, 5)]);
    let triangles = graph(&[0; 6], &[(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5)]);
    let mut gram = Gram::new([&cycle, &triangles].into_iter(), 2);
    for (h, due) in [[9.0; 3], [14.0, 18.0, 12.0], [19.0, 27.0, 12.0]].into_iter().enumerate() {
        let pairs = [(&path, &path), (&triangle, &triangle), (&path, &triangle)];
        assert_eq!(pairs.map(|(a, b)| kernel(a, b, h)), due);
        gram.add_round();
        assert_eq!(gram.matrix(&[0, 1]), [1.0; 4]);
    }
}

#[test]
fn worked_svm_values() {
    let mut solver =
        Solver::new(vec![1.0, 0.0, 0.0, 1.0], [1.0, -1.0].map(svm::Goal::class).into());
    assert_eq!(solver.solve(10.0, svm::TOLERANCE), Ok((vec![1.0, -1.0], 0.0)));
}

#[test]
fn colours_never_change() {
    let index = Index::new(&[Histogram::new(&graph(&[2, 2], &[(0, 1)]), 1)]);
    let colours: Vec<u64> = index.0.iter().map(|entry| entry.colour).collect();
    assert_eq!(colours, [0x075e_b8ae_0519_3729, 0xddb1_8494_fc7f_9a29]);
}

#[test]
fn an_unseen_label_matches_no_seen_one() {
    let (seen, mut unseen) = (graph(&[0], &[]), graph(&[0], &[]));
    unseen.nodes.values[0] = 0.0;
    assert_eq!([kernel(&seen, &unseen, 2), kernel(&unseen, &unseen, 2)], [0.0, 3.0]);
}

#[test]
fn kernels_match_grakel() {
    let (fixture, graphs) = fixture();
    for (iterations, gram) in fixture.grams.iter().enumerate() {
        for (a, row) in graphs.iter().zip(gram) {
            let ours = graphs[..row.len()].iter().map(|b| kernel(a, b, iterations));
            assert_eq!(&ours.collect::<Vec<_>>(), row);
        }
    }
}

#[test]
fn the_solver_matches_scikit_learn_from_warm_starts() {
    let (fixture, graphs) = fixture();
    let pair: Vec<usize> = (0..fixture.train).filter(|&g| fixture.graphs[g].class < 2).collect();
    for fit in &fixture.fits {
        let mut gram = Gram::new(graphs.iter(), fixture.train);
        (0..=fit.iterations).for_each(|_| gram.add_round());
        let targets =
            [fit.class_weights[0], -fit.class_weights[1]].map(f64::from).map(svm::Goal::class);
        let targets = pair.iter().map(|&graph| targets[fixture.graphs[graph].class]).collect();
        let mut solver = Solver::new(gram.matrix(&pair), targets);
        for earlier in [3.0, 0.1] {
            solver.solve(earlier * fit.cost, svm::TOLERANCE).unwrap();
        }
        let (values, bias) = solver.solve(fit.cost, 1e-8).unwrap();
        let support = pair.iter().copied().zip(values).collect();
        let machine = Machine { classes: [0, 1], support, bias };
        for (graph, due) in (fixture.train..).zip(&fit.decisions) {
            assert!((machine.decide(&gram.row(graph)) - due[0]).abs() < 1e-4);
        }
    }
}

#[test]
fn predictions_match_scikit_learn() {
    let (fixture, graphs) = fixture();
    let examples = examples(&fixture, &graphs);
    for fit in &fixture.fits {
        let settings = Wlsk { iterations: fit.iterations, cost: fit.cost, ..tiny_model() };
        let model = settings.refit(&examples[..fixture.train], &fit.class_weights).unwrap();
        for (at, graph) in graphs[fixture.train..].iter().enumerate() {
            assert_eq!(argmax(&model.probabilities(graph)), fit.predictions[at]);
            for (machine, due) in model.machines.iter().zip(&fit.decisions[at]) {
                assert!(
                    (machine.decide(&model.kernels(graph)) - due).abs() < 10.0 * svm::TOLERANCE
                );
            }
        }
    }
}

#[test]
fn the_search_keeps_the_first_of_its_best_models() {
    let (fixture, graphs) = fixture();
    let examples = examples(&fixture, &graphs);
    let (train, valid) = examples.split_at(fixture.train);
    let config = WlskConfig { iterations: 2, costs: vec![10.0, 0.1] };
    let seen = RefCell::new(Vec::new());
    let merit = |probabilities: &[Vec<f32>]| {
        seen.borrow_mut().push(probabilities.to_vec());
        [f64::NAN, 0.0, 1.0, 2.0, 2.0, 1.0][seen.borrow().len() - 1]
    };
    let model = Wlsk::fit(&config, 3, train, valid, &[1.0; 3], &merit).unwrap();
    assert_eq!((model.iterations, model.cost), (1, 10.0));
    let alone: Vec<_> = valid.iter().map(|(graph, _)| model.probabilities(graph)).collect();
    assert_eq!(alone, seen.borrow()[3]);
    assert_eq!(Wlsk::from_bytes(&model.to_bytes()), Ok(model));
}

#[test]
fn the_most_probable_class_is_the_winner_of_the_vote() {
    let check = |decisions: [f64; 3], winner: usize| {
        let machine = |(classes, bias)| Machine { classes, support: Vec::new(), bias };
        let machines: Vec<_> =
            [[0, 1], [0, 2], [1, 2]].into_iter().zip(decisions).map(machine).collect();
        let probabilities = vote::probabilities(&machines, 4, &[]);
        assert_eq!((argmax(&probabilities), probabilities[3]), (winner, 0.0));
        assert!((probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-6);
    };
    check([0.01, 0.01, 9.0], 0); // two narrow wins beat a wide one
    check([0.1, -0.2, 9.0], 0); // a vote each
    check([-1e-12; 3], 2); // too close for f32
    check([-1e9, 1e9, 1e9], 1);
}

#[test]
fn conflicting_and_empty_graphs_converge_at_the_extreme_costs() {
    let (fixture, mut graphs) = fixture();
    graphs[..2].fill_with(|| graph(&[], &[]));
    let mut all = examples(&fixture, &graphs);
    all.extend(graphs[..30].iter().map(|graph| (graph, 0)));
    let config = WlskConfig { iterations: 2, costs: vec![MIN_COST, MAX_COST] };
    let merit = |probabilities: &[Vec<f32>]| {
        probabilities.iter().zip(&all).filter(|(p, example)| argmax(p) == example.1).count() as f64
    };
    let model = Wlsk::fit(&config, 3, &all, &all, &[1.0; 3], &merit).unwrap();
    assert_eq!(model.cost, MAX_COST);
    assert!(all[30..75].iter().all(|&(graph, class)| argmax(&model.probabilities(graph)) == class));
}

#[test]
fn damaged_bytes_are_refused_or_harmless() {
    let bytes = tiny_model().to_bytes();
    assert!(Wlsk::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
    for at in 0..bytes.len() {
        assert!(Wlsk::from_bytes(&bytes[..at]).unwrap_err().contains("cut off"));
        for byte in 0..=u8::MAX {
            let mut damaged = bytes.clone();
            damaged[at] = byte;
            let Ok(model) = Wlsk::from_bytes(&damaged) else { continue };
            for graph in [graph(&[0, 1], &[(0, 1)]), graph(&[], &[])] {
                assert!((model.probabilities(&graph).iter().sum::<f32>() - 1.0).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn what_cannot_be_fitted_is_an_error() {
    let node = graph(&[0], &[]);
    let (a, b) = ((&node, 0), (&node, 1));
    let check = |costs: &[f64], train: &[Example], valid: &[Example], weight: f32, cause: &str| {
        let config = WlskConfig { iterations: 1, costs: costs.to_vec() };
        let message = Wlsk::fit(&config, 2, train, valid, &[1.0, weight], &|_| 0.0).unwrap_err();
        assert!(message.contains(cause), "{message}");
    };
    check(&[], &[a, b], &[a], 1.0, "costs is empty");
    check(&[f64::NAN], &[a, b], &[a], 1.0, "costs has NaN");
    check(&[1.0], &[a, b], &[], 1.0, "validation graphs");
    check(&[1.0], &[a, a], &[b], 1.0, "two classes");
    check(&[1.0], &[a, b], &[a], 0.0, "weight for class 1");
    check(&[1.0], &[a, b].repeat(MAX_GRAPHS / 2), &[a], 1.0, "at most 12000 graphs");
}

#[test]
fn regression_fits_exactly_or_as_far_as_the_cost_allows() {
    // With K = I, f(G_i) = b_i + bias, and the b add up to 0.
    let identity = vec![1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
    let mut solver = Solver::new(identity, [-2.0, 0.5, 4.5].map(svm::Goal::number).into());
    for (cost, expected) in [(1.0, [-1.0, 0.0, 1.0, 0.5]), (10.0, [-3.0, -0.5, 3.5, 1.0])] {
        let (values, bias) = solver.solve(cost, 1e-9).unwrap();
        let found = [values, vec![bias]].concat();
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{found:?}");
    }
}
