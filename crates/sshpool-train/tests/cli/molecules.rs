//! From a table of molecules to predictions.

use serde_json::Value;

use crate::support::{Lab, MODEL, assert_holds, list, number, rows};

const TRAIN: &str = "--dataset examples/molecules.csv --epochs 2 --out run";

#[test]
fn a_prediction_repeats_its_smiles_and_does_not_depend_on_the_spelling() {
    let lab = Lab::with_examples();
    lab.ok(TRAIN).mentions(&["task: regression, of the target `logP`", "--group-by scaffold"]);
    let pairs = [
        ["Cc1cc[nH]c1", "N1C=CC(C)=C1"],
        ["[Na+].CC(=O)[O-]", "[O-]C(C)=O.[Na+]"],
        ["C[C@H](O)c1ccccn1", "[H]O[C@@]([H])(C)C1=NC=CC=C1"],
    ];
    lab.write("new.smi", pairs.concat().join(" a name\n"));
    let table = rows(&lab.ok(&format!("predict {MODEL} --dataset new.smi")).stdout);
    assert_eq!(table[0], ["graph", "smiles", "prediction"]);
    assert_eq!(table[2][..2], ["1", pairs[0][1]]);
    let values: Vec<f64> = table[1..].iter().map(|row| row[2].parse().unwrap()).collect();
    assert!(values.chunks(2).all(|pair| (pair[0] - pair[1]).abs() < 1e-4), "{values:?}");
    assert!((values[0] - values[2]).abs() > 1e-3);

    // The same molecules give the same predictions from SDF and from their conversion.
    lab.ok("convert --dataset examples/molecules.csv --out graphs.jsonl");
    let first = |file: &str| -> Vec<Value> {
        let found = lab.json(&format!("predict {MODEL} --dataset {file}"));
        list(&found["predictions"])[..3].iter().map(|row| row["prediction"].clone()).collect()
    };
    assert_eq!(first("examples/molecules.sdf"), first("examples/molecules.csv"));
    assert_eq!(first("graphs.jsonl"), first("examples/molecules.csv"));
}

#[test]
fn a_bad_molecule_stops_a_prediction_or_costs_only_its_row() {
    let lab = Lab::with_examples();
    lab.ok(TRAIN);
    lab.write("new.csv", "id,SMILES\na,C1CC\nb,CCO\nc,=SUM(1)\n");
    let predict = format!("predict {MODEL} --dataset new.csv");
    assert!(lab.fails(&predict, &["new.csv, line 2", "character 2", "ring"]).stdout.is_empty());
    let said = lab.ok(&format!("{predict} --skip-bad"));
    said.mentions(&["line 4", "2 of the graphs could not be read"]);
    let table = rows(&said.stdout);
    assert_eq!([&table[1][..], &table[3][..]], [["a", "C1CC", ""], ["c", "'=SUM(1)", ""]]);
    assert!(table[2][2].parse::<f64>().is_ok());
}

#[test]
fn molecules_get_their_own_settings_beneath_the_users() {
    let lab = Lab::with_examples();
    lab.ok("convert --dataset examples/molecules.csv --out graphs.jsonl");
    let width = |options: &str| {
        lab.ok(&format!("--epochs 1 --out run --force {options}"));
        let config: toml::Table = lab.text("run/config.toml").parse().unwrap();
        config["model"]["width"].as_integer().unwrap()
    };
    assert!(width("--dataset examples/molecules.csv") > width("--dataset graphs.jsonl"));
    assert_eq!(width("--dataset examples/molecules.csv --set model.width=5"), 5);
    assert_eq!(width("--dataset examples/molecules.csv --set kinds.molecules.model.width=7"), 7);
    let said = lab.fails("--set kinds.molecule.model.width=7", &["molecule"]);
    assert_holds(&said.stderr, &["molecules"]);
}

/// The example molecules with two targets, whose columns have these names.
fn with_two_targets(lab: &Lab, file: &str, names: [&str; 2], value: fn(&str, f64) -> f64) {
    let mut table = format!("smiles,{}\n", names.join(","));
    for row in &rows(&lab.text("examples/molecules.csv"))[1..] {
        let [first, second] = names.map(|name| value(name, row[2].parse().unwrap()));
        table += &format!("{},{first},{second}\n", row[1]);
    }
    lab.write(file, table);
}

#[test]
fn targets_go_by_their_names_and_get_new_scales_where_the_old_are_far_off() {
    let lab = Lab::with_examples();
    let signed = |name: &str, value: f64| if name == "a" { value } else { -value };
    with_two_targets(&lab, "ab.csv", ["a", "b"], signed);
    with_two_targets(&lab, "ba.csv", ["b", "a"], signed);
    with_two_targets(&lab, "far.csv", ["a", "b"], |_, value| 100.0 * value + 4000.5);
    lab.ok("--dataset ab.csv --epochs 5 --model gin --out run");
    let go_on = |file: &str| {
        lab.json(&format!(
            "--dataset {file} --init {MODEL} --epochs 1 --out more --force --splits fold.json"
        ))
    };
    lab.write_fold("fold.json", [0..200, 200..220, 220..240]);
    assert_eq!(go_on("ab.csv")["test"], go_on("ba.csv")["test"]);
    assert!(number(&go_on("far.csv")["test"]["rmse"]) < 1000.0);

    let score = |options: &str| {
        let said = lab.ok(&format!("predict {MODEL} --dataset ab.csv {options}"));
        said.stderr.lines().find(|line| line.contains("RMSE")).unwrap().to_owned()
    };
    assert_eq!(score("--target b --target a"), score(""));
    assert_ne!(score("--target b"), score("--target a"));

    with_two_targets(&lab, "fine.csv", ["a", "b"], |_, value| 1e9 + value);
    lab.ok("--dataset fine.csv --model wlsk --out fine").mentions(&["seven digits", "`a`, `b`"]);
}

#[test]
fn predictions_keep_the_blank_rows_of_a_table() {
    let lab = Lab::with_examples();
    lab.ok(&format!("{TRAIN} --group-by smiles"));
    lab.write("new.csv", "smiles\nCCO\n\"\"\nCCC\n\"\"\n");
    let table = rows(&lab.ok(&format!("predict {MODEL} --dataset new.csv")).stdout);
    assert_eq!(table.len(), 4);
    assert_eq!([&table[2][..], &table[3][..2]], [&["1", "", ""][..], &["2", "CCC"]]);
}

#[test]
fn a_study_says_why_a_rare_class_leaves_it_without_a_score() {
    let lab = Lab::new();
    let row = |at: usize| format!("{},{}\n", "C".repeat(at + 1), u8::from(at < 2));
    lab.write("rare.csv", format!("smiles,active\n{}", String::from_iter((0..40).map(row))));
    let said = lab.ok("cv --dataset rare.csv --model gin --epochs 1 --folds 4 --out study");
    assert_holds(&said.stdout, &["A dash", "fewer --folds"]);
}
