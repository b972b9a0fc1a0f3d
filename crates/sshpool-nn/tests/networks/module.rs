//! Networks behave as Burn's own modules do, also behind [`AnyNetwork`].

use burn::module::{Module, Param, ParamId};
use burn::tensor::{Bool, Int, Tensor};
use rand::SeedableRng;
use sshpool_data::{Dataset, FeatureConfig, FeatureEncoder};
use sshpool_nn::layer::Linear;
use sshpool_nn::*;
use sshpool_ops::testing::assert_panics;
use sshpool_ops::{segment_sum, values};

use crate::support::{batch, cpu, encoded, noise};

/// Its logits show every parameter that it has.
#[derive(Module, Debug)]
struct Assorted {
    linear: Linear,
    deep: Param<Tensor<5>>,
    count: Param<Tensor<1, Int>>,
    mask: Param<Tensor<2, Bool>>,
}

impl Assorted {
    fn build(inputs: usize, count: i64, init: &mut Init) -> AnyNetwork {
        let device = &init.device().clone();
        AnyNetwork::new(Self {
            linear: Linear::new(inputs, 2, init),
            deep: init.filled([1; 5], count as f32),
            count: Param::initialized(ParamId::new(), Tensor::from_data([count, 0], device)),
            mask: Param::initialized(
                ParamId::new(),
                Tensor::from_data([[count > 0, false]], device),
            ),
        })
    }
}

impl Network for Assorted {
    fn forward(&self, batch: &Batch, _: &mut Pass) -> Output {
        let sums = segment_sum(&batch.graphs, &self.linear.forward(&batch.nodes));
        let offsets = self.count.val().float().unsqueeze() + self.mask.val().float();
        let logits = sums.clone() * self.deep.val().reshape([1, 1]) * 0.01 + offsets;
        Output::new(logits, sums)
    }
}

fn some_batch(network: &AnyNetwork) -> Batch {
    let path = |nodes: u32, seed| {
        let edges: Vec<_> = (1..nodes).map(|node| (node - 1, node)).collect();
        encoded(nodes as usize, &edges, noise(3 * nodes as usize, seed))
    };
    batch(network, &[path(12, 0), path(7, 1)], cpu())
}

fn logits(network: &AnyNetwork, mut pass: Pass) -> Tensor<2> {
    network.forward(&some_batch(network), &mut pass).logits
}

/// Every built-in network with batch normalisation and dropout wherever it can have them.
fn networks(seed: u64) -> impl Iterator<Item = (&'static str, AnyNetwork)> {
    let config = serde_json::json!({
        "width": 6, "conv": "gin", "clusters": [3], "coarse_conv": true, "encoder_readout": true,
        "hierarchy_dropout": 0.5, "attention_dropout": 0.5,
    });
    let config: ModelConfig = serde_json::from_value(config).unwrap();
    METHODS.iter().filter(|method| !method.runs_on_host()).map(move |method| {
        let (shape, init) =
            (DataShape::new([3, 0], 2, vec![12]), &mut Init::new(seed, &cpu().clone().autodiff()));
        (method.name(), method.build(&config, &shape, init).unwrap())
    })
}

fn train_a_step(network: &AnyNetwork) -> Tensor<2> {
    let mut random = Random::seed_from_u64(0);
    network.start_epoch(None, &mut random);
    logits(network, Pass::training(&mut random))
}

#[test]
fn a_record_carries_floats_of_any_rank_integers_and_booleans() {
    let [saved, blank] =
        [3, 0].map(|count| Assorted::build(3, count, &mut Init::new(count as u64, cpu())));
    let expected = values(&logits(&saved, Pass::evaluation()));
    assert_eq!(values(&logits(&blank, Pass::evaluation())), [0.0; 4]);
    assert_eq!(
        values(&logits(&blank.load_record(saved.into_record()), Pass::evaluation())),
        expected
    );
}

#[test]
fn the_model_file_carries_them_too() {
    let method =
        Method::new("assorted", |_, shape, init| Assorted::build(shape.node_width, 0, init));
    let dataset = Dataset::read("builtin").unwrap();
    let encoder =
        FeatureEncoder::fit(&dataset, &dataset.usable(), &FeatureConfig::default()).unwrap();
    let network = Assorted::build(encoder.node_width(), 3, &mut Init::new(0, cpu()));
    let description = Description::new("assorted", ModelConfig::default(), encoder, &dataset, &[0]);
    let saved = Classifier::new(description, Model::Network(network), cpu());

    let loaded = Classifier::from_bytes_with(&saved.to_bytes().unwrap(), cpu(), &[method]).unwrap();
    let tensors = loaded.model().predictor().to_tensors();
    assert_eq!(tensors["count"], (vec![2], Elements::Integers(vec![3, 0])));
    assert_eq!(tensors["mask"], (vec![1, 2], Elements::Booleans(vec![true, false])));
    assert_eq!(tensors, saved.model().predictor().to_tensors());
}

#[test]
fn a_record_has_the_latest_statistics_and_replaces_those_of_its_receiver() {
    for ((name, saved), (_, other)) in networks(0).zip(networks(1)) {
        train_a_step(&saved);
        train_a_step(&other);
        let loaded = other.load_record(saved.clone().into_record());
        assert_eq!(weights_of(&loaded.valid(), None), weights_of(&saved.valid(), None), "{name}");
    }
}

#[test]
fn a_frozen_network_trains_as_it_evaluates_and_learns_nothing() {
    for (name, network) in networks(0) {
        let frozen = network.freeze();
        let (before, evaluated) =
            (weights_of(&frozen, None), values(&logits(&frozen, Pass::evaluation())));
        assert_eq!(values(&train_a_step(&frozen)), evaluated, "{name}");
        assert_eq!(weights_of(&frozen.valid(), None), before, "{name}");

        let thawed = frozen.unfreeze();
        assert_ne!(values(&train_a_step(&thawed)), evaluated, "{name}");
        let has_state = before.keys().any(|key| key.ends_with("moments") || key == "share");
        assert_eq!(weights_of(&thawed.valid(), None) != before, has_state, "{name}");
    }
}

#[test]
fn a_network_outside_autodiff_still_drops_out_in_a_training_pass() {
    for (name, network) in networks(0) {
        let draw = |seed| {
            values(&logits(&network.valid(), Pass::training(&mut Random::seed_from_u64(seed))))
        };
        assert!((1..20).any(|seed| draw(seed) != draw(0)), "{name}");
    }
}

#[test]
fn replacing_weights_leaves_them_frozen() {
    let init = &mut Init::new(0, &cpu().clone().autodiff());
    let params = vec![init.filled([1], 0.0), init.filled([1], 0.0).no_grad()];
    let replaced = replace_weights(params.clone(), weights_of(&params, None)).unwrap();
    assert_eq!(Vec::from_iter(replaced.iter().map(|param| param.is_require_grad())), [true, false]);
}

#[test]
fn too_many_weights_are_a_panic_or_an_error_and_never_a_small_tensor() {
    let (init, huge) = (&mut Init::new(0, cpu()), [1 << 20, 1 << 20]);
    assert!(init.try_glorot(huge, huge).is_err() && init.try_filled([usize::MAX; 2], 0.0).is_err());
    assert!(
        init.try_with(huge, |_, noise| noise).unwrap_err().to_string().contains("too many weights")
    );
    assert_eq!(init.try_filled([3, 2], 0.0).unwrap().dims(), [3, 2]);
    assert_panics("too many weights", || init.filled(huge, 0.0));
    assert_panics("too many weights", || Linear::new(1 << 20, 1 << 20, init));
}
