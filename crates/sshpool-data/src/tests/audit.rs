//! The audit's counts.

use super::*;

const HEXAGON: [(u32, u32); 6] = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0)];
const TRIANGLES: [(u32, u32); 6] = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)];

#[test]
fn graphs_that_refinement_confuses_cap_the_accuracy() {
    let part = |split, graph| NewGraph { split: Some(split), ..graph };
    let dataset = built([
        part(Part::Train, graph("a", 6, &HEXAGON)),
        part(Part::Train, graph("a", 6, &HEXAGON)),
        part(Part::Test, graph("b", 6, &TRIANGLES)),
        part(Part::Test, graph("b", 4, &[(0, 1), (1, 0), (2, 2)])),
        graph("b", 0, &[]),
    ]);
    let audit = Audit::new(&dataset, None);
    assert_eq!((audit.graphs, audit.empty_graphs, audit.nodes, audit.edges), (4, 1, 22, 19));
    assert_eq!((audit.lone_nodes, audit.merged_edges, audit.self_loops), (2, 1, 1));
    assert_eq!(
        (audit.distinct_graphs, audit.conflicting_graphs, audit.accuracy_ceiling),
        (2, 3, Some(0.75))
    );
    assert_eq!(
        (&audit.class_counts[..], &audit.straddling_duplicates[..]),
        (&[2, 2][..], &[1][..])
    );
    assert!(audit.to_string().contains("at most 75.0%"), "{audit}");
    assert_eq!(serde_json::to_value(&audit).unwrap()["classes"], serde_json::json!(["a", "b"]));

    let splits = vec![Split { train: vec![3], valid: vec![2], test: vec![0, 1] }];
    assert_eq!(
        Audit::new(&dataset, Some(&Folds { splits, warnings: vec![] })).straddling_duplicates,
        [2]
    );
}

#[test]
fn refinement_sees_columns_and_distant_differences() {
    let distinct = |graphs: [NewGraph; 2]| Audit::new(&built(graphs), None).distinct_graphs;
    let bonds = |first: &str| {
        let edge_labels = [first, "-", "-", "-", "-", "-"].map(|bond| names(&[bond])).to_vec();
        NewGraph { edge_labels, ..graph(0, 6, &HEXAGON) }
    };
    assert_eq!(distinct([bonds("-"), bonds("=")]), 2);
    let path_with_twig =
        |at: u32| graph(0, 41, &(0..39).map(|n| (n, n + 1)).chain([(at, 40)]).collect::<Vec<_>>());
    assert_eq!(distinct([15, 16].map(path_with_twig)), 2);
    assert_eq!(distinct([15, 24].map(path_with_twig)), 1);
}

#[test]
fn each_columns_kind_is_shown_with_its_reason() {
    let text = Audit::new(&open(&example_files("tables")), None).to_string();
    assert!(
        text.contains("`atom_label`: categorical (its name ends in `label`), 3 values"),
        "{text}"
    );
    assert!(text.contains("`length`: numeric (holds numbers), 1.25 to 1.5"), "{text}");
}
