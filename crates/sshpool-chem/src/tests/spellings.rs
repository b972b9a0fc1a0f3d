//! Which texts are the same molecule, and which share a scaffold.

use std::collections::BTreeMap;

use super::{read, summary};

/// Each row spells one molecule, and no two rows the same one.
const MOLECULES: &[&[&str]] = &[
    &["CCO", "OCC", "[H]OC([H])([H])C", "[CH3:1][CH2][OH]", "C1.O2.C12", "CCO |$;;$|"],
    &["[13CH3]CO"],
    &["C[13CH2]O"],
    &["Cc1ccccc1C", "CC1=CC=CC=C1C", "CC1=C(C)C=CC=C1", "Cc%10:c:c:c:c:c%10C"],
    &["c1cc[nH]c1", "[H]n1cccc1", "N1C=CC=C1"],
    &["Oc1ccccn1"],
    &["O=c1cccc[nH]1", "O=C1NC=CC=C1"],
    &["c1ccccc1c1ccccc1", "c1ccccc1-c1ccccc1"],
    &["c1ccc2c(c1)c1ccccc12", "C1=CC2=C3C=CC=CC3=C2C=C1"],
    &["CN(=O)=O", "C[N+]([O-])=O"],
    &["O=n1ccccc1", "[O-][n+]1ccccc1"],
    &["CC(=O)[O-].[Na+]", "[Na+].[O-]C(C)=O"],
    &["C1CCC2CCCCC2C1"],
    &["C1CCCC1C1CCCC1"],
    &["C1CCCCC1"],
    &["C1CC1.C1CC1"],
    &["CC(C)O", "C[C@H](C)O"],
    &["NC(C)C(=O)O"],
    &["N[C@@H](C)C(=O)O", "C[C@H](N)C(=O)O", "[H][C@](N)(C)C(=O)O", "[C@H](N)(C)C(=O)O"],
    &["N[C@H](C)C(=O)O"],
    &["C[C@H](O)[C@H](O)C", "C[C@@H](O)[C@@H](O)C"],
    &["C[C@H](O)[C@@H](O)C"],
    &["C[C@@H](O)[C@H](O)C"],
    &["CC1CCC(C)CC1", "C[C@H]1CCC(C)CC1"],
    &["C[C@H]1CC[C@H](C)CC1", "C[C@@H]1CC[C@@H](C)CC1"],
    &["C[C@H]1CC[C@@H](C)CC1", "C[C@@H]1CC[C@H](C)CC1"],
    &["Cl[C@H]1[C@H](Cl)[C@@H](Cl)[C@@H](Cl)[C@H](Cl)[C@H]1Cl"],
    &["Cl[C@H]1[C@H](Cl)[C@@H](Cl)[C@H](Cl)[C@@H](Cl)[C@@H]1Cl"],
    &["CC=CC", "C/C=CC"],
    &["C/C=C/C", r"C\C=C\C", r"C(\C)=C/C", "[H]/C(C)=C(/[H])C"],
    &[r"C/C=C\C", "C(/C)=C/C"],
];

/// The molecules of each row share a scaffold, and no two rows do.
const SCAFFOLDS: &[&[&str]] = &[
    &["c1ccccc1", "CC(=O)c1ccccc1O", "[13cH]1ccccc1", "[Na+].[O-]c1ccccc1"],
    &["c1ccncc1"],
    &["c1cc[nH]c1", "Cn1cccc1"],
    &["C1CCCCC1", "C[C@H]1CCCC[C@H]1O"],
    &["O=C1CCCCC1"],
    &["C=C1CCCCC1", "CC(C)=C1CCCCC1"],
    &["c1ccccc1Cc1ccccc1", "c1ccccc1C(CC)c1ccccc1"],
    &["c1ccccc1C(=O)c1ccccc1"],
    &["c1ccccc1/C=C/c1ccccc1", r"c1ccccc1/C=C\c1ccccc1"],
];

#[test]
fn spellings_of_one_molecule_agree_and_others_differ() {
    let mut seen = BTreeMap::new();
    for spellings in MOLECULES {
        let first = read(spellings[0]);
        for other in &spellings[1..] {
            assert_eq!(summary(&read(other)), summary(&first), "{other}");
        }
        assert_eq!(seen.insert(first.identity(), spellings[0]), None, "{}", spellings[0]);
    }
}

#[test]
fn scaffolds_keep_rings_linkers_and_their_double_bonds() {
    let mut seen = BTreeMap::from([(None, "no rings")]);
    for group in SCAFFOLDS {
        let scaffold = read(group[0]).scaffold();
        for other in &group[1..] {
            assert_eq!(read(other).scaffold(), scaffold, "{other}");
        }
        assert_eq!(seen.insert(scaffold, group[0]), None, "{}", group[0]);
    }
    assert_eq!(read("CC(=O)OCC").scaffold(), None);
}

#[test]
fn hashes_never_change() {
    let nicotine = read("CN1CCC[C@H]1c1cccnc1");
    assert_eq!(
        (nicotine.identity(), nicotine.scaffold()),
        (0xad91_56fd_8878_4b03, Some(0xd7d2_7cc0_71d2_91f7))
    );
}
