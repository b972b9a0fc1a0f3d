//! The commands of the manual's tutorials run, and their models learn.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Lab, MODEL, Said, list, number};

/// Runs every command of a page, and then predicts with its model.
fn predictions_after(page: &str, new_graphs: &str) -> Vec<Value> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = fs::read_to_string(root.join("docs").join(page)).unwrap();
    let lab = Lab::with_copy(&root.join("datasets/examples"), "datasets/examples");
    let commands: Vec<_> =
        page.lines().filter_map(|line| line.strip_prefix("$ sshpool-train ")).collect();
    assert!(commands.len() >= 4);
    for words in commands {
        let said = Said::of(words, lab.shell(&format!("\"$0\" {words}")).output().unwrap());
        assert!(said.success, "`{words}` failed:\n{}", said.stderr);
    }
    let found = lab.json(&format!("predict {MODEL} --dataset datasets/examples/{new_graphs}"));
    list(&found["predictions"]).iter().map(|row| row["prediction"].clone()).collect()
}

#[test]
fn molecules() {
    // Pentylbenzene is greasier than benzyl alcohol, and that than nicotinamide.
    let values = predictions_after("molecules.md", "new.smi");
    let is_near = |(found, computed): (&Value, f64)| (number(found) - computed).abs() < 0.6;
    assert!(values.len() == 3 && values.iter().zip([3.42, 1.18, 0.18]).all(is_near), "{values:?}");
}

#[test]
fn tables() {
    assert_eq!(predictions_after("tables.md", "new-payments"), ["ordinary", "collecting"]);
}

#[test]
fn matrices() {
    assert_eq!(predictions_after("matrices.md", "new-scans"), ["control", "patient"]);
}
