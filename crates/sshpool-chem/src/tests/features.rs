//! Atoms and bonds. The expected values are RDKit's.

use super::read;
use crate::{Atom, BondKind, BondStereo, Chirality, Molecule};

#[track_caller]
fn check(describe: impl Fn(&Molecule) -> String, cases: &[(&str, &str)]) {
    for (smiles, expected) in cases {
        assert_eq!(describe(&read(smiles)), *expected, "{smiles}");
    }
}

fn bits(values: impl Iterator<Item = bool>) -> String {
    values.map(|value| if value { '1' } else { '0' }).collect()
}

/// Such as `NH4+1 sp3`, with a dot for each radical electron.
fn describe_atom(atom: &Atom) -> String {
    let hydrogens = if atom.hydrogens > 0 { format!("H{}", atom.hydrogens) } else { String::new() };
    let charge = if atom.charge != 0 { format!("{:+}", atom.charge) } else { String::new() };
    let radicals = ".".repeat(atom.radicals.into());
    format!("{}{hydrogens}{charge}{radicals} {}", atom.element, atom.hybridisation.name())
}

#[test]
fn atoms_have_hydrogens_charges_radicals_and_hybridisation() {
    let describe = |molecule: &Molecule| {
        molecule.atoms().iter().map(describe_atom).collect::<Vec<_>>().join(", ")
    };
    check(
        describe,
        &[
            ("CC(=O)N", "CH3 sp3, C sp2, O sp2, NH2 sp2"),
            ("CC#N", "CH3 sp3, C sp, N sp"),
            ("CN(=O)=O", "CH3 sp3, N+1 sp2, O-1 sp2, O sp2"),
            ("CN=N#N", "CH3 sp3, N sp2, N+1 sp, N-1 sp2"),
            ("OCl(=O)=O", "OH1 sp3, Cl+2 sp3, O-1 sp3, O-1 sp3"),
            ("CS(=O)C", "CH3 sp3, S sp3, O sp2, CH3 sp3"),
            ("[NH4+].[Cl-]", "NH4+1 sp3, Cl-1 sp3"),
            ("[CH3]", "CH3. sp3"),
            ("[CH2]", "CH2.. sp3"),
            ("[O][O]", "O. sp3, O. sp3"),
            ("[Cu+2]", "Cu+2. sp3"),
            ("[H][Co]", "CoH1. sp3d"),
            ("[Na+].[BH4-]", "Na+1 s, BH4-1 sp3"),
            ("FS(F)(F)F", "F sp3, S sp3d, F sp3, F sp3, F sp3"),
            ("[H]O[H]", "OH2 sp3"),
            ("[H]O[2H]", "OH1 sp3, H s"),
            ("[H][H]", "H s, H s"),
            ("[H+]", "H+1 s"),
            ("[H]/N=C/C", "H s, N sp2, CH1 sp2, CH3 sp3"),
            ("*C", "* other, CH3 sp3"),
            ("[NH3][Pt]", "NH3 sp3, Pt sp3d"),
            ("Cl[Pt@SP1](Cl)(N)N", "Cl sp3, Pt sp2d, Cl sp3, NH2 sp3, NH2 sp3"),
        ],
    );
}

#[test]
fn aromaticity_is_perceived() {
    check(
        |molecule| bits(molecule.atoms().iter().map(|atom| atom.is_aromatic)),
        &[
            ("CC1=CC=CC=C1", "0111111"),
            ("C1=CNC=C1", "11111"),
            ("C1=CCC=C1", "00000"),
            ("[CH-]1C=CC=C1", "11111"),
            ("[CH+]1C=C1", "111"),
            ("O=C1C=CC=CN1", "0111111"),
            ("O=C1C=CC(=O)C=C1", "00000000"),
            ("C=C1C=CC=C1", "000000"),
            ("O=S1C=CC=C1", "000000"),
            ("[se]1cccc1", "11111"),
            ("c1ccc1", "0000"),
            ("c1ccccccc1", "00000000"),
            ("C1=CC=C2C=CC=C2C=C1", "1111111111"),
            ("C1CC2=CC=CC=C2C1", "001111110"),
            ("N1C=CC=CC=CC=C1", "111111111"),
            ("O1C=CC=CC=CC=C1", "000000000"),
            ("*1ccccc1", "111111"),
        ],
    );
}

