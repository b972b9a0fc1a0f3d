//! One suite for every network, in the paper's form and with every option on.

use burn::module::Module;
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::Device;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use sshpool_data::{Catalog, DataConfig, EncodedGraph, FeatureConfig, FeatureEncoder};
use sshpool_nn::*;
use sshpool_ops::testing::{assert_close, devices};
use sshpool_ops::values;

use crate::support::*;

const FEATURES: usize = 3;

fn every_option() -> ModelConfig {
    let on = json!({
        "width": 8, "conv": "gin", "layers": 2, "clusters": [5, 3], "smoothing": [2], "shared_weight": true, "hierarchy_dropout": 0.2, "centre": true, "connected": true,
        "degree_scaling": true, "identity_start": true, "layer_norm": true, "coarse_conv": true,
        "attention_residual": true, "readout": "mean-max",
        "encoder_readout": true, "attention_dropout": 0.1, "coarse_width": 6,
    });
    serde_json::from_value(on).unwrap()
}

fn models() -> impl Iterator<Item = (Method, ModelConfig)> {
    let networks = METHODS.iter().filter(|method| !method.runs_on_host());
    let paper = ["sshpool", "sshpool-non"]
        .map(|name| (Method::find(METHODS, name).unwrap(), ModelConfig::default()));
    let mut contraction = every_option();
    contraction.select = SelectKind::Contraction;
    let contracting = METHODS.iter().filter(|method| method.reads("model.select"));
    let contracting = contracting.map(move |method| (*method, contraction.clone()));
    networks.map(|method| (*method, every_option())).chain(paper).chain(contracting)
}

fn build(method: Method, config: &ModelConfig, device: &Device) -> AnyNetwork {
    method
        .build(config, &DataShape::new([FEATURES, 0], 2, vec![12]), &mut Init::new(3, device))
        .unwrap()
}

/// A tree with a few more edges, its nodes renumbered by `order`.
fn random_graph(order: &[u32], seed: u64) -> EncodedGraph {
    let (nodes, mut random) = (order.len(), Random::seed_from_u64(seed));
    let ends = (1..nodes).chain((1..nodes).step_by(3));
    let edges: Vec<_> =
        ends.map(|node| (order[node], order[random.random_range(0..node)])).collect();
    let mut features = vec![0.0; nodes * FEATURES];
    for (&node, row) in order.iter().zip(noise(nodes * FEATURES, seed).chunks(FEATURES)) {
        features[node as usize * FEATURES..][..FEATURES].copy_from_slice(row);
    }
    encoded(nodes, &edges, features)
}

fn of_size(nodes: u32) -> EncodedGraph {
    random_graph(&(0..nodes).collect::<Vec<_>>(), nodes.into())
}

fn logits(network: &AnyNetwork, graphs: &[EncodedGraph]) -> Vec<f32> {
    values(&network.forward(&batch(network, graphs, cpu()), &mut Pass::evaluation()).logits)
}

fn training_loss(
    network: &AnyNetwork,
    batch: &Batch,
    random: &mut Random,
) -> burn::tensor::Tensor<1> {
    let mut pass = Pass::training(random);
    let logits = network.forward(batch, &mut pass).logits;
    pass.with_penalties(loss(&logits, |graph| graph % 2))
}

#[test]
fn a_graphs_logits_do_not_depend_on_its_batch() {
    for (method, config) in models() {
        let network = build(method, &config, cpu());
        let alone = logits(&network, &[of_size(12)]);
        assert_close(
            method.name(),
            &logits(&network, &[of_size(12), of_size(600)])[..2],
            &alone,
            1e-4,
        );
        assert_close(
            method.name(),
            &logits(&network, &[of_size(600), of_size(1), of_size(12)])[4..],
            &alone,
            1e-4,
        );
    }
}

#[test]
fn renumbering_nodes_changes_nothing() {
    // These choose by node number: in breadth-first order, among equal merges, in drawing, or in turn.
    let by_number =
        ["sugar", "sepool", "stack-edge", "random-pool", "stack-random", "stack-graclus"];
    for (method, config) in models().filter(|(method, _)| !by_number.contains(&method.name())) {
        let (network, mut order) = (build(method, &config, cpu()), (0..25).collect::<Vec<_>>());
        let before = logits(&network, &[random_graph(&order, 7)]);
        order.shuffle(&mut Random::seed_from_u64(0));
        assert_close(method.name(), &logits(&network, &[random_graph(&order, 7)]), &before, 1e-4);
    }
}

#[test]
fn tiny_and_edgeless_graphs_train_for_200_steps() {
    let edgeless = encoded(4, &[], vec![1.0; 4 * FEATURES]);
    let batches = [
        vec![of_size(1), edgeless.clone(), of_size(3)],
        vec![of_size(1)],
        vec![edgeless],
        vec![of_size(3)],
    ];
    for (method, config) in models() {
        let (mut network, mut random) =
            (build(method, &config, &cpu().clone().autodiff()), Random::seed_from_u64(0));
        let mut optimiser = AdamConfig::new().init();
        for graphs in batches.iter().cycle().take(200) {
            let loss = training_loss(&network, &batch(&network, graphs, cpu()), &mut random);
            let gradients = loss.backward();
            let slopes =
                weights_of(&network, Some(&gradients)).into_values().flat_map(|(_, slopes)| slopes);
            assert!(slopes.chain(values(&loss)).all(f32::is_finite), "{}", method.name());
            let gradients = GradientsParams::from_grads(gradients, &network);
            network = optimiser.step(3e-3, network, gradients);
        }
    }
}

