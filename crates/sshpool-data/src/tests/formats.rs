//! What is particular to each format.

use super::*;

#[test]
fn json_lines_counts_nodes_and_takes_other_spellings() {
    let dataset = jsonl(
        r#"{"edge_index":[[0],[1]],"num_nodes":5,"y":[[1]],"id":"first","split":"Val","note":0}
           {"edges":[[0,2.0]],"y":1.0,"group":7}
           {"edge_index":[[],[]],"y":null}"#,
    );
    assert_eq!(dataset.graphs().iter().map(Graph::node_count).collect::<Vec<_>>(), [5, 3, 0]);
    assert_eq!((ids(&dataset), dataset.classes()), (vec!["first", "1", "2"], &names(&["1"])[..]));
    assert_eq!(
        (dataset.graphs()[0].part(), dataset.graphs()[1].group()),
        (Some(Part::Valid), Some("7"))
    );
    assert_says(dataset.warnings(), "not used: `note`");

    let dataset = jsonl(
        r#"{"edges":[[0,1]],"x":[1,null,3],"node_labels":[["a",1],["b",1.0],[null,2]],"edge_weight":[2]}"#,
    );
    let nodes = [
        "node_labels.0 categorical: a|b|",
        "node_labels.1 categorical: 1|1|2",
        "node_feat.0 numeric: 1||3",
    ];
    assert_eq!(columns(&dataset, Side::Node), nodes);
    assert_eq!(columns(&dataset, Side::Edge), ["edge_weight.0 numeric: 2"]);
    assert_says(dataset.warnings(), "2 blank cells");
}

