//! What `train` learns from, what chooses its model, and how it stops.

use serde_json::{Value, json};

use crate::support::{Lab, MODEL, flip_class, list, number, numbers, toy};

/// Enough steps to learn [`toy`] without fault.
const LEARN: &str = "--epochs 8 --set train.batch_size=8";

#[test]
fn edge_labels_are_learned_by_default() {
    let fit = Lab::new().json("--dataset builtin-bonds");
    assert!(number(&fit["test_accuracy"]) >= 0.9, "{}", fit["test_accuracy"]);
}

#[test]
fn test_labels_choose_nothing() {
    let (lab, mut graphs) = (Lab::new(), toy(60));
    graphs[50..].iter_mut().for_each(flip_class);
    lab.write_graphs("flipped.jsonl", &graphs);
    lab.write_fold("fold.json", [0..40, 40..50, 50..60]);
    for options in [
        "--model sshpool",
        "--model wlsk",
        "--model auto --threshold f1",
        "--metric loss --set train.class_weights=true",
    ] {
        let [(first, weights), (second, again)] = ["toy", "flipped"].map(|name| {
            let data = format!("--dataset {name}.jsonl --splits fold.json --fold 0");
            (lab.json(&format!("{data} {options} --epochs 4 --out run --force")), lab.read(MODEL))
        });
        assert!(weights == again, "{options}");
        assert_eq!(
            [&first["best_epoch"], &first["epochs"]],
            [&second["best_epoch"], &second["epochs"]]
        );
        let both = number(&first["test_accuracy"]) + number(&second["test_accuracy"]);
        assert!((both - 1.0).abs() < 1e-9);
    }
}

#[test]
fn a_last_batch_of_one_graph_counts_as_one_graph() {
    let (lab, mut graphs) = (Lab::new(), toy(98));
    for last in [80, 97] {
        flip_class(&mut graphs[last]);
    }
    lab.write_graphs("last.jsonl", &graphs);
    lab.write_fold("fold.json", [0..64, 64..81, 81..98]);
    let fit =
        lab.json("--dataset last.jsonl --splits fold.json --epochs 15 --set train.batch_size=16");
    assert_eq!([&fit["valid"]["accuracy"], &fit["test_accuracy"]], [16.0 / 17.0; 2]);
}

#[test]
fn the_saved_model_is_that_of_the_best_epoch() {
    let (lab, mut graphs) = (Lab::new(), toy(60));
    // With these reversed, learning makes validation worse, so the last epoch is not the best.
    graphs[40..50].iter_mut().for_each(flip_class);
    lab.write_graphs("reversed.jsonl", &graphs);
    lab.write_graphs("valid.jsonl", &graphs[40..50]);
    lab.write_fold("fold.json", [0..40, 40..50, 50..60]);
    let train = "--dataset reversed.jsonl --splits fold.json --metric loss --set train.burn_in=0";
    let options = "--epochs 40 --set train.patience=3 --set train.calibrate=false";
    let fit = lab.json(&format!("{train} {options} --out run"));

    let losses: Vec<_> = list(&fit["epochs"]).iter().map(|e| number(&e["valid_loss"])).collect();
    let best = number(&fit["best_epoch"]) as usize;
    assert!(losses.len() == best + 3 && losses.len() < 40, "epoch {best} of {losses:?}");
    assert!(losses.iter().all(|&loss| loss >= losses[best - 1]));
    let found = lab.probabilities(MODEL, "valid.jsonl");
    let loss: f64 = found.iter().enumerate().map(|(at, row)| -row[1 - at % 2].ln() / 10.0).sum();
    assert!((loss - losses[best - 1]).abs() < 1e-4);
}

#[test]
fn class_weights_make_a_rare_class_as_likely_as_a_common_one() {
    let lab = Lab::new();
    let alike = |at: usize| json!({ "y": u8::from(at.is_multiple_of(10)), "edges": [[0, 1]] });
    lab.write_graphs("rare.jsonl", &Vec::from_iter((0..100).map(alike)));
    let [plain, weighted] = [false, true].map(|weighted| {
        // Without batch normalisation, which has no variance to divide by here.
        let options = "--config paper --epochs 200 --set train.learning_rate=0.01
            --set train.batch_size=100 --set model.dropout=0 --out run --force";
        lab.ok(&format!(
            "--dataset rare.jsonl {options} --set train.class_weights={weighted}
            --set train.burn_in=1"
        ));
        lab.probabilities(MODEL, "rare.jsonl")[0][1]
    });
    assert!((plain - 0.1).abs() < 0.07 && (weighted - 0.5).abs() < 0.1, "{plain}, {weighted}");
}

