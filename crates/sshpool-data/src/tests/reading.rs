//! What holds for every format, and the inputs that break other readers of TU files.

use super::*;

/// A path of three nodes and a lone node; then an edge and a lone node.
const TU: [(&str, &str); 3] = [
    ("T_A.txt", "1, 2\n2, 3\n5, 6\n"),
    ("T_graph_indicator.txt", "1\n1\n1\n1\n2\n2\n2\n"),
    ("T_graph_labels.txt", "-1\n1\n"),
];

/// Later files replace earlier ones of their name.
fn tu<'a>(changes: &Texts<'a>) -> Vec<(&'a str, &'a str)> {
    [&TU, changes].concat()
}

#[test]
fn edge_lists_in_any_form_give_the_same_graphs() {
    let lists = [
        "1, 2\n2, 3\n5, 6\n",
        "1,2\n2,1\n2,3\n3,2\n5,6\n6,5",
        "1,2\n2,1\n1,2\n2,1\n3,2\n3,2\n6,5\n",
        "6 5\n3\t2\n  1   2 \n\n\n",
        "1;2\n\"2\",\" 3\"\n5,6,\n,\n",
        "1.0e+00 2.0e+00\n2.0,3.0\n5,6\n",
    ];
    for list in lists {
        let dataset = open(&tu(&[("T_A.txt", list)]));
        assert_eq!([edges(&dataset, 0), edges(&dataset, 1)], [vec![(0, 1), (1, 2)], vec![(0, 1)]]);
        assert_eq!(dataset.graphs().iter().map(Graph::node_count).collect::<Vec<_>>(), [4, 3]);
        assert_eq!(dataset.graphs()[1].node_id(0), "5");
        let has_repeats = list == lists[2];
        assert_eq!(dataset.warnings().len(), usize::from(has_repeats), "{:?}", dataset.warnings());
    }
}

#[test]
fn every_example_reads_the_same_however_it_is_saved() {
    let saves: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("{text}\n\n").into(),
        |text| text.trim_end().into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| {
            let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            packed.write_all(text.as_bytes()).unwrap();
            packed.finish().unwrap()
        },
    ];
    for name in EXAMPLES {
        let files = example_files(name);
        let clean = open(&files);
        assert_eq!(clean.warnings(), [""; 0], "{name}");
        for (way, save) in saves.iter().enumerate() {
            let suffix = if way == saves.len() - 1 { ".gz" } else { "" };
            let saved = |(name, bytes): &(String, Vec<u8>)| {
                (format!("{name}{suffix}"), save(str::from_utf8(bytes).unwrap()))
            };
            let saved: Contents = files.iter().map(saved).collect();
            for dataset in [open(&saved), open(&[("all.zip", zipped(&saved))])] {
                assert_eq!(dataset.fingerprint(), clean.fingerprint(), "{name}, way {way}");
                assert_eq!(ids(&dataset), ids(&clean));
            }
        }
    }
}

#[test]
fn the_examples_hold_the_same_graphs() {
    let read = |name| Dataset::open(&example(name), &DataConfig::default()).unwrap();
    let reference = read("rings.jsonl");
    assert_eq!(edges(&reference, 1), [(0, 1), (0, 2), (1, 2)]);
    for name in ["tu", "tables", "tu/RINGS_A.txt", "tables/graphs.csv"] {
        assert_eq!(read(name).fingerprint(), reference.fingerprint(), "{name}");
    }
    assert_ne!(read("dgcnn.txt").fingerprint(), reference.fingerprint());
    let config = FeatureConfig { attributes: true, edges: true, ..FeatureConfig::default() };
    for name in EXAMPLES.into_iter().chain(["ogb/raw"]) {
        let config = FeatureConfig { edges: name != "dgcnn.txt", ..config.clone() };
        let encoder = FeatureEncoder::fit(&reference, &reference.usable(), &config).unwrap();
        let dataset = read(name);
        let count = if ["graphml", "node-link"].contains(&name) { 2 } else { 6 };
        let [found, wanted] =
            [&dataset, &reference].map(|data| encoder.encode(data).unwrap().graphs);
        assert_eq!(found, wanted[..count], "{name}");
        assert!((0..count).all(|graph| dataset.class_of(graph) == Some(graph % 2)));
    }
    assert_eq!(read("ogb/raw").graphs()[2].part(), Some(Part::Valid));
    assert_eq!(
        ["ogb/raw", "tu/RINGS_A.txt", "rings.jsonl"].map(|name| read(name).name),
        ["ogb", "RINGS", "rings"]
    );
}

