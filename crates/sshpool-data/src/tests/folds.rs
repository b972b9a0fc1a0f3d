//! Drawing and reading splits.

use super::*;

/// Graphs sorted by class, with this many in each.
fn sorted(sizes: &[usize]) -> Vec<NewGraph> {
    sizes.iter().enumerate().flat_map(|(class, &size)| vec![graph(class, 1, &[]); size]).collect()
}

fn class_counts(dataset: &Dataset, graphs: &[usize]) -> Vec<usize> {
    let count =
        |class| graphs.iter().filter(|&&graph| dataset.class_of(graph) == Some(class)).count();
    (0..dataset.classes().len()).map(count).collect()
}

#[track_caller]
fn assert_partitions(dataset: &Dataset, folds: &Folds) {
    let ascending = |mut graphs: Vec<usize>| {
        graphs.sort_unstable();
        graphs
    };
    for Split { train, valid, test } in &folds.splits {
        assert_eq!(ascending([&train[..], valid, test].concat()), dataset.usable());
    }
    assert_eq!(
        ascending(folds.splits.iter().flat_map(|split| split.test.clone()).collect()),
        dataset.usable()
    );
}

#[test]
fn folds_are_stratified_and_test_each_usable_graph_once() {
    let dataset = built([vec![graph("", 1, &[]), graph(0, 0, &[])], sorted(&[100, 50])].concat());
    let folds = Folds::stratified(&dataset, 5, 1).unwrap();
    assert_partitions(&dataset, &folds);
    for split in &folds.splits {
        assert_eq!(
            [&split.test, &split.valid].map(|part| class_counts(&dataset, part)),
            [[20, 10], [8, 4]]
        );
    }
    assert_eq!(folds, Folds::stratified(&dataset, 5, 1).unwrap());
    assert_ne!(folds, Folds::stratified(&dataset, 5, 2).unwrap());

    let sizes = |folds: Result<Folds>| {
        folds
            .unwrap()
            .splits
            .iter()
            .map(|s| [s.train.len(), s.valid.len(), s.test.len()])
            .collect::<Vec<_>>()
    };
    assert_eq!(sizes(Folds::holdout(&dataset, 0)), [[120, 15, 15]]);
}

#[test]
fn a_rare_class_warns_and_too_few_graphs_fail() {
    let dataset = built(sorted(&[20, 3]));
    assert_says(
        &Folds::stratified(&dataset, 5, 0).unwrap().warnings,
        "fewer graphs than the 5 folds are missing from some: `1`",
    );
    assert_fails(Folds::stratified(&dataset, 24, 0), &["24 folds", "23 labelled graphs"]);
    assert_fails(Folds::stratified(&dataset, 1, 0), &["2 folds or more"]);
    assert_fails(Folds::stratified(&built(sorted(&[20])), 5, 0), &["only one class"]);
    assert_fails(Folds::holdout(&built(sorted(&[1, 1])), 0), &["too few graphs"]);
}

#[test]
fn a_group_stays_on_one_side() {
    let group = |index: usize| (index * index % 41).to_string();
    let graphs = sorted(&[60, 60]).into_iter().enumerate();
    let dataset =
        built(graphs.map(|(index, graph)| NewGraph { group: Some(group(index)), ..graph }));
    for seed in 0..10 {
        let folds = Folds::stratified(&dataset, 4, seed).unwrap();
        assert_partitions(&dataset, &folds);
        assert!(folds.splits.iter().all(|split| (22..=38).contains(&split.test.len())));
        for Split { train, valid, test } in
            folds.splits.iter().chain(&Folds::holdout(&dataset, seed).unwrap().splits)
        {
            let share = |a: &[usize], b: &[usize]| {
                a.iter().any(|&x| b.iter().any(|&y| group(x) == group(y)))
            };
            assert!(!share(train, valid) && !share(train, test) && !share(valid, test));
        }
    }
}

#[test]
fn the_datas_own_split_is_used() {
    let with = |parts: &[Option<Part>], group: Option<&str>| {
        let one = |(index, &split)| NewGraph {
            split,
            group: group.map(String::from),
            ..graph(index % 2usize, 1, &[])
        };
        Folds::holdout(&built(parts.iter().enumerate().map(one)), 0)
    };
    let [train, valid, test] = [Part::Train, Part::Valid, Part::Test].map(Some);
    let folds = with(&[test, train, train, valid, None], None).unwrap();
    assert_eq!(folds.splits, [Split { train: vec![1, 2], valid: vec![3], test: vec![0] }]);
    assert_eq!(folds.warnings, ["a split leaves out 1 labelled graph"]);
    let folds = with(&[test, train, train, train], None).unwrap();
    assert_eq!((folds.splits[0].test.clone(), folds.splits[0].valid.len()), (vec![0], 1));
    assert_says(&folds.warnings, "no validation graphs");
    assert_fails(
        with(&[train, valid, test], Some("one")),
        &["both training and validation", "`one`"],
    );
}

#[test]
fn stored_folds_come_back_and_are_checked() {
    let dataset = built(sorted(&[10, 10]));
    let read =
        |text: &str| Folds::read(&folder(&[("f.json", text)]).path().join("f.json"), &dataset);
    let folds = Folds::stratified(&dataset, 4, 0).unwrap();
    assert_eq!(read(&folds.to_json()).unwrap(), folds);
    let fold = |test: &str| {
        format!(r#"[{{"test":{test},"model_selection":[{{"train":[0,10],"validation":[1]}}]}}]"#)
    };
    assert_says(&read(&fold("[2]")).unwrap().warnings, "leaves out 16");
    for (test, cause) in [
        ("[20]", "has 20 graphs"),
        ("[1]", "graph 1 twice"),
        ("[]", "no labelled test"),
        ("3", "expected a list"),
    ] {
        assert_fails(read(&fold(test)), &["f.json", cause]);
    }
}
