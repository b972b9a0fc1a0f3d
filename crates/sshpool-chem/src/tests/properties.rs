//! Seeded tests on many texts.

use rand::{
    RngExt, SeedableRng,
    rngs::ChaCha8Rng,
    seq::{IndexedRandom, SliceRandom},
};

use super::{
    FULLERENE,
    molfiles::{ALANINE, BUTENOL},
    read, summary,
};
use crate::{BondKind, Molecule, graph::Graph, smiles};

const SAMPLES: &[&str] = &[
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "CN1CC[C@]23c4c5ccc(O)c4O[C@H]2[C@@H](O)C=C[C@H]3[C@H]1C5",
    "O[C@H]1[C@H](O)[C@@H](O)[C@H](O)[C@@H](O)[C@H]1O",
    "C[C@H]1CC[C@@H](CC1)[C@H](O)[C@H]1CC[C@H](C)CC1",
    "C[S@@](=O)c1ccc(cc1)N(=O)=O.[Na+].[2H][O-]",
    "c1cc2cc3ccc(cc4ccc(cc5ccc(cc1n2)[nH]5)n4)[nH]3",
    "c1cc2ccc3ccc4ccc5ccc1c1c2c3c4c51",
    "Cc1ccc2c(c1)c1ccccc12",
    "Cc1cc2cccc2c1",
    "Cc1ccccccc1C",
    "C12C3C4C1C5C2C3C45",
    "C[N]1(C)CC[NH2][Pt]1(Cl)Cl",
    FULLERENE,
];

/// Writes the atoms in a random order, apart, and every bond as a ring number.
fn respell(graph: &Graph, random: &mut ChaCha8Rng) -> String {
    let mut atoms: Vec<String> = Vec::new();
    for (index, atom) in graph.atoms.iter().enumerate() {
        let mut links = graph.links[index].clone();
        links.shuffle(random);
        let mut text = atom.element.symbol().to_owned();
        if atom.is_aromatic {
            text.make_ascii_lowercase();
        }
        if atom.has_fixed_hydrogens {
            // A hydrogen comes before the ring numbers, and a lone pair after them.
            let position = |other| links.iter().position(|link| link.atom == other);
            let centre = graph.stereo.iter().find(|mark| mark.atoms() == [index]);
            let turn = match centre.and_then(|centre| centre.is_even(position)) {
                Some(is_even) if is_even == (atom.hydrogens == 1 || links.len() == 4) => "@",
                Some(_) => "@@",
                None => "",
            };
            text = format!("[{}{text}{turn}H{}{:+}]", atom.isotope, atom.hydrogens, atom.charge);
        }
        for link in links {
            let symbol = match graph.bonds[link.bond].order {
                BondKind::Single => "-",
                BondKind::Double => "=",
                _ => "",
            };
            text += &format!("{symbol}%({})", link.bond);
        }
        atoms.push(text);
    }
    atoms.shuffle(random);
    atoms.join(".")
}

#[test]
fn the_order_of_atoms_changes_nothing() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for sample in SAMPLES {
        let (graph, expected) = (smiles::read(sample).unwrap(), summary(&read(sample)));
        for _ in 0..40 {
            let spelling = respell(&graph, &mut random);
            assert_eq!(summary(&read(&spelling)), expected, "{sample} as {spelling}");
        }
    }
}

fn mutate(text: &str, random: &mut ChaCha8Rng) -> String {
    let alphabet: Vec<char> = "CcNnOoSPH*[]()=#:/\\@+-.%0123456789 \né".chars().collect();
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..characters.len());
        let new = *alphabet.choose(random).unwrap();
        match random.random_range(0..3) {
            0 => characters[at] = new,
            1 => characters.insert(at, new),
            _ => drop(characters.remove(at)),
        }
    }
    characters.into_iter().collect()
}

#[test]
fn damaged_text_is_refused_or_read_consistently() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut accepted = 0;
    for _ in 0..5_000 {
        let smiles = mutate(SAMPLES.choose(&mut random).unwrap(), &mut random);
        let molfile = mutate([ALANINE, BUTENOL].choose(&mut random).unwrap(), &mut random);
        let results = [Molecule::from_smiles(&smiles), Molecule::from_molfile(&molfile)];
        for molecule in results.into_iter().flatten() {
            accepted += 1;
            let heavy_degrees =
                molecule.atoms().iter().map(|atom| usize::from(atom.degree - atom.hydrogens));
            assert_eq!(heavy_degrees.sum::<usize>(), 2 * molecule.bonds().len());
            let has_ring = molecule.bonds().iter().any(|bond| bond.is_in_ring);
            assert_eq!(molecule.scaffold().is_some(), has_ring);
            assert_ne!(molecule.identity(), read("[Og]").identity());
        }
    }
    assert!(accepted > 500, "only {accepted} were read");
}
