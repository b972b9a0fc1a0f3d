//! The stereo marks of a SMILES, whose meaning depends on the order of writing.

use std::collections::BTreeMap;

use super::atom::Turn;
use crate::{BondKind, graph::Graph, stereo::Stereo};

#[derive(Clone, Copy, PartialEq)]
enum Neighbour {
    Atom(usize),
    /// A ring bond counts where its number stands, long before its other atom is known.
    OpenRing(u32),
}

struct Centre {
    turn: Turn,
    is_first: bool,
    ring_bonds: usize,
    neighbours: Vec<Neighbour>,
}

#[derive(Default)]
pub(super) struct Marks {
    centres: BTreeMap<usize, Centre>,
    /// For each bond written `/` or `\`, whether it rises from its first end to its second.
    rises: BTreeMap<usize, bool>,
}

impl Marks {
    pub fn add_centre(&mut self, atom: usize, turn: Turn, is_first: bool) {
        self.centres.insert(atom, Centre { turn, is_first, ring_bonds: 0, neighbours: Vec::new() });
    }

    pub fn add_neighbour(&mut self, atom: usize, neighbour: usize) {
        if let Some(centre) = self.centres.get_mut(&atom) {
            centre.neighbours.push(Neighbour::Atom(neighbour));
        }
    }

    pub fn open_ring(&mut self, atom: usize, number: u32) {
        if let Some(centre) = self.centres.get_mut(&atom) {
            centre.neighbours.push(Neighbour::OpenRing(number));
            centre.ring_bonds += 1;
        }
    }

    pub fn close_ring(&mut self, opener: usize, closer: usize, number: u32) {
        self.open_ring(closer, number);
        for (atom, other) in [(opener, closer), (closer, opener)] {
            let Some(centre) = self.centres.get_mut(&atom) else { continue };
            for neighbour in &mut centre.neighbours {
                if *neighbour == Neighbour::OpenRing(number) {
                    *neighbour = Neighbour::Atom(other);
                }
            }
        }
    }

    pub fn add_slope(&mut self, bond: usize, rises: bool) {
        self.rises.insert(bond, rises);
    }

    pub fn into_stereo(self, graph: &Graph) -> Vec<Stereo> {
        let centres = self.centres.iter().filter_map(|(&atom, centre)| centre.stereo(graph, atom));
        let doubles = graph.bonds.iter().filter(|bond| bond.order == BondKind::Double);
        let doubles = doubles.filter_map(|bond| {
            let (first, first_is_above) = self.sloping_neighbour(graph, bond.ends[0])?;
            let (second, second_is_above) = self.sloping_neighbour(graph, bond.ends[1])?;
            Stereo::double_bond(
                graph,
                bond.ends,
                [first, second],
                first_is_above == second_is_above,
            )
        });
        centres.chain(doubles).collect()
    }

    /// A neighbour, and whether it lies above `atom`. `None` if two claim the same side.
    fn sloping_neighbour(&self, graph: &Graph, atom: usize) -> Option<(usize, bool)> {
        let mut sloping = graph.links[atom].iter().filter_map(|link| {
            let rises = *self.rises.get(&link.bond)?;
            Some((link.atom, rises == (graph.bonds[link.bond].ends[0] == atom)))
        });
        let (neighbour, is_above) = sloping.next()?;
        sloping.all(|(_, other)| other != is_above).then_some((neighbour, is_above))
    }
}

impl Centre {
    fn stereo(&self, graph: &Graph, atom: usize) -> Option<Stereo> {
        if !(2..=4).contains(&self.neighbours.len()) {
            return None;
        }
        let mut ligands = [None; 4];
        for (ligand, neighbour) in ligands.iter_mut().zip(&self.neighbours) {
            if let Neighbour::Atom(neighbour) = neighbour {
                *ligand = Some(*neighbour);
            }
        }
        // The missing ligand is last here, which is as good as second, but not as good as first.
        let is_flipped = self.neighbours.len() == 3
            && if graph.atoms[atom].hydrogens == 1 {
                self.is_first
            } else {
                // RDKit reads and writes a lone pair as if it followed a single ring number.
                self.ring_bonds == 1 && !graph.bonds_at(atom).any(|bond| bond.is_multiple())
            };
        Some(Stereo::centre(atom, ligands, (self.turn == Turn::Clockwise) != is_flipped))
    }
}
