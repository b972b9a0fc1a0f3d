//! Tables of SMILES, `.smi` and SDF. What a molecule means is tested in `sshpool-chem`.

use serde_json::json;

use super::*;

const TABLE: &str = "smiles,y\nCCO,0.5\nc1ccccc1,-2\n[H+].[Cl-],\n";

#[track_caller]
fn table(text: &str, settings: serde_json::Value) -> Result<Dataset> {
    open_with(&[("m.csv", text)], &config(settings))
}

#[test]
fn atoms_and_bonds_have_their_features() {
    let dataset = open(&[("m.smi", "[H]OC=C")]);
    let atoms = [
        "element categorical: O|C|C",
        "chirality categorical: none|none|none",
        "degree categorical: 2|3|3",
        "charge categorical: 0|0|0",
        "hydrogens categorical: 1|1|2",
        "radicals categorical: 0|0|0",
        "hybridisation categorical: sp2|sp2|sp2",
        "aromatic categorical: 0|0|0",
        "in_ring categorical: 0|0|0",
        "ring_size categorical: 0|0|0",
    ];
    assert_eq!(columns(&dataset, Side::Node), atoms);
    let bonds = [
        "bond categorical: single|double",
        "stereo categorical: none|none",
        "conjugated categorical: 1|1",
        "ring_bond categorical: 0|0",
    ];
    assert_eq!(columns(&dataset, Side::Edge), bonds);
}

#[test]
fn a_table_is_the_same_however_it_is_saved() {
    let clean = open(&[("m.csv", TABLE)]);
    assert_eq!(
        (task_of(&clean), ids(&clean)),
        ("regression y: 0.5|-2|_".into(), vec!["0", "1", "2"])
    );
    let others = [
        ("m.csv", "\u{feff}SMILES;y\r\nCCO ;0,5\r\nc1ccccc1;-2\r\n[H+].[Cl-];NA\r\n;\r\n"),
        ("m.csv", ",y,Smiles,name\n0,0.5,\"CCO\",a\n1,-2.0,c1ccccc1,\"b, c\"\n2,nan,[H+].[Cl-],d"),
        ("m.tsv", "smiles\ty\tnotes\nCCO\t0.5\t\nc1ccccc1\t-2\t\n[H+].[Cl-]\t\t\n"),
        ("m.txt", TABLE),
        ("graphs.csv", TABLE),
        ("m.smi", "smiles y\nCCO  0.5\n\n# a remark\nc1ccccc1 -2\n[H+].[Cl-]\n"),
        ("m.smi", "smiles\ty\nCCO\t0.5\nc1ccccc1\t-2\n[H+].[Cl-]\t\n"),
    ];
    for other in others {
        assert_eq!(open(&[other]).fingerprint(), clean.fingerprint(), "{other:?}");
    }
    let parts = open(&[("test.csv", "smiles,y\nC,1.5\n"), ("train.csv", TABLE)]);
    assert_eq!(parts.graphs()[3].part(), Some(Part::Test));
}

#[test]
fn an_sdf_gives_what_its_table_gives() {
    let text = fs::read_to_string(example("molecules.csv")).unwrap();
    let table = open(&[("m.csv", Vec::from_iter(text.lines().take(4)).join("\n"))]);
    let text = fs::read_to_string(example("molecules.sdf")).unwrap();
    let titled =
        ["2244", "PKI-166", "{x}", "smiles", ""].map(|title| text.replacen("m1", title, 1));
    let unclosed = text.trim_end_matches(['$', '\n']).into();
    for text in titled.into_iter().chain([text.replace('\n', "\r\n"), unclosed]) {
        let sdf = open(&[("m.sdf", text)]);
        assert_eq!((ids(&sdf), sdf.fingerprint()), (ids(&table), table.fingerprint()));
    }
    // The second record begins after the first `$$$$`, and its first atom four lines further down.
    let mut lines: Vec<_> = text.lines().collect();
    let bad = lines.iter().position(|&line| line == "$$$$").unwrap() + 5;
    lines[bad] = "    0.0000    0.0000    0.0000 Qq  0  0";
    let files = [("m.sdf", lines.join("\n"))];
    assert_fails(open_with(&files, &DataConfig::default()), &[&format!("line {}:", bad + 1), "Qq"]);
    let skipped = open_with(&files, &config(json!({ "skip_bad": true }))).unwrap();
    assert_eq!((ids(&skipped), skipped.usable()), (ids(&table), vec![0, 2]));
}

#[test]
fn the_targets_are_chosen_only_where_that_is_clear() {
    let clear = [
        (
            "smiles,id,name,split,group,a,b\nC,x,n,test,g,1,\nO,z,n,,g,0,1",
            "multilabel a b: 1 _|0 1",
        ),
        ("smiles,a,b\nC,1,7\nO,2.5,0", "regression a b: 1 7|2.5 0"),
        ("smiles,a\nC,toxic\nO,safe", "multiclass : |"),
    ];
    for (text, expected) in clear {
        assert_eq!(task_of(&table(text, json!({})).unwrap()), expected);
    }
    let mixed = "num,active,smiles\n1,1,C\n2,0,O";
    assert_fails(table(mixed, json!({})), &["--target", "`num`, `active`"]);
    assert_fails(table("smiles,a,b\nC,1.5,x", json!({})), &["--target", "`a`, `b`"]);
    assert_fails(table(mixed, json!({ "target": "activ" })), &["no column `activ`", "`active`"]);
    for settings in
        [json!({ "target": "ACTIVE" }), json!({ "ignore": ["num"] }), json!({ "group_by": "num" })]
    {
        let dataset = table(mixed, settings).unwrap();
        assert_eq!(
            (dataset.classes(), dataset.columns(Side::Node).len()),
            (&names(&["0", "1"])[..], 10)
        );
    }
    assert_fails(table("smiles\ty\nC\t1,5\nO\t2,5", json!({})), &["line 2", "`1,5`", "1234.5"]);
}

