//! What each command promises to scripts.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Lab, MODEL, Said, assert_holds, list, number, rows};

#[test]
fn train_is_the_default_command_and_takes_a_fresh_folder() {
    let lab = Lab::new();
    let [first, second] =
        ["", "train"].map(|command| lab.json(&format!("{command} --dataset toy.jsonl --epochs 3")));
    let files = [&first, &second].map(|fit| fit["model_file"].as_str().unwrap());
    assert_holds(&files.join(" "), &["runs/toy-1", "runs/toy-2"]);
    assert!(lab.read(files[0]) == lab.read(files[1]), "the seed has a fixed default");

    assert_eq!(first["backend"], "cpu");
    assert_eq!(first["graphs"], json!({ "train": 48, "valid": 6, "test": 6 }));
    assert!((0.0..=1.0).contains(&number(&first["test_accuracy"])));
    assert!((1.0..=3.0).contains(&number(&first["best_epoch"])));
    assert_eq!(list(&first["epochs"]).len(), 3);
    for key in ["train_loss", "valid_loss", "valid_accuracy"] {
        assert!(list(&first["epochs"]).iter().all(|epoch| number(&epoch[key]) >= 0.0));
    }
    for key in ["accuracy", "balanced_accuracy", "f1", "auc", "loss"] {
        assert!(first["test"][key].is_number(), "{key}");
    }
    assert_ne!(lab.json("--dataset toy.jsonl --epochs 3 --seed 1")["epochs"], first["epochs"]);
}

#[test]
fn results_go_to_stdout_and_progress_to_stderr() {
    let said = Lab::new().ok("--dataset toy.jsonl --epochs 2");
    assert_holds(&said.stdout, &["Test, 6 graphs", "Live clusters", "model.safetensors"]);
    said.mentions(&["node features", "epoch 1/2", "epoch 2/2"]);
    assert!(!said.stdout.contains("epoch 1/2") && !said.stderr.contains('\x1b'));
}

#[test]
fn cv_gives_a_result_for_each_data_set_and_model_and_report_repeats_them() {
    let lab = Lab::new();
    lab.write_graphs("few.jsonl", &crate::support::toy(30));
    let cv =
        "cv --dataset toy.jsonl,few.jsonl --model sshpool,gin --folds 2 --repeats 2 --epochs 1";
    assert_eq!(lab.json(&format!("{cv} --dry-run"))["to_run"], 16);
    assert!(!lab.path("runs").exists());

    let study = lab.json(&format!("{cv} --out study"));
    let mut cells = Vec::new();
    for cell in list(&study["results"]) {
        assert!((0.0..=1.0).contains(&number(&cell["accuracy"])));
        assert!(number(&cell["std_error"]) >= 0.0 && cell["fits"] == 4);
        cells.push([&cell["dataset"], &cell["model"]].map(|name| name.as_str().unwrap()));
    }
    cells.sort();
    assert_eq!(cells, [["few", "gin"], ["few", "sshpool"], ["toy", "gin"], ["toy", "sshpool"]]);

    assert_eq!(lab.json("report study")["results"], study["results"]);
    for (file, mark) in
        [("r.md", "| "), ("r.tex", "longtable"), ("r.html", "<svg"), ("r.csv", ",gin,")]
    {
        lab.ok(&format!("report study --out {file}"));
        assert_holds(&lab.text(file), &[mark, "sshpool"]);
    }
}

#[test]
fn inspect_counts_distinct_undirected_edges() {
    let lab = Lab::new();
    let twice = json!({ "y": -1, "num_nodes": 4, "edges": [[0, 1], [1, 0], [0, 1], [2, 2]] });
    lab.write_graphs("odd.jsonl", &[twice, json!({ "y": "+1", "edges": [[0, 1], [1, 2]] })]);
    let audit = lab.json("inspect --dataset odd.jsonl");
    assert_eq!([&audit["graphs"], &audit["nodes"], &audit["edges"]], [2, 7, 3]);
    assert_eq!(audit["classes"], json!(["-1", "+1"]));
    assert_eq!(lab.json("inspect")["name"], "builtin");
}

