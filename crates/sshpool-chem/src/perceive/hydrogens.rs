//! Hydrogens as counts: those written as atoms, and those left unsaid.

use crate::{BondKind, element::Element, graph::Graph, stereo::Stereo};

pub(super) fn fold_into_counts(mut graph: Graph) -> Graph {
    if graph.atoms.iter().all(|atom| atom.element != Element::H) {
        return graph;
    }
    let mut is_kept: Vec<bool> =
        (0..graph.atoms.len()).map(|atom| !is_plain_hydrogen(&graph, atom)).collect();
    // Nothing else could show the geometry of an imine, [H]/N=C.
    for mark in &graph.stereo {
        if let Stereo::DoubleBond { ends, ligands } = mark {
            for (end, pair) in ends.iter().zip(ligands) {
                if let [Some(only), None] | [None, Some(only)] = *pair {
                    is_kept[only] |= graph.atoms[*end].hydrogens == 0;
                }
            }
        }
    }
    for hydrogen in (0..is_kept.len()).filter(|&atom| !is_kept[atom]) {
        let owner = graph.links[hydrogen][0].atom;
        graph.atoms[owner].hydrogens += 1;
    }
    let (mut folded, new_index) = graph.subgraph(&is_kept);
    folded.stereo = graph.stereo.iter().filter_map(|mark| mark.renumbered(&new_index)).collect();
    folded
}

/// Whether a count on its neighbour says all there is to say.
fn is_plain_hydrogen(graph: &Graph, atom: usize) -> bool {
    let (node, &[link]) = (&graph.atoms[atom], &graph.links[atom][..]) else { return false };
    let owner = &graph.atoms[link.atom];
    node.element == Element::H
        && node.isotope == 0
        && node.charge != -1
        && graph.bonds[link.bond].order == BondKind::Single
        && !matches!(owner.element, Element::H | Element::WILDCARD)
        && owner.stated_shape.is_none()
}

/// Gives each atom's free valence to hydrogens, or to radicals if its hydrogens are fixed.
pub(super) fn fill_valences(graph: &mut Graph) {
    for index in 0..graph.atoms.len() {
        let (valence, has_bonds) = (graph.valence(index), !graph.links[index].is_empty());
        let atom = &mut graph.atoms[index];
        if !atom.has_fixed_hydrogens {
            atom.hydrogens += atom.free_valence(valence);
        }
        // A molfile's bare metal is no different from the same in brackets.
        if atom.has_fixed_hydrogens || atom.element.valences().is_empty() {
            atom.radicals = atom.radicals_at(valence, has_bonds);
        }
    }
}
