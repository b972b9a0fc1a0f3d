//! One suite for every `Predictor`, through each method that makes one.

use std::sync::LazyLock;

use sshpool_fit::{Dataset, Error, Fitted, METHODS, Model};
use sshpool_ops::testing::assert_close;

use crate::support::{probabilities, quick, toy};

static GRAPHS: LazyLock<Dataset> = LazyLock::new(|| toy(0..60));
static FITS: LazyLock<Vec<(&str, Fitted)>> = LazyLock::new(|| {
    METHODS
        .iter()
        .map(|method| (method.name(), quick(method.name()).run(&GRAPHS).unwrap()))
        .collect()
});

#[test]
fn it_learns_what_holds_for_new_graphs() {
    for (name, fitted) in &*FITS {
        let scores = fitted.model.score(&toy(60..100)).unwrap();
        assert!(scores.accuracy >= 0.9, "{name} scores {}", scores.accuracy);
    }
}

#[test]
fn a_seed_decides_the_model() {
    for (name, fitted) in &*FITS {
        let again = quick(name).run(&GRAPHS).unwrap();
        assert!(again.model.to_bytes().unwrap() == fitted.model.to_bytes().unwrap(), "{name}");
    }
}

#[test]
fn the_reported_predictions_are_the_models_and_depend_on_no_other_graph() {
    for (name, fitted) in &*FITS {
        for (&graph, reported) in fitted.split.test.iter().zip(&fitted.test_probabilities) {
            assert_close(
                name,
                &probabilities(&fitted.model, &toy(graph..graph + 1))[0],
                reported,
                1e-5,
            );
            assert_close(name, &[reported.iter().sum()], &[1.0], 1e-5);
        }
    }
}

#[test]
fn it_has_embeddings_exactly_if_it_says_so() {
    for (name, fitted) in &*FITS {
        let embedding =
            fitted.model.predict(&toy(0..1)).unwrap().graphs.remove(0).unwrap().embedding;
        let predictor = fitted.model.classifier().model().predictor();
        assert_eq!(predictor.has_embeddings(), !embedding.is_empty(), "{name}");
    }
}

#[test]
fn it_comes_back_from_its_bytes_and_from_no_fewer() {
    for (name, fitted) in &*FITS {
        let bytes = fitted.model.to_bytes().unwrap();
        let loaded = Model::from_bytes(&bytes).unwrap();
        assert_eq!(
            probabilities(&loaded, &GRAPHS),
            probabilities(&fitted.model, &GRAPHS),
            "{name}"
        );
        assert!(loaded.to_bytes().unwrap() == bytes, "{name}");
        assert!(
            matches!(Model::from_bytes(&bytes[..bytes.len() - 1]), Err(Error::Model(_))),
            "{name}"
        );
    }
}

#[test]
fn it_refuses_the_tensors_of_another_kind_and_stays_as_it_was() {
    let tensors_of = |wanted: &str| {
        let (_, fitted) = FITS.iter().find(|(name, _)| *name == wanted).unwrap();
        fitted.model.classifier().model().predictor().to_tensors()
    };
    for (name, fitted) in &*FITS {
        let (mut model, own) = (fitted.model.classifier().model().clone(), tensors_of(name));
        // These two differ from `sshpool` only in what they make of the edges.
        let is_twin = |other: &str| other == "sshpool" && ["blind", "random-pool"].contains(name);
        for other in
            ["wlsk", "gin", "sshpool"].into_iter().filter(|other| other != name && !is_twin(other))
        {
            assert!(
                model.predictor_mut().load_tensors(tensors_of(other)).is_err(),
                "{name}, {other}"
            );
        }
        assert!(model.predictor_mut().load_tensors(Default::default()).is_err(), "{name}");
        assert!(model.predictor().to_tensors() == own && tensors_of(name) == own, "{name}");
    }
}

#[test]
fn a_refit_is_another_model_that_is_as_good() {
    for (name, fitted) in &*FITS {
        let refitted = quick(name).plan(&GRAPHS).unwrap().refit(fitted).unwrap().model;
        assert_ne!(
            probabilities(&refitted, &GRAPHS),
            probabilities(&fitted.model, &GRAPHS),
            "{name}"
        );
        assert!(refitted.score(&toy(60..100)).unwrap().accuracy >= 0.9, "{name}");
    }
}
