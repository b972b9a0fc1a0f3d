//! Molfiles, each beside the SMILES that RDKit makes of it.

use super::{read, summary};
use crate::Molecule;

pub(super) const ALANINE: &str = "L-alanine
  drawn by hand

  6  5  0  0  1  0  0  0  0  0999 V2000
    0.0000    0.0000    0.0000 C   0  0
   -1.3000   -0.7500    0.0000 N   0  3
    0.0000    1.5000    0.0000 C   0  0
    1.3000   -0.7500    0.0000 C   0  0
    2.6000    0.0000    0.0000 O   0  5
    1.3000   -2.2500    0.0000 O   0  0
  1  2  1  0
  1  3  1  1
  1  4  1  0
  4  5  1  0
  4  6  2  0
M  END";

pub(super) const BUTENOL: &str = "


  0  0  0     0  0            999 V3000
M  V30 BEGIN CTAB
M  V30 COUNTS 5 4 0 0 0
M  V30 BEGIN ATOM
M  V30 10 C 0 0 0 0 MASS=13
M  V30 20 C 1.3 0.75 0 0
M  V30 30 C 2.6 0 0 0
M  V30 40 C 3.9 0.75 0 0
M  V30 50 O 5.2 0 0 0 CH-
M  V30 G=-1
M  V30 END ATOM
M  V30 BEGIN BOND
M  V30 1 1 10 20
M  V30 2 2 20 30
M  V30 3 1 30 40
M  V30 4 1 40 50
M  V30 END BOND
M  V30 END CTAB
M  END";

const HALOMETHANE_3D: &str = "
                    3D

  5  4  0  0  0  0  0  0  0  0999 V2000
    0.0000    0.0000    0.0000 C   0  0
    0.6000    0.6000    0.6000 H   0  0
    0.8000   -0.8000   -0.8000 F   0  0
   -1.0000    1.0000   -1.0000 Cl  0  0
   -1.1000   -1.1000    1.1000 Br  0  0
  1  2  1
  1  3  1
  1  4  1
  1  5  1
M  END";

const FURAN: &str = "


  5  5  0  0  0  0  0  0  0  0999 V2000
    0.0000    0.0000    0.0000 O   0  0
    0.0000    0.0000    0.0000 C   0  0
    0.0000    0.0000    0.0000 C   0  0
    0.0000    0.0000    0.0000 C   0  0
    0.0000    0.0000    0.0000 C   0  0
  1  2  4
  2  3  4
  3  4  4
  4  5  4
  5  1  4
M  END";

#[track_caller]
fn check(molfile: &str, smiles: &str) {
    assert_eq!(summary(&Molecule::from_molfile(molfile).unwrap()), summary(&read(smiles)));
}

#[test]
fn wedges_give_chirality() {
    check(ALANINE, "[NH3+][C@@H](C)C([O-])=O");
    check(&ALANINE.replace("1  3  1  1", "1  3  1  6"), "[NH3+][C@H](C)C([O-])=O");
    for unknown in ["1  3  1  0", "1  3  1  4", "3  1  1  1"] {
        check(&ALANINE.replace("1  3  1  1", unknown), "[NH3+]C(C)C([O-])=O");
    }
}

#[test]
fn a_centre_may_be_drawn_as_a_t() {
    check(&ALANINE.replace("-0.7500", " 0.0000"), "[NH3+][C@H](C)C([O-])=O");
}

#[test]
fn coordinates_give_chirality_and_geometry() {
    check(HALOMETHANE_3D, "F[C@@H](Cl)Br");
    check(BUTENOL, "[13CH3]/C=C/C[O-]");
    check(&BUTENOL.replace("C 0 0 0", "C 1.3 2.25 0"), r"[13CH3]/C=C\C[O-]");
    check(&BUTENOL.replace("2 20 30", "2 20 30 CFG=2"), "[13CH3]C=CC[O-]");
}

#[test]
fn properties_replace_the_charges_of_the_atom_block() {
    let with = |properties: &str| ALANINE.replace("M  END", &format!("{properties}\nM  END"));
    check(&with("M  CHG  1   2   1"), "[NH3+][C@@H](C)C(O)=O");
    check(&with("M  RAD  1   3   2"), "N[C@@H]([CH2])C(O)=O");
    check(&with("M  ISO  1   2  15"), "[15NH3+][C@@H](C)C([O-])=O");
}

#[test]
fn aromatic_bonds_are_kekulised() {
    check(FURAN, "O1C=CC=C1");
}

#[test]
fn errors_name_the_line() {
    let cases = [
        (ALANINE.replace("  6  5", "six  5"), 4, "expected the number of atoms, but found `six`"),
        (ALANINE.replace(" N ", " Zz"), 6, "expected an element, but found `Zz`"),
        (ALANINE.replace("4  6  2", "4  7  2"), 15, "there is no atom 7"),
        (ALANINE.replace("4  6  2", "4  6  8"), 15, "the bond type 8 is not one of 1 to 4, or 9"),
        (ALANINE.replace("M  END", ""), 15, "the record ends before `M  END`"),
        (
            BUTENOL.replace("S 5 4", "S 6 4"),
            6,
            "6 atoms and 4 bonds are announced, but 5 and 4 follow",
        ),
        (FURAN.replace('O', "C"), 9, "the aromatic ring cannot be given alternating double bonds"),
    ];
    for (molfile, line, cause) in cases {
        let error = Molecule::from_molfile(&molfile).unwrap_err();
        assert_eq!((error.line(), error.to_string().as_str()), (Some(line), cause));
    }
}
