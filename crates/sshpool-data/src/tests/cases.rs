//! Files as other tools write them, which are easy to misread: `datasets/cases`, and their kin.

use super::*;

fn case_with(name: &str, config: &DataConfig) -> Result<Dataset> {
    Dataset::open(&example("../cases").join(name), config)
}

#[track_caller]
fn case(name: &str) -> Dataset {
    case_with(name, &DataConfig::default()).unwrap()
}

fn with_target(target: &str) -> DataConfig {
    DataConfig { target: Some(target.into()), ..DataConfig::default() }
}

fn labels(dataset: &Dataset) -> Vec<&str> {
    dataset.graphs().iter().map(|graph| graph.label().unwrap_or("-")).collect()
}

fn parts(dataset: &Dataset) -> Vec<&str> {
    dataset.graphs().iter().map(|graph| graph.part().map_or("-", Part::name)).collect()
}

#[test]
fn each_folder_keeps_its_own_labels() {
    let dataset = case("graphml-subfolders");
    assert_eq!(ids(&dataset), ["test/0", "test/1", "train/0", "train/1"]);
    assert_eq!(labels(&dataset), ["b", "b", "a", "a"]);
    assert_eq!(parts(&dataset), ["test", "test", "train", "train"]);

    let graph = r#"{"nodes": [{"id": 0}], "links": []}"#;
    let files = [("x/0.json", graph), ("y/0.json", graph), ("graphs.csv", "graph,label\n0,a\n")];
    assert_refused(&files, &["graphs.csv, line 2", "several graphs are named `0`"]);
}

#[test]
fn files_named_after_the_parts_are_one_data_set() {
    assert_eq!(parts(&case("hf-splits")), ["train", "train", "valid", "valid", "test", "test"]);
    let edges = |graph| format!("graph,source,target\n{graph},0,1\n");
    let tables = open(&[("test/edges.csv", edges("b")), ("train/edges.csv", edges("a"))]);
    assert_eq!((ids(&tables), parts(&tables)), (vec!["a", "b"], vec!["train", "test"]));

    let line = r#"{"edges": [[0, 1]]}"#;
    let versions = [("train.jsonl", line), ("train-old.jsonl", line), ("test.jsonl", line)];
    assert_refused(&versions, &["several data sets"]);
}

#[test]
fn a_truth_value_is_the_same_in_every_format_and_letter_case() {
    let by_id = |name| {
        let dataset = case(name);
        let column = &dataset.columns(Side::Node)[0];
        let describe = |graph: &Graph| {
            let values = Vec::from_iter(graph.rows(Side::Node).map(|row| column.text(row)));
            format!("{:?} {} {values:?}", graph.label(), column.kind())
        };
        let mut graphs = Vec::from_iter(dataset.graphs().iter().map(describe));
        graphs.sort();
        graphs
    };
    assert_eq!(by_id("booleans-tables"), by_id("booleans-graphml.zip"));
    assert_eq!(by_id("booleans-tables"), by_id("booleans-node-link.zip"));
    let mixed = open(&[
        ("edges.csv", "graph,source,target,ring\na,0,1,TRUE\nb,0,1,false\nc,0,1,True\n"),
        ("graphs.csv", "graph,label\na,TRUE\nb,False\nc,true\n"),
    ]);
    assert_eq!(mixed.classes(), ["false", "true"]);
    assert_eq!(columns(&mixed, Side::Edge), ["ring numeric: 1|0|1"]);
}

const CODES: &str = r#"{"y": "0417", "edges": [[0, 1]], "node_labels": ["0417", "417"], "edge_labels": ["07"]}
{"y": "417", "edges": [[0, 1]], "node_labels": ["1.10", "1.1"], "edge_labels": [7]}"#;

