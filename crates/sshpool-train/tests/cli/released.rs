//! Models and studies that earlier versions saved give the results that they gave then.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::every_model::models;
use crate::support::{Lab, assert_close, files_under, list, number, rows};

/// A copy of each folder of `tests/released`.
fn versions() -> Vec<Lab> {
    let all = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released")).unwrap();
    let folders = all.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let labs: Vec<_> = folders.map(|folder| Lab::with_copy(&folder, "")).collect();
    assert!(!labs.is_empty());
    labs
}

fn probabilities(csv: &str) -> Vec<Vec<f64>> {
    let numbers = |row: &Vec<String>| row[2..].iter().map(|cell| cell.parse().unwrap()).collect();
    rows(csv)[1..].iter().map(numbers).collect()
}

#[test]
fn every_model_predicts_as_it_did() {
    let mut covered = Vec::new();
    for lab in versions() {
        let graphs = if lab.path("graphs.smi").exists() { "graphs.smi" } else { "graphs.jsonl" };
        for model in files_under(&lab.path("models")) {
            let name = model.file_stem().unwrap().to_str().unwrap();
            let now = lab.ok(&format!("predict models/{name}.safetensors --dataset {graphs}"));
            let then = lab.text(&format!("predictions/{name}.csv"));
            println!("{name}");
            assert_eq!(rows(&now.stdout)[0], rows(&then)[0]);
            assert_close(&probabilities(&now.stdout), &probabilities(&then));
            covered.push(name.to_owned());
        }
    }
    for model in models(&Lab::new()) {
        assert!(covered.contains(&model), "tests/released has no model of {model}");
    }
}

#[test]
fn a_model_still_knows_its_own_graphs() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/format-2-links");
    let lab = Lab::with_copy(&folder, "");
    for name in ["sshpool", "weighted"] {
        let said = lab.ok(&format!("predict models/{name}.safetensors --dataset graphs.jsonl"));
        said.mentions(&["seen 18 of the 20"]);
    }
}

/// `now` may have gained keys.
#[track_caller]
fn assert_still_holds(now: &Value, then: &Value) {
    match then {
        Value::Object(members) => {
            members.iter().for_each(|(key, value)| assert_still_holds(&now[key], value));
        }
        Value::Array(items) => {
            assert_eq!(list(now).len(), items.len());
            list(now).iter().zip(items).for_each(|(now, then)| assert_still_holds(now, then));
        }
        Value::Number(_) => assert!((number(now) - number(then)).abs() < 1e-9, "{now}, {then}"),
        _ => assert_eq!(now, then),
    }
}

#[test]
fn every_study_reports_as_it_did_and_resumes() {
    for lab in versions() {
        assert_still_holds(&lab.json("report study"), &lab.text("report.json").parse().unwrap());
        lab.ok("report study --format html");

        let (cv, predictions) = ("cv --config study.toml --out study", "study/predictions.csv");
        assert_eq!(lab.json(&format!("{cv} --dry-run"))["to_run"], 0);
        let then = lab.text(predictions);
        lab.ok(cv);
        assert_eq!(lab.text(predictions), then);
    }
}

#[test]
fn a_study_with_unread_keys_in_its_grid_keeps_its_fits_when_that_grows() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/format-1-unread-grid");
    let lab = Lab::with_copy(&folder, "");
    lab.write("study.toml", lab.text("study.toml").replace("0.75]", "0.75, 1.0]"));
    let plan =
        |out: &str| lab.json(&format!("cv --config study.toml --out {out} --force --dry-run"));
    assert_eq!([&plan("study")["fits"], &plan("study")["to_run"]], [24, 6]);
    assert_eq!(plan("fresh")["fits"], 12);
}

#[test]
fn a_newer_study_says_so() {
    let lab = &versions()[0];
    lab.write("study/study.json", r#"{"format":99}"#);
    for command in ["report study", "cv --config study.toml --out study"] {
        lab.fails(command, &["format 99", "newer"]);
    }
}

#[test]
fn what_format_1_saved_keeps_its_way_of_reading_and_its_presets() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/format-1");
    let lab = Lab::with_copy(&folder, "");
    let graphs = lab.text("graphs.jsonl");
    let with_zeros = |line: &str| {
        let mut graph: Value = line.parse().unwrap();
        let labels = list(&graph["edge_labels"]).iter().map(|label| format!("0{label}"));
        graph["edge_labels"] = Vec::from_iter(labels).into();
        graph
    };
    let model = "models/sshpool.safetensors";
    let plain = lab.probabilities(model, "graphs.jsonl");
    lab.write_graphs("graphs.jsonl", &Vec::from_iter(graphs.lines().map(with_zeros)));
    assert_eq!(lab.probabilities(model, "graphs.jsonl"), plain);

    lab.ok("cv --config study.toml --out study --model sshpool,wlsk,gin");
    assert_eq!(lab.text("study/study.json").trim(), r#"{"format":1}"#);
    lab.ok(&format!("--dataset graphs.jsonl --init {model} --epochs 1 --out run"));
    for file in ["study/configs/gin.json", "run/model.safetensors"] {
        let text = String::from_utf8_lossy(&lab.read(file)).into_owned();
        assert!(["reading", "robust", "batch_nodes"].iter().all(|key| !text.contains(key)));
    }
}
