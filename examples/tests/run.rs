//! Each example does what it says.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

const OWN_POOLER: &str = env!("CARGO_BIN_EXE_own-pooler");

fn run(program: &str, folder: &Path, words: &str) -> String {
    let mut command = Command::new(program);
    let output = command.current_dir(folder).args(words.split_whitespace()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_module_of_ones_own_learns_through_the_level() {
    let said = run(env!("CARGO_BIN_EXE_own-module"), Path::new("."), "");
    let numbers = |line: &str| line.split(' ').filter_map(|word| word.parse().ok()).collect();
    let steps: Vec<Vec<f32>> = said.lines().map(numbers).collect();
    let (first_gradient, last_loss) = (steps[0][2], steps[5][1]);
    assert!(first_gradient > 0.0 && last_loss < 0.1, "{said}");
}

#[test]
fn a_saved_model_classifies_a_graph_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    run(OWN_POOLER, folder.path(), "--out run");
    let said = run(env!("CARGO_BIN_EXE_classify"), folder.path(), "run/model.safetensors");
    assert!(said.starts_with("mixed "), "{said}");
}

#[test]
fn a_pooler_of_ones_own_is_studied_saved_and_explained() {
    let folder = tempfile::tempdir().unwrap();
    let json = |words: &str| -> Value {
        run(OWN_POOLER, folder.path(), &format!("{words} --json")).parse().unwrap()
    };
    let study = json("cv --model hubpool,gin,stack-hubs --folds 2 --epochs 20");
    assert_eq!(study["results"][0]["model"], "hubpool");
    for own in [0, 2] {
        assert!(study["results"][own]["accuracy"].as_f64().unwrap() > 0.85, "{study}");
    }
    assert_eq!(study["comparisons"][0]["other"], "gin");

    json("--model hubpool --epochs 1 --out run");
    let explained = json("explain run/model.safetensors --dataset builtin --graph 0");
    assert_eq!(explained["levels"].as_array().unwrap().len(), 1);
}

#[test]
fn the_readmes_program_trains_saves_loads_and_predicts() {
    assert!(include_str!("../../README.md").contains(include_str!("../fit.rs")));
    // A path comes before a name, so generated graphs stand in for the download.
    let folder = tempfile::tempdir().unwrap();
    run(OWN_POOLER, folder.path(), "convert --dataset builtin --to tu --out MUTAG");
    let said = run(env!("CARGO_BIN_EXE_fit"), folder.path(), "");
    let accuracy = said.lines().next().and_then(|line| line.strip_prefix("test accuracy "));
    assert!(
        accuracy.unwrap().parse::<f64>().unwrap() >= 0.9 && said.lines().count() == 4,
        "{said}"
    );

    let mut files: Vec<_> =
        folder.path().read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, ["MUTAG", "model.safetensors"], "a fit writes no file of its own");
}

#[test]
fn the_server_answers_two_clients_at_once_as_predict_does() {
    let folder = tempfile::tempdir().unwrap();
    run(OWN_POOLER, folder.path(), "--epochs 2 --out run");
    let graphs = run(OWN_POOLER, folder.path(), "convert --dataset builtin --to jsonl");
    let expected =
        run(OWN_POOLER, folder.path(), "predict run/model.safetensors --dataset builtin --json");
    let mut server = Command::new(env!("CARGO_BIN_EXE_serve"));
    server.current_dir(&folder).args(["run/model.safetensors", "127.0.0.1:0"]);
    let mut server = server.stdout(Stdio::piped()).spawn().unwrap();
    let greeting = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let clients = [0, 1].map(|_| TcpStream::connect(greeting.rsplit(' ').next().unwrap()).unwrap());
    let ask = |mut client: &TcpStream, line: &str| -> Value {
        writeln!(client, "{line}").unwrap();
        BufReader::new(client).lines().next().unwrap().unwrap().parse().unwrap()
    };
    let first = graphs.lines().next().unwrap();
    let answers = [ask(&clients[1], first), ask(&clients[0], "no graph"), ask(&clients[0], first)];
    server.kill().unwrap();
    server.wait().unwrap();
    let expected = &expected.parse::<Value>().unwrap()["predictions"][0]["probabilities"];
    assert_eq!(answers.each_ref(), [expected, &Value::Null, expected]);
}

#[test]
fn the_guides_commands_for_a_pooler_run() {
    let (page, folder) =
        (include_str!("../../docs/guide/own-pooler.md"), tempfile::tempdir().unwrap());
    for words in page.lines().filter_map(|line| line.strip_prefix("$ own-pooler ")) {
        run(OWN_POOLER, folder.path(), words);
    }
    assert!(folder.path().join("hubs.html").exists());
}