#[test]
fn a_huge_graph_pads_no_tiny_one() {
    let graphs: Vec<_> = [5748].into_iter().chain([3; 15]).map(of_size).collect();
    // abdpool's attention is quadratic by definition.
    for (method, config) in models().filter(|(method, _)| method.name() != "abdpool") {
        let (network, mut pass) = (build(method, &config, cpu()), Pass::tracing());
        let output = network.forward(&batch(&network, &graphs, cpu()), &mut pass);
        assert_eq!(output.logits.dims(), [16, 2]);
        for level in &pass.trace().unwrap().levels {
            assert!(level.coarse.node_count() <= 5748 + 15 * 5, "{}", method.name());
            assert_eq!(level.coarse.graphs.rows(), 16);
        }
    }
}

#[test]
fn a_scattered_graph_does_not_make_attention_quadratic() {
    let (network, mut pass) = (build(METHODS[0], &every_option(), cpu()), Pass::tracing());
    let graphs = [of_size(9), encoded(3000, &[], noise(3000 * FEATURES, 0)), of_size(9)];
    let logits = values(&network.forward(&batch(&network, &graphs, cpu()), &mut pass).logits);
    let levels = &pass.trace().unwrap().levels;
    assert_eq!([0, 1].map(|level| levels[level].coarse.graphs.span(1).len()), [3000, 3]);
    assert_close("its neighbours", &logits[4..], &logits[..2], 1e-5);
}

#[test]
fn backends_agree_on_loss_and_gradients() {
    let graphs = [of_size(12), of_size(7), of_size(20)];
    let mut disagreements = Vec::new();
    for (method, config) in models() {
        let run = |device: &Device| {
            let network = build(method, &config, &device.clone().autodiff());
            // With zero biases DiffPool's coarse nodes tie, and rounding decides where a maximum's gradient goes.
            let mut weights = weights_of(&network, None);
            for (seed, (_, (_, numbers))) in
                (0..).zip(&mut weights).filter(|(_, (name, _))| name.ends_with("bias"))
            {
                *numbers = noise(numbers.len(), seed);
            }
            let network = replace_weights(network, weights).unwrap();
            let loss = training_loss(
                &network,
                &batch(&network, &graphs, device),
                &mut Random::seed_from_u64(0),
            );
            let mut found = weights_of(&network, Some(&loss.backward()));
            found.insert("loss".into(), (vec![], values(&loss)));
            found
        };
        let expected = run(cpu());
        for (backend, device) in &devices()[1..] {
            let is_far = |(found, expected): (&f32, &f32)| {
                (found - expected).is_nan()
                    || (found - expected).abs() > 2e-3 * expected.abs().max(1.0)
            };
            let differs = |(name, (_, numbers)): &(String, (_, Vec<f32>))| {
                numbers.iter().zip(&expected[name].1).any(is_far)
            };
            let first = run(device).into_iter().find(differs);
            disagreements
                .extend(first.map(|(name, _)| format!("{} {backend} {name}", method.name())));
        }
    }
    assert_eq!(disagreements, [""; 0]);
}

#[test]
fn a_saved_model_predicts_as_before() {
    let dataset = Catalog::default().load("builtin", &DataConfig::default()).unwrap();
    let (folder, train) = (tempfile::tempdir().unwrap(), dataset.usable());
    for (method, config) in models() {
        let encoder = FeatureEncoder::fit(&dataset, &train, &FeatureConfig::default()).unwrap();
        let graphs = encoder.encode(&dataset).unwrap().graphs;
        let description = Description::new(method.name(), config, encoder, &dataset, &train);
        let init = &mut Init::new(0, &cpu().clone().autodiff());
        let network = method.build(&description.model, &description.shape, init).unwrap();
        // State that no optimiser sets must be saved too.
        network.start_epoch(None, &mut Random::seed_from_u64(0));
        training_loss(
            &network,
            &batch(&network, &graphs[..8], cpu()),
            &mut Random::seed_from_u64(0),
        );

        let (saved, file) = (
            Classifier::new(description, Model::Network(network.valid()), cpu()),
            folder.path().join("model"),
        );
        saved.save(&file, true).unwrap();
        let first = |model: &Classifier| model.trace(&dataset, 0).unwrap().0.probabilities;
        assert_eq!(
            first(&Classifier::load(&file, cpu()).unwrap()),
            first(&saved),
            "{}",
            method.name()
        );
    }
}

#[test]
fn a_wide_gin_on_few_features_is_the_gin_of_its_equations() {
    let graphs = [5, 12, 30].map(of_size);
    let mut config = ModelConfig::default();
    config.width = 64;
    let network = build(Method::find(METHODS, "gin").unwrap(), &config, cpu());
    // Moved off their start, at which every bias is 0.
    let mut weights = weights_of(&network, None);
    for (seed, (_, numbers)) in (0..).zip(weights.values_mut()) {
        let changes = noise(numbers.len(), seed);
        numbers.iter_mut().zip(changes).for_each(|(number, change)| *number += 0.05 * change);
    }
    let network = replace_weights(network, weights).unwrap();
    // Edge features, which this network has no weights for, make it form X₀.
    let with_arcs = graphs.clone().map(|mut graph| {
        graph.arcs =
            Some(sshpool_data::FeatureRows::dense(1, vec![0.0; graph.adjacency.targets().len()]));
        graph
    });
    let [factored, plain] = [&graphs, &with_arcs].map(|graphs| logits(&network, graphs));
    assert_ne!(factored, plain, "they are rounded differently");
    assert_close("logits", &factored, &plain, 1e-4);
}