#[test]
fn a_split_column_is_used_and_unlabelled_graphs_are_counted() {
    let (lab, mut graphs) = (Lab::new(), toy(60));
    for (at, graph) in graphs.iter_mut().enumerate() {
        graph["split"] = ["train", "train", "train", "valid", "test"][at % 5].into();
    }
    graphs[..3].iter_mut().for_each(|graph| graph["y"] = Value::Null);
    lab.write_graphs("split.jsonl", &graphs);
    let said = lab.ok("--dataset split.jsonl --epochs 1 --json");
    assert_eq!(said.json()["graphs"], json!({ "train": 33, "valid": 12, "test": 12 }));
    said.mentions(&["warning", "3 graphs"]);
}

#[test]
fn refit_learns_from_the_test_graphs_and_keeps_the_honest_score() {
    let (lab, mut graphs) = (Lab::new(), toy(80));
    // Only the test graphs show this class.
    for graph in &mut graphs[50..] {
        graph["y"] = "new".into();
        graph["node_labels"] = json!(vec![7; list(&graph["node_labels"]).len()]);
    }
    lab.write_graphs("all.jsonl", &graphs);
    lab.write_fold("fold.json", [0..40, 40..50, 50..80]);
    let train = format!("--dataset all.jsonl --splits fold.json {LEARN} --set train.burn_in=1");
    let [before, after] =
        ["--out plain", "--refit --out run"].map(|o| lab.json(&format!("{train} {o}")));
    assert_eq!([&before["refit"], &after["refit"]], [false, true]);
    assert_eq!(before["test"], after["test"]);
    assert_eq!(after["test_accuracy"], 0.0);
    let found = lab.json(&format!("predict {MODEL} --dataset all.jsonl"));
    assert_eq!(found["predictions"][79]["prediction"], "new");
}

#[test]
fn init_trains_on_from_a_saved_model() {
    let lab = Lab::new();
    // `paper` has no batch norm, whose running means would move at any learning rate.
    let first = lab.json("--dataset toy.jsonl --config paper --set model.width=12 --out run");
    let more = format!("--dataset toy.jsonl --init {MODEL} --epochs 1");
    let second = lab.json(&format!("{more} --set train.learning_rate=1e-9"));
    assert!((number(&first["valid"]["loss"]) - number(&second["valid"]["loss"])).abs() < 1e-4);
    assert_ne!(lab.json(&more)["valid"]["loss"], second["valid"]["loss"]);
    lab.fails(&format!("{more} --set model.width=13"), &["--init"]);
    assert!(!lab.ok(&more).stderr.contains("warning"));
    lab.ok(&format!("{more} --set features.attributes=true"))
        .mentions(&["[features] has no effect"]);
    lab.fails(&format!("{more} --model gin"), &["--init", "sshpool"]);
}

#[test]
fn live_clusters_are_reported_for_each_level() {
    let lab = Lab::new();
    // Nodes that nothing tells apart all fall into one cluster.
    let ring = |at: usize| {
        let nodes = 5 + at % 2;
        json!({ "y": at % 2, "edges": Vec::from_iter((0..nodes).map(|n| [n, (n + 1) % nodes])) })
    };
    lab.write_graphs("rings.jsonl", &Vec::from_iter((0..20).map(ring)));
    let live = |name| lab.json(&format!("--dataset {name} --config paper --epochs 1"));
    assert_eq!(numbers(&live("rings.jsonl")["live_clusters"]), [1.0; 3]);
    assert!(number(&live("toy.jsonl")["live_clusters"][0]) > 1.0);
}

#[test]
fn a_loss_that_turns_nan_stops_the_fit_and_is_never_averaged_in() {
    let lab = Lab::new();
    // Unnormalised sums over a clique grow with each layer, past the range of a float.
    let edges = Vec::from_iter((0..40).flat_map(|a| (0..a).map(move |b| [a, b])));
    let clique = |at: usize| json!({ "y": at % 2, "edges": edges });
    lab.write_graphs("cliques.jsonl", &Vec::from_iter((0..12).map(clique)));
    let options = "--dataset cliques.jsonl --config paper --epochs 3 --set model.conv=gin \
        --set model.layers=64 --set train.learning_rate=1 --set train.batch_size=2";
    let said = lab.fails(&format!("train {options} --out run --json"), &["NaN", "learning_rate"]);
    assert!(said.stdout.is_empty() && !lab.path(MODEL).exists());

    let said = lab.fails(&format!("cv {options} --folds 2 --json"), &["failed"]);
    said.mentions(&["NaN"]);
    let cell = &said.json()["results"][0];
    assert!(cell["accuracy"].is_null() && cell["complete"] == false, "{cell}");
}
