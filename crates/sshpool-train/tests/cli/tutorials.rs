//! The commands of the guide run, and its models learn.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Lab, MODEL, Said, files_under, list, number};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs each line of a page that begins with `$ `.
fn follow(page: &Path) -> Lab {
    let lab = Lab::with_copy(&root().join("datasets/examples"), "datasets/examples");
    let has_wgpu = |backend: &Value| backend["name"] == "wgpu" && backend["devices"] != json!([]);
    let has_wgpu = list(&lab.json("backends")["backends"]).iter().any(has_wgpu);
    for line in fs::read_to_string(page).unwrap().lines().filter_map(|line| line.strip_prefix("$ "))
    {
        // The examples' own tests run the page on poolers.
        if !line.starts_with("own-pooler") && (has_wgpu || !line.contains("wgpu")) {
            let said = Said::of(
                line,
                lab.shell(&line.replace("sshpool-train", "\"$0\"")).output().unwrap(),
            );
            assert!(said.success, "`{line}` failed:\n{}", said.stderr);
        }
    }
    lab
}

#[test]
fn the_other_pages_of_the_guide() {
    let pages = files_under(&root().join("docs/guide"));
    let has_own_test = |page: &&PathBuf| {
        ["molecules.md", "tables.md", "matrices.md"].iter().any(|name| page.ends_with(name))
    };
    let labs =
        Vec::from_iter(pages.iter().filter(|page| !has_own_test(page)).map(|page| follow(page)));
    assert!(labs.iter().filter(|lab| lab.path(MODEL).exists()).count() >= 4);
}

/// Follows a page, and then predicts with its model.
fn predictions_after(page: &str, new_graphs: &str) -> Vec<Value> {
    let lab = follow(&root().join("docs/guide").join(page));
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
