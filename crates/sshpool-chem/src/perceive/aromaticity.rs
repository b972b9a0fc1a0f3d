//! RDKit's model of aromaticity: a ring, or the rim of some fused rings, with 4n + 2 π electrons.

use std::collections::BTreeSet;

use super::{orbitals::pi_electrons, rings};
use crate::{element::Element, error::Result, graph::Graph, limits::Work};

/// A larger ring is only judged alone.
const LARGEST_FUSED_RING: usize = 24;
/// The most rings that are judged together.
const MOST_FUSED_RINGS: usize = 6;
/// In a system of more rings than this, only pairs are judged together.
const LARGE_SYSTEM: usize = 300;

/// What an atom gives to its ring.
#[derive(Clone, Copy, PartialEq)]
enum Gift {
    Electrons(usize),
    /// A wildcard gives whichever suits.
    OneOrTwo,
}

pub(super) fn mark(graph: &mut Graph, work: &mut Work) -> Result<()> {
    let gifts: Vec<Option<Gift>> = (0..graph.atoms.len()).map(|atom| gift(graph, atom)).collect();
    let is_candidate: Vec<bool> = gifts.iter().map(Option::is_some).collect();
    let rings = rings::among(graph, &is_candidate, work)?;
    let fused_to = fusions(graph, &rings, work)?;

    for system in systems(&fused_to) {
        let most = if system.len() > LARGE_SYSTEM { 2 } else { MOST_FUSED_RINGS };
        let mut groups: BTreeSet<Vec<usize>> = system.iter().map(|&ring| vec![ring]).collect();
        for size in 1..=most {
            for group in &groups {
                let bonds: Vec<usize> =
                    group.iter().flat_map(|&ring| &rings[ring]).copied().collect();
                work.spend(4 * bonds.len())?;
                if obeys_huckel(graph, &bonds, &gifts) {
                    mark_rim(graph, bonds);
                }
            }
            let mut bonds = system.iter().flat_map(|&ring| &rings[ring]);
            if size == most || bonds.all(|&bond| graph.bonds[bond].is_aromatic) {
                break;
            }
            groups = grown(&groups, &fused_to, work)?;
        }
    }
    Ok(())
}

/// `None` if the atom keeps any ring through it from being aromatic.
fn gift(graph: &Graph, atom: usize) -> Option<Gift> {
    let node = &graph.atoms[atom];
    node.smallest_ring?;
    let mut multiples =
        graph.links[atom].iter().filter(|link| graph.bonds[link.bond].is_multiple());
    let (multiple, None) = (multiples.next(), multiples.next()) else { return None };
    let outward = multiple.filter(|link| !graph.bonds[link.bond].is_in_ring);
    if node.element == Element::WILDCARD {
        let has_ring_double = multiple.is_some() && outward.is_none();
        return Some(if has_ring_double { Gift::Electrons(1) } else { Gift::OneOrTwo });
    }

    let is_light = node.element <= Element::AR || matches!(node.element, Element::SE | Element::TE);
    let usual = node.element.isoelectronic(node.charge).valences().first();
    let is_hypervalent = usual.is_none_or(|&usual| graph.valence(atom) > usual);
    let is_bad_radical = node.radicals > 0 && (node.element != Element::C || node.charge != 0);
    // RDKit takes it for an ether, even where it is also in a furan or a thiophene.
    let is_crown_ether = node.is_in_macrocycle
        && node.charge == 0
        && matches!(node.element, Element::O | Element::S);
    if !is_light || is_hypervalent || is_bad_radical || is_crown_ether {
        return None;
    }
    // The oxygen of a pyridone draws its carbon's electron out of the ring.
    let is_drawn_out = outward.is_some_and(|link| {
        graph.atoms[link.atom].element.is_more_electronegative_than(node.element)
    });
    let electrons = match pi_electrons(graph, atom)? {
        0 if outward.is_some() => 0,
        0 | 1 if multiple.is_some() => usize::from(!is_drawn_out),
        1 if node.charge == 1 => 0,
        0 | 1 => return None,
        more => 2 - (more as usize - usize::from(is_drawn_out)) % 2,
    };
    Some(Gift::Electrons(electrons))
}

/// For each ring, those that share exactly one bond with it.
fn fusions(graph: &Graph, rings: &[Vec<usize>], work: &mut Work) -> Result<Vec<Vec<usize>>> {
    let fusable =
        || rings.iter().enumerate().filter(|(_, bonds)| bonds.len() <= LARGEST_FUSED_RING);
    let mut rings_at = vec![Vec::new(); graph.bonds.len()];
    for (ring, bonds) in fusable() {
        bonds.iter().for_each(|&bond| rings_at[bond].push(ring));
    }
    let mut fused_to = vec![Vec::new(); rings.len()];
    for (ring, bonds) in fusable() {
        let sharers = bonds.iter().flat_map(|&bond| &rings_at[bond]);
        let sharers: Vec<usize> = sharers.copied().filter(|&other| other != ring).collect();
        work.spend(4 * sharers.len())?;
        fused_to[ring] = occurring(1, sharers);
    }
    Ok(fused_to)
}

/// The sets of rings that fusions connect.
fn systems(fused_to: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut is_seen = vec![false; fused_to.len()];
    let mut systems = Vec::new();
    for start in 0..fused_to.len() {
        let (mut system, mut stack) = (Vec::new(), vec![start]);
        while let Some(ring) = stack.pop() {
            if !std::mem::replace(&mut is_seen[ring], true) {
                system.push(ring);
                stack.extend(&fused_to[ring]);
            }
        }
        systems.extend((!system.is_empty()).then_some(system));
    }
    systems
}

/// Every way to add one fused ring to one of the groups.
fn grown(
    groups: &BTreeSet<Vec<usize>>,
    fused_to: &[Vec<usize>],
    work: &mut Work,
) -> Result<BTreeSet<Vec<usize>>> {
    let mut larger = BTreeSet::new();
    for group in groups {
        for &ring in group.iter().flat_map(|&member| &fused_to[member]) {
            if let Err(position) = group.binary_search(&ring) {
                work.spend(20)?;
                larger.insert([&group[..position], &[ring], &group[position..]].concat());
            }
        }
    }
    Ok(larger)
}

/// `bonds` lists each bond once for each of the rings that it is in.
fn obeys_huckel(graph: &Graph, bonds: &[usize], gifts: &[Option<Gift>]) -> bool {
    // Each ring lists an atom twice. One within three rings is not on the rim.
    let atoms = occurring(4, bonds.iter().flat_map(|&bond| graph.bonds[bond].ends).collect());
    let (mut electrons, mut wildcards) = (0, 0);
    for gift in atoms.into_iter().filter_map(|atom| gifts[atom]) {
        match gift {
            Gift::Electrons(given) => electrons += given,
            Gift::OneOrTwo => wildcards += 1,
        }
    }
    match wildcards {
        0 => electrons % 4 == 2,
        1 => electrons % 4 == 0 || (electrons % 4 == 1 && electrons > 1),
        _ => false,
    }
}

fn mark_rim(graph: &mut Graph, bonds: Vec<usize>) {
    for bond in occurring(1, bonds) {
        graph.bonds[bond].is_aromatic = true;
        for atom in graph.bonds[bond].ends {
            graph.atoms[atom].is_aromatic = true;
        }
    }
}

/// The values that occur at most so many times, each once.
fn occurring(most_times: usize, mut values: Vec<usize>) -> Vec<usize> {
    values.sort_unstable();
    let runs = values.chunk_by(|first, second| first == second);
    runs.filter(|run| run.len() <= most_times).map(|run| run[0]).collect()
}