#[test]
fn json_lines_faults() {
    let cases = [
        (r#"{"edge_index":[[0,1],[1,2],[2,0]]}"#, "pairs goes under `edges`"),
        (r#"{"edge_index":[[0,1],[1]]}"#, "2 sources but 1 targets"),
        (r#"{"y":1}"#, "needs `edge_index` or `edges`"),
        (r#"{"edges":[[0,1]],"x":[1]}"#, "names node 1, but the graph has 1 node"),
        (r#"{"edges":[[0,-1]]}"#, "`-1`"),
        (r#"{"edges":[],"x":[NaN]}"#, "`NaN` in column `node_feat.0` is not a finite number"),
        (r#"{"edges":[],"x":[[1,2]]}"#, "2 values, but earlier rows have 1"),
        (r#"{"edges":[[0,1]]}"#, "`node_feat` has 0 rows for 2 nodes"),
        (r#"{"edges":[],"x":[1],"node_labels":[1]}"#, "the graphs before it have none"),
        (r#"{"edges":[],"split":"later"}"#, "not train, valid or test"),
        (r#"{"edges":[],"y":0,"y":1}"#, "occurs twice"),
        (r#"{"edges":[[0,"#, "cut off"),
    ];
    for (line, cause) in cases {
        assert_refused(
            &[("g.jsonl", &format!("{{\"edges\":[],\"x\":[1]}}\n{line}"))],
            &["g.jsonl, line 2", cause],
        );
    }
}

#[test]
fn tables_as_people_and_programs_save_them() {
    let tables = [
        "graph,source,target,w\n3,a,b,0.5\n3,b,007,2\n3,b,7,1\n",
        ",W,Target,SOURCE,Graph\n0,0.5,b,a,3.0\n1,2.0,007,b,3.0\n2,1.0,7.0,b,3.0\n",
        "sep=;\ngraph;source;target;w;\n3;a;b;0,5;\n;;;;\n3;b;007;2;\n3;b;7;1;\n",
        "My edges\n\ngraph\tsource\ttarget\tw\n3\ta\tb\t.5\n3\tb\t007\t2\n3\tb\t7\t1",
        "\"graph\", \"source\", \"target\", \"w\"\n3, \"a\", b, 0.5\ngraph,source,target,w\n3,b,007,2\n3,b,7,1",
    ];
    for table in tables {
        let dataset = open(&[("export.csv", table)]);
        assert_eq!((ids(&dataset), edges(&dataset, 0)), (vec!["3"], vec![(0, 1), (1, 2), (1, 3)]));
        assert_eq!(columns(&dataset, Side::Edge).join("").to_lowercase(), "w numeric: 0.5|2|1");
        assert_eq!(
            (dataset.graphs()[0].node_id(2), dataset.graphs()[0].label()),
            ("007".into(), None)
        );
    }
}

#[test]
fn a_columns_name_its_values_or_the_config_decide_its_kind() {
    let files = [
        ("edges.csv", "graph,source,target\ng,a,b\nh,a,b"),
        ("graphs.csv", "graph,label,source\nh,x,lab"),
        (
            "nodes.csv",
            "graph,node,late,atom,my_label,n,v\n\
            g,a,,[Na+],1,NA,\"[1, 2]\"\nh,a,1,NA,2,5,[3. 4.]\ng,b,2,1,1,6,\nh,b,3,C,1,7,\"[np.float64(5.0), 6]\"",
        ),
    ];
    let dataset = open(&files);
    let expected = [
        "atom categorical: NA|C|[Na+]|1",
        "my_label categorical: 2|1|1|1",
        "late numeric: 1|3||2",
        "n numeric: 5|7||6",
        "v.0 numeric: 3|5|1|",
        "v.1 numeric: 4|6|2|",
    ];
    assert_eq!(columns(&dataset, Side::Node), expected);
    assert_eq!((ids(&dataset), dataset.usable()), (vec!["h", "g"], vec![0]));
    assert_says(dataset.warnings(), "not used: `source`");

    let mut config = DataConfig {
        categorical: names(&["late"]),
        numeric: names(&["MY_label"]),
        ignore: names(&["v", "atom", "n"]),
        ..DataConfig::default()
    };
    let overridden = open_with(&files, &config).unwrap();
    assert_eq!(
        columns(&overridden, Side::Node),
        ["late categorical: 1|3||2", "my_label numeric: 2|1|1|1"]
    );
    config.ignore = names(&["atmo"]);
    assert_fails(open_with(&files, &config), &["`atmo`", "`atom`"]);
}

#[test]
fn table_faults() {
    let table = |row: &str| format!("graph,source,target,w\r\ng,a,b,1\r\n\r\n{row}\r\ng,c,d,2\r\n");
    for cell in ["NaN", "inf", "\"1,200\"", "12%", "#DIV/0!", "１．５"] {
        assert_refused(
            &[("edges.csv", &table(&format!("g,b,c,{cell}")))],
            &["line 4", "not a finite number"],
        );
    }
    let cases = [
        ("g,b,c", "3 cells"),
        ("g,b,c,1,5", "5 cells"),
        ("g,,c,1", "`source` is blank"),
        ("g,b,c,\"1", "never closes"),
        ("g,b,c,[1 2]", "a list of 2"),
    ];
    for (row, cause) in cases {
        assert_refused(&[("edges.csv", &table(row))], &["edges.csv, line 4", cause]);
    }
    assert_says(
        open(&[("edges.csv", table("g,b,c,about 3"))]).warnings(),
        "line 4: column `w` is mostly numbers",
    );
    assert_refused(&[("edges.csv", "graph,from,to\n")], &["must name", "`graph,from,to`"]);
    let edges = ("edges.csv", "graph,source,target\ng,a,b");
    assert_refused(
        &[edges, ("nodes.csv", "graph,node\ng,a")],
        &["line 2", "node `b`", "graph `g`"],
    );
    assert_refused(&[edges, ("nodes.csv", "graph,node\ng,a\ng,a")], &["line 3", "twice"]);
    assert_refused(&[edges, ("graphs.csv", "graph,label\ng,1\ng,2")], &["line 3", "twice"]);
}

#[test]
fn graphml_goes_by_names_and_takes_labels_from_a_table() {
    let file = |kind: &str, size: &str| {
        format!(
            r#"<graphml><key id="{kind}" for="node" attr.name="kind" attr.type="string"><default>1</default></key>
            <key id="{size}" for="all" attr.name="big" attr.type="boolean"/><key id="draw" for="node"/>
            <graph edgedefault="directed"><edge source="a&amp;b" target="c"/>
            <node id="a&amp;b"><data key="{kind}">&lt;&#66;<![CDATA[>]]></data><data key="{size}">True</data></node>
            <node id="c"><data key="draw"><shape/></data><data key="{size}">false</data></node></graph></graphml>"#
        )
    };
    let (first, second) = (file("d0", "d1"), file("d1", "d0"));
    let dataset = open(&[
        ("g10.graphml", &*first),
        ("g2.graphml", &second),
        ("graphs.csv", "graph,label\ng10,x\ng2.graphml,y"),
    ]);
    assert_eq!((ids(&dataset), dataset.class_of(0)), (vec!["g2", "g10"], Some(1)));
    assert_eq!(
        columns(&dataset, Side::Node),
        ["kind categorical: <B>|1|<B>|1", "big numeric: 1|0|1|0"]
    );
    assert_eq!(dataset.graphs()[0].node_id(0), "a&b");
    assert_says(dataset.warnings(), "directed");

    let faults = [
        (first.replace(r#"<node id="c">"#, r#"<node id="d">"#), "node `c`"),
        (first.replace("</graphml>", ""), "cut off"),
        (first.replace("&lt;", "&own;"), "line 4: the entity `own`"),
        (first.replace("<edge ", "<hyperedge "), "line 3: hyperedges"),
    ];
    for (text, cause) in faults {
        assert_refused(&[("g.graphml", &text)], &[cause]);
    }
}

#[test]
fn node_link_of_old_and_new_networkx() {
    let text = r#"{"directed":true,"multigraph":true,"graph":{"y":[2],"name":"n"},
        "nodes":[{"id":[0,0],"pos":[1,2],"mass":"1.5"},{"id":"b","pos":[3,4],"mass":"2"}],
        "links":[{"source":[0,0],"target":"b","key":0,"weight":1},
                 {"source":"b","target":[0,0],"key":1,"weight":2}]}"#;
    let dataset = open(&[("one.json", text)]);
    assert_eq!((ids(&dataset), dataset.graphs()[0].label()), (vec!["one"], Some("2")));
    assert_eq!(
        columns(&dataset, Side::Node),
        ["mass categorical: 1.5|2", "pos.0 numeric: 1|3", "pos.1 numeric: 2|4"]
    );
    assert_eq!(columns(&dataset, Side::Edge), ["weight numeric: 1.5"]);
    for warning in ["directed", "not used: `name`", "fractions as strings"] {
        assert_says(dataset.warnings(), warning);
    }
    let both = format!("[{text},{}]", text.replace("links", "edges"));
    assert_eq!(ids(&open(&[("two.json", both)])), ["0", "1"]);
    assert_refused(
        &[("g.json", &text.replace(r#""source":"b""#, r#""source":"z""#))],
        &["line 4", "`z`"],
    );
    assert_refused(&[("a.json", text), ("b.json", "")], &["b.json", "no graph"]);
}

#[test]
fn ogb_targets_may_be_blank() {
    let mut files = example_files("ogb");
    files.push(("ogb/raw/graph-label.csv".into(), "0,,1\n1,0,\n,,\n,,0.0\n1,1,nan\n,,\n".into()));
    let config = DataConfig { target: Some("2".into()), ..DataConfig::default() };
    let dataset = open_with(&files, &config).unwrap();
    let labels: Vec<_> = dataset.graphs().iter().map(Graph::label).collect();
    assert_eq!(labels, [Some("1"), None, None, Some("0"), None, None]);
}

#[test]
fn dgcnn_and_ogb_faults() {
    let cases = [
        ("2\n1 0\n0 0\n", "ends after 1 of its 2 graphs"),
        ("1\n2 0\n0 0\n", "1 node short"),
        ("1\n1 0\n0 0\n1 0\n0 0\n", "line 4: there are more than the 1 graph"),
        ("1\n2 0\n0 2 1\n0 0\n", "line 3: the node has degree 2, but lists 1"),
        ("1\n2 0\n0 1 2\n0 0\n", "line 3: an edge names node 2"),
    ];
    for (text, cause) in cases {
        assert_refused(&[("g.txt", text)], &[cause]);
    }
    let cases = [
        ("raw/edge.csv", "0,1\n", "fewer edges"),
        ("raw/edge.csv", "0,3\n", "line 1: an edge names node 3"),
        ("raw/num-edge-list.csv", "2\n", "1 line"),
        ("raw/graph-label.csv", "0\n1\n0\n1\n0\n1\n0\n", "line 7"),
        ("split/fixed/test.csv", "0\n", "names graph 0 twice"),
    ];
    for (file, text, cause) in cases {
        let mut files = example_files("ogb");
        files.push((format!("ogb/{file}"), text.into()));
        assert_fails(open_with(&files, &DataConfig::default()), &[file, cause]);
    }
}
