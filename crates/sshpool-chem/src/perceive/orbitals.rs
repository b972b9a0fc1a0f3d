//! Conjugation and hybridisation, by counting electrons as RDKit does.

use crate::{Hybridisation, element::Element, graph::Graph};

/// The electrons that an atom has for a π system. `None` if it cannot join one.
pub(super) fn pi_electrons(graph: &Graph, atom: usize) -> Option<i32> {
    let node = &graph.atoms[atom];
    let usual = *node.element.valences().first().filter(|&&usual| usual > 1)?;
    let degree = graph.covalent_degree(atom);
    if degree > 3 {
        return None;
    }
    let in_lone_pairs = (node.element.outer_electrons() - usual - i32::from(node.charge)).max(0);
    let electrons = usual - degree + in_lone_pairs - i32::from(node.radicals);
    // A triple bond's second pair lies at right angles to the system.
    let has_two_pi_bonds = graph.valence(atom) - graph.degree(atom) > 1;
    (electrons >= 0).then_some(if has_two_pi_bonds { electrons.min(1) } else { electrons })
}

fn can_conjugate(graph: &Graph, atom: usize) -> bool {
    let node = &graph.atoms[atom];
    let usual = node.element.valences().first();
    let is_hypervalent =
        node.charge == 0 && usual.is_some_and(|&usual| graph.valence(atom) > usual);
    // Below the first row, lone pairs overlap too little, except on the sulfur of C=S.
    let overlaps = match node.element.outer_electrons() {
        _ if node.element <= Element::NE => true,
        5 => false,
        6 => graph.degree(atom) < 2,
        _ => true,
    };
    overlaps && !is_hypervalent && pi_electrons(graph, atom).is_some_and(|electrons| electrons > 0)
}

/// A multiple bond and the bond beside it are conjugated if all three atoms have π electrons.
pub(super) fn mark_conjugation(graph: &mut Graph) {
    let can: Vec<bool> = (0..graph.atoms.len()).map(|atom| can_conjugate(graph, atom)).collect();
    graph.bonds.iter_mut().for_each(|bond| bond.is_conjugated = bond.is_aromatic);
    for middle in 0..can.len() {
        if !can[middle] || graph.degree(middle) > 3 {
            continue;
        }
        for first in graph.links[middle].iter().filter(|link| can[link.atom]) {
            if !graph.bonds[first.bond].is_multiple() && !graph.bonds[first.bond].is_aromatic {
                continue;
            }
            for second in &graph.links[middle] {
                if second.bond != first.bond && can[second.atom] && graph.degree(second.atom) <= 3 {
                    graph.bonds[first.bond].is_conjugated = true;
                    graph.bonds[second.bond].is_conjugated = true;
                }
            }
        }
    }
}

pub(super) fn mark_hybridisation(graph: &mut Graph) {
    for atom in 0..graph.atoms.len() {
        graph.atoms[atom].hybridisation = hybridisation(graph, atom);
    }
}

fn hybridisation(graph: &Graph, atom: usize) -> Hybridisation {
    let (node, degree) = (&graph.atoms[atom], graph.degree(atom));
    match (node.stated_shape, degree) {
        _ if node.element == Element::WILDCARD => return Hybridisation::Other,
        (Some(shape @ Hybridisation::Sp2d), 2..=4)
        | (Some(shape @ Hybridisation::Sp3d), 2..=5)
        | (Some(shape @ Hybridisation::Sp3d2), 2..=6) => return shape,
        _ => {}
    }
    match occupied_orbitals(graph, atom) {
        0 | 1 => Hybridisation::S,
        2 => Hybridisation::Sp,
        3 => Hybridisation::Sp2,
        // A lone pair beside a π system joins it, as in an amide.
        4 if degree < 4 && graph.bonds_at(atom).any(|bond| bond.is_conjugated) => {
            Hybridisation::Sp2
        }
        4 => Hybridisation::Sp3,
        5 => Hybridisation::Sp3d,
        6 => Hybridisation::Sp3d2,
        _ => Hybridisation::Other,
    }
}

/// One for each σ bond, lone pair and radical.
fn occupied_orbitals(graph: &Graph, atom: usize) -> i32 {
    let node = &graph.atoms[atom];
    if node.element == Element::H {
        return graph.covalent_degree(atom);
    }
    if node.element >= Element::AC {
        return graph.degree(atom);
    }
    let electrons = node.element.outer_electrons() - i32::from(node.charge);
    let valence = graph.valence(atom);
    let radicals = if electrons + valence < 8 { i32::from(node.radicals) } else { 0 };
    graph.covalent_degree(atom) + (electrons - valence - radicals) / 2 + radicals
}
