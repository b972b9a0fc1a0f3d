//! One form for the groups that are commonly written with too many bonds. They are RDKit's.

use crate::{
    BondKind, colours,
    element::Element,
    graph::{Graph, Link},
};

/// Rewrites nitro groups, N-oxides, azides, perchlorates and the like with separate charges.
pub(super) fn separate_charges(graph: &mut Graph) {
    for atom in 0..graph.atoms.len() {
        let node = &graph.atoms[atom];
        if node.charge != 0 || node.element == Element::C {
            continue;
        }
        // One of its aromatic bonds will turn out double.
        let is_aromatic = graph.bonds_at(atom).any(|bond| bond.order == BondKind::Aromatic);
        match (node.element.symbol(), graph.valence(atom) + i32::from(is_aromatic)) {
            ("N", 5) => {
                let nitrile = || partner(graph, atom, Element::N, BondKind::Triple);
                if let Some(link) = oxo(graph, atom).or_else(nitrile) {
                    polarise(graph, atom, link);
                }
            }
            ("P", 5) if graph.links[atom].len() == 3 && is_ylide(graph, atom) => {
                if let Some(link) = oxo(graph, atom) {
                    polarise(graph, atom, link);
                }
            }
            ("Cl" | "Br" | "I", 3 | 5 | 7) if has_only_oxygens(graph, atom) => {
                while let Some(link) = oxo(graph, atom) {
                    polarise(graph, atom, link);
                }
            }
            _ => {}
        }
    }
}

/// A neutral neighbour. Of several the lightest, so that their order does not matter.
fn partner(graph: &Graph, atom: usize, element: Element, order: BondKind) -> Option<Link> {
    let partners = graph.links[atom].iter().copied().filter(|link| {
        let other = &graph.atoms[link.atom];
        other.element == element && other.charge == 0 && graph.bonds[link.bond].order == order
    });
    partners.min_by_key(|link| graph.atoms[link.atom].isotope)
}

fn oxo(graph: &Graph, atom: usize) -> Option<Link> {
    partner(graph, atom, Element::O, BondKind::Double)
}

fn is_ylide(graph: &Graph, atom: usize) -> bool {
    graph.links[atom].iter().any(|link| {
        graph.bonds[link.bond].order == BondKind::Double
            && matches!(graph.atoms[link.atom].element, Element::C | Element::N)
            && graph.links[link.atom].len() >= 2
    })
}

fn has_only_oxygens(graph: &Graph, atom: usize) -> bool {
    graph.links[atom].iter().all(|link| graph.atoms[link.atom].element == Element::O)
}

/// Moves one pair of a multiple bond's electrons to the neighbour.
fn polarise(graph: &mut Graph, atom: usize, link: Link) {
    let order = &mut graph.bonds[link.bond].order;
    *order = if *order == BondKind::Triple { BondKind::Double } else { BondKind::Single };
    graph.atoms[atom].charge += 1;
    graph.atoms[link.atom].charge = -1;
}

/// Where a non-metal has too many bonds and one is to a metal, makes that one dative.
pub(super) fn make_dative_bonds(graph: &mut Graph) {
    if !graph.atoms.iter().any(|atom| atom.element.is_metal()) {
        return;
    }
    let mut donors: Vec<usize> =
        (0..graph.atoms.len()).filter(|&atom| is_overfull(graph, atom)).collect();
    if donors.is_empty() {
        return;
    }
    // A donor between two metals must choose by something other than their order.
    let colours = colours::of(graph);
    donors.sort_by_key(|&atom| colours[atom]);
    for donor in donors {
        let metals = graph.links[donor].iter().copied().filter(|link| {
            graph.atoms[link.atom].element.is_metal()
                && graph.bonds[link.bond].order == BondKind::Single
        });
        let datives =
            |metal| graph.bonds_at(metal).filter(|bond| bond.order == BondKind::Dative).count();
        if let Some(link) = metals.min_by_key(|link| (datives(link.atom), colours[link.atom])) {
            graph.bonds[link.bond].order = BondKind::Dative;
            graph.bonds[link.bond].ends = [donor, link.atom];
        }
    }
}

fn is_overfull(graph: &Graph, atom: usize) -> bool {
    let node = &graph.atoms[atom];
    if node.element.is_metal() || matches!(node.element.symbol(), "*" | "H" | "He" | "F" | "Ne") {
        return false;
    }
    let valence = graph.valence(atom) + i32::from(node.is_aromatic && graph.degree(atom) == 4);
    let highest = node.element.isoelectronic(node.charge).highest_valence();
    highest.is_some_and(|highest| highest > 0 && valence > highest)
}
