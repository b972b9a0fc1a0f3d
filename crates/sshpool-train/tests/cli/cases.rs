//! Data that is read rightly, and is still easy to learn wrongly: `datasets/cases`.

use std::path::Path;

use serde_json::json;

use crate::support::{Lab, MODEL, assert_holds, list, number};

fn with_cases() -> Lab {
    Lab::with_copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/cases"), "")
}

#[track_caller]
fn assert_learned(lab: &Lab, options: &str) {
    let accuracy = number(&lab.json(options)["test_accuracy"]);
    assert!(accuracy >= 0.95, "{options}: {accuracy}");
}

#[test]
fn outliers_and_leading_zeros_hide_no_class() {
    let lab = with_cases();
    assert_learned(&lab, "--dataset heavy-tails.jsonl.gz");
    assert_learned(&lab, "--dataset leading-zeros.jsonl.gz");
}

#[test]
fn integer_codes_get_a_hint_that_works() {
    let (lab, data) = (with_cases(), "--dataset integer-codes.jsonl.gz");
    let hint = r#"data.categorical=["node_feat"]"#;
    lab.ok(&format!("{data} --epochs 1")).mentions(&[hint]);
    assert_holds(&lab.ok(&format!("inspect {data}")).stdout, &[hint]);
    assert_learned(&lab, &format!("{data} --set {hint}"));
}

#[test]
fn a_rare_class_that_is_never_predicted_is_named() {
    let (lab, data) = (with_cases(), "--dataset rare-class.jsonl.gz");
    let warning = ["warning", "`1` is never predicted", "class_weights"];
    lab.ok(data).mentions(&warning);
    lab.ok(&format!("cv {data} --folds 2 --epochs 3 --model blind")).mentions(&warning);
    let weighted =
        lab.ok(&format!("{data} --set train.class_weights=true --metric balanced-accuracy"));
    assert!(!weighted.stderr.contains("never predicted"), "{}", weighted.stderr);
}

#[test]
fn a_model_of_truth_values_predicts_every_format_alike() {
    let lab = with_cases();
    let formats = ["booleans-tables", "booleans-graphml.zip", "booleans-node-link.zip"];
    for trained_on in formats {
        lab.ok(&format!("--dataset {trained_on} --epochs 3 --out run --force"));
        let [first, second, third] = formats.map(|name| {
            let said = lab.ok(&format!("predict {MODEL} --dataset {name} --json"));
            assert!(said.stderr.matches("warning").eq(["warning"]), "{}", said.stderr);
            said.mentions(&["has seen 40 of the 40"]);
            let shares = list(&said.json()["predictions"]).to_vec();
            let mut shares =
                Vec::from_iter(shares.iter().map(|row| number(&row["probabilities"][0])));
            shares.sort_by(f64::total_cmp);
            shares
        });
        for other in [second, third] {
            assert!(first.iter().zip(other).all(|(a, b)| (a - b).abs() < 1e-5));
        }
    }
}

#[test]
fn thousands_of_classes_print_no_matrix() {
    let lab = Lab::new();
    let part = |at: usize| ["train", "valid", "test"][at % 3];
    let graph = |at: usize| json!({ "y": at / 3, "split": part(at), "edges": [[0, 1]] });
    lab.write_graphs("many.jsonl", &Vec::from_iter((0..3600).map(graph)));
    for form in ["", "--json"] {
        let said = lab.ok(&format!("--dataset many.jsonl --model blind --epochs 1 {form}"));
        assert!(said.stdout.len() + said.stderr.len() < 20_000);
    }
}
