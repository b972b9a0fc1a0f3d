//! Graphs from numbers in memory are the graphs that the same numbers give in a file.

use crate::{DataConfig, Dataset, DatasetBuilder, GraphArrays, NewGraph, Result};

const EDGES: [(u32, u32); 2] = [(0, 1), (2, 1)];

fn from_arrays(labels: &[i64], attributes: &[f64]) -> Result<Dataset> {
    let mut builder = DatasetBuilder::new("one");
    builder.add_arrays(&GraphArrays {
        label: Some("a"),
        node_labels: labels,
        node_attributes: attributes,
        edge_labels: &[2, 1],
        edge_attributes: &[0.5, 1e-30],
        ..GraphArrays::new(3, &EDGES)
    })?;
    builder.finish()
}

#[test]
fn arrays_rows_and_a_file_give_one_data_set() {
    // The last two labels are the same as floats.
    let labels = [-7, i64::MAX, i64::MAX - 1];
    let attributes = [0.1, -0.0, 3e38, 1.0 / 3.0, 1e17, -2.5];
    let rows: Vec<Vec<f64>> = attributes.chunks(2).map(Vec::from).collect();

    let folder = tempfile::tempdir().unwrap();
    let line = serde_json::json!({
        "y": "a", "edges": EDGES, "node_labels": labels, "node_feat": rows,
        "edge_labels": [2, 1], "edge_attr": [[0.5], [1e-30]],
    });
    std::fs::write(folder.path().join("one.jsonl"), line.to_string()).unwrap();
    let file = Dataset::open(&folder.path().join("one.jsonl"), &DataConfig::default()).unwrap();
    assert_eq!(from_arrays(&labels, &attributes).unwrap().fingerprint(), file.fingerprint());

    let mut builder = DatasetBuilder::new("one");
    let graph = NewGraph {
        label: Some("a".into()),
        nodes: 3,
        edges: EDGES.into(),
        node_labels: labels.map(|label| vec![label.to_string()]).into(),
        node_attributes: rows,
        edge_labels: vec![vec!["2".into()], vec!["1".into()]],
        edge_attributes: vec![vec![0.5], vec![1e-30]],
        ..NewGraph::default()
    };
    builder.add(graph).unwrap();
    assert_eq!(builder.finish().unwrap().fingerprint(), file.fingerprint());
}

#[test]
fn bad_arrays_are_named() {
    let cases: [(&[f64], &str); 4] = [
        (&[1.0; 4], "4 numbers"),
        (&[1.0, f64::NAN, 1.0], "NaN"),
        (&[1.0, f64::INFINITY, 1.0], "inf"),
        (&[1.0, 1e39, 1.0], "not a finite number"),
    ];
    for (attributes, cause) in cases {
        let message = from_arrays(&[], attributes).unwrap_err().to_string();
        assert!(message.starts_with("graph 0") && message.contains(cause), "{message}");
    }
}