#[test]
fn classes_keep_their_names() {
    let cases = [
        ("-1\n+1", ["-1", "1"]),
        ("10\n7.0", ["7", "10"]),
        ("not active\nactive", ["active", "not active"]),
    ];
    for (labels, classes) in cases {
        assert_eq!(open(&tu(&[("T_graph_labels.txt", labels)])).classes(), classes);
    }
    assert_fails(
        open(&tu(&[("T_graph_labels.txt", "1\n1e0")])).check_trainable(),
        &["only one class"],
    );
}

#[test]
fn a_target_is_picked_among_several() {
    let files = tu(&[("T_graph_labels.txt", "0.5, 3\n1, 7\n")]);
    let target = |target: &str| DataConfig { target: Some(target.into()), ..DataConfig::default() };
    assert_eq!(task_of(&open_with(&files, &target("0")).unwrap()), "regression 0: 0.5|1");
    assert_fails(open_with(&files, &target("2")), &["no target `2`"]);
    assert_eq!(open_with(&files, &target("1")).unwrap().classes(), ["3", "7"]);

    let named: [&Texts; 2] = [
        &[("g.jsonl", r#"{"edges":[[0,1]],"y":0.5,"toxic":"yes"}"#)],
        &[
            ("edges.csv", "graph,source,target\ng,0,1"),
            ("graphs.csv", "graph,label,toxic\ng,0.5,yes"),
        ],
    ];
    for files in named {
        assert_eq!(open_with(files, &target("toxic")).unwrap().classes(), ["yes"]);
        assert_fails(open_with(files, &target("other")), &["`other`"]);
    }
}

#[test]
fn graphs_without_nodes_or_labels_are_counted_and_keep_their_place() {
    let dataset = open(&tu(&[
        ("T_graph_indicator.txt", "1\n1\n1\n1\n3\n3\n3\n"),
        ("T_graph_labels.txt", "a\nb\nc\nd\n"),
    ]));
    assert_eq!(ids(&dataset), ["1", "2", "3", "4"]);
    assert_eq!((dataset.usable(), dataset.classes()), (vec![0, 2], &names(&["a", "c"])[..]));
    assert_says(dataset.warnings(), "2 graphs without nodes");

    let dataset = open(&tu(&[("T_graph_labels.txt", "\n5\n")]));
    assert_eq!(dataset.usable(), [1]);
    assert_says(dataset.warnings(), "1 graph without a label");
}

#[test]
fn the_nodes_of_a_graph_need_not_be_consecutive() {
    let dataset = open(&tu(&[
        ("T_A.txt", "1,3\n4,2\n"),
        ("T_graph_indicator.txt", "2\n1\n2\n1\n1\n"),
        ("T_node_labels.txt", "1\n2\n3\n4\n5\n"),
    ]));
    assert_eq!(columns(&dataset, Side::Node), ["node_labels.0 categorical: 2|4|5|1|3"]);
    assert_eq!([edges(&dataset, 0), edges(&dataset, 1)], [[(0, 1)], [(0, 1)]]);
    assert_eq!(dataset.graphs()[1].node_id(1), "3");
}

#[test]
fn repeated_edges_merge_and_loops_drop() {
    let dataset = open(&tu(&[
        ("T_A.txt", "2,3\n1,2\n2,1\n4,4\n3,2\n"),
        ("T_edge_labels.txt", "3\n10\n9\n0\n3\n"),
        ("T_edge_attributes.txt", " 1e4\n1\n2\n7\n   10000.0\n"),
    ]));
    let merged = ["edge_labels.0 categorical: 9|3", "edge_attr.0 numeric: 1.5|10000"];
    assert_eq!(columns(&dataset, Side::Edge), merged);
    assert_says(dataset.warnings(), "1 self-loop");
    assert_says(dataset.warnings(), "1 edge listed again with values that disagree");
}

#[test]
fn files_are_found_in_any_layout_among_strays() {
    let expected = open(&TU);
    for prefix in ["", "T//", "other name/", "T/raw/", "./T\\"] {
        let mut files: Vec<_> =
            TU.iter().map(|(name, text)| (format!("{prefix}{name}"), *text)).collect();
        let strays =
            ["T_label_readme.txt", "T_old_A.txt", "T_A.txt.bak", "._T_A.txt", "README.txt"];
        files.extend(strays.map(|name| (format!("{prefix}{name}"), "stray")));
        files.extend(TU.map(|(name, _)| (format!("__MACOSX/{name}"), "stray")));
        files.extend(TU.map(|(name, _)| (format!("T/raw_cleaned/{name}"), "stray")));
        assert_eq!(open(&[("x.zip", zipped(&files))]).fingerprint(), expected.fingerprint());
        assert_eq!(open(&files).fingerprint(), expected.fingerprint());
    }
    let two: Vec<_> = ["a", "b"]
        .iter()
        .flat_map(|f| TU.map(|(name, text)| (format!("{f}/{name}"), text)))
        .collect();
    assert_fails(open_with(&two, &DataConfig::default()), &["several data sets", "b/T_A.txt"]);
}

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    let cases = [
        ("T_A.txt", "1,2\r\n\r\n0,1\r\n", ", line 3: there is no node 0"),
        ("T_A.txt", "1,2\n4,5\n", ", line 2: this edge joins two graphs, `1` and `2`"),
        ("T_A.txt", "1,8\n", ", line 1: there is no node 8"),
        ("T_A.txt", "1,2\n3", ", line 2: expected two nodes"),
        ("T_graph_indicator.txt", "0\n", ", line 1: there is no graph 0"),
        ("T_graph_indicator.txt", "1\n9000000\n", ", line 2: graph 9000000 is far beyond"),
        ("T_graph_labels.txt", "1\n", ": it has 1 label, but the other files have 2 graphs"),
        (
            "T_node_labels.txt",
            "1\n2\n",
            ": it ends after 2 lines, but the other files have 7 nodes",
        ),
        ("T_edge_labels.txt", "1\n1\n1\n1\n", ", line 4: there are more lines than the 3 edges"),
        ("T_edge_labels.txt", "1\nNaN\n1\n", ", line 2: `NaN`"),
        ("T_edge_attributes.txt", "1\nnan\n1\n", ", line 2: `nan`"),
        ("T_edge_attributes.txt", "1\n1e300\n1\n", ", line 2: `1e300`"),
        (
            "T_edge_attributes.txt",
            "1,2\n3\n",
            ", line 2: a row of `edge_attr` has 1 value, but earlier rows have 2",
        ),
    ];
    for (file, text, message) in cases {
        assert_refused(&tu(&[(file, text)]), &[&format!("{file}{message}")]);
    }
    assert_refused(&[TU[0], TU[2]], &["T_graph_indicator.txt is missing"]);
    assert_refused(&[("notes.txt", "hello")], &["notes.txt", "no known format", "`hello`"]);
    let (whole, config) = (zipped(&TU), DataConfig::default());
    assert_fails(
        open_with(&[("T.zip", &whole[..whole.len() / 2])], &config),
        &["T.zip", "cut off"],
    );
    assert_fails(
        open_with(&[("edges.csv", b"graph,source,target\ng,caf\xe9,b")], &config),
        &["line 2", "UTF-8"],
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let wide = format!(r#"{{"edges":[],"x":[[{}0]]}}"#, "0,".repeat(20_000));
    let deep = format!(r#"{{"edges":[],"x":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let long_row = format!("graph,source,target\n\"{}", "a".repeat(17 << 20));
    let cases = [
        ("g.jsonl", r#"{"edges":[],"num_nodes":4000000000}"#, "limit of 10000000 nodes"),
        ("g.jsonl", r#"{"edges":[[0,18446744073709551615]]}"#, "limit of 10000000 nodes"),
        ("g.jsonl", &wide, "limit of 20000"),
        ("g.jsonl", &deep, "expected a number"),
        ("g.txt", "1\n99999999999 0\n", "limit of 10000000 nodes"),
        ("g.graphml", &"<a>".repeat(100), "limit of 64"),
        ("edges.csv", &long_row, "limit of 16777216"),
    ];
    for (file, text, message) in cases {
        assert_refused(&[(file, text)], &[message]);
    }
}

#[test]
fn the_manual_states_every_limit() {
    use limits::*;
    let manual = fs::read_to_string(example("../../docs/reference/formats.md")).unwrap();
    for limit in [
        GRAPHS,
        GRAPH_NODES,
        NODES,
        EDGES,
        COLUMNS,
        CELLS,
        TARGETS,
        TARGET_CELLS,
        ONE_HOT,
        LINE,
        ITEMS,
        ROW,
        NESTING,
        UNPACKED,
        FILES,
    ] {
        assert!(manual.contains(&format!("| {} | {} |", limit.most, limit.what)), "{}", limit.what);
    }
}

#[test]
fn a_builder_that_refused_a_graph_gives_no_data_set() {
    let mut builder = DatasetBuilder::new("test");
    assert_fails(builder.add(graph(0, 2, &[(0, 2)])), &["graph 0", "node 2"]);
    assert_fails(builder.finish(), &["could not be added"]);
}
