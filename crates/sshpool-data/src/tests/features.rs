//! Fitting the encoder, and encoding new graphs with it.

use super::*;

fn everything() -> FeatureConfig {
    FeatureConfig { attributes: true, edges: true, ..FeatureConfig::default() }
}

/// Fits on the first graph alone.
fn fit(dataset: &Dataset, config: &FeatureConfig) -> FeatureEncoder {
    FeatureEncoder::fit(dataset, &[0], config).unwrap()
}

fn node_rows(encoded: &Encoded, graph: usize) -> Vec<Vec<f32>> {
    let nodes = &encoded.graphs[graph].nodes;
    nodes.to_dense().chunks(nodes.width).map(<[f32]>::to_vec).collect()
}

fn predict(encoder: &FeatureEncoder, file: &str, text: &str) -> Result<Encoded> {
    let folder = folder(&[(file, text)]);
    let mut chunks = encoder.read(&folder.path().join(file), &DataConfig::default())?;
    encoder.encode(&chunks.next().unwrap()?)
}

#[test]
fn labels_are_one_hot_over_the_training_values_of_each_column() {
    let dataset = jsonl(
        r#"{"edges":[],"node_labels":[[1000000,"b"],[0,"a"],[20,"a"]]}
           {"edges":[],"node_labels":[[20,"new"]]}"#,
    );
    let encoded = fit(&dataset, &FeatureConfig::default()).encode(&dataset).unwrap();
    assert_eq!(
        node_rows(&encoded, 0),
        [[0., 0., 1., 0., 1.], [1., 0., 0., 1., 0.], [0., 1., 0., 1., 0.]]
    );
    assert_eq!(node_rows(&encoded, 1), [[0., 1., 0., 0., 0.]]);
    let mut unseen = encoded.unseen.clone();
    unseen.merge(encoded.unseen);
    assert_says(
        &unseen.warnings(),
        "`node_labels.1` has 2 values unseen in training, such as `new`",
    );
}

#[test]
fn without_labels_degrees_are_one_hot_and_an_unseen_one_is_the_nearest() {
    let star = |leaves: u32| {
        graph(0, leaves as usize + 1, &(1..=leaves).map(|leaf| (0, leaf)).collect::<Vec<_>>())
    };
    let dataset = built([5, 0, 3, 4, 9].map(star));
    let encoder = fit(&dataset, &FeatureConfig::default());
    assert_eq!(encoder.notes(&dataset), ["node features: 2 one-hot degrees"]);
    let encoded = encoder.encode(&dataset).unwrap();
    assert_eq!(
        encoded.graphs.iter().map(|graph| graph.nodes.columns[0]).collect::<Vec<_>>(),
        [1, 0, 0, 1, 1]
    );
    assert_says(&encoded.unseen.warnings(), "4 nodes with a degree unseen");

    let blind =
        FeatureConfig { structure: vec![Structural::LogDegree], ..everything() }.without_edges();
    assert_eq!(node_rows(&fit(&dataset, &blind).encode(&dataset).unwrap(), 2), [[1.0]; 4]);
    let same_label = open(&[("g.txt", "1\n3 0\n0 1 1\n0 2 0 2\n0 1 1\n")]);
    assert_says(
        &fit(&same_label, &FeatureConfig::default()).notes(&same_label),
        "2 one-hot degrees",
    );
}

#[test]
fn numbers_are_standardised_on_the_training_graphs() {
    let dataset = jsonl(
        r#"{"edges":[],"x":[[1e4,0,7,1700000000.25],[3e4,1,7,1700000000.75]]}
           {"edges":[],"x":[[5e4,null,9,null]]}"#,
    );
    let config = FeatureConfig { degree: DegreeOneHot::Never, ..everything() };
    let encoded = fit(&dataset, &config).encode(&dataset).unwrap();
    assert_eq!(node_rows(&encoded, 0), [[-1., 0., 0., -1.], [1., 1., 0., 1.]]);
    assert_eq!(node_rows(&encoded, 1), [[3., 0.5, 0., 0.]]);
    assert_says(
        &fit(&dataset, &FeatureConfig::default()).notes(&dataset),
        "left unused: `node_feat.0`",
    );
}

