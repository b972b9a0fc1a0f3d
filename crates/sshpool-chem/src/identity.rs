//! A hash of a whole molecule: refined colours, sharpened by ring distances and by stereo.

use crate::{
    colours::{self, mix, mix_unordered, refine, spread},
    graph::Graph,
    stereo::Stereo,
};

/// How often stereo that depends on other stereo is looked at again.
const STEREO_PASSES: usize = 4;
/// How many bonds away the two sides of a symmetric ring are compared.
const PROBE_DEPTH: usize = 24;
/// Probes are left out where the marks to probe, times the atoms, exceed this.
const PROBE_SIZE: usize = 200_000;

pub(crate) fn hash(graph: &Graph) -> u64 {
    let mut colours = colours::of(graph);
    add_ring_distances(graph, &mut colours);
    refine(graph, &mut colours);

    let mut open = graph.stereo.clone();
    for _ in 0..STEREO_PASSES {
        let mut settled =
            settle(&mut open, |mark| mark.is_even(|atom| colours[atom]).map(u64::from));
        if settled.is_empty() && open.len() > 1 && open.len() * colours.len() <= PROBE_SIZE {
            let marks = open.clone();
            settled = settle(&mut open, |mark| probe(graph, &colours, mark, &marks));
        }
        if settled.is_empty() {
            break;
        }
        for (mark, label) in settled {
            for &atom in mark.atoms() {
                // A sum, because an atom may be the end of two double bonds.
                colours[atom] = colours[atom].wrapping_add(mix(mark.atoms().len() as u64, label));
            }
        }
        refine(graph, &mut colours);
    }
    mix_unordered(colours)
}

/// Colours each ring atom by what lies at each distance within its ring system. Refinement alone
/// sees the same neighbourhoods in decalin and in bicyclopentyl.
fn add_ring_distances(graph: &Graph, colours: &mut [u64]) {
    let before = colours.to_vec();
    let mut reached_from = vec![usize::MAX; before.len()];
    let mut queue = Vec::new();
    for start in (0..before.len()).filter(|&atom| graph.atoms[atom].smallest_ring.is_some()) {
        queue.clear();
        queue.push((start, 0));
        reached_from[start] = start;
        let mut next = 0;
        while let Some(&(atom, distance)) = queue.get(next) {
            next += 1;
            colours[start] = colours[start].wrapping_add(mix(distance, before[atom]));
            for link in graph.ring_links(atom) {
                if reached_from[link.atom] != start {
                    reached_from[link.atom] = start;
                    queue.push((link.atom, distance + 1));
                }
            }
        }
    }
}

/// Takes out the marks that can be given a label, each with its label.
fn settle(open: &mut Vec<Stereo>, label: impl Fn(&Stereo) -> Option<u64>) -> Vec<(Stereo, u64)> {
    let mut settled = Vec::new();
    open.retain(|mark| {
        let label = label(mark);
        settled.extend(label.map(|label| (*mark, label)));
        label.is_none()
    });
    settled
}

/// A label for a mark whose ligands tie, as both do in 1,4-dimethylcyclohexane.
///
/// Singling out one ligand gives the other marks a parity, and what they then show orders the
/// ligands. If it does not, the mark means nothing.
fn probe(graph: &Graph, colours: &[u64], mark: &Stereo, marks: &[Stereo]) -> Option<u64> {
    let view_from = |ligand: usize| {
        let mut colours = colours.to_vec();
        colours[ligand] = mix(colours[ligand], 1);
        mark.atoms().iter().for_each(|&atom| colours[atom] = mix(colours[atom], 2));
        (0..PROBE_DEPTH).for_each(|_| spread(graph, &mut colours));
        let others = marks.iter().filter(|other| other.atoms() != mark.atoms());
        mix_unordered(others.filter_map(|other| {
            let is_even = other.is_even(|atom| colours[atom])?;
            let place = mix_unordered(other.atoms().iter().map(|&atom| colours[atom]));
            Some(mix(place, is_even.into()))
        }))
    };
    let ligands: Vec<usize> = mark.groups().flatten().flatten().copied().collect();
    let is_tied =
        |atom: usize| ligands.iter().any(|&other| other != atom && colours[other] == colours[atom]);
    let views: Vec<(usize, u64)> = ligands
        .iter()
        .filter(|&&atom| is_tied(atom))
        .map(|&atom| (atom, view_from(atom)))
        .collect();
    let is_even = mark.is_even(|atom| {
        let view = views.iter().find(|&&(ligand, _)| ligand == atom).map(|&(_, view)| view);
        (colours[atom], view)
    })?;
    Some(mix(mix_unordered(views.iter().map(|&(_, view)| view)), is_even.into()))
}
