//! Graphs as they are: what each setting keeps can be learned.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::every_model::models;
use crate::support::{Lab, MODEL, assert_close, assert_holds, list, number};

/// Draws a graph of the first class or of the second.
type Draw = fn(&mut ChaCha8Rng, bool) -> Value;

/// The edges of a random tree, from parent to child.
fn tree(random: &mut ChaCha8Rng) -> Vec<[usize; 2]> {
    (1..random.random_range(8..14)).map(|node| [random.random_range(0..node), node]).collect()
}

const DIRECTION: Draw = |random, is_second| {
    let edges = tree(random).into_iter().map(|[a, b]| if is_second { [b, a] } else { [a, b] });
    json!({ "edges": Vec::from_iter(edges), "directed": true })
};

fn write_drawn(lab: &Lab, file: &str, count: usize, draw: Draw) {
    let mut random = ChaCha8Rng::seed_from_u64(count as u64);
    let graph = |at: usize| {
        let mut graph = draw(&mut random, at % 2 == 1);
        graph["y"] = (at % 2).into();
        graph
    };
    lab.write_graphs(file, &Vec::from_iter((0..count).map(graph)));
}

/// `key` is what the run without the setting must suggest.
#[track_caller]
fn check_learned(key: &str, value: &str, models: &[&str], draw: Draw) {
    let lab = Lab::new();
    write_drawn(&lab, "old.jsonl", 200, draw);
    write_drawn(&lab, "new.jsonl", 100, draw);
    let audit = lab.ok("inspect --dataset old.jsonl");
    assert_holds(&(audit.stdout + &audit.stderr), &[key]);
    for model in models {
        let said = lab.ok(&format!(
            "--dataset old.jsonl --set {key}={value} --model {model} --epochs 30 --out run --force"
        ));
        assert!(
            !said.stderr.contains("to keep") && !said.stderr.contains("cannot use"),
            "{}",
            said.stderr
        );
        let found = lab.probabilities(MODEL, "new.jsonl");
        let right = found.iter().enumerate().filter(|(at, row)| row[at % 2] > 0.5).count();
        assert!(right >= 95, "{model} gets {right} of 100 right");
    }
}

#[test]
fn direction() {
    check_learned("data.directed", "true", &["sshpool", "gin", "wlsk"], DIRECTION);
}

#[test]
fn the_type_of_a_parallel_edge() {
    check_learned("data.parallel_edges", "true", &["sshpool"], |random, is_second| {
        let edges = tree(random);
        let labels = ["calls", if is_second { "writes" } else { "reads" }]
            .map(|label| vec![label; edges.len()]);
        json!({ "edges": edges.repeat(2), "edge_labels": labels.concat() })
    });
}

#[test]
fn the_weights_of_loops() {
    check_learned("data.self_loops", "true", &["sshpool"], |random, is_second| {
        let mut edges = tree(random);
        let (count, mut weights) = (edges.len(), vec![1.0; edges.len()]);
        edges.extend((0..=count).map(|node| [node, node]));
        weights.extend((0..=count).map(|_| 3.0 * f64::from(is_second) + random.random::<f64>()));
        json!({ "edges": edges, "edge_weight": weights })
    });
}

#[test]
fn a_column_of_the_graph() {
    check_learned(
        "data.graph_features",
        "[\"age\"]",
        &["sshpool", "topk"],
        |random, is_second| json!({ "edges": tree(random), "age": random.random_range(20..45) + 30 * u32::from(is_second) }),
    );
}

#[test]
fn which_named_nodes_are_linked() {
    check_learned("features.node_names", "true", &["sshpool", "wlsk"], |random, is_second| {
        let mut names = ["a", "b", "c", "d"];
        names.swap(1, if is_second { 2 } else { 1 });
        let shift = random.random_range(0..4);
        names.rotate_right(shift);
        json!({ "edges": [[shift, (shift + 1) % 4]], "node_ids": names })
    });
}

