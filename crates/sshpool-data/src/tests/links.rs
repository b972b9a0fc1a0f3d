//! Directions, loops and parallel edges.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use serde_json::json;

use super::*;

fn keeping([directed, self_loops, parallel_edges]: [bool; 3]) -> DataConfig {
    DataConfig { directed, self_loops, parallel_edges, ..DataConfig::default() }
}

/// 0 → 1 twice, 1 → 0, 2 → 1, and a loop at 2, in each format that can hold them.
fn in_every_format() -> Vec<Vec<(&'static str, String)>> {
    let arcs = [(0, 1, 1.5), (0, 1, 2.5), (1, 0, 5.0), (2, 1, 7.5), (2, 2, 9.5)];
    let each = |line: fn(u32, u32, f64) -> String, between: &str| {
        arcs.map(|(a, b, w)| line(a, b, w)).join(between)
    };
    let graphml = format!(
        r#"<graphml><key id="w" for="edge" attr.name="w" attr.type="double"/><graph edgedefault="directed">
        <node id="0"/><node id="1"/><node id="2"/>{}</graph></graphml>"#,
        each(
            |a, b, w| format!(r#"<edge source="{a}" target="{b}"><data key="w">{w}</data></edge>"#),
            ""
        )
    );
    let node_link = format!(
        r#"{{"directed":true,"multigraph":true,"nodes":[{{"id":0}},{{"id":1}},{{"id":2}}],"links":[{}]}}"#,
        each(|a, b, w| format!(r#"{{"source":{a},"target":{b},"w":{w}}}"#), ",")
    );
    let weights = || each(|_, _, w| w.to_string(), "\n");
    vec![
        vec![(
            "g.jsonl",
            r#"{"edge_index":[[0,0,1,2,2],[1,1,0,1,2]],"edge_weight":[1.5,2.5,5,7.5,9.5]}"#.into(),
        )],
        vec![(
            "edges.csv",
            format!("graph,source,target,w\n{}", each(|a, b, w| format!("g,{a},{b},{w}"), "\n")),
        )],
        vec![("g.graphml", graphml)],
        vec![("g.json", node_link)],
        vec![
            ("X_A.txt", each(|a, b, _| format!("{}, {}", a + 1, b + 1), "\n")),
            ("X_graph_indicator.txt", "1\n1\n1".into()),
            ("X_edge_attributes.txt", weights()),
        ],
        vec![
            ("raw/edge.csv", each(|a, b, _| format!("{a},{b}"), "\n")),
            ("raw/num-node-list.csv", "3".into()),
            ("raw/num-edge-list.csv", "5".into()),
            ("raw/edge-feat.csv", weights()),
        ],
    ]
}

#[test]
fn each_setting_keeps_its_own_part_in_every_format() {
    let check = |keep: [bool; 3], edges: &[(u32, u32)], weights: &str| {
        for files in in_every_format() {
            let dataset = open_with(&files, &keeping(keep)).unwrap();
            assert_eq!(kept_edges(&dataset, 0), edges, "{} {keep:?}", files[0].0);
            assert!(columns(&dataset, Side::Edge)[0].ends_with(weights), "{} {keep:?}", files[0].0);
            assert_eq!(super::edges(&dataset, 0), [(0, 1), (1, 2)]);
        }
    };
    check([false; 3], &[(0, 1), (1, 2)], ": 3|7.5");
    check([true, false, false], &[(0, 1), (1, 0), (2, 1)], ": 2|5|7.5");
    check([false, true, false], &[(0, 1), (1, 2), (2, 2)], ": 3|7.5|9.5");
    check([false, false, true], &[(0, 1), (0, 1), (0, 1), (1, 2)], ": 1.5|2.5|5|7.5");
    check([true; 3], &[(0, 1), (0, 1), (1, 0), (2, 1), (2, 2)], ": 1.5|2.5|5|7.5|9.5");
}

#[test]
fn one_line_names_the_key_for_each_loss() {
    let files = &in_every_format()[0];
    let said = |keep| open_with(files, &keeping(keep)).unwrap().warnings().join("\n");
    let keys = ["data.directed", "data.self_loops", "data.parallel_edges"];
    assert!(said([false; 3]).lines().any(|line| keys.iter().all(|key| line.contains(key))));
    for (at, key) in keys.iter().enumerate() {
        assert!(!said(std::array::from_fn(|own| own == at)).contains(key), "{key}");
    }
    let audit = Audit::new(&open(files), None);
    assert_eq!(Vec::from_iter(audit.suggestions.iter().map(|one| one.key)), keys);
}

#[test]
fn an_edge_in_both_directions_is_one_edge_and_no_loss() {
    let line = r#"{"y":0,"edge_index":[[0,1,0,1],[1,0,1,0]],"edge_labels":["a","b","b","a"]}"#;
    let dataset = open_with(&[("g.jsonl", line)], &keeping([false, false, true])).unwrap();
    assert_eq!(columns(&dataset, Side::Edge), ["edge_labels.0 categorical: a|b"]);
    assert_eq!(dataset.warnings(), [""; 0]);
    assert_eq!(jsonl(r#"{"y":0,"edge_index":[[0,1],[1,0]]}"#).warnings(), [""; 0]);
    assert_eq!(jsonl(r#"{"y":0,"edges":[[1,0]]}"#).warnings(), [""; 0]);
    assert_says(jsonl(r#"{"edges":[[1,0]],"directed":true}"#).warnings(), "data.directed");
    assert_says(&Audit::new(&open(&in_every_format()[4]), None).hints, "data.directed");
}

#[test]
fn neither_the_order_of_edges_nor_a_conversion_changes_the_graphs() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for round in 0..80 {
        let config = keeping([1, 2, 4].map(|bit| round & bit > 0));
        let mut draw = || [5, 5, 3].map(|bound| random.random_range(0..bound));
        let mut listed: Vec<[u32; 3]> = (0..12).map(|_| draw()).collect();
        let read = |listed: &[[u32; 3]]| {
            let (edges, labels): (Vec<_>, Vec<_>) =
                listed.iter().map(|&[a, b, label]| ([a, b], label)).unzip();
            let line = json!({ "y": 1, "num_nodes": 5, "edges": edges, "edge_labels": labels });
            open_with(&[("g.jsonl", line.to_string())], &config).unwrap()
        };
        let dataset = read(&listed);
        listed.shuffle(&mut random);
        assert_eq!(read(&listed).fingerprint(), dataset.fingerprint());

        let (mut lines, scratch) = (Vec::new(), tempfile::tempdir().unwrap());
        let tu = scratch.path().join("X");
        write_jsonl(&dataset, &mut lines).unwrap();
        write_tu(&dataset, &tu).unwrap();
        for back in [open_with(&[("g.jsonl", lines)], &config), Dataset::open(&tu, &config)] {
            assert_eq!(back.unwrap().fingerprint(), dataset.fingerprint(), "{config:?}");
        }
    }
}

#[test]
fn the_audit_and_the_digest_tell_directions_apart_but_not_numberings() {
    let stars = r#"{"y":0,"edges":[[0,1],[0,2]]}
        {"y":0,"edges":[[2,1],[2,0]]}
        {"y":1,"edges":[[1,0],[2,0]]}"#;
    for (directed, distinct) in [(false, 1), (true, 2)] {
        let dataset = open_with(&[("g.jsonl", stars)], &keeping([directed, false, false])).unwrap();
        assert_eq!(Audit::new(&dataset, None).distinct_graphs, distinct);
        let encoder = FeatureEncoder::fit(&dataset, &[0], &FeatureConfig::default()).unwrap();
        let digests = Vec::from_iter(
            encoder.encode(&dataset).unwrap().graphs.iter().map(EncodedGraph::digest),
        );
        assert_eq!([digests[0] == digests[1], digests[0] == digests[2]], [true, !directed]);
        if directed {
            assert_fails(encoder.encode(&jsonl(stars)), &["data.directed = true"]);
        }
    }
}
