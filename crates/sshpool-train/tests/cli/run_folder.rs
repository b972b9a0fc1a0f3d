//! What a run leaves behind, and what `predict` knows of it.

use serde_json::{Value, json};

use crate::support::{Lab, MODEL, assert_holds, number, rows, toy};

/// Graphs that all look different to a model.
fn distinct(count: usize) -> Vec<Value> {
    let mut graphs = toy(count);
    for (at, graph) in graphs.iter_mut().enumerate() {
        graph["node_feat"][0] = json!([at as f64 / 7.0]);
    }
    graphs
}

#[test]
fn a_run_can_be_repeated_and_checked_from_its_folder() {
    let lab = Lab::new();
    let mut graphs = toy(60);
    graphs[0]["id"] = "=1+1".into();
    graphs[1]["y"] = Value::Null;
    graphs[2]["edges"] = "bad".into();
    lab.write_graphs("some.jsonl", &graphs);
    let fit = lab.json(
        "--dataset some.jsonl --model gin --epochs 2 --skip-bad --seed 5 --fold-seed 3 --out run",
    );
    assert_eq!(lab.text("run/scores.json").parse::<Value>().unwrap(), fit);

    let table = rows(&lab.text("run/predictions.csv"));
    assert_eq!(table[0], ["graph", "part", "true", "prediction", "p_ice", "p_tea"]);
    assert_eq!(
        (table.len(), &*table[1][0], &table[2][1..3]),
        (61, "'=1+1", &["".to_owned(), "".into()][..])
    );
    let test: Vec<_> = table.iter().filter(|row| row[1] == "test").collect();
    let right = test.iter().filter(|row| row[2] == row[3]).count();
    assert_eq!(right as f64 / test.len() as f64, number(&fit["test_accuracy"]));

    let again = lab.ok("--config run/config.toml --splits run/split.json --out again");
    assert!(!again.stderr.contains("no effect"), "{}", again.stderr);
    assert_eq!(lab.read("again/model.safetensors"), lab.read(MODEL));
}

#[test]
fn a_run_replaces_no_file_unasked_and_none_that_it_reads() {
    let lab = Lab::new();
    lab.write("run/predictions.csv", "mine");
    lab.write("run/config.toml", "[train]\nepochs = 1");
    let train = "--dataset toy.jsonl --config run/config.toml --out run";
    lab.ok(train).mentions(&["predictions.csv is not written", "config.toml is left as it is"]);
    assert_eq!(lab.text("run/predictions.csv"), "mine");
    lab.ok(&format!("{train} --force"));
    assert!(lab.text("run/predictions.csv").starts_with("graph,"));
    assert_eq!(lab.text("run/config.toml"), "[train]\nepochs = 1");
}

#[test]
fn the_pages_of_runs_and_studies_show_each_task() {
    let lab = Lab::new();
    let name = "<b>&";
    let check = |target: fn(usize) -> Value, shown: &[&str]| {
        let mut graphs = distinct(60);
        for (at, graph) in graphs.iter_mut().enumerate() {
            (graph["y"], graph["id"]) = (target(at), format!("{name}{at}").into());
        }
        lab.write_graphs("some.jsonl", &graphs);
        let digest =
            lab.json("inspect --dataset some.jsonl")["fingerprint"].as_str().unwrap().to_owned();
        lab.ok("--dataset some.jsonl --epochs 2 --seed 41 --out run --force");
        lab.ok(&format!("cv --dataset some.jsonl --epochs 2 --seed 41 --folds 2 --out {digest}"));
        let (run, study) =
            (lab.text("run/report.html"), lab.ok(&format!("report {digest} --format html")).stdout);
        assert_holds(&run, &["Worst mistakes", "&lt;b&gt;&amp;"]);
        assert_holds(&study, &["Spread of the scores"]);
        for page in [run, study] {
            assert_holds(&page, shown);
            assert_holds(
                &page,
                &["Learning curves", &digest, "--seed 41", env!("CARGO_PKG_VERSION"), "cpu"],
            );
            assert!(!page.contains(name) && !page.contains("<script") && !page.contains("NaN"));
        }
    };
    // No graph shows these targets, so there are mistakes to list.
    check(|at| json!(["<b>&", "other"][at * at / 7 % 2]), &["ROC", "Recall", "Confusion matri"]);
    check(|at| json!([at * at / 7 % 2, at * at / 11 % 2]), &["ROC", "Recall"]);
    check(|at| json!(at as f64 * 1e5 + 0.5), &["Predicted"]);
}

#[test]
fn predict_scores_only_the_graphs_that_are_new_to_the_model() {
    let lab = Lab::new();
    lab.write_graphs("all.jsonl", &distinct(60));
    lab.write_fold("fold.json", [0..40, 40..45, 45..60]);
    let train = "--dataset all.jsonl --splits fold.json --epochs 2 --force";
    let fit = lab.json(&format!("{train} --out run"));
    let predict =
        |run: &str| lab.ok(&format!("predict {run}/model.safetensors --dataset all.jsonl"));
    let loss = format!("loss {:.3}", number(&fit["test"]["loss"]));
    predict("run").mentions(&["45 of the 60", "trained on 40", "5 were", "Score on 15 ", &loss]);

    // It knows a graph under another id, with its nodes in another order.
    let mut turned = distinct(1).remove(0);
    for key in ["node_labels", "node_feat"] {
        turned[key].as_array_mut().unwrap().reverse();
    }
    turned["id"] = "other".into();
    lab.write_graphs("one.jsonl", &[turned]);
    let said = lab.ok(&format!("predict {MODEL} --dataset one.jsonl"));
    assert!(said.stderr.contains("None is left") && !said.stderr.contains("Score on"));

    lab.ok(&format!("{train} --refit --out refit"));
    predict("refit").mentions(&["trained on 60"]);
    lab.write_fold("fold.json", [45..50, 50..52, 52..60]);
    lab.ok(&format!("{train} --init {MODEL} --out more"));
    predict("more").mentions(&["trained on 45", "Score on 8 "]);
}
