//! Single and double bonds for rings written as aromatic, so that aromaticity is judged afresh.

use super::matching::Matching;
use crate::{
    BondKind,
    element::Element,
    error::{Error, Result},
    graph::Graph,
    limits::Work,
};

/// Returns the ring bonds that were written as aromatic.
pub(super) fn kekulise(graph: &mut Graph, work: &mut Work) -> Result<Vec<usize>> {
    for bond in graph.bonds.iter_mut().filter(|bond| bond.order == BondKind::Aromatic) {
        if bond.is_in_ring {
            bond.ends.iter().for_each(|&atom| graph.atoms[atom].is_aromatic = true);
        } else {
            bond.order = BondKind::Single;
        }
    }
    if let Some(atom) =
        graph.atoms.iter().find(|atom| atom.is_aromatic && atom.smallest_ring.is_none())
    {
        return Err(atom.place.error("an aromatic atom is in no ring"));
    }

    let mates = pair_atoms(graph, work)?;
    let written: Vec<usize> = (0..graph.bonds.len())
        .filter(|&bond| graph.bonds[bond].order == BondKind::Aromatic)
        .collect();
    set_orders(graph, &written, &mates);
    graph.atoms.iter_mut().for_each(|atom| atom.is_aromatic = false);
    Ok(written)
}

/// Makes each of the bonds double if it joins mates, and otherwise single.
pub(super) fn set_orders(graph: &mut Graph, bonds: &[usize], mates: &[Option<usize>]) {
    for &bond in bonds {
        let bond = &mut graph.bonds[bond];
        let is_double = mates[bond.ends[0]] == Some(bond.ends[1]);
        bond.order = if is_double { BondKind::Double } else { BondKind::Single };
    }
}

/// Each atom's partner in a new double bond.
fn pair_atoms(graph: &Graph, work: &mut Work) -> Result<Vec<Option<usize>>> {
    let needs_double: Vec<bool> = (graph.atoms.iter().enumerate())
        .map(|(index, atom)| atom.is_aromatic && atom.free_valence(graph.valence(index)) > 0)
        .collect();
    let bonds_among = |is_open: &dyn Fn(usize) -> bool| {
        let bonds = graph.bonds.iter();
        bonds
            .map(|bond| bond.order == BondKind::Aromatic && bond.ends.into_iter().all(is_open))
            .collect()
    };
    let mut matching = Matching::new(graph, bonds_among(&|atom| needs_double[atom]));
    let mut left_over = Vec::new();
    for atom in (0..graph.atoms.len()).filter(|&atom| needs_double[atom]) {
        if !matching.pair(atom, work)? {
            left_over.push(atom);
        }
    }
    for atom in left_over {
        // A wildcard takes a double bond only where one is left over.
        matching.is_usable = bonds_among(&|atom| {
            needs_double[atom] || graph.atoms[atom].element == Element::WILDCARD
        });
        work.spend(graph.bonds.len())?;
        if !matching.pair(atom, work)? {
            return Err(no_kekule_form(graph, atom));
        }
    }
    Ok(matching.mate)
}

fn no_kekule_form(graph: &Graph, unpaired: usize) -> Error {
    let mut is_seen = vec![false; graph.atoms.len()];
    let mut stack = vec![unpaired];
    let mut hint = "";
    while let Some(atom) = stack.pop() {
        if std::mem::replace(&mut is_seen[atom], true) {
            continue;
        }
        let node = &graph.atoms[atom];
        if node.element == Element::N && node.charge == 0 && graph.degree(atom) == 2 {
            hint = "; if a nitrogen there has a hydrogen, write it, as in [nH]";
        }
        let links = graph.links[atom].iter();
        let aromatic = links.filter(|link| graph.bonds[link.bond].order == BondKind::Aromatic);
        stack.extend(aromatic.map(|link| link.atom));
    }
    let cause = format!("the aromatic ring cannot be given alternating double bonds{hint}");
    graph.atoms[unpaired].place.error(cause)
}