#[test]
fn each_arc_has_the_features_of_its_edge() {
    let dataset = jsonl(
        r#"{"edges":[[2,1],[0,1]],"edge_labels":["b","a"],"edge_attr":[4,2]}
           {"edges":[],"num_nodes":1}"#,
    );
    let encoder = fit(&dataset, &everything());
    let arcs = encoder.encode(&dataset).unwrap().graphs[0].arcs.clone().unwrap();
    assert_eq!(
        arcs.to_dense(),
        [[1., 0., -1.], [1., 0., -1.], [0., 1., 1.], [0., 1., 1.]].concat()
    );
    let lone = predict(&encoder, "new.jsonl", r#"{"edges":[],"num_nodes":1}"#).unwrap();
    assert_eq!(
        lone.graphs[0].arcs.as_ref().map(|arcs| (arcs.width, arcs.row_count())),
        Some((3, 0))
    );
}

#[test]
fn another_number_of_attributes_is_an_error_with_both_numbers() {
    let dataset = jsonl(r#"{"edges":[],"x":[[1,2]]}"#);
    for (line, count) in
        [(r#"{"edges":[],"x":[[1,2,3]]}"#, "have 3"), (r#"{"edges":[[0,1]]}"#, "have 0")]
    {
        assert_fails(
            predict(&fit(&dataset, &everything()), "new.jsonl", line),
            &["2 numeric node columns", count],
        );
        assert!(predict(&fit(&dataset, &FeatureConfig::default()), "new.jsonl", line).is_ok());
    }
}

#[test]
fn named_columns_match_by_name_and_keep_the_models_kinds() {
    let dataset = open(&[("edges.csv", "graph,source,target,bond,v\ng,a,b,1,[0]\ng,b,c,ring,[2]")]);
    let encoder = fit(&dataset, &everything());
    let new = |table| predict(&encoder, "edges.csv", table);
    let encoded = new("V,extra,graph,source,target,Bond\n[3],9,g,a,b,1").unwrap();
    assert_eq!(encoded.graphs[0].arcs.as_ref().unwrap().to_dense(), [1., 0., 2., 1., 0., 2.]);
    assert_fails(
        new("graph,source,target,bond,v\ng,a,b,1,[3 4]"),
        &["1 numeric edge column", "have 2"],
    );
    assert_fails(new("graph,source,target,kind,v\ng,a,b,x,[3]"), &["`bond`", "`kind`"]);
}

#[test]
fn overrides_hold_for_the_same_file_and_for_its_export() {
    let text = r#"{"edges":[],"x":[["junk",6,1],[0,8,3]]}"#;
    let config = DataConfig {
        categorical: names(&["node_feat.1"]),
        ignore: names(&["node_feat.0"]),
        ..DataConfig::default()
    };
    let dataset = open_with(&[("g.jsonl", text)], &config).unwrap();
    let encoder = fit(&dataset, &everything());
    let mut export = Vec::new();
    write_jsonl(&dataset, &mut export).unwrap();
    for text in [text, str::from_utf8(&export).unwrap()] {
        assert_eq!(
            node_rows(&predict(&encoder, "new.jsonl", text).unwrap(), 0),
            [[1., 0., -1.], [0., 1., 1.]]
        );
    }
}

#[test]
fn json_lines_comes_in_chunks_with_ids_and_lines_that_keep_counting() {
    let line = "{\"edges\":[[0,1]],\"x\":[1,2]}\n";
    let encoder = fit(&jsonl(line), &everything());
    let folder =
        folder(&[("good.jsonl", line.repeat(2500)), ("bad.jsonl", line.repeat(2500) + "{")]);
    let read = |name| encoder.read(&folder.path().join(name), &DataConfig::default());
    let chunks: Vec<_> = read("good.jsonl").unwrap().map(Result::unwrap).collect();
    assert_eq!(
        chunks.iter().map(|chunk| chunk.graphs().len()).collect::<Vec<_>>(),
        [1024, 1024, 452]
    );
    assert!(chunks.iter().flat_map(ids).eq((0..2500).map(|id| id.to_string())));
    assert!(
        chunks.iter().all(|chunk| encoder.encode(chunk).is_ok() && chunk.warnings().is_empty())
    );
    assert_fails(read("bad.jsonl").unwrap().last().unwrap(), &["line 2501"]);
    assert_fails(read("absent.jsonl"), &["absent.jsonl"]);
}

#[test]
fn a_saved_encoder_comes_back_and_a_damaged_one_is_refused() {
    let dataset = open(&example_files("tables"));
    let config = FeatureConfig {
        degree: DegreeOneHot::Always,
        structure: vec![Structural::NeighbourDegrees],
        ..everything()
    };
    let encoder = fit(&dataset, &config);
    let saved = serde_json::to_string(&encoder).unwrap();
    let load = |text: &str| serde_json::from_str::<FeatureEncoder>(text).unwrap();
    assert_eq!(load(&saved), encoder);
    load(&saved).validate().unwrap();
    for (sound, damaged) in
        [("[1,2]", "[2,1]"), ("neighbour-degrees", "log-size"), (r#"["6","8"]"#, "[]")]
    {
        assert_fails(load(&saved.replace(sound, damaged)).validate(), &["damaged"]);
    }
}

#[test]
fn a_column_of_ids_is_too_wide_to_one_hot() {
    let node_labels = (0..100_001).map(|id| vec![id.to_string()]).collect();
    let dataset = built([NewGraph { node_labels, ..graph(0, 100_001, &[]) }]);
    assert_fails(
        FeatureEncoder::fit(&dataset, &[0], &everything()),
        &["`node_labels.0`", "data.ignore"],
    );
}
