//! What goes wrong comes back as an error of the right kind.

use sshpool_fit::{Dataset, DatasetBuilder, Error, Fit, GraphArrays, Model, Split};

use crate::support::{quick, toy};

#[track_caller]
fn failure(fit: Fit, cause: &str) -> Error {
    let error = fit.run(&toy(0..60)).unwrap_err();
    assert!(error.to_string().contains(cause), "`{error}` does not say `{cause}`");
    error
}

#[test]
fn bad_settings() {
    let cases = [
        (Fit::new("gim"), "gim"),
        (quick("gin").set("model.widht", 3), "widht"),
        (quick("gin").set("model.width", 0), "model.width"),
        (quick("gin").set("train.learning_rate", f64::NAN), "finite"),
        (quick("gin").set("study.fold_sed", 1), "fold_sed"),
        (quick("gin").epochs(0), "train.epochs"),
        (quick("gin").set("data.ignore", vec!["node_labels"]), "Fit::read"),
    ];
    for (fit, cause) in cases {
        assert!(matches!(failure(fit, cause), Error::Settings(_)), "{cause}");
    }
    for unknown_or_a_study in ["papr", "depth"] {
        assert!(matches!(quick("gin").config(unknown_or_a_study), Err(Error::Settings(_))));
    }
}

#[test]
fn bad_splits() {
    let cases = [
        ([0..40, 40..50, 50..61], "graph 60"),
        ([0..40, 40..50, 49..60], "graph 49 twice"),
        ([0..40, 40..40, 50..60], "no validation graph"),
        ([0..0, 40..50, 50..60], "no training graph"),
    ];
    for (parts, cause) in cases {
        let [train, valid, test] = parts.map(Vec::from_iter);
        assert!(matches!(
            failure(quick("gin").split(Split { train, valid, test }), cause),
            Error::Split(_)
        ));
    }
}

#[test]
fn a_split_may_leave_nothing_to_test_on() {
    let split =
        Split { train: Vec::from_iter(0..50), valid: Vec::from_iter(50..60), test: Vec::new() };
    assert!(quick("gin").epochs(1).split(split).run(&toy(0..60)).unwrap().test.is_none());
}

#[test]
fn divergence_backends_data_and_files() {
    assert!(matches!(
        failure(quick("gin").schedule(|_| 1e30), "epoch 1"),
        Error::Diverged { epoch: 1, .. }
    ));
    assert!(matches!(quick("gin").backend("quantum"), Err(Error::Backend(_))));
    assert!(matches!(Dataset::read("./none.jsonl").map_err(Error::from), Err(Error::Data(_))));
    assert!(matches!(Model::load("none.safetensors"), Err(Error::Model(_))));

    let mut unlabelled = DatasetBuilder::new("dot");
    let mut dot = GraphArrays::new(1, &[]);
    dot.node_labels = &[0];
    unlabelled.add_arrays(&dot).unwrap();
    let (unlabelled, model) =
        (unlabelled.finish().unwrap(), quick("wlsk").run(&toy(0..60)).unwrap().model);
    assert!(matches!(quick("gin").run(&unlabelled), Err(Error::Data(_))));
    assert!(matches!(model.score(&unlabelled), Err(Error::Data(_))));
}

#[cfg(feature = "wgpu")]
#[test]
fn a_backend_opens_for_a_second_fit_as_for_the_first() {
    let opens = || Fit::new("gin").backend("wgpu").is_ok();
    let first = opens();
    assert!(first || std::env::var_os("SSHPOOL_SKIP_NO_BACKEND").is_none());
    assert_eq!(opens(), first);
}
