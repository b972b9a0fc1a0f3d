//! Which atoms and bonds can hold an arrangement at all.

use crate::{
    BondKind, Hybridisation, element::Element, error::Result, graph::Graph, limits::Work,
    stereo::Stereo,
};

/// A smaller ring leaves its double bond no choice.
const SMALLEST_RING_WITH_GEOMETRY: u16 = 8;

pub(super) fn drop_impossible(graph: &mut Graph, work: &mut Work) -> Result<()> {
    for mark in std::mem::take(&mut graph.stereo) {
        let is_possible = match mark {
            Stereo::Centre { atom, .. } => can_be_centre(graph, atom, work)?,
            Stereo::DoubleBond { ends, .. } => can_have_geometry(graph, ends),
        };
        if is_possible {
            graph.stereo.push(mark);
        }
    }
    Ok(())
}

fn can_have_geometry(graph: &Graph, ends: [usize; 2]) -> bool {
    let Some(bond) = graph.bond_between(ends[0], ends[1]) else { return false };
    let bond = &graph.bonds[bond];
    bond.kind() == BondKind::Double
        && bond.smallest_ring.is_none_or(|size| size >= SMALLEST_RING_WITH_GEOMETRY)
        && ends.iter().all(|&end| graph.links[end].len() > 1)
}

fn can_be_centre(graph: &Graph, atom: usize, work: &mut Work) -> Result<bool> {
    let node = &graph.atoms[atom];
    Ok(match (graph.degree(atom), node.element) {
        _ if node.hydrogens > 1 => false,
        (4, _) => true,
        (3, _) if node.hydrogens == 1 => false,
        (3, Element::P | Element::AS) => true,
        (3, Element::S | Element::SE) => graph.valence(atom) + i32::from(node.charge) == 4,
        // An amine flips, unless its rings hold it.
        (3, Element::N) => {
            node.hybridisation == Hybridisation::Sp3
                && (node.smallest_ring == Some(3) || is_bridgehead(graph, atom, work)?)
        }
        _ => false,
    })
}

/// Unlike an atom where two rings are merely fused, it has no bond that parts its rings.
fn is_bridgehead(graph: &Graph, atom: usize, work: &mut Work) -> Result<bool> {
    let neighbours: Vec<usize> = graph.ring_links(atom).map(|link| link.atom).collect();
    let &[a, b, c] = &neighbours[..] else { return Ok(false) };
    for (cut, start, goal) in [(a, b, c), (b, c, a), (c, a, b)] {
        work.spend(graph.atoms.len())?;
        let mut is_seen = vec![false; graph.atoms.len()];
        (is_seen[atom], is_seen[cut]) = (true, true);
        let mut stack = vec![start];
        while let Some(next) = stack.pop() {
            if !std::mem::replace(&mut is_seen[next], true) {
                stack.extend(graph.ring_links(next).map(|link| link.atom));
            }
        }
        if !is_seen[goal] {
            return Ok(false);
        }
    }
    Ok(true)
}
