//! Columns of whole graphs, and the names of nodes.

use serde_json::json;

use super::*;

fn using(names: &[&str]) -> DataConfig {
    config(json!({ "graph_features": names, "reading": 2 }))
}

#[test]
fn every_format_gives_the_columns_that_are_named() {
    let graphml = |age: &str, site: &str| {
        format!(
            r#"<graphml><key id="a" for="graph" attr.name="age" attr.type="double"/>
            <key id="s" for="graph" attr.name="site" attr.type="string"/>
            <graph><data key="a">{age}</data><data key="s">{site}</data><node id="0"/></graph></graphml>"#
        )
    };
    let table = "graph;age;site;other\na;36,5;north;1\nb;;south;2\n";
    let inputs: [&Texts; 6] = [
        &[(
            "g.jsonl",
            "{\"edges\":[],\"age\":36.5,\"site\":\"north\"}\n{\"edges\":[],\"age\":NaN,\"site\":\"south\"}",
        )],
        &[("graphs.csv", table), ("edges.csv", "graph,source,target\n")],
        &[("a.graphml", &graphml("36.5", "north")), ("b.graphml", &graphml("", "south"))],
        &[(
            "g.json",
            r#"[{"graph":{"age":36.5,"site":"north"},"nodes":[{"id":0}],"links":[]},
                         {"graph":{"site":"south"},"nodes":[{"id":0}],"links":[]}]"#,
        )],
        &[("m.csv", "smiles,age,site,logS\nC,36.5,north,0.5\nO,,south,1.5\n")],
        &[("graphs.csv", table), ("a.txt", "0 1\n1 0"), ("b.txt", "0 2\n2 0")],
    ];
    for files in inputs {
        let dataset = open_with(files, &using(&["age", "site"])).unwrap();
        let expected = ["site categorical: north|south", "age numeric: 36.5|"];
        assert_eq!(columns(&dataset, Side::Graph), expected, "{}", files[0].0);
        assert_fails(open_with(files, &using(&["agee"])), &["`agee`", "`age`"]);

        let mut lines = Vec::new();
        write_jsonl(&dataset, &mut lines).unwrap();
        let back = open_with(&[("g.jsonl", lines)], &using(&["age", "site"])).unwrap();
        assert_eq!(columns(&back, Side::Graph), expected);
    }
    let tu = [
        ("X_A.txt", ""),
        ("X_graph_indicator.txt", "1\n2"),
        ("X_graph_attributes.txt", "1.5, 7\n2.5, 8"),
    ];
    let dataset = open_with(&tu, &using(&["graph_attributes.1"])).unwrap();
    assert_eq!(columns(&dataset, Side::Graph), ["graph_attributes.1 numeric: 7|8"]);
}

#[test]
fn a_column_is_no_feature_unasked_and_a_target_never_is() {
    let table = [
        ("graphs.csv", "graph,label,age,note\na,1,30,12%\nb,0,40,NaN\n"),
        ("edges.csv", "graph,source,target\n"),
    ];
    assert_says(open(&table).warnings(), "`age`, `note` (to keep: data.graph_features)");
    assert_eq!(columns(&open(&table), Side::Graph), [""; 0]);
    assert_fails(open_with(&table, &using(&["label"])), &["`label` is a target"]);
    assert_fails(open_with(&table, &using(&["note"])), &["line 2", "12%"]);
}

#[test]
fn the_audit_finds_the_columns_that_give_the_target_away() {
    // The file is sorted by its target, which must not count against a constant or a coarse column.
    let audit = |target: fn(usize) -> f64| {
        let line = |at: usize| {
            let (noise, ward) = (at * 37 % 61, ["a", "b"][at % 2]);
            let copy = format!("seen as {}", target(at).round());
            json!({ "edges": [[0, 1]], "y": target(at), "noise": noise, "ward": ward, "same": 1,
                    "scaled": 3.0 * target(at) + 1.0, "copy": copy })
            .to_string()
                + "\n"
        };
        Audit::new(&jsonl(&String::from_iter((0..60).map(line))), None)
    };
    for target in [|at| f64::from(at < 30), |at| at as f64 / 7.0] {
        let audit = audit(target);
        assert_eq!(audit.leaking_columns, ["copy", "scaled"]);
        assert_says(&audit.warnings, "`copy` gives the target away");
        assert!(
            audit
                .to_string()
                .trim_end()
                .contains(r#"--set 'data.graph_features=["noise","ward"]'"#)
        );
    }
}

#[test]
fn a_name_is_the_same_feature_wherever_its_node_stands() {
    let line = |names: [&str; 2]| {
        json!({ "y": 0, "edges": [[0, 1]], "node_ids": names }).to_string() + "\n"
    };
    let dataset =
        jsonl(&[line(["a", "b"]).repeat(10), line(["b", "a"]), line(["a", "new"])].concat());
    let features = FeatureConfig { node_names: true, ..FeatureConfig::default() };
    let encoder = FeatureEncoder::fit(&dataset, &[0], &features).unwrap();
    let Encoded { graphs, unseen } = encoder.encode(&dataset).unwrap();
    let rows = [0, 10, 11].map(|graph| graphs[graph].nodes.to_dense());
    assert_eq!(rows, [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 1.0, 0.0], [1.0, 0.0, 0.0, 0.0]]);
    assert_says(&unseen.warnings(), "`new`");

    let bare = jsonl(r#"{"edges":[[0,1]]}"#);
    assert_eq!(encoder.node_names(&bare.graphs()[0]), ["a", "b"]);
    assert_fails(encoder.encode(&jsonl(r#"{"edges":[[0,2]]}"#)), &["3 nodes", "positions"]);
    let unordered = FeatureEncoder::fit(&dataset, &[0, 10], &features).unwrap();
    assert_fails(unordered.encode(&bare), &["no names", "`a`, `b`"]);
}
