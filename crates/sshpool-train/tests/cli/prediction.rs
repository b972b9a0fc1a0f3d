//! `predict`, `embed` and `explain`, on graphs that training never saw.

use serde_json::{Value, json};

use crate::support::{Lab, MODEL, assert_close, assert_holds, list, numbers, rows, toy};

fn apply(command: &str) -> String {
    format!("{command} {MODEL} --dataset new.jsonl")
}

fn pair(labels: [u32; 2]) -> Value {
    json!({ "edges": [[0, 1]], "node_labels": labels, "node_feat": [[1], [2]] })
}

#[test]
fn the_model_file_alone_classifies_one_unlabelled_graph() {
    let (trained, elsewhere) = (Lab::trained(), Lab::new());
    elsewhere.write(MODEL, trained.read(MODEL));
    drop(trained);
    std::fs::remove_file(elsewhere.path("toy.jsonl")).unwrap();
    elsewhere.write_graphs("new.jsonl", &[pair([0, 0])]);
    let said = elsewhere.ok(&apply("predict"));
    let [header, row] = &rows(&said.stdout)[..] else { panic!("{}", said.stdout) };
    assert_eq!(header, &["graph", "prediction", "p_ice", "p_tea"]);
    let [ice, tea] = [2, 3].map(|at| row[at].parse::<f64>().unwrap());
    assert_eq!(row[..2], ["0", if ice >= tea { "ice" } else { "tea" }]);
    assert!((ice + tea - 1.0).abs() < 1e-6);
    assert_eq!(said.stderr, "");
}

#[test]
fn graphs_with_fewer_label_values_are_encoded_as_in_training() {
    let lab = Lab::trained();
    // This one lacks the first label, so one-hot columns made afresh would shift.
    lab.write_graphs("new.jsonl", &toy(60)[1..2]);
    assert_close(
        &lab.probabilities(MODEL, "new.jsonl"),
        &lab.probabilities(MODEL, "toy.jsonl")[1..2],
    );
}

#[test]
fn unseen_labels_and_degrees_warn() {
    let lab = Lab::new();
    lab.ok("--dataset toy.jsonl --epochs 1 --set features.degree=always --out run");
    let star = json!({
        "edges": [[0, 1], [0, 2], [0, 3]], "node_labels": [0, 0, 0, 0], "x": [[1], [1], [1], [1]],
    });
    lab.write_graphs("new.jsonl", &[pair([0, 77]), pair([0, 78]), star]);
    lab.ok(&apply("predict")).mentions(&["warning", "77", "degree"]);
    let found = lab.probabilities(MODEL, "new.jsonl");
    assert_close(&found[..1], &found[1..2]);
}

#[test]
fn another_number_of_attributes_is_an_error_with_both_numbers() {
    let (lab, mut graph) = (Lab::trained(), pair([0, 1]));
    graph["node_feat"] = json!([[1, 2, 3], [4, 5, 6]]);
    lab.write_graphs("new.jsonl", &[graph]);
    for command in ["predict", "embed", "explain"] {
        assert_eq!(lab.fails(&apply(command), &["1 numeric", "have 3"]).stdout, "");
    }
}

#[test]
fn labels_are_scored_unless_one_is_unknown() {
    let (lab, mut graphs) = (Lab::trained(), toy(4));
    lab.write_graphs("new.jsonl", &graphs);
    lab.ok(&apply("predict")).mentions(&["4 labelled graphs", "accuracy"]);
    graphs[3]["y"] = "coffee".into();
    lab.write_graphs("new.jsonl", &graphs);
    let said = lab.ok(&apply("predict"));
    said.mentions(&["no score", "ice, tea", "coffee"]);
    assert!(!said.stderr.contains("accuracy") && rows(&said.stdout).len() == 5);
}

#[test]
fn a_graph_without_nodes_gets_empty_cells() {
    let (lab, empty) = (Lab::trained(), json!({ "edges": [], "num_nodes": 0 }));
    lab.write_graphs("new.jsonl", &[empty.clone(), pair([0, 1]), empty]);
    for command in ["predict", "embed"] {
        let rows = rows(&lab.ok(&apply(command)).stdout);
        assert_eq!(Vec::from_iter(rows.iter().map(|row| &row[0])), ["graph", "0", "1", "2"]);
        assert!(rows[1][1..].iter().chain(&rows[3][1..]).all(String::is_empty));
        assert!(rows[2].len() > 3 && rows[2][2..].iter().all(|cell| cell.parse::<f64>().is_ok()));
    }
    assert!(lab.json(&apply("predict"))["predictions"][0]["prediction"].is_null());
    let vectors = &lab.json(&apply("embed"))["embeddings"];
    assert!(vectors[0]["embedding"].is_null() && numbers(&vectors[1]["embedding"]).len() > 2);
    lab.fails(&apply("explain"), &["no nodes"]);
}

