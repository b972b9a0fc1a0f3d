//! The default hierarchy learns what no neighbourhood shows.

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