#[test]
fn the_bond_across_azulene_is_not_aromatic() {
    let azulene = read("c1ccc2cccc2cc1");
    let others = azulene.bonds().iter().filter(|bond| bond.kind != BondKind::Aromatic);
    let others: Vec<_> = others.map(|bond| (bond.ends, bond.kind, bond.is_in_ring)).collect();
    assert_eq!(others, [([3, 7], BondKind::Single, true)]);
}

#[test]
fn bonds_have_kinds() {
    let describe = |molecule: &Molecule| {
        molecule.bonds().iter().map(|bond| bond.kind.name()).collect::<Vec<_>>().join(" ")
    };
    check(
        describe,
        &[
            ("C=CC#N", "double single triple"),
            ("[Mo]$[Mo]", "quadruple"),
            ("N->[Pt]<-N", "dative dative"),
            ("C[NH2][Cu]", "single dative"),
        ],
    );
}

#[test]
fn conjugation_needs_pi_electrons_on_three_atoms() {
    check(
        |molecule| bits(molecule.bonds().iter().map(|bond| bond.is_conjugated)),
        &[
            ("C=CC=C", "111"),
            ("C=CCC=C", "0000"),
            ("CC(=O)OC", "0110"),
            ("CC(=O)SC", "0000"),
            ("NC(=S)N", "111"),
            ("C=CCl", "00"),
            ("C=CC#N", "111"),
            ("C=CS(=O)(=O)C", "00000"),
        ],
    );
}

#[test]
fn atoms_know_their_smallest_ring() {
    let describe = |molecule: &Molecule| {
        molecule.atoms().iter().map(|atom| atom.smallest_ring.unwrap_or(0).to_string()).collect()
    };
    check(
        describe,
        &[
            ("C1CC1CC1CCC1", "33304444"),
            ("C1CCC2CC2C1", "6663336"),
            ("C1CC2CCC1C2", "5555555"),
            ("C12C3C4C1C5C2C3C45", "44444444"),
            ("[Cu]1<-NCCN->1", "00000"),
        ],
    );
}

#[test]
fn stereo_follows_priorities() {
    let describe = |molecule: &Molecule| {
        let centres = molecule
            .atoms()
            .iter()
            .map(|atom| atom.chirality)
            .filter(|&label| label != Chirality::None);
        let doubles = molecule
            .bonds()
            .iter()
            .map(|bond| bond.stereo)
            .filter(|&label| label != BondStereo::None);
        centres.map(Chirality::name).chain(doubles.map(BondStereo::name)).collect()
    };
    check(
        describe,
        &[
            ("N[C@@H](C)C(=O)O", "S"),
            ("N[C@@H](CS)C(=O)O", "R"),
            ("[C@H](F)(Cl)Br", "S"),
            ("[2H][C@H](C)O", "R"),
            ("C[C@H](C)O", ""),
            ("CC(C)[C@@H]1CC[C@@H](C)C[C@H]1O", "SRR"),
            ("C[S@@](=O)c1ccccc1", "R"),
            ("C[P@]1CCC1C", "R"),
            ("C[N@](CC)CCC", ""),
            ("C[N@]1C[C@H]1C", "RR"),
            ("C/C=C/C", "E"),
            (r"C/C=C\C", "Z"),
            ("C(/C)=C/C", "Z"),
            ("C/C(Cl)=C/C", "Z"),
            (r"C/C=C/C=C\C", "EZ"),
            ("C/C(C)=C/C", ""),
            ("C/C=C/1CCCOC1", "E"),
            (r"C1CC/C=C\CC1", ""),
            ("C1CCC/C=C/CC1", "E"),
            (r"C/C=C/[C@H](O)/C=C\C", "SEZ"),
        ],
    );
}

#[test]
fn an_odd_valence_is_named_and_read() {
    let molecule = read("CN(C)(C)C");
    assert_eq!(molecule.odd_valence().as_deref(), Some("atom 2 (N) has valence 4"));
    assert_eq!((molecule.atoms()[1].degree, molecule.atoms()[1].hydrogens), (4, 0));
    for usual in ["C[N+](C)(C)C", "CN(=O)=O", "F[P-](F)(F)(F)(F)F", "C[Mg](C)C", "OCl(=O)(=O)=O"] {
        assert_eq!(read(usual).odd_valence(), None, "{usual}");
    }
}
