//! `cv` and `report` with real models: folds, selection, resuming.

use std::fs;
use std::process::Stdio;

use serde_json::Value;

use crate::support::{
    Lab, assert_holds, files_under, flip_class, list, number, numbers, rows, toy,
};

const CV: &str = "cv --dataset toy.jsonl --epochs 2 --folds 3";

/// A study's scores and predictions, without its timings.
fn outcome(lab: &Lab, words: &str, folder: &str) -> (Value, String) {
    let mut results = lab.json(&format!("{words} --out {folder}"))["results"].take();
    results
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|cell| cell["seconds_per_fit"] = Value::Null);
    (results, lab.text(&format!("{folder}/predictions.csv")))
}

fn records(lab: &Lab, folder: &str) -> Vec<std::path::PathBuf> {
    let mut files = files_under(&lab.path(folder).join("fits"));
    files.retain(|file| file.extension().is_some_and(|ending| ending == "jsonl"));
    files
}

fn folds(lab: &Lab, file: &str) -> Vec<Value> {
    serde_json::from_slice(&lab.read(file)).unwrap()
}

#[test]
fn graphs_sorted_by_class_are_stratified_and_tested_once_in_each_repeat() {
    let (lab, mut graphs) = (Lab::new(), toy(60));
    graphs.sort_by_key(|graph| graph["y"].to_string());
    lab.write_graphs("toy.jsonl", &graphs);
    let (results, predictions) = outcome(&lab, &format!("{CV} --repeats 2"), "study");
    let rows = rows(&predictions);
    assert_eq!(rows[0].join(","), "dataset,model,repeat,fold,graph,prediction,p_ice,p_tea");
    assert_eq!(rows.len(), 1 + 2 * 60);

    let repeats = [0, 1].map(|repeat| folds(&lab, &format!("study/folds/toy.{repeat}.json")));
    assert_ne!(repeats[0], repeats[1]);
    let mut correct = 0.0;
    for (repeat, folds) in repeats.iter().enumerate() {
        let mut tested = Vec::new();
        for (fold, test) in folds.iter().map(|fold| numbers(&fold["test"])).enumerate() {
            assert_eq!([test.len(), test.iter().filter(|&&graph| graph < 30.0).count()], [20, 10]);
            for graph in test.into_iter().map(|graph| graph as usize) {
                let key = [repeat.to_string(), fold.to_string()];
                let is_its_row =
                    |row: &&Vec<String>| row[2..4] == key && graphs[graph]["id"] == row[4];
                correct +=
                    f64::from(graphs[graph]["y"] == rows.iter().find(is_its_row).unwrap()[5]);
                tested.push(graph);
            }
        }
        tested.sort();
        assert_eq!(tested, Vec::from_iter(0..60));
    }
    assert!((number(&results[0]["accuracy"]) - correct / 120.0).abs() < 1e-9);
}

#[test]
fn a_group_stays_on_one_side() {
    let (lab, mut graphs) = (Lab::new(), toy(60));
    graphs.iter_mut().zip(0..).for_each(|(graph, at)| graph["group"] = (at / 4).into());
    lab.write_graphs("toy.jsonl", &graphs);
    lab.ok(&format!("{CV} --out study"));
    for fold in folds(&lab, "study/folds/toy.0.json") {
        let selection = &fold["model_selection"][0];
        for mut part in [&fold["test"], &selection["train"], &selection["validation"]].map(numbers)
        {
            part.sort_by(f64::total_cmp);
            let is_group =
                |four: &[f64]| four[0] % 4.0 == 0.0 && four.get(3) == Some(&(four[0] + 3.0));
            assert!(!part.is_empty() && part.chunks(4).all(is_group), "{part:?}");
        }
    }
    lab.write_fold("fold.json", [0..41, 41..48, 48..60]);
    lab.fails("train --dataset toy.jsonl --splits fold.json", &["group", "10"]);
}

#[test]
fn test_labels_choose_no_config() {
    let (lab, mut graphs) = (Lab::new(), toy(60));
    lab.write_fold("fold.json", [0..40, 40..50, 50..60]);
    lab.write(
        "grid.toml",
        "[study.grid]\n'train.learning_rate' = [1e-6, 1e-2]\n'model.width' = [4, 8]",
    );
    let cv = "cv --dataset toy.jsonl --splits fold.json --config grid.toml --epochs 4";
    let cv = &format!("{cv} --model sshpool,auto");
    let (first, predictions) = outcome(&lab, cv, "first");
    graphs[50..].iter_mut().for_each(flip_class);
    lab.write_graphs("toy.jsonl", &graphs);
    let (second, again) = outcome(&lab, cv, "second");
    assert_eq!(predictions, again);
    assert!(!list(&first[0]["chosen"]).is_empty());
    for key in ["chosen", "best_epoch", "validation"] {
        assert_eq!(first[0][key], second[0][key]);
    }
}

