//! Numeric targets: the task that they make, in every format, and their scores.

use serde_json::{Value, json};

use super::*;

/// JSON Lines of one-node graphs, with these values of `y`.
fn with_y(values: &[&str], table: Value) -> Result<Dataset> {
    let line = |y| format!("{{\"edges\":[],\"num_nodes\":1,\"y\":{y}}}\n");
    open_with(&[("g.jsonl", String::from_iter(values.iter().map(line)))], &config(table))
}

#[test]
fn the_values_decide_the_task_unless_it_is_given() {
    let cases: [(&[&str], Value, &str); 12] = [
        (&["1", "2.5", "null"], json!({}), "regression y: 1|2.5|_"),
        (&["[[0.5]]", "[NaN]"], json!({}), "regression y: 0.5|_"),
        (&["1", "7"], json!({}), "multiclass : |"),
        (&[r#""1.5""#, r#""2.10""#], json!({}), "multiclass : |"),
        (&["[0,1]", "[null,1.0]", "[true,NaN]"], json!({}), "multilabel 0 1: 0 1|_ 1|1 _"),
        (&["[null,null]", "[0,2]", "[1,0]"], json!({}), "regression 0 1: _ _|0 2|1 0"),
        (&["1", "7"], json!({ "task": "regression" }), "regression y: 1|7"),
        (&[r#""1.5""#], json!({ "task": "regression" }), "regression y: 1.5"),
        (&["[0,1]"], json!({ "task": "regression" }), "regression 0 1: 0 1"),
        (&["0", "1"], json!({ "task": "multilabel" }), "multilabel y: 0|1"),
        (&["1.5", "2"], json!({ "task": "multiclass" }), "multiclass : |"),
        (&["[1,9.5,0]"], json!({ "targets": ["2", "0"] }), "multilabel 2 0: 0 1"),
    ];
    for (values, table, expected) in cases {
        assert_eq!(task_of(&with_y(values, table).unwrap()), expected, "{values:?}");
    }
    assert_eq!(with_y(&["[0,1]", "[null,null]", "[1,null]"], json!({})).unwrap().usable(), [0, 2]);
}

#[test]
fn a_value_that_does_not_suit_the_task_is_named_with_its_line() {
    let cases: [(&[&str], Value, &[&str]); 7] = [
        (&["1.5", r#""<5""#], json!({}), &["line 2", "`<5`", "not a number"]),
        (&[r#""1.5""#, "2.5"], json!({}), &["line 1", "is a string", "--task"]),
        (&["1.5", "1e999"], json!({}), &["line 2", "`1e999`"]),
        (&["[0,1]", "[1,2]"], json!({ "task": "multilabel" }), &["line 2", "`2`", "0 or 1"]),
        (&["[0,1]", "[1]"], json!({}), &["line 2", "1 target, but earlier ones have 2"]),
        (&["[0,1]"], json!({ "task": "multiclass" }), &["several targets", "--target"]),
        (&["[0,1]"], json!({ "targets": ["0", "0"] }), &["`0` is named twice"]),
    ];
    for (values, table, parts) in cases {
        assert_fails(with_y(values, table), parts);
    }
}

#[test]
fn every_format_holds_numbers_with_blanks() {
    let tu = |name, text| vec![("T_A.txt", ""), ("T_graph_indicator.txt", "1\n2\n"), (name, text)];
    let graphml = |data: &str| {
        let keys = r#"<key id="a" for="graph" attr.name="a" attr.type="double"/>
                      <key id="b" for="graph" attr.name="b" attr.type="double"/>"#;
        format!(r#"<graphml>{keys}<graph>{data}<node id="n"/></graph></graphml>"#)
    };
    let first = graphml(r#"<data key="b">3</data><data key="a">0.5</data>"#);
    let second = graphml(r#"<data key="a">-1</data>"#);
    let unnamed = [
        tu("T_graph_attributes.txt", "0.5, 3\n-1,\n"),
        tu("T_graph_labels.txt", "0.5, 3\n-1, nan\n"),
        vec![
            ("raw/num-node-list.csv", "1\n1\n"),
            ("raw/num-edge-list.csv", "0\n0\n"),
            ("raw/edge.csv", ""),
            ("raw/graph-label.csv", "0.5,3\n-1,\n"),
            ("mapping/mol.csv", "smiles\nC\nO\n"),
        ],
    ];
    for files in unnamed {
        assert_eq!(task_of(&open(&files)), "regression 0 1: 0.5 3|-1 _", "{files:?}");
    }
    let named: [&Texts; 5] = [
        &[("g.jsonl", "{\"edges\":[],\"b\":3,\"a\":0.5}\n{\"edges\":[],\"a\":-1}")],
        &[("edges.csv", "graph;source;target\n"), ("graphs.csv", "graph;b;a\ng;3;0,5\nh;NA;-1")],
        &[("1.graphml", &first), ("2.graphml", &second)],
        &[
            ("1.json", r#"{"graph":{"a":0.5,"b":3},"nodes":[{"id":0}],"links":[]}"#),
            ("2.json", r#"{"graph":{"a":-1,"b":NaN},"nodes":[{"id":0}],"links":[]}"#),
        ],
        &[("m.csv", "b,smiles,a,c\n3,C,0.5,x\n,O,-1,y")],
    ];
    for files in named {
        let dataset = open_with(files, &config(json!({ "targets": ["a", "b"] }))).unwrap();
        assert_eq!(task_of(&dataset), "regression a b: 0.5 3|-1 _", "{files:?}");
    }
    let dgcnn = open(&[("g.txt", "2\n1 0.5\n0 0\n1 -1\n0 0\n")]);
    assert_eq!(task_of(&dgcnn), "regression y: 0.5|-1");
}

#[test]
fn numbers_survive_both_exports() {
    for values in [
        &["0.25", "null", "1e-9"][..],
        &["[1,null]", "[null,null]", "[0,1]"],
        &["[2.5,null]", "[1,3e9]"],
    ] {
        let (dataset, folder) = (with_y(values, json!({})).unwrap(), tempfile::tempdir().unwrap());
        let mut lines = Vec::new();
        write_jsonl(&dataset, &mut lines).unwrap();
        write_tu(&dataset, &folder.path().join("T")).unwrap();
        let tu = Dataset::open(folder.path(), &DataConfig::default()).unwrap();
        for copy in [open(&[("g.jsonl", lines)]), tu] {
            assert_eq!(
                (task_of(&copy), copy.fingerprint()),
                (task_of(&dataset), dataset.fingerprint())
            );
        }
    }
    let whole = with_y(&["1", "7"], json!({ "task": "regression" })).unwrap();
    assert_says(&write_jsonl(&whole, Vec::new()).unwrap(), "--task regression");
}

#[test]
fn the_fingerprint_covers_each_number() {
    let of = |values| with_y(values, json!({})).unwrap().fingerprint().to_owned();
    assert_ne!(of(&["0.5", "1.5"]), of(&["0.5", "2.5"]));
}

/// `expected` has scikit-learn's values for each target, on the graphs where that is measured.
#[track_caller]
fn check_scores(
    values: &[&str],
    predictions: &[[f32; 2]],
    expected: &[(Metric, [f64; 2])],
) -> Scores {
    let dataset = with_y(values, json!({})).unwrap();
    let task = dataset.task();
    let targets = dataset.graphs().iter().filter_map(|graph| task.target(graph).unwrap());
    let predictions = Vec::from_iter(predictions.iter().map(|row| row.to_vec()));
    let scores = task.scores(&Vec::from_iter(targets), &predictions);
    for &(metric, [first, second]) in expected {
        let found = [
            scores.targets[0].value(metric),
            scores.targets[1].value(metric),
            scores.value(metric),
        ];
        for (found, expected) in found.into_iter().zip([first, second, (first + second) / 2.0]) {
            assert!((found.unwrap() / expected - 1.0).abs() < 1e-9, "{metric}: {found:?}");
        }
    }
    scores
}

#[test]
fn scores_of_numbers_match_scikit_learn() {
    check_scores(
        &["[1.5,2e6]", "[-0.25,null]", "[3,5e6]", "[null,-1e6]", "[0.5,0]"],
        &[[1.0, 2.5e6], [0.0, 9.0], [2.0, 4e6], [7.0, -2e6], [0.75, 1e6]],
        &[
            (Metric::Rmse, [0.5863019699779287, 901387.8188659974]),
            (Metric::Mae, [0.5, 875000.0]),
            (Metric::R2, [0.7678100263852243, 0.8452380952380952]),
        ],
    );
}

#[test]
fn scores_of_labels_match_scikit_learn() {
    check_scores(
        &["[1,0]", "[0,null]", "[1,1]", "[0,0]", "[null,1]", "[0,0]"],
        &[[0.5, 0.25], [0.5, 0.9], [0.75, 0.125], [0.25, 0.5], [0.1, 0.75], [0.875, 0.125]],
        &[(Metric::Auc, [0.5833333333333334, 0.5833333333333333]), (Metric::Ap, [0.5, 0.7])],
    );
}

#[test]
fn a_target_with_one_class_is_left_out_of_the_mean() {
    let scores = check_scores(&["[1,0]", "[0,0]"], &[[0.9, 0.9], [0.1, 0.1]], &[]);
    assert_eq!([scores.auc, scores.ap, scores.targets[1].auc], [Some(1.0), Some(1.0), None]);
}

#[test]
fn only_training_graphs_scale_the_targets() {
    let dataset = with_y(&["1.5", "5.5", "1e9"], json!({})).unwrap();
    let task = dataset.numeric_task(&[0, 1]).unwrap().boxed();
    assert_eq!([task.decode(&[0.0]), task.decode(&[1.0])], [[3.5], [5.5]]);
}

#[test]
fn any_column_can_be_the_group() {
    let line = |site: usize| {
        format!("{{\"edges\":[],\"num_nodes\":1,\"y\":{site}.5,\"site\":{}}}\n", site / 3)
    };
    let files = [("g.jsonl", String::from_iter((0..60).map(line)))];
    let dataset = open_with(&files, &config(json!({ "group_by": "site" }))).unwrap();
    let split = &Folds::holdout(&dataset, 0).unwrap().splits[0];
    assert_eq!([split.train.len(), split.valid.len(), split.test.len()], [48, 6, 6]);
    assert!(split.test.chunks(3).all(|site| site[0] % 3 == 0 && site[2] == site[0] + 2));
    for missing in ["batch", "scaffold"] {
        assert_fails(
            open_with(&files, &config(json!({ "group_by": missing }))),
            &[missing, "--group-by"],
        );
    }
}

#[test]
fn a_bad_line_can_be_skipped_without_a_trace() {
    let good = r#"{"edges":[[0,1]],"x":[1,2],"y":0.5}"#;
    let lines = [good, r#"{"id":"b","edges":[[0,1]],"x":[1,"z"],"y":[1,2]}"#, "{", good].join("\n");
    let dataset = open_with(&[("g.jsonl", lines)], &config(json!({ "skip_bad": true }))).unwrap();
    assert_eq!((ids(&dataset), dataset.usable()), (vec!["0", "b", "2", "3"], vec![0, 3]));
    assert_eq!(columns(&dataset, Side::Node), ["node_feat.0 numeric: 1|2|1|2"]);
    assert_says(dataset.warnings(), "line 3");
    assert_says(dataset.warnings(), "2 graphs that could not be read");
}
