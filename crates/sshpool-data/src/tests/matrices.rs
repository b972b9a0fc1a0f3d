//! Square matrices, as their usual tools save them.

use serde_json::json;

use super::*;

const WEIGHTS: &str = "weight numeric: -0.5|0.25";

fn npy(kind: &str, is_fortran: bool, shape: &str, cells: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), cells]
        .concat()
}

fn node_ids(dataset: &Dataset, graph: usize) -> String {
    let graph = &dataset.graphs()[graph];
    Vec::from_iter((0..graph.node_count()).map(|node| graph.node_id(node))).join("|")
}

#[test]
fn every_way_to_save_a_matrix_gives_the_same_graph() {
    let check = |name: &str, content: &[u8], names: &str| {
        let table = ("graphs.csv", &b"graph,label\ns1,ill\n"[..]);
        for files in [&[(name, content)][..], &[(name, content), table]] {
            let dataset = open(files);
            let shown = String::from_utf8_lossy(content);
            assert_eq!(
                (ids(&dataset), edges(&dataset, 0)),
                (vec!["s1"], vec![(0, 1), (1, 2)]),
                "{shown}"
            );
            assert_eq!(columns(&dataset, Side::Edge), [WEIGHTS], "{shown}");
            assert_eq!(node_ids(&dataset, 0), names, "{shown}");
            assert!(files.len() == 1 || dataset.warnings().is_empty(), "{:?}", dataset.warnings());
        }
    };
    for text in [
        "1 -0.5 0\n-0.5 1 0.25\n0 0.25 1\n",
        "   1.0e+00  -5.0e-01   0.0e+00 \r\n  -5.0e-01   1.0e+00   2.5e-01 \r\n 0 2.5e-01 1\r\n\r\n",
        "# a comment\ninf\t-0.5\t0\t\n-0.5\tinf\t0.25\t\n0\t0.25\tinf\t\n",
        "\u{feff}0;-0,5;0\n-0,5;0;0,25\n0;0,25;0\n;;\n",
        ",-0.5,0\n-0.5,,0.25\n0,0.25,\n",
        ",0,1,2\n0,1,-0.5,0\n1,-0.5,1,0.25\n2,0,0.25,1\n",
        "0,1,2\n1,-0.5,0\n-0.5,1,0.25\n0,0.25,1\n",
        ",,\n-0.5,,\n0,0.25,\n",
        "#N/A,-0.5,0\n-0.5,#N/A,0.25\n,,\n0,0.25,#N/A\n",
    ] {
        ["s1.txt", "s1.csv"].iter().for_each(|name| check(name, text.as_bytes(), "0|1|2"));
    }
    for text in [
        "L a,\"b, c\",d\n1,-0.5,0\n-0.5,1,0.25\n0,0.25,1\n",
        "# L a,\"b, c\",d\n1,-0.5,0\n-0.5,1,0.25\n0,0.25,1\n",
        "region,L a,\"b, c\",d\nL a,1,-0.5,0\n\"b, c\",-0.5,1,0.25\nd,0,0.25,1\n",
        "\"L.a\" \"b..c\" \"d\"\n\"L a\" 1 -0.5 0\n\"b, c\" -0.5 1 0.25\n\"d\" 0 0.25 1\n",
        "L a\t1\t-0.5\t0\n\"b, c\"\t-0.5\t1\t0.25\nd\t0\t0.25\t1\n",
    ] {
        check("s1.csv", text.as_bytes(), "L a|b, c|d");
    }
    for (text, names) in [
        (
            "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",NA,-0.5,0\n\"2\",-0.5,NA,0.25\n\"3\",0,0.25,NA\n",
            "1|2|3",
        ),
        ("Var1,Var2,Var3\n1,-0.5,0\n-0.5,1,0.25\n0,0.25,1\n", "1|2|3"),
        (",1.0,2.0,3.0\n1.0,1,-0.5,0\n2.0,-0.5,1,0.25\n3.0,0,0.25,1\n", "1|2|3"),
        (
            "\"11\" \"15\" \"12\"\n\"11\" 1 -0.5 0\n\"15\" -0.5 1 0.25\n\"12\" 0 0.25 1\n",
            "11|15|12",
        ),
        ("11,15,12\n1,-0.5,0\n-0.5,1,0.25\n0,0.25,1\n", "11|15|12"),
        ("roi,11,15,12\n11,,-0.5,0\n15,-0.5,,0.25\n12,0,0.25,\n", "11|15|12"),
        ("# x y z\n1 -0.5 0\n-0.5 1 0.25\n0 0.25 1\n", "x|y|z"),
    ] {
        check("s1.csv", text.as_bytes(), names);
    }
    let cells = [1.0, -0.5, 0.0, -0.5, 1.0, 0.25, 0.0, 0.25, 1.0];
    check(
        "s1.npy",
        &npy("<f8", false, "3, 3", cells.map(f64::to_le_bytes).as_flattened()),
        "0|1|2",
    );
    check(
        "s1.npy",
        &npy(">f4", true, "3, 3", cells.map(|x| (x as f32).to_be_bytes()).as_flattened()),
        "0|1|2",
    );
}

