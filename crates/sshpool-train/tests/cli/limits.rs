//! Work that is too large or too slow is refused by name, and blocks nothing else.

use serde_json::{Value, json};

use crate::support::{Lab, MODEL, Said, toy};

/// Writes [`toy`] without its columns, and with these graphs in the training part.
fn write_with(lab: &Lab, more: impl IntoIterator<Item = Value>) {
    let plain = |(at, graph): (usize, Value)| {
        let split = ["train", "valid", "test"][at / 10];
        json!({ "y": graph["y"], "edges": graph["edges"], "split": split })
    };
    let mut graphs = Vec::from_iter(toy(30).into_iter().enumerate().map(plain));
    for mut graph in more {
        (graph["y"], graph["split"]) = ("ice".into(), "train".into());
        graphs.push(graph);
    }
    lab.write_graphs("big.jsonl", &graphs);
}

fn star(leaves: usize) -> Value {
    json!({ "id": "star", "edges": Vec::from_iter((1..=leaves).map(|leaf| [0, leaf])) })
}

/// Runs in an address space of 3 GB.
#[track_caller]
fn confined(lab: &Lab, words: &str) -> Said {
    Said::of(
        words,
        lab.shell(&format!(r#"ulimit -v 2929687; exec "$0" {words}"#)).output().unwrap(),
    )
}

#[test]
fn a_graph_too_large_for_the_address_space_is_refused_by_its_id() {
    let lab = Lab::new();
    write_with(&lab, []);
    assert!(confined(&lab, "--dataset big.jsonl --epochs 1 --out run").success);
    write_with(&lab, [json!({ "id": "giant", "num_nodes": 8_000_000, "edges": [[0, 1]] })]);
    for command in ["train", &format!("predict {MODEL}")] {
        let said = confined(&lab, &format!("{command} --dataset big.jsonl"));
        assert!(!said.success);
        said.mentions(&[
            "error: ",
            "graph `giant`",
            "GB of memory",
            "address space",
            "leave it out",
        ]);
    }
}

#[test]
fn large_graphs_fit_because_a_cap_keeps_them_apart() {
    let lab = Lab::new();
    write_with(&lab, vec![json!({ "num_nodes": 60_000, "edges": [[0, 1]] }); 8]);
    let run = |more: &str| {
        let words = format!("--dataset big.jsonl --model gin --epochs 1 {more}");
        Said::of(&words, lab.command(&words).env("SSHPOOL_MEMORY_GB", "0.5").output().unwrap())
    };
    assert!(run("").success);
    run("--set train.batch_nodes=0").mentions(&["error: ", "a batch with", "train.batch_nodes"]);
}

#[test]
fn a_limit_that_is_no_number_is_an_error() {
    let lab = Lab::new();
    let output = lab.command("inspect").env("SSHPOOL_MEMORY_GB", "40GB").output();
    Said::of("inspect", output.unwrap()).mentions(&["error: ", "`40GB`", "gigabytes"]);
}

#[test]
fn a_model_that_cannot_run_does_not_block_a_study() {
    let lab = Lab::new();
    write_with(&lab, [star(40_000)]);
    let cv = "cv --dataset big.jsonl --model asapool,gin --folds 2 --epochs 1 --jobs 2 --out study";
    for _ in 0..2 {
        let said = confined(&lab, &format!("{cv} --json"));
        said.mentions(&["failed: ", "asapool", "graph `star`", "2 of the fits failed"]);
        let results = &said.json()["results"];
        assert_eq!([&results[0]["complete"], &results[1]["complete"]], [false, true]);
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(lab.command(cv).stdout(writer).output().unwrap().status.code(), Some(1));
}

#[test]
fn a_graph_that_would_take_cubic_time_is_refused_by_name() {
    let lab = Lab::new();
    let edges = Vec::from_iter((0..450).flat_map(|a| (0..a).map(move |b| [a, b])));
    write_with(&lab, [star(1500), json!({ "id": "clique", "edges": edges })]);
    let train = |model: &str| format!("--dataset big.jsonl --epochs 1 --model {model}");
    lab.fails(&train("asapool"), &["asapool refuses graph `star`", "train.allow_slow"]);
    lab.fails(&train("adamgnn"), &["adamgnn refuses graph `clique`", "train.allow_slow"]);
    lab.ok(&train("asapool --set train.allow_slow=true"));
}