#[test]
fn a_name_is_looked_up_in_the_data_folder() {
    let lab = Lab::new();
    lab.ok("convert --dataset toy.jsonl --to tu --out sets/MINE");
    assert_eq!(lab.json("inspect --dataset MINE --data-dir sets --offline")["graphs"], 60);
    let mut inspect = lab.command("inspect --dataset MINE --offline --json");
    let output = inspect.env("SSHPOOL_DATA_DIR", "sets").output().unwrap();
    assert_eq!(Said::of("inspect", output).json()["graphs"], 60);
}

#[test]
fn a_printed_preset_trains_the_same_model_as_its_name() {
    let lab = Lab::new();
    let presets = lab.json("preset");
    assert_holds(&presets.to_string(), &["default", "paper"]);
    for name in list(&presets["presets"]).iter().map(|name| name.as_str().unwrap()) {
        lab.ok(&format!("preset {name} --out {name}.toml"));
        assert_holds(&lab.text(&format!("{name}.toml")), &["# "]);
        assert_eq!(lab.json(&format!("preset {name}"))["preset"], name);
        if ["default", "paper"].contains(&name) {
            let [named, printed] = [name.into(), format!("{name}.toml")].map(|config: String| {
                lab.ok(&format!(
                    "--dataset toy.jsonl --epochs 1 --config {config} --out run --force"
                ));
                lab.read(MODEL)
            });
            assert!(named == printed, "{name}");
        }
    }
}

#[test]
fn help_version_and_completions_name_what_there_is() {
    let lab = Lab::new();
    assert_holds(&lab.ok("--help").stdout, &["Examples:", "predict", "wlsk"]);
    assert_holds(&lab.ok("--version").stdout, &["backends: cpu"]);
    assert_holds(&lab.ok("backends").stdout, &["cpu:0", "wgpu", "tch-cuda"]);
    for shell in ["bash", "zsh", "fish"] {
        assert_holds(&lab.ok(&format!("completions {shell}")).stdout, &["explain", "data-dir"]);
    }
}

#[test]
fn only_force_overwrites_a_result() {
    let lab = Lab::trained();
    lab.ok("cv --dataset toy.jsonl --folds 2 --epochs 1 --out study");
    let applied =
        ["predict", "embed", "explain"].map(|c| format!("{c} {MODEL} --dataset toy.jsonl"));
    let others = ["inspect", "convert --dataset toy.jsonl", "report study", "backends", "preset"];
    for command in applied.iter().map(String::as_str).chain(others) {
        lab.write("mine", "precious");
        lab.fails(&format!("{command} --out mine"), &["mine", "--force"]);
        assert_eq!(lab.text("mine"), "precious");
        lab.json(&format!("{command} --out mine --force"));
        assert_ne!(lab.text("mine"), "precious");
    }

    let (before, again) = (lab.read(MODEL), "--dataset toy.jsonl --epochs 1 --out run");
    lab.fails(again, &["model.safetensors", "--force"]);
    assert!(lab.read(MODEL) == before);
    lab.ok(&format!("{again} --force"));
    assert!(lab.read(MODEL) != before);
    lab.fails("convert --dataset toy.jsonl --to tu --out run", &["--force"]);
}

#[test]
fn a_failed_command_leaves_the_earlier_result() {
    let lab = Lab::trained();
    lab.write("bad.jsonl", lab.text("toy.jsonl") + "{\"edges\": [[0, ");
    lab.write("mine.csv", "graph\n");
    lab.fails(&format!("predict {MODEL} --dataset bad.jsonl --out mine.csv --force"), &["61"]);
    assert_eq!(rows(&lab.text("mine.csv")), [["graph"]]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let lab = Lab::trained();
    let predict = format!("predict {MODEL} --dataset many.jsonl");
    lab.write_graphs("many.jsonl", &crate::support::toy(600));
    for words in ["convert --dataset builtin", "completions bash", "inspect", &predict] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = lab.command(words).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        let said = Said::of(words, output);
        assert!(said.success && !said.stderr.contains("error"), "`{words}`: {}", said.stderr);
    }
}
