//! Graphs that come through a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::Value;

use crate::support::{Lab, MODEL, Said, rows, toy};

/// Each answer is read before the next line is written, so a buffered one would hang.
fn converse(lab: &Lab, words: &str, lines: &[String]) -> Vec<Value> {
    let mut command = lab.command(&format!("{words} --dataset - --jsonl --skip-bad"));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut answers = Vec::new();
    for line in lines {
        writeln!(input, "{line}").unwrap();
        answers.push(output.next().unwrap().unwrap().parse().unwrap());
    }
    drop(input);
    assert!(child.wait().unwrap().success() && output.next().is_none());
    answers
}

fn piped(lab: &Lab, line: &str) -> Said {
    Said::of(line, lab.shell(line).output().unwrap())
}

#[test]
fn each_line_is_answered_before_the_next_and_a_bad_one_costs_only_its_row() {
    let lab = Lab::trained();
    let mut lines = Vec::from_iter(toy(3).iter().map(Value::to_string));
    let bad = [
        "{\"edges\": [[0,",
        "words",
        r#"{"edges":[[0,1]],"node_feat":[[1,2],[3,4]]}"#,
        r#"{"edges":[[0,1]]}"#,
    ];
    lines.splice(1..1, bad.map(String::from));
    for (command, list, key) in
        [("predict", "predictions", "probabilities"), ("embed", "embeddings", "embedding")]
    {
        let from_file = lab.json(&format!("{command} {MODEL} --dataset toy.jsonl"));
        let answers = converse(&lab, &format!("{command} {MODEL}"), &lines);
        assert!(answers[1..5].iter().all(|answer| answer[key].is_null()), "{answers:?}");
        for (line, graph) in [(0, 0), (5, 1), (6, 2)] {
            assert_eq!(answers[line], from_file[list][graph]);
        }
    }
}

#[test]
fn smiles_may_come_bare_or_as_a_table() {
    let lab = Lab::with_examples();
    lab.ok("--dataset examples/molecules.csv --target logP --epochs 1 --out run");
    let answers = converse(
        &lab,
        &format!("predict {MODEL}"),
        &["CCO", "C1CC", "c1ccccc1 benzene"].map(String::from),
    );
    assert!(answers[0]["prediction"].is_number() && answers[1]["prediction"].is_null());
    assert_eq!([&answers[2]["graph"], &answers[2]["smiles"]], ["2", "c1ccccc1"]);

    let predict = format!("\"$0\" predict {MODEL} --dataset");
    let from_file = piped(&lab, &format!("{predict} examples/molecules.csv")).stdout;
    assert_eq!(piped(&lab, &format!("cat examples/molecules.csv | {predict} -")).stdout, from_file);

    let old_line_ends = piped(&lab, &format!("printf 'CCO\\rCCN\\r' | {predict} -"));
    old_line_ends.mentions(&["error", "line 1", "carriage return"]);
}

#[test]
fn a_bad_line_is_an_error_with_its_number_after_the_answers_before_it() {
    let lab = Lab::trained();
    let said = piped(
        &lab,
        &format!("(head -n 2 toy.jsonl; echo '{{') | \"$0\" predict {MODEL} --dataset -"),
    );
    said.mentions(&["error", "line 3"]);
    assert!(!said.success && rows(&said.stdout).len() == 3);
}

#[test]
fn a_named_pipe_is_read_like_its_file() {
    let lab = Lab::trained();
    let feed = "rm -f pipe; mkfifo pipe; cat toy.jsonl > pipe & \"$0\"";
    let from_file = lab.ok(&format!("predict {MODEL} --dataset toy.jsonl")).stdout;
    assert_eq!(piped(&lab, &format!("{feed} predict {MODEL} --dataset pipe")).stdout, from_file);
    assert!(piped(&lab, &format!("{feed} --dataset pipe --epochs 2 --out again")).success);
    assert_eq!(lab.text("again/predictions.csv"), lab.text("run/predictions.csv"));
}