#[test]
fn a_bad_row_is_named_or_skipped_and_counted() {
    let text = "id,smiles,y\na,CC,1.5\nb,CC(C,2\nc,,3\nd,C,4,5\ne,CO,<5\nf,C(C)(C)(C)(C)C,6\n";
    assert_fails(table(text, json!({})), &["line 5", "4 cells"]);
    assert_fails(table(&text.replace("4,5", "4"), json!({})), &["line 3", "`CC(C`", "character 3"]);
    let dataset = table(text, json!({ "skip_bad": true })).unwrap();
    assert_eq!((ids(&dataset), dataset.usable()), (vec!["a", "b", "c", "3", "e", "f"], vec![0, 5]));
    for part in [
        "3 graphs that could not be read",
        "line 4: the SMILES is blank",
        "`<5`",
        "1 molecule with an odd valence",
    ] {
        assert_says(dataset.warnings(), part);
    }
}

#[test]
fn scaffolds_stay_on_one_side_and_a_random_split_gets_a_hint() {
    let read = |settings| Dataset::open(&example("molecules.csv"), &config(settings)).unwrap();
    assert_says(&Folds::holdout(&read(json!({})), 0).unwrap().warnings, "--group-by scaffold");
    let dataset = read(json!({ "group_by": "scaffold" }));
    let (holdout, folds) =
        (Folds::holdout(&dataset, 0).unwrap(), Folds::stratified(&dataset, 5, 0).unwrap());
    assert!(holdout.warnings.is_empty() && (16..=32).contains(&holdout.splits[0].test.len()));
    for Split { train, test, .. } in holdout.splits.iter().chain(&folds.splits) {
        let group = |&graph: &usize| dataset.graphs()[graph].group().unwrap();
        assert!(
            test.iter().map(group).all(|tested| train.iter().all(|graph| group(graph) != tested))
        );
    }
    let few = table(
        "smiles\nCc1ccccc1\nOC1=CC=CC=C1\nc1ccncc1\nCC\nCO",
        json!({ "group_by": "scaffold" }),
    )
    .unwrap();
    let groups: Vec<_> = few.graphs().iter().map(Graph::group).collect();
    assert!(
        groups[0] == groups[1] && groups[1] != groups[2] && groups[3..] == [Some("acyclic"); 2]
    );
}

#[test]
fn an_own_split_that_divides_a_group_gives_way_to_group_by() {
    let text = fs::read_to_string(example("molecules.csv")).unwrap();
    let parts =
        ["split"].into_iter().chain(["train", "train", "valid", "test"].into_iter().cycle());
    let text =
        String::from_iter(text.lines().zip(parts).map(|(line, part)| format!("{line},{part}\n")));
    assert_eq!(
        Folds::holdout(&table(&text, json!({})).unwrap(), 0).unwrap().splits[0].test.len(),
        60
    );
    let grouped = table(&text, json!({ "group_by": "scaffold" })).unwrap();
    assert_says(&Folds::holdout(&grouped, 0).unwrap().warnings, "another is drawn");
    assert_fails(Folds::own(&grouped, 0), &["both", "group"]);
}

#[test]
fn the_audit_finds_a_molecule_in_any_spelling() {
    let text = "smiles,y,split\nCCO,1.5,train\nOCC,1.5,test\nc1ccccc1,2,train\nC1=CC=CC=C1,3,train\n\
                C[C@H](N)O,4,train\nC[C@@H](N)O,5,test\nC,6,valid\n[H]C([H])([H])[H],,valid";
    let audit = Audit::new(&table(text, json!({})).unwrap(), None);
    let repeated = json!([
        { "graphs": ["0", "1"], "conflicting": false, "straddling": true },
        { "graphs": ["2", "3"], "conflicting": true, "straddling": false },
        { "graphs": ["6", "7"], "conflicting": false, "straddling": false },
    ]);
    assert_eq!(json!(audit.repeated_molecules), repeated);
    assert_eq!(
        (audit.distinct_graphs, audit.conflicting_graphs, &audit.straddling_duplicates[..]),
        (5, 2, &[1][..])
    );
    assert!(audit.to_string().contains("1 molecule with conflicting targets: `2 = 3`"));
}

#[test]
fn new_molecules_come_in_chunks_whatever_their_columns() {
    let trained = open(&[("m.csv", TABLE)]);
    let encoder = FeatureEncoder::fit(&trained, &[0, 1], &FeatureConfig::default()).unwrap();
    let text =
        format!("weight,smiles,split,y\n{}7,O,later,n.d.\n", "46,CCO,later,3\n".repeat(1500));
    let folder = folder(&[("new.csv", text)]);
    let chunks = encoder.read(&folder.path().join("new.csv"), &DataConfig::default()).unwrap();
    let chunks: Vec<_> = chunks.map(Result::unwrap).collect();
    assert_eq!((chunks.len(), ids(&chunks[1])[0]), (2, "1024"));
    assert!(chunks.iter().all(|chunk| task_of(chunk).starts_with("regression y: 3|3|")));
    assert_says(chunks[1].warnings(), "`n.d.`");
}