#[test]
fn a_quoted_string_is_kept_as_it_is_spelled() {
    assert_says(case("leading-zeros.jsonl.gz").warnings(), "`0417`, `417`");
    assert_eq!(case("class-ec-numbers.jsonl").classes(), ["1.1", "2.10", "3.4"]);
    let dataset = jsonl(CODES);
    let mut exported = Vec::new();
    write_jsonl(&dataset, &mut exported).unwrap();
    for dataset in [dataset, open(&[("again.jsonl", exported)])] {
        assert_eq!(labels(&dataset), ["0417", "417"]);
        assert_eq!(columns(&dataset, Side::Node), ["node_labels.0 categorical: 0417|417|1.10|1.1"]);
        assert_eq!(columns(&dataset, Side::Edge), ["edge_labels.0 categorical: 07|7"]);
    }
}

#[test]
fn a_saved_config_without_a_reading_has_the_first() {
    let config: DataConfig = serde_json::from_str("{}").unwrap();
    let dataset = open_with(&[("g.jsonl", CODES)], &config).unwrap();
    assert_eq!(labels(&dataset), ["417", "417"]);
    assert_eq!(columns(&dataset, Side::Node), ["node_labels.0 categorical: 417|417|1.1|1.1"]);
    assert!(!serde_json::to_string(&config).unwrap().contains("reading"));
}

#[test]
fn labels_that_differ_only_in_letter_case_stay_two_with_a_warning() {
    let dataset = case("tables-case");
    assert_eq!(columns(&dataset, Side::Edge), ["bond categorical: single|Single"]);
    assert_says(dataset.warnings(), "differ only in letter case");
    let classes =
        jsonl("{\"y\": \"Toxic\", \"edges\": [[0, 1]]}\n{\"y\": \"toxic\", \"edges\": [[0, 1]]}");
    assert_says(classes.warnings(), "differ only in letter case");
}

