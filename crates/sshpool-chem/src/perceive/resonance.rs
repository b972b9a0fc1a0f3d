//! One Kekulé form for all spellings, where the choice would show: outside aromatic rings.

use super::{kekule::set_orders, matching::Matching};
use crate::{BondKind, colours, error::Result, graph::Graph, limits::Work};

/// A ring may be written as aromatic and not be, like pentalene. Its double bonds then fell by the
/// order of atoms, so this places them again in an order that the molecule itself decides.
pub(super) fn choose_form(
    graph: &mut Graph,
    written_as_aromatic: &[usize],
    work: &mut Work,
) -> Result<()> {
    let mut in_doubt = written_as_aromatic.iter().map(|&bond| &graph.bonds[bond]);
    let is_outside = |atom: usize| !graph.atoms[atom].is_aromatic;
    if !in_doubt
        .any(|bond| bond.kind() == BondKind::Double || bond.ends.into_iter().any(is_outside))
    {
        return Ok(());
    }
    let mut atoms = ends_of_doubles(graph, written_as_aromatic);
    written_as_aromatic.iter().for_each(|&bond| graph.bonds[bond].order = BondKind::Aromatic);
    let colours = distinct_colours(graph, &mut atoms, work)?;
    graph.links.iter_mut().for_each(|links| links.sort_by_key(|link| colours[link.atom]));
    // These atoms were paired before, so they can be again.
    let mates = pair_all(graph, &atoms, written_as_aromatic, work)?
        .unwrap_or_else(|| vec![None; colours.len()]);
    set_orders(graph, written_as_aromatic, &mates);
    Ok(())
}

/// Colours in which no two of `atoms` tie, by which they are left sorted.
fn distinct_colours(graph: &Graph, atoms: &mut [usize], work: &mut Work) -> Result<Vec<u64>> {
    let mut colours = colours::of(graph);
    loop {
        atoms.sort_by_key(|&atom| colours[atom]);
        let Some(tie) = atoms.windows(2).find(|pair| colours[pair[0]] == colours[pair[1]]) else {
            return Ok(colours);
        };
        // Atoms that tie are alike, so it does not matter which is singled out.
        colours[tie[0]] = colours::mix(colours[tie[0]], 1);
        let rounds = colours::refine(graph, &mut colours);
        work.spend(2 * rounds * colours.len())?;
    }
}

/// Some Kekulé forms of biphenylene have double bonds between its two aromatic rings. Where
/// another form has none such, this takes that one.
pub(super) fn keep_doubles_in_aromatic_rings(graph: &mut Graph, work: &mut Work) -> Result<()> {
    let is_movable = |&bond: &usize| {
        let bond = &graph.bonds[bond];
        bond.is_in_ring
            && matches!(bond.order, BondKind::Single | BondKind::Double)
            && bond.ends.iter().all(|&atom| graph.atoms[atom].is_aromatic)
    };
    let movable: Vec<usize> = (0..graph.bonds.len()).filter(is_movable).collect();
    if movable.iter().all(|&bond| graph.bonds[bond].kind() != BondKind::Double) {
        return Ok(());
    }
    let aromatic: Vec<usize> =
        movable.iter().copied().filter(|&bond| graph.bonds[bond].is_aromatic).collect();
    if let Some(mates) = pair_all(graph, &ends_of_doubles(graph, &movable), &aromatic, work)? {
        set_orders(graph, &movable, &mates);
    }
    Ok(())
}

fn ends_of_doubles(graph: &Graph, bonds: &[usize]) -> Vec<usize> {
    let bonds = bonds.iter().map(|&bond| &graph.bonds[bond]);
    bonds.filter(|bond| bond.order == BondKind::Double).flat_map(|bond| bond.ends).collect()
}

/// Each atom's mate, if `bonds` can pair all of `atoms`.
fn pair_all(
    graph: &Graph,
    atoms: &[usize],
    bonds: &[usize],
    work: &mut Work,
) -> Result<Option<Vec<Option<usize>>>> {
    let mut is_open = vec![false; graph.atoms.len()];
    atoms.iter().for_each(|&atom| is_open[atom] = true);
    let mut is_usable = vec![false; graph.bonds.len()];
    for &bond in bonds {
        is_usable[bond] = graph.bonds[bond].ends.iter().all(|&atom| is_open[atom]);
    }
    let mut matching = Matching::new(graph, is_usable);
    for &atom in atoms {
        if !matching.pair(atom, work)? {
            return Ok(None);
        }
    }
    Ok(Some(matching.mate))
}
