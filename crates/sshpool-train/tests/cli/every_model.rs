//! Every `--model` works in every command.

use crate::support::{Lab, MODEL, assert_close, assert_holds, list, number, numbers, rows, toy};

const NO_NETWORK: [&str; 2] = ["wlsk", "forest"];
const FLAT: [&str; 6] = ["wlsk", "forest", "gin", "dgcnn", "no-pool", "stack-none"];

/// The models that `--help` lists, so that a new one is tested unasked.
pub fn models(lab: &Lab) -> Vec<String> {
    let help = lab.ok("--help").stdout;
    let names = help.lines().find_map(|line| line.strip_prefix("Models: ")).unwrap();
    let names: Vec<_> = names.split(", ").map(String::from).collect();
    assert!(names.len() >= 15, "{names:?}");
    names
}

fn trains_predicts_and_explains(config: &str) {
    let lab = Lab::new();
    lab.write_fold("fold.json", [0..40, 40..50, 50..60]);
    let mut odd = toy(1);
    odd.push(serde_json::json!({ "edges": [], "node_labels": [1], "node_feat": [[0]] }));
    lab.write_graphs("odd.jsonl", &odd);
    for model in models(&lab) {
        println!("{model}");
        let options = format!("--model {model} --config {config} --epochs 2 --out run --force");
        let fit = lab.json(&format!("--dataset toy.jsonl --splits fold.json {options}"));
        assert_eq!(fit["model"], model);
        assert_eq!(fit["backend"], if NO_NETWORK.contains(&&*model) { "host" } else { "cpu" });

        // The saved file is the model that was tested.
        let found = lab.probabilities(MODEL, "toy.jsonl");
        let loss: f64 = (50..60).map(|graph| -found[graph][graph % 2].ln() / 10.0).sum();
        assert!((loss - number(&fit["test"]["loss"])).abs() < 1e-3, "{loss}, {}", fit["test"]);
        assert_close(&lab.probabilities(MODEL, "odd.jsonl")[..1], &found[..1]);

        let explain = format!("explain {MODEL} --dataset toy.jsonl --graph g12");
        let explained = lab.json(&explain);
        assert_close(&[numbers(&explained["probabilities"])], &found[12..13]);
        assert_eq!(numbers(&explained["attributions"]).len(), list(&explained["node_ids"]).len());
        let levels = list(&explained["levels"]);
        if FLAT.contains(&&*model) {
            assert!(levels.is_empty());
        } else {
            assert_eq!(list(&levels[0]["cluster"]).len(), list(&explained["node_ids"]).len());
        }
        assert_holds(&lab.ok(&explain).stdout, &["<svg", &model]);
        lab.ok(&format!("explain {MODEL} --dataset odd.jsonl --graph 1"));

        let embed = format!("embed {MODEL} --dataset odd.jsonl");
        if NO_NETWORK.contains(&&*model) {
            lab.fails(&embed, &[&model, "no graph vectors"]);
        } else {
            assert_eq!(rows(&lab.ok(&embed).stdout).len(), 3);
        }
    }
}

#[test]
fn each_trains_predicts_and_explains_by_default() {
    trains_predicts_and_explains("default");
}

#[test]
fn each_trains_predicts_and_explains_at_the_papers_settings() {
    trains_predicts_and_explains("paper");
}

#[test]
fn one_study_runs_them_all_alike_with_any_jobs() {
    let lab = Lab::new();
    let models = models(&lab);
    // This setting applies to some of them only.
    let options =
        format!("--model {} --set model.ratio=0.6 --folds 2 --epochs 2", models.join(","));
    for jobs in [1, 2] {
        let study =
            lab.json(&format!("cv --dataset toy.jsonl {options} --jobs {jobs} --out {jobs}"));
        let results = list(&study["results"]);
        assert_eq!(Vec::from_iter(results.iter().map(|cell| cell["model"].clone())), models);
        assert!(results.iter().all(|cell| cell["fits"] == 2 && cell["accuracy"].is_number()));
    }
    assert_eq!(lab.text("1/predictions.csv"), lab.text("2/predictions.csv"));
}

#[test]
fn each_refits_and_trains_on() {
    let lab = Lab::new();
    for model in models(&lab) {
        let train = "--dataset toy.jsonl --epochs 1 --force";
        assert_eq!(lab.json(&format!("{train} --model {model} --refit --out run"))["refit"], true);
        let more = format!("{train} --init {MODEL} --out more");
        if NO_NETWORK.contains(&&*model) {
            lab.fails(&more, &[&model, "saved model"]);
        } else {
            let fit = lab.json(&more);
            assert_eq!(fit["model"], model);
            assert!(model != "auto" || list(&fit["members"]).len() == 5);
        }
    }
}

#[test]
fn each_learns_the_built_in_set_but_the_blind_control() {
    let lab = Lab::new();
    for model in models(&lab) {
        let fit = lab.json(&format!("--model {model} --epochs 20 --out run --force"));
        let accuracy = (number(&fit["test_accuracy"]) + number(&fit["valid"]["accuracy"])) / 2.0;
        let floor = if model.starts_with("stack-") { 0.9 } else { 0.85 };
        assert!(
            if model == "blind" { accuracy < 0.7 } else { accuracy >= floor },
            "{model}: {accuracy}"
        );
    }
}