#[test]
fn reversing_every_arc_changes_the_output_and_renumbering_does_not() {
    let lab = Lab::new();
    write_drawn(&lab, "old.jsonl", 60, DIRECTION);
    let edges = [[0, 1], [1, 2], [2, 0], [2, 3], [3, 3], [4, 3], [4, 3], [4, 5], [4, 6]];
    let mapped = |map: fn([usize; 2]) -> [usize; 2]| json!({ "edges": edges.map(map) });
    lab.write_graphs(
        "three.jsonl",
        &[
            mapped(|edge| edge),
            mapped(|edge| edge.map(|node| (3 * node + 2) % 7)),
            mapped(|[a, b]| [b, a]),
        ],
    );
    // Without counts of edges among the features, only the messages can tell the direction.
    let keep = "--set data={directed=true,self_loops=true,parallel_edges=true} --set features.structure=[]";
    for model in ["sshpool", "no-pool", "gin", "wlsk"] {
        lab.ok(&format!("--dataset old.jsonl {keep} --model {model} --epochs 5 --out run --force"));
        let found = lab.probabilities(MODEL, "three.jsonl");
        assert_close(&found[..1], &found[1..2]);
        assert!((found[0][0] - found[2][0]).abs() > 1e-4, "{model}: {found:?}");
    }
    let explained = lab.json(&format!("explain {MODEL} --dataset three.jsonl"));
    assert_eq!((list(&explained["edges"]).len(), &explained["directed"]), (9, &json!(true)));
}

#[test]
fn a_method_says_what_it_cannot_use() {
    let lab = Lab::new();
    write_drawn(
        &lab,
        "old.jsonl",
        40,
        |random, _| json!({ "edges": tree(random), "age": random.random::<u8>() }),
    );
    let options =
        "--dataset old.jsonl --set data={directed=true,graph_features=[\"age\"]} --epochs 1";
    lab.ok(&format!("{options} --config paper")).mentions(&["sshpool cannot use directions"]);
    let said = lab.ok(&format!("cv {options} --model gin,topk,wlsk --folds 2"));
    said.mentions(&["topk cannot use directions", "wlsk cannot use columns of whole graphs"]);
    assert!(!said.stderr.contains("gin cannot"));
}

#[test]
fn signed_matrices_reach_every_model_but_the_blind_one() {
    let (lab, mut random) = (Lab::new(), ChaCha8Rng::seed_from_u64(0));
    let mut table = String::from("graph,label,age\n");
    let mut write_matrix = |file: &str, sign: f64| {
        let upper: Vec<f64> = (0..36).map(|_| random.random_range(0.05..0.9)).collect();
        let cell = |a: usize, b: usize| if a + b == 1 || a + b == 6 { sign } else { 1.0 } * upper[6 * a.min(b) + a.max(b)];
        let row = |a: usize| {
            Vec::from_iter((0..6).map(|b| if a == b { 1.0 } else { cell(a, b) }.to_string()))
                .join(",")
        };
        let rows = Vec::from_iter((0..6).map(row)).join("\n");
        lab.write(file, format!("A,B,C,D,E,F\n{rows}"));
    };
    for at in 0..40 {
        write_matrix(&format!("scans/s{at}.csv"), [1.0, -1.0][at % 2]);
        table += &format!("s{at},{},{}\n", at % 2, 20 + at % 7);
    }
    lab.write("scans/graphs.csv", table);
    lab.write("new/a.csv", lab.text("scans/s1.csv"));
    lab.write("new/b.csv", lab.text("scans/s1.csv").replace('-', ""));
    for model in models(&lab) {
        let options = format!("--dataset scans --model {model} --epochs 3 --out run --force");
        let kept =
            "--set data={directed=true,self_loops=true,keep_edges=3,graph_features=[\"age\"]}";
        for more in [kept, "--config paper", ""] {
            assert!(number(&lab.json(&format!("{options} {more}"))["test"]["loss"]).is_finite());
        }
        let found = lab.probabilities(MODEL, "new");
        assert_eq!(
            (found[0][0] - found[1][0]).abs() < 1e-6,
            model == "blind",
            "{model}: {found:?}"
        );
    }
    let explained = lab.json(&format!("explain {MODEL} --dataset new"));
    assert_eq!(explained["node_ids"], json!(["A", "B", "C", "D", "E", "F"]));
}
