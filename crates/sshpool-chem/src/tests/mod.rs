mod errors;
mod features;
mod molfiles;
mod properties;
mod spellings;

use crate::Molecule;

const FULLERENE: &str = "c12c3c4c5c1c1c6c7c2c2c8c3c3c9c4c4c%10c5c5c1c1c6c6c%11c7c2c2c7c8c3c3c8c9c4c4c9\
                         c%10c5c5c1c1c6c6c%11c2c2c7c3c3c8c4c4c9c5c1c1c6c2c3c41";

#[track_caller]
fn read(smiles: &str) -> Molecule {
    Molecule::from_smiles(smiles).unwrap_or_else(|error| panic!("{smiles}: {error}"))
}

/// All that a molecule shows, in an order of its own.
fn summary(molecule: &Molecule) -> (u64, Option<u64>, Vec<String>) {
    let atoms: Vec<String> = molecule.atoms().iter().map(|atom| format!("{atom:?}")).collect();
    let bonds = molecule.bonds().iter().map(|bond| {
        let mut ends = bond.ends.map(|atom| &atoms[atom as usize]);
        ends.sort();
        format!("{:?}", (ends, bond.kind, bond.stereo, bond.is_conjugated, bond.is_in_ring))
    });
    let mut parts: Vec<String> = bonds.chain(atoms.iter().cloned()).collect();
    parts.sort();
    (molecule.identity(), molecule.scaffold(), parts)
}
