//! Bad flags, configs and data get a message that names the cause.

use serde_json::json;

use crate::support::{Lab, MODEL, toy};

#[test]
fn bad_flags() {
    let lab = Lab::new();
    lab.write_fold("fold.json", [0..40, 40..50, 50..60]);
    let cases: &[(&str, &[&str])] = &[
        ("train --model sshpol", &["sshpol", "sshpool"]),
        ("train --model gin,topk", &["gin,topk"]),
        ("train --epochs 0", &["epochs", "0"]),
        ("train --epochs many", &["--epochs", "many"]),
        ("train --metric recall", &["recall", "accuracy"]),
        ("train --config papr", &["papr", "paper"]),
        ("train --fold 1", &["--splits"]),
        ("train --splits fold.json --fold 1", &["--fold is 1", "from 0"]),
        ("train --splits none.json", &["none.json"]),
        ("train --init none.safetensors", &["none.safetensors"]),
        ("train --target colour", &["colour"]),
        ("train --out toy.jsonl", &["toy.jsonl"]),
        ("train --set model.width", &["KEY=VALUE"]),
        ("train --set model.widht=3", &["widht", "width"]),
        ("train --set model.width=wide", &["model.width", "wide"]),
        ("train --set model.width=0", &["model.width", "0"]),
        ("train --set model.width=99999999999", &["model.width"]),
        ("train --set model.clusters=[4,0]", &["model.clusters"]),
        ("train --set model.dropout=1", &["model.dropout"]),
        ("train --set train.batch_size=0", &["train.batch_size"]),
        ("train --set train.learning_rate=nan", &["learning_rate"]),
        ("train --set data.ignore=['colour']", &["colour"]),
        ("train --set study=1", &["study"]),
        ("train --set models.gim.model.width=3", &["gim"]),
        ("cv --folds 1", &["folds"]),
        ("cv --folds 61", &["61"]),
        ("cv --repeats 0", &["repeats"]),
        ("cv --jobs 0", &["--jobs"]),
        ("cv --model gin,gim", &["gim"]),
        ("cv --model gin,gin", &["gin"]),
        ("cv --shard 2/2 --out study", &["2/2"]),
        ("cv --redo gim", &["gim"]),
        ("convert --to tu", &["--out"]),
    ];
    for (words, causes) in cases {
        let said = lab.fails(&format!("{words} --dataset toy.jsonl"), causes);
        assert_eq!(said.stdout, "", "{words}");
    }
    lab.fails("predict model.safetensors", &["--dataset"]);
    lab.fails("preset papr", &["papr", "paper"]);
    lab.fails("report nowhere", &["nowhere"]);
    lab.fails("inspect --dataset PROTEINS --offline", &["PROTEINS", "offline"]);
    assert!(crate::support::files_under(&lab.path("runs")).is_empty());
}

#[test]
fn bad_configs() {
    let lab = Lab::new();
    let cases: &[(&str, &[&str])] = &[
        ("[model]\nwidht = 3", &["mine.toml", "line 2", "widht"]),
        ("[modle]", &["mine.toml", "modle"]),
        ("[model]\nwidth = '3'", &["mine.toml", "line 2"]),
        ("\n\n[model", &["mine.toml", "line 3"]),
        ("[model]\nconv = 'gat'", &["gat", "gcn"]),
        ("[train]\nepochs = 2.5", &["epochs"]),
        ("preset = 'papr'", &["mine.toml", "papr"]),
        ("backend = 'gpu'", &["mine.toml", "gpu"]),
        ("[models.gim]", &["mine.toml", "gim"]),
        ("[study.grid]\n'model.widht' = [1]", &["widht"]),
        ("[study.grid]\n'model.width' = []", &["model.width"]),
        ("[study.grid]\n'model.width' = [4, 0]", &["model.width"]),
        (&"# padding\n".repeat(200_000), &["mine.toml", "1 MiB"]),
        (&format!("x = {}", "[".repeat(100_000)), &["mine.toml"]),
    ];
    for (text, causes) in cases {
        lab.write("mine.toml", text);
        lab.fails("cv --dataset toy.jsonl --config mine.toml", causes);
    }
    lab.write("mine.toml", "[study.grid]\n'model.width' = [4, 8]");
    lab.fails("train --config mine.toml", &["grid", "cv"]);
}

#[test]
fn a_list_does_not_wipe_a_table_of_settings() {
    let lab = Lab::new();
    for table in ["train", "model", "features", "study"] {
        lab.fails(&format!("--dataset toy.jsonl --epochs 1 --set {table}=[]"), &[table]);
    }
}

#[test]
fn a_setting_that_is_not_finite_is_named() {
    let lab = Lab::new();
    for value in ["inf", "nan"] {
        lab.write("mine.toml", format!("[train]\nlearning_rate = {value}"));
        lab.fails("--dataset toy.jsonl --config mine.toml", &["mine.toml", "learning_rate"]);
    }
}

#[test]
fn a_config_saved_on_windows_is_the_same_config() {
    let (lab, text) = (Lab::new(), "\u{feff}[train]\r\nepochs = 2\r\n");
    for bytes in [text.into(), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))] {
        lab.write("mine.toml", bytes);
        assert!(
            lab.json("--dataset toy.jsonl --config mine.toml")["epochs"].as_array().unwrap().len()
                == 2
        );
    }
}

#[test]
fn a_bad_line_is_named_by_every_command() {
    let lab = Lab::trained();
    let cases = [
        (r#"{"edges": [[0, 1]"#, "EOF"),
        (r#"{"y": 1}"#, "edge_index"),
        (r#"{"edges": [[0, 5]], "num_nodes": 2}"#, "5"),
        (r#"{"edges": [], "num_nodes": 99999999999}"#, "nodes"),
    ];
    for (line, cause) in cases {
        lab.write("bad.jsonl", format!("{}\n{line}\n", toy(1)[0]));
        for command in ["train", "cv", "inspect", "convert", &format!("predict {MODEL}")] {
            lab.fails(&format!("{command} --dataset bad.jsonl"), &["bad.jsonl", "line 2", cause]);
        }
    }
}

#[test]
fn data_that_cannot_be_trained_on() {
    let lab = Lab::new();
    let all = |y| Vec::from_iter((0..20).map(|_| json!({ "edges": [[0, 1]], "y": y })));
    let cases = [(all(json!("a")), "class"), (all(json!(null)), "label"), (all(json!(0.5)), "0.5")];
    for (graphs, cause) in cases.into_iter().chain([(toy(2), "graphs"), (Vec::new(), "bad.jsonl")])
    {
        lab.write_graphs("bad.jsonl", &graphs);
        lab.fails("train --dataset bad.jsonl", &[cause]);
        lab.fails("cv --dataset bad.jsonl", &[cause]);
    }
    lab.fails("train --dataset ./none.jsonl", &["none.jsonl"]);
}

#[test]
fn bad_folds() {
    let lab = Lab::new();
    let train = "train --dataset toy.jsonl --splits fold.json";
    for (parts, cause) in [
        ([0..40, 40..50, 50..61], "graph 60"),
        ([0..40, 40..50, 49..60], "graph 49 twice"),
        ([0..40, 40..40, 50..60], "validation"),
    ] {
        lab.write_fold("fold.json", parts);
        lab.fails(train, &["fold.json", cause]);
    }
    lab.write("fold.json", "{}");
    lab.fails(train, &["fold.json", "model_selection"]);
}