#[test]
fn ids_and_classes_stay_text() {
    let (lab, mut graphs) = (Lab::new(), toy(20));
    let ids = ["=1+1", "a,\"b\"", "@x", "-3", "007", "<script>alert(1)</script>", "né"];
    graphs.iter_mut().zip(ids).for_each(|(graph, id)| graph["id"] = id.into());
    graphs.iter_mut().zip(["=A1", "<b>x"].iter().cycle()).for_each(|(g, y)| g["y"] = json!(y));
    graphs[5]["node_ids"] = json!(["<img src=x>", "b", "c", "d", "e", "f"]);
    lab.write_graphs("new.jsonl", &graphs);
    lab.ok("--dataset new.jsonl --out run --epochs 8 --set train.batch_size=4");

    let rows = rows(&lab.ok(&apply("predict")).stdout);
    let guarded = ["'=1+1", "a,\"b\"", "'@x", "-3", "007", ids[5], "né"];
    assert_eq!(Vec::from_iter(rows[1..8].iter().map(|row| &row[0])), guarded);
    assert_eq!([&rows[1][1], &rows[2][1]], ["'=A1", "<b>x"]);
    let exact = lab.json(&apply("predict"));
    assert_eq!(
        Vec::from_iter(list(&exact["predictions"])[..7].iter().map(|row| &row["graph"])),
        ids
    );

    assert_eq!(lab.json(&apply("explain --graph '=1+1"))["graph"], "=1+1");
    let page = lab.ok(&apply(&format!("explain --graph {}", ids[5]))).stdout;
    assert!(["<script>alert", "<b>x", "<img src"].iter().all(|markup| !page.contains(markup)));
    assert_holds(&page, &["&lt;script&gt;", "&lt;img src=x&gt;"]);
}

#[test]
fn explain_shows_the_prediction_under_the_users_own_node_ids() {
    let lab = Lab::with_examples();
    lab.ok("--dataset examples/tables --epochs 1 --out run");
    let explain = format!("explain {MODEL} --dataset examples/tables --graph");
    let found = lab.json(&format!("{explain} oxirane"));
    assert_eq!(found["node_ids"], json!(["C1", "C2", "O3"]));
    let predicted = lab.probabilities(MODEL, "examples/tables");
    assert_close(&[numbers(&found["probabilities"])], &predicted[1..2]);

    lab.ok(&format!("{explain} oxirane --out page.html"));
    let page = lab.text("page.html");
    assert_holds(&page, &["<svg", "O3"]);
    assert!(!page.contains("src=") && !page.contains("href=\"http"), "the page needs nothing else");
    lab.fails(&format!("{explain} benzene"), &["benzene", "ethanol"]);
}

#[test]
fn every_format_gives_the_same_predictions() {
    let lab = Lab::with_examples();
    lab.ok("convert --dataset examples/tables --out converted.jsonl");
    lab.ok("convert --dataset converted.jsonl --to tu --out converted");
    let whole =
        ["examples/rings.jsonl", "examples/tu", "examples/tables", "converted.jsonl", "converted"];
    // DGCNN text has no edge columns.
    for (training, more) in [
        ("examples/rings.jsonl", ["examples/graphml", "examples/node-link"]),
        ("examples/tables", ["examples/graphml", "examples/node-link"]),
        ("examples/tu --set features.edges=false", ["examples/dgcnn.txt", "examples/graphml"]),
    ] {
        lab.ok(&format!("--dataset {training} --epochs 2 --out run --force"));
        let expected = lab.probabilities(MODEL, whole[0]);
        assert_eq!(expected.len(), 6);
        whole.iter().for_each(|input| assert_close(&lab.probabilities(MODEL, input), &expected));
        for found in more.map(|input| lab.probabilities(MODEL, input)) {
            assert_close(&found, &expected[..found.len()]);
        }
    }
    lab.ok("convert --dataset examples/tables --to tu --out named").mentions(&["warning", "id"]);
}

#[test]
fn a_long_file_keeps_its_order_and_positions() {
    let (lab, graphs) = (Lab::trained(), [pair([0, 0]), pair([1, 1]), pair([0, 2])]);
    lab.write_graphs("new.jsonl", &Vec::from_iter(graphs.iter().cycle().take(9000).cloned()));
    let found = lab.json(&apply("predict"));
    assert_eq!(list(&found["predictions"]).len(), 9000);
    for (at, row) in list(&found["predictions"]).iter().enumerate() {
        assert_eq!(row["graph"], at.to_string());
        let first = &found["predictions"][at % 3];
        assert_close(&[numbers(&row["probabilities"])], &[numbers(&first["probabilities"])]);
    }
}