#[test]
fn a_study_killed_again_and_again_gives_the_numbers_of_an_unbroken_one() {
    let lab = Lab::new();
    let cv = "cv --dataset toy.jsonl --epochs 3 --folds 5 --repeats 3 --model sshpool,random-pool";
    let unbroken = outcome(&lab, &format!("{cv} --jobs 1"), "one");
    assert_eq!(outcome(&lab, &format!("{cv} --jobs 2"), "two"), unbroken);

    for (jobs, finished) in [(1, 0), (2, 1), (1, 7), (3, 14)] {
        let mut command = lab.command(&format!("{cv} --jobs {jobs} --out killed"));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let is_there = || lab.path("killed").exists() && records(&lab, "killed").len() >= finished;
        while !is_there() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        child.kill().unwrap();
        assert_ne!(child.wait().unwrap().code(), Some(1), "it could not resume");
    }
    assert_eq!(outcome(&lab, &format!("{cv} --jobs 2"), "killed"), unbroken);
}

#[test]
fn shards_add_up_to_the_whole_study() {
    let lab = Lab::new();
    lab.ok(&format!("{CV} --out shared --shard 1/2"));
    assert!((1..3).contains(&records(&lab, "shared").len()));
    lab.ok(&format!("{CV} --out shared --shard 0/2"));
    assert_eq!(lab.text("shared/predictions.csv"), outcome(&lab, CV, "whole").1);
}

#[test]
fn a_missing_or_cut_off_fold_gives_no_mean_until_it_is_run_again() {
    let lab = Lab::new();
    let whole = outcome(&lab, CV, "study");
    let records = records(&lab, "study");
    fs::remove_file(&records[0]).unwrap();
    let cell = &lab.json("report study")["results"][0];
    assert!(cell["accuracy"].is_null() && cell["complete"] == false && cell["fits"] == 2, "{cell}");
    assert_holds(&lab.ok("report study").stdout, &["incomplete"]);

    let bytes = fs::read(&records[1]).unwrap();
    fs::write(&records[1], &bytes[..bytes.len() - 9]).unwrap();
    assert_eq!(lab.json(&format!("{CV} --out study --dry-run"))["to_run"], 2);
    assert_eq!(outcome(&lab, CV, "study"), whole);
}

#[test]
fn a_study_grows_but_never_mixes_settings_or_data() {
    let lab = Lab::new();
    let cv = format!("{CV} --out study");
    lab.ok(&cv);
    let to_run = |more: &str| lab.json(&format!("{cv} --dry-run {more}"))["to_run"].clone();
    assert_eq!([to_run(""), to_run("--repeats 2"), to_run("--model sshpool,gin")], [0, 3, 3]);
    assert_eq!(to_run("--redo sshpool"), 3);
    lab.fails(&format!("{cv} --set model.width=5"), &["model.width", "--force"]);
    lab.write_graphs("toy.jsonl", &toy(62));
    lab.fails(&cv, &["toy", "--force"]);
    lab.ok(&format!("{cv} --force"));
    assert_eq!(rows(&lab.text("study/predictions.csv")).len(), 1 + 62);
}

#[cfg(feature = "ndarray")]
#[test]
fn a_study_begun_on_one_backend_is_finished_on_another() {
    let lab = Lab::new();
    lab.ok(&format!("{CV} --out study --shard 0/2"));
    let study = lab.json(&format!("{CV} --out study --backend ndarray"));
    assert_eq!(study["results"][0]["backends"], serde_json::json!(["cpu", "ndarray"]));
}

#[test]
fn another_tools_predictions_join_a_report_only_on_the_same_folds() {
    let lab = Lab::new();
    let (ours, predictions) = outcome(&lab, CV, "study");
    lab.write("theirs.csv", predictions.replace(",sshpool,", ",theirs,"));
    let report = lab.json("report study --with theirs.csv");
    assert_eq!(report["results"][1]["model"], "theirs");
    assert_eq!(report["results"][1]["accuracy"], ours[0]["accuracy"]);

    let (_, other) = outcome(&lab, &format!("{CV} --fold-seed 1"), "other");
    lab.write("theirs.csv", other.replace(",sshpool,", ",theirs,"));
    lab.fails("report study --with theirs.csv", &["theirs.csv", "fold"]);
}
