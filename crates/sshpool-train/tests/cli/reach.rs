//! The default hierarchy learns what no neighbourhood shows, and learns from the smallest batches.

use serde_json::json;

use crate::support::{Lab, number};

#[test]
fn it_tells_whether_two_far_marks_share_a_community() {
    let lab = Lab::new();
    let accuracy = |model: &str| {
        number(&lab.json(&format!("--dataset builtin-far --model {model}"))["test_accuracy"])
    };
    let [pooled, flat] = ["sshpool", "gin"].map(accuracy);
    assert!(pooled >= 0.9 && flat < 0.7, "{pooled}, {flat}");
}

#[test]
fn it_counts_in_batches_of_two() {
    let lab = Lab::new();
    let path: Vec<_> = (1..12).map(|node| [node - 1, node]).collect();
    let graph = |number: u32| {
        let marks = Vec::from_iter((0..12).map(|node| ((number * 2_654_435) >> node) & 1));
        json!({ "edges": path, "node_labels": marks, "y": f64::from(marks.iter().sum::<u32>()) + 0.5 })
    };
    lab.write_graphs("marks.jsonl", &Vec::from_iter((0..200).map(graph)));
    let fit = lab.json("--dataset marks.jsonl --epochs 12 --set train.batch_size=2");
    assert!(number(&fit["test"]["r2"]) > 0.9, "{}", fit["test"]);
}
