//! The Bemis-Murcko scaffold: rings, the chains between them, and atoms double-bonded to either.

use crate::{BondKind, element::Element, graph::Graph};

pub(crate) fn of(graph: &Graph) -> Option<Graph> {
    let in_frame = rings_and_linkers(graph);
    if !in_frame.contains(&true) {
        return None;
    }
    let mut is_kept = in_frame.clone();
    for bond in graph.bonds.iter().filter(|bond| bond.order == BondKind::Double) {
        if bond.ends.iter().any(|&atom| in_frame[atom]) {
            bond.ends.iter().for_each(|&atom| is_kept[atom] = true);
        }
    }

    let (mut scaffold, new_index) = graph.subgraph(&is_kept);
    for (old, new) in new_index.into_iter().enumerate() {
        let Some(new) = new else { continue };
        scaffold.atoms[new].isotope = 0;
        if scaffold.links[new].len() < graph.links[old].len() {
            cap_with_hydrogens(&mut scaffold, new);
        }
    }
    Some(scaffold)
}

/// What remains when chains are trimmed from their ends.
fn rings_and_linkers(graph: &Graph) -> Vec<bool> {
    let mut remains = vec![true; graph.atoms.len()];
    let mut neighbours: Vec<usize> = graph.links.iter().map(Vec::len).collect();
    let mut ends: Vec<usize> = (0..remains.len()).filter(|&atom| neighbours[atom] <= 1).collect();
    while let Some(end) = ends.pop() {
        remains[end] = false;
        for link in &graph.links[end] {
            neighbours[link.atom] -= 1;
            if neighbours[link.atom] == 1 {
                ends.push(link.atom);
            }
        }
    }
    // Dative bonds alone make no ring.
    if !graph.bonds.iter().any(|bond| bond.is_in_ring) {
        remains.fill(false);
    }
    remains
}

fn cap_with_hydrogens(scaffold: &mut Graph, index: usize) {
    let valence = scaffold.valence(index) - i32::from(scaffold.atoms[index].hydrogens);
    let atom = &mut scaffold.atoms[index];
    let is_aromatic_heteroatom = atom.is_aromatic && atom.element != Element::C;
    atom.hydrogens = if is_aromatic_heteroatom { 1 } else { atom.free_valence(valence) };
}
