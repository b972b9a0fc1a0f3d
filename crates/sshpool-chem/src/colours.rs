//! Colour refinement: each atom gets a hash of all that surrounds it, whatever the atoms' order.

use rustc_hash::FxHashSet;

use crate::{BondKind, graph::Graph};

/// Hashes a pair, with SplitMix64's finaliser. Written out so that no upgrade can change it.
pub(crate) fn mix(first: u64, second: u64) -> u64 {
    let mut bits = first.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23) ^ second;
    bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Hashes values in any order.
pub(crate) fn mix_unordered(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, |sum, value| sum.wrapping_add(mix(1, value)))
}

/// The refined colours of the atoms, without stereo.
pub(crate) fn of(graph: &Graph) -> Vec<u64> {
    let own = graph.atoms.iter().map(|atom| {
        let [low, high] = atom.isotope.to_le_bytes();
        let (charge, aromatic) = (atom.charge.cast_unsigned(), atom.is_aromatic.into());
        u64::from_le_bytes([atom.element.0, low, high, charge, atom.hydrogens, aromatic, 0, 0])
    });
    let mut colours = own.collect();
    refine(graph, &mut colours);
    colours
}

/// Mixes each colour with its neighbours' until that tells no more atoms apart. Returns the rounds.
pub(crate) fn refine(graph: &Graph, colours: &mut Vec<u64>) -> usize {
    let mut rounds = 0;
    let mut distinct: FxHashSet<u64> = colours.iter().copied().collect();
    loop {
        let known = distinct.len();
        spread(graph, colours);
        rounds += 1;
        distinct.clear();
        distinct.extend(colours.iter());
        if distinct.len() <= known {
            return rounds;
        }
    }
}

/// One round of refinement.
pub(crate) fn spread(graph: &Graph, colours: &mut Vec<u64>) {
    let next = graph.links.iter().enumerate().map(|(atom, links)| {
        let around = links.iter().map(|link| {
            let bond = &graph.bonds[link.bond];
            let kind = match bond.kind() {
                BondKind::Aromatic => 5,
                BondKind::Dative => 6 + bond.valence_at(atom),
                _ => bond.valence_at(atom),
            };
            mix(kind as u64, colours[link.atom])
        });
        mix(colours[atom], around.fold(0, u64::wrapping_add))
    });
    *colours = next.collect();
}
