//! R, S, E and Z, from Cahn-Ingold-Prelog priorities.
//!
//! Like RDKit's default, this ranks all atoms at once by refining ranks with those of their
//! neighbours. The full rules explore a tree that can be exponential. They give some centres of
//! bridged rings the other letter, and also label those of 1,4-dimethylcyclohexane.

use crate::{
    BondKind, BondStereo, Chirality,
    element::Element,
    error::Result,
    graph::{Graph, Node},
    limits::Work,
    stereo::Stereo,
};

pub(super) fn label(graph: &mut Graph, work: &mut Work) -> Result<()> {
    if graph.stereo.is_empty() {
        return Ok(());
    }
    let mut open = graph.stereo.clone();
    let mut ranks = ranks_by(graph.atoms.len(), |atom| weight(&graph.atoms[atom]));
    loop {
        refine(graph, &mut ranks, &open, work)?;
        let before = open.len();
        open.retain(|mark| !set_label(graph, mark, &ranks));
        if open.is_empty() || open.len() == before {
            return Ok(());
        }
        // Branches that differ only in their stereo: R precedes S, and Z precedes E.
        ranks = ranks_by(ranks.len(), |atom| (ranks[atom], stereo_weight(graph, atom)));
    }
}

/// An atom labelled with its commonest isotope still outranks an unlabelled one.
fn weight(atom: &Node) -> (Element, i32) {
    let excess = i32::from(atom.isotope) - i32::from(atom.element.commonest_isotope());
    (atom.element, if atom.isotope == 0 { 0 } else { excess + i32::from(excess >= 0) })
}

fn stereo_weight(graph: &Graph, atom: usize) -> (u8, u8) {
    let centre = match graph.atoms[atom].chirality {
        Chirality::R => 2,
        Chirality::S => 1,
        Chirality::None => 0,
    };
    let bonds = graph.bonds_at(atom).map(|bond| match bond.stereo {
        BondStereo::Z => 2,
        BondStereo::E => 1,
        BondStereo::None => 0,
    });
    (centre, bonds.sum())
}

/// Whether the ligands could be told apart.
fn set_label(graph: &mut Graph, mark: &Stereo, ranks: &[usize]) -> bool {
    let Some(is_even) = mark.is_even(|atom| ranks[atom]) else { return false };
    match *mark {
        Stereo::Centre { atom, .. } => {
            graph.atoms[atom].chirality = if is_even { Chirality::S } else { Chirality::R };
        }
        Stereo::DoubleBond { ends, .. } => {
            if let Some(bond) = graph.bond_between(ends[0], ends[1]) {
                graph.bonds[bond].stereo = if is_even { BondStereo::Z } else { BondStereo::E };
            }
        }
    }
    true
}

/// Breaks ties by neighbours, highest first, until the marks have none or none will break.
fn refine(graph: &Graph, ranks: &mut Vec<usize>, marks: &[Stereo], work: &mut Work) -> Result<()> {
    let mut keys = vec![Vec::new(); ranks.len()];
    while marks.iter().any(|mark| mark.is_even(|atom| ranks[atom]).is_none()) {
        work.spend(4 * (graph.atoms.len() + graph.bonds.len()))?;
        for (atom, key) in keys.iter_mut().enumerate() {
            key.clear();
            for link in &graph.links[atom] {
                let copies = half_bonds(graph, link.bond, link.atom);
                key.extend(std::iter::repeat_n(ranks[link.atom] + 1, copies));
            }
            key.extend(std::iter::repeat_n(0, graph.atoms[atom].hydrogens.into()));
            key.sort_unstable_by(|first, second| second.cmp(first));
        }
        let refined = ranks_by(ranks.len(), |atom| (ranks[atom], &keys[atom]));
        if refined == *ranks {
            break;
        }
        *ranks = refined;
    }
    Ok(())
}

/// How often a neighbour counts: twice for each order of the bond, so that aromatic is whole.
fn half_bonds(graph: &Graph, bond: usize, neighbour: usize) -> usize {
    let is_phosphoryl = graph.atoms[neighbour].element == Element::P
        && matches!(graph.links[neighbour].len(), 3 | 4);
    match graph.bonds[bond].kind() {
        // P=O is really P⁺-O⁻, whose oxygen ranks below that of P-OH.
        BondKind::Double if is_phosphoryl => 1,
        BondKind::Single | BondKind::Dative => 2,
        BondKind::Aromatic => 3,
        BondKind::Double => 4,
        BondKind::Triple => 6,
        BondKind::Quadruple => 8,
    }
}

/// Each atom's rank from 0, lowest key first. Equal keys share a rank.
fn ranks_by<Key: Ord>(atoms: usize, key: impl Fn(usize) -> Key) -> Vec<usize> {
    let mut order: Vec<usize> = (0..atoms).collect();
    order.sort_unstable_by_key(|&atom| key(atom));
    let mut ranks = vec![0; atoms];
    for (rank, equals) in order.chunk_by(|&first, &second| key(first) == key(second)).enumerate() {
        equals.iter().for_each(|&atom| ranks[atom] = rank);
    }
    ranks
}
