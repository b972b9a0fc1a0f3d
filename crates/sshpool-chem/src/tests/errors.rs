//! What a bad SMILES is told, and what is large but still read.

use super::{FULLERENE, read};
use crate::Molecule;

fn refusal(smiles: &str) -> String {
    Molecule::from_smiles(smiles).map(|molecule| molecule.atoms().len()).unwrap_err().to_string()
}

#[test]
fn bad_syntax_names_the_position_and_the_cause() {
    let cases = [
        ("CC1CC", 3, "the ring 1 is never closed"),
        ("CC(C", 3, "the branch is never closed"),
        ("CC)C", 3, "`)` closes no branch"),
        ("C()", 3, "expected an atom, but found `)`"),
        ("CC=", 4, "expected an atom, but found the end"),
        ("C C", 2, "expected an atom, but found white space"),
        ("Cé", 2, "expected an atom, but found `é`"),
        ("NaCl", 2, "expected an atom (most elements need brackets, as in [Na]), but found `a`"),
        ("C[Xx]", 3, "`Xx` is not an element"),
        ("[CH4", 5, "expected `]`, but found the end"),
        ("[C+99]", 3, "more than the limit of 15 charges on one atom"),
        ("C%", 3, "expected a ring number, but found the end"),
        ("C11", 3, "an atom is bonded to itself"),
        ("C1C1", 4, "two atoms are bonded twice"),
        ("C=1CC#1", 7, "the ring 1 opens and closes with different bonds"),
        ("Cc", 2, "an aromatic atom is in no ring"),
        ("c1cccc1", 6, "the aromatic ring cannot be given alternating double bonds"),
    ];
    for (smiles, position, cause) in cases {
        assert_eq!(refusal(smiles), format!("at character {position}: {cause}"));
    }
    assert_eq!(refusal(""), "the SMILES is empty");
}

#[test]
fn pyrrole_without_its_hydrogen_gets_a_hint() {
    assert!(refusal("c1ccnc1").ends_with("as in [nH]"));
}

#[test]
fn limits_refuse_what_is_too_large() {
    let cases = [
        ("C".repeat(100_001), "bytes in one SMILES"),
        ("C".repeat(10_001), "atoms in one molecule"),
        ("C(".repeat(2_001), "nested branches"),
        (format!("[U]{}", "(C)".repeat(33)), "bonds at one atom"),
        (format!("C1{}1", "C".repeat(9_000)), "steps to find one molecule's rings and stereo"),
    ];
    for (smiles, limit) in cases {
        assert!(refusal(&smiles).ends_with(limit), "{limit}");
    }
}

#[test]
fn proteins_and_fullerenes_are_read() {
    let residues = "N[C@@H](Cc1ccccc1)C(=O)N[C@@H](C)C(=O)NCC(=O)".repeat(150);
    let protein = read(&format!("N[C@@H](CS2)C(=O){residues}N[C@@H](CS2)C(=O)O"));
    assert_eq!(protein.atoms().len(), 3_013);
    assert_eq!(protein.atoms()[1].smallest_ring, Some(1_358));

    let fullerene = read(FULLERENE);
    assert_eq!((fullerene.atoms().len(), fullerene.bonds().len()), (60, 90));
    assert!(fullerene.atoms().iter().all(|atom| atom.is_aromatic && atom.smallest_ring == Some(5)));
}