#[test]
fn a_stack_has_its_graphs_first_or_last_in_either_order_of_memory() {
    let directed = config(json!({ "directed": true }));
    // The first graph has 0 → 1, the second 1 → 0, and the third 0 → 1 again.
    for (is_fortran, shape, cells) in [
        (false, "3, 2, 2", [0, 1, 0, 0, 0, 0, 2, 0, 0, 3, 0, 0]),
        (false, "2, 2, 3", [0, 0, 0, 1, 0, 3, 0, 2, 0, 0, 0, 0]),
        (true, "2, 2, 3", [0, 0, 1, 0, 0, 2, 0, 0, 0, 0, 3, 0]),
    ] {
        let open = |table: &str| {
            let all = npy("|u1", is_fortran, shape, &cells);
            let folder = folder(&[
                ("all.npy", &all[..]),
                ("graphs.csv", table.as_bytes()),
                ("nodes.csv", b"node\nL\nR"),
            ]);
            let ways = ["", "all.npy", "graphs.csv"]
                .map(|name| Dataset::open(&folder.path().join(name), &directed));
            let [whole, others @ ..] = ways;
            let whole = whole?;
            assert!(
                others.into_iter().all(|other| other.unwrap().fingerprint() == whole.fingerprint())
            );
            Ok(whole)
        };
        let dataset = open("graph,label\nc,x\na,y\nb,z").unwrap();
        assert_eq!((ids(&dataset), node_ids(&dataset, 2)), (vec!["c", "a", "b"], "L|R".into()));
        assert_eq!([0, 1].map(|graph| kept_edges(&dataset, graph)), [[(0, 1)], [(1, 0)]]);
        assert_eq!(columns(&dataset, Side::Edge), ["weight numeric: 1|2|3"]);
        assert_fails(open("graph,label\n3,x\n1,y\n2,z"), &["graphs.csv", "out of order"]);
        assert_fails(open("graph,label\na,x\nb,y"), &["graphs.csv", "2 graphs", "has 3"]);
    }
}

#[test]
fn what_a_matrix_loses_is_said() {
    let dataset = open(&[("a.txt", "1 2 NaN\n4 5 6\nNaN 0 9")]);
    assert_eq!(columns(&dataset, Side::Edge), ["weight numeric: 3|6"]);
    for part in ["2 cells without a number", "2 directed edges", "3 self-loops"] {
        assert_says(dataset.warnings(), part);
    }
}

#[test]
fn a_region_without_a_signal_stays_a_node() {
    for text in [
        "1,0.5,\n0.5,1,\n,,\n",
        "x,y,z\n1,0.5,\n0.5,1,\n,,\n",
        ",x,y,z\nx,1,0.5,\ny,0.5,1,\nz,,,\n",
    ] {
        let dataset = open(&[("a.csv", text), ("graphs.csv", "graph,label\na,1")]);
        assert_eq!((dataset.graphs()[0].node_count(), edges(&dataset, 0)), (3, vec![(0, 1)]));
        assert_eq!(
            dataset.warnings(),
            ["4 cells without a number, such as NaN; they make no edge"]
        );
    }
    assert_says(open(&[("a.txt", "0 1\n1 0"), ("b.txt", "5 1\n1 5")]).warnings(), "2 self-loops");
}

#[test]
fn numbered_regions_go_by_their_numbers_and_made_up_ones_by_position() {
    let matrix =
        |header: &str, [a, b, c]: [f32; 3]| format!("{header}\n0,{a},{b}\n{a},0,{c}\n{b},{c},0");
    let digests = |first: &str| {
        let features =
            FeatureConfig { node_names: true, weighted: true, ..FeatureConfig::default() };
        let encoder = FeatureEncoder::fit(
            &open(&[("a.csv", matrix(first, [0.5, 1.5, 2.5]))]),
            &[0],
            &features,
        )
        .unwrap();
        let others =
            [(first, [0.5, 1.5, 2.5]), ("0,1,2", [0.5, 1.5, 2.5]), ("3,2,1", [2.5, 1.5, 0.5])];
        others.map(|(header, cells)| {
            encoder.encode(&open(&[("b.csv", matrix(header, cells))])).unwrap().graphs[0].digest()
        })
    };
    let [same, made_up, turned] = digests("1,2,3");
    assert_eq!([made_up, turned], [same; 2]);
    let [same, made_up, _] = digests("x,y,z");
    assert_eq!(made_up, same);
}