#[test]
fn na_is_no_group_but_is_still_sodium() {
    let dataset = case("tables-group-na");
    assert_eq!(dataset.graphs().iter().filter(|graph| graph.group().is_none()).count(), 24);
    assert_says(dataset.warnings(), "the group `NA`");
    let salt = jsonl(r##"{"group": "#N/A", "edges": [[0, 1]], "node_labels": ["NA", "CL"]}"##);
    assert_eq!(salt.graphs()[0].group(), None);
    assert_eq!(columns(&salt, Side::Node), ["node_labels.0 categorical: NA|CL"]);
}

#[test]
fn a_mark_that_may_part_thousands_is_refused_by_its_cell() {
    let read = case_with("tables-thousands-points", &DataConfig::default());
    assert_fails(read, &["edges.csv, line 3", "`1.200` may be 1200"]);
    let table = |cells: [&str; 2]| {
        format!("graph;source;target;km\ng;a;b;{}\ng;b;c;{}\n", cells[0], cells[1])
    };
    assert_refused(&[("edges.csv", &table(["0.5", "1,200"]))], &["`1,200` may be 1200"]);
    let plain = open(&[("edges.csv", table(["0,5", "1,200"]))]);
    assert_eq!(columns(&plain, Side::Edge), ["km numeric: 0.5|1.2"]);
}

#[test]
fn odd_tu_files_say_what_they_are() {
    assert_says(case("tu-restarted-ids").warnings(), "seem to restart");
    assert_fails(case_with("tu-temporal", &DataConfig::default()), &["X_node_labels", "temporal"]);

    let name = "tu-class-in-graph-attributes";
    assert_fails(case(name).check_trainable(), &["--target graph_attributes.0"]);
    for target in ["graph_attributes.0", "0"] {
        assert_eq!(case_with(name, &with_target(target)).unwrap().classes(), ["1", "2"]);
    }
}

#[test]
fn graphml_columns_are_read_as_their_writers_meant_them() {
    let cases: [(&str, &[&str], &[&str]); 7] = [
        ("nx-named-key-ids", &["weight numeric: 10|20|30"], &["weight numeric: 2.5|7.5"]),
        ("neo4j-same-id", &["level categorical: high|low|low"], &["level numeric: 10|250"]),
        ("neo4j-list", &["emb.0 numeric: 0.1|0.3", "emb.1 numeric: 0.2|0.4"], &[]),
        ("graph-tool-vector", &["_pos.0 numeric: 0.5|-2.5", "_pos.1 numeric: 1.25|3"], &[]),
        (
            "graph-tool-vector-exponent",
            &["_pos.0 numeric: 0.5|-0.000025", "_pos.1 numeric: 1.25|3"],
            &[],
        ),
        ("nx-vector-as-string", &["feat.0 numeric: 0|0.5|1", "feat.1 numeric: 1.5|1.5|1.5"], &[]),
        ("graph-tool-hex", &["mass numeric: 1.5|2.5"], &[]),
    ];
    for (name, nodes, edges) in cases {
        let dataset = case(&format!("{name}.graphml"));
        assert_eq!(columns(&dataset, Side::Node), nodes, "{name}");
        assert_eq!(columns(&dataset, Side::Edge), edges, "{name}");
    }
}

#[test]
fn igraphs_names_are_ids_and_its_gzipped_files_are_read() {
    for dataset in [case("igraph"), case("graphmlz")] {
        let names = Vec::from_iter(dataset.columns(Side::Node).iter().map(|c| c.name.as_str()));
        assert_eq!((names, dataset.graphs().len()), (vec!["m", "b"], 2));
        assert_ne!(dataset.graphs()[0].node_id(0), "n0");
    }
    let config = DataConfig { categorical: names(&["name"]), ..DataConfig::default() };
    assert_eq!(case_with("igraph", &config).unwrap().columns(Side::Node)[0].name, "name");
}

#[test]
fn node_link_edges_follow_the_ids_under_any_key_and_never_guess() {
    let dataset = case("nodelink-name-key.json");
    assert_eq!(columns(&dataset, Side::Node), ["el categorical: O|C|N"]);
    assert_eq!(edges(&dataset, 0), [(1, 2)]);
    let unclear = r#"{"nodes": [{"rank": 1}, {"rank": 0}], "links": [{"source": 0, "target": 1}]}"#;
    assert_refused(&[("g.json", unclear)], &["either their positions or their `rank`"]);
}

#[test]
fn pythons_nan_is_a_blank_or_a_missing_target() {
    assert_says(case("nodelink-nan.json").warnings(), "1 blank cell in the edge columns `w`");
    let dataset = case_with("pyg-multitask-nan.jsonl", &with_target("0")).unwrap();
    assert_eq!((dataset.graphs().len(), dataset.usable().len()), (3, 2));
}

#[test]
fn database_ids_as_node_numbers_are_noticed() {
    assert_says(case("raw-ids.jsonl").warnings(), "graph `12` has 10000000 nodes but only 1 edge");
}

#[test]
fn outliers_do_not_flatten_a_column_of_nodes_or_edges() {
    let value = |at: usize| if at == 0 { 1e12 } else { [10.0, 1000.0][at % 2] + at as f64 };
    let dataset = built((0..40).map(|at| NewGraph {
        node_attributes: vec![vec![value(at)]; 2],
        edge_attributes: vec![vec![value(at)]],
        ..graph(at % 2, 2, &[(0, 1)])
    }));
    let gaps = |scaling| {
        let degree = DegreeOneHot::Never;
        let config =
            FeatureConfig { attributes: true, edges: true, degree, scaling, ..Default::default() };
        let encoder = FeatureEncoder::fit(&dataset, &dataset.usable(), &config).unwrap();
        let graphs = encoder.encode(&dataset).unwrap().graphs;
        let first =
            |at: usize| [graphs[at].nodes.values[0], graphs[at].arcs.as_ref().unwrap().values[0]];
        [first(1)[0] - first(2)[0], first(1)[1] - first(2)[1]]
    };
    assert!(gaps(Scaling::Standard).iter().all(|gap| *gap < 1e-6));
    assert!(gaps(Scaling::Robust).iter().all(|gap| *gap > 0.1), "{:?}", gaps(Scaling::Robust));
}