#[test]
fn thinning_keeps_the_strongest_of_either_sign() {
    let matrix = [("a.txt", "0 -9 8 1\n-9 0 7 2\n8 7 0 -3\n1 2 -3 0")];
    let kept = |keep| {
        columns(&open_with(&matrix, &config(json!({ "keep_edges": keep }))).unwrap(), Side::Edge)
    };
    assert_eq!(kept(json!(0.5)), ["weight numeric: -9|8|7"]);
    assert_eq!(kept(json!(1)), ["weight numeric: -9|8|-3"]);
    assert_eq!(kept(json!(1.0)), ["weight numeric: -9|8|1|7|2|-3"]);
    for wrong in [json!(0), json!(2.5), json!(-1)] {
        let error =
            serde_json::from_value::<DataConfig>(json!({ "keep_edges": wrong })).unwrap_err();
        assert!(error.to_string().contains("keep_edges"));
    }
}

#[test]
fn a_faulty_matrix_is_named_with_its_cause() {
    let good = ("a.csv", "x,y\n0,1\n1,0");
    for (text, parts) in [
        ("0,1\n1,0\n2,2\n3,3", &["b.csv", "4 rows of 2 cells"][..]),
        ("0,1,2\n1,0,3\n2,3", &["b.csv, line 3", "2 cells"]),
        ("0,1,2\n1,0,3\n2,oops,0", &["b.csv, line 3", "`oops`"]),
        ("0,\"1,234\",5\n12,0,5\n5,5,0", &["b.csv, line 1", "`1,234`"]),
        ("#DIV/0!,1,2\n1,0,3\n2,3,0", &["b.csv, line 1", "`#DIV/0!`"]),
        ("0,inf\n1,0", &["b.csv", "row 1 and column 2"]),
        ("0,1,2\n1,0,3\n2,3,0", &["b.csv", "3 nodes", "a.csv has 2"]),
        ("x,z\n0,1\n1,0", &["b.csv", "`z`"]),
        ("x,x\n0,1\n1,0", &["b.csv", "two nodes"]),
        (",x,y\ny,0,1\nx,1,0", &["b.csv", "different orders"]),
    ] {
        assert_refused(&[good, ("b.csv", text)], parts);
    }
    assert_refused(&[good, ("graphs.csv", "graph,label\na,1\nb,0")], &["line 3", "no file", "`b`"]);
    assert_refused(&[good, ("b.csv", ""), ("graphs.csv", "graph\na\nb")], &["b.csv", "no matrix"]);
    for (bytes, cause) in [
        (npy("<f8", false, "2, 2", &[0; 9]), "cut off"),
        (npy("<f8", false, "2, 3", &[0; 48]), "no square"),
        (npy("|O", false, "2, 2", &[]), "astype"),
        (npy("<f8", false, "9999999999, 9999999999, 99999", &[]), "limit"),
        (npy("<f8", false, &"(".repeat(60), &[]), "plain numbers"),
        (b"text".to_vec(), "no .npy"),
    ] {
        assert_fails(open_with(&[("a.npy", bytes)], &DataConfig::default()), &["a.npy", cause]);
    }
}

#[test]
fn weights_keep_their_signs_and_profiles_go_by_names() {
    let dataset = open(&[
        ("a.csv", "x,y,z\n1,-2,0\n-2,1,2\n0,2,1"),
        ("b.csv", "z,y,x\n1,2,0\n2,1,-2\n0,-2,1"),
    ]);
    let features = FeatureConfig {
        node_names: true,
        weighted: true,
        profiles: true,
        ..FeatureConfig::default()
    };
    let encoder = FeatureEncoder::fit(&dataset, &[0], &features).unwrap();
    let graphs = encoder.encode(&dataset).unwrap().graphs;
    // The nodes' sums of |w| are 2, 4 and 2.
    assert_eq!(graphs[0].adjacency.weights().unwrap(), [-0.75, -0.75, 0.75, 0.75]);
    assert_eq!(graphs[0].nodes.to_dense()[6..12], [0.0, 1.0, 0.0, -1.0, 0.0, 1.0]);
    assert_eq!(graphs[0].digest(), graphs[1].digest());
}
