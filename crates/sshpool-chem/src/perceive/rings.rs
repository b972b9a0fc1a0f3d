//! Rings, as the shortest cycles through each bond.
//!
//! A "smallest set of smallest rings" has to choose among equals, by the order of atoms. Taking
//! all the shortest cycles leaves nothing to choose.

use crate::{
    BondKind,
    error::Result,
    graph::{Graph, Link},
    limits::Work,
};

/// A macrocycle through n para-phenylenes has 2ⁿ routes. Beyond this many, none counts as a ring.
const MOST_ROUTES: usize = 256;
const SMALLEST_MACROCYCLE: u16 = 9;
const UNREACHED: usize = usize::MAX;

/// Marks the bonds in rings, and the smallest ring of each atom and bond.
pub(super) fn mark(graph: &mut Graph, work: &mut Work) -> Result<()> {
    mark_ring_bonds(graph, work)?;
    let mut search = Search::new(graph);
    for bond in 0..graph.bonds.len() {
        if graph.bonds[bond].is_in_ring {
            let size = search.around(graph, bond, work)? as u16;
            graph.bonds[bond].smallest_ring = Some(size);
            for atom in graph.bonds[bond].ends {
                let smallest = &mut graph.atoms[atom].smallest_ring;
                *smallest = Some(smallest.map_or(size, |known| known.min(size)));
            }
            if size >= SMALLEST_MACROCYCLE {
                for atom in search.atoms_on_routes(graph, graph.bonds[bond].ends[1]) {
                    graph.atoms[atom].is_in_macrocycle = true;
                }
            }
        }
    }
    // Later steps look at every pair of atoms in a ring system.
    work.spend(system_sizes(graph).iter().map(|size| size * size).sum())
}

/// Each bond outside a spanning forest closes a cycle with the paths up from its two ends.
fn mark_ring_bonds(graph: &mut Graph, work: &mut Work) -> Result<()> {
    let mut depth = vec![UNREACHED; graph.atoms.len()];
    let mut parent = vec![Link { atom: UNREACHED, bond: UNREACHED }; graph.atoms.len()];
    let mut closes_cycle: Vec<bool> =
        graph.bonds.iter().map(|bond| bond.order != BondKind::Dative).collect();
    let mut stack = Vec::new();
    for root in 0..graph.atoms.len() {
        if depth[root] == UNREACHED {
            depth[root] = 0;
            stack.push(root);
        }
        while let Some(atom) = stack.pop() {
            for link in &graph.links[atom] {
                if depth[link.atom] == UNREACHED && std::mem::take(&mut closes_cycle[link.bond]) {
                    depth[link.atom] = depth[atom] + 1;
                    parent[link.atom] = Link { atom, bond: link.bond };
                    stack.push(link.atom);
                }
            }
        }
    }
    for bond in (0..closes_cycle.len()).filter(|&bond| closes_cycle[bond]) {
        graph.bonds[bond].is_in_ring = true;
        let mut ends = graph.bonds[bond].ends;
        while ends[0] != ends[1] {
            work.spend(1)?;
            let deeper = usize::from(depth[ends[1]] > depth[ends[0]]);
            let up = parent[ends[deeper]];
            graph.bonds[up.bond].is_in_ring = true;
            ends[deeper] = up.atom;
        }
    }
    Ok(())
}

fn system_sizes(graph: &Graph) -> Vec<usize> {
    let mut is_left: Vec<bool> =
        graph.atoms.iter().map(|atom| atom.smallest_ring.is_some()).collect();
    let (mut sizes, mut stack) = (Vec::new(), Vec::new());
    for start in 0..is_left.len() {
        let mut size = 0;
        stack.push(start);
        while let Some(atom) = stack.pop() {
            if std::mem::take(&mut is_left[atom]) {
                size += 1;
                stack.extend(graph.ring_links(atom).map(|link| link.atom));
            }
        }
        sizes.extend((size > 0).then_some(size));
    }
    sizes
}

/// The rings whose atoms are all allowed, each as its sorted bonds.
pub(super) fn among(
    graph: &Graph,
    is_allowed: &[bool],
    work: &mut Work,
) -> Result<Vec<Vec<usize>>> {
    let mut rings = std::collections::BTreeSet::new();
    let mut search = Search::new(graph);
    for (bond, edge) in graph.bonds.iter().enumerate() {
        if !edge.is_in_ring || !edge.ends.iter().all(|&atom| is_allowed[atom]) {
            continue;
        }
        let size = search.around(graph, bond, work)?;
        if search.routes[edge.ends[1]] > MOST_ROUTES {
            continue;
        }
        // Walks back to the first end by every shortest route. `ring` holds the route so far.
        let mut ring = Vec::with_capacity(size);
        let mut stack = vec![Link { atom: edge.ends[1], bond }];
        while let Some(step) = stack.pop() {
            work.spend(4)?;
            let distance = search.distance[step.atom];
            ring.truncate(size - 1 - distance);
            ring.push(step.bond);
            if distance == 0 {
                let mut sorted = ring.clone();
                sorted.sort_unstable();
                work.spend(size)?;
                rings.insert(sorted);
            } else {
                let is_nearer = |link: &Link| search.distance[link.atom] == distance - 1;
                stack.extend(
                    graph
                        .ring_links(step.atom)
                        .filter(is_nearer)
                        .filter(|link| is_allowed[link.atom]),
                );
            }
        }
    }
    Ok(rings.into_iter().collect())
}

/// A breadth-first search from one end of a ring bond to the other, the long way round.
struct Search {
    distance: Vec<usize>,
    /// The number of shortest routes to each atom reached.
    routes: Vec<usize>,
    reached: Vec<usize>,
}

impl Search {
    fn new(graph: &Graph) -> Self {
        let atoms = graph.atoms.len();
        Self { distance: vec![UNREACHED; atoms], routes: vec![0; atoms], reached: Vec::new() }
    }

    /// The size of the bond's smallest ring.
    fn around(&mut self, graph: &Graph, bond: usize, work: &mut Work) -> Result<usize> {
        for atom in self.reached.drain(..) {
            (self.distance[atom], self.routes[atom]) = (UNREACHED, 0);
        }
        let [start, goal] = graph.bonds[bond].ends;
        (self.distance[start], self.routes[start]) = (0, 1);
        self.reached.push(start);
        let mut next = 0;
        while let Some(&atom) = self.reached.get(next)
            && self.distance[atom] < self.distance[goal]
        {
            next += 1;
            work.spend(graph.links[atom].len())?;
            for link in graph.ring_links(atom).filter(|link| link.bond != bond) {
                if self.distance[link.atom] == UNREACHED {
                    self.distance[link.atom] = self.distance[atom] + 1;
                    self.reached.push(link.atom);
                }
                if self.distance[link.atom] == self.distance[atom] + 1 {
                    self.routes[link.atom] =
                        self.routes[link.atom].saturating_add(self.routes[atom]);
                }
            }
        }
        Ok(self.distance[goal] + 1)
    }

    /// The atoms on the shortest routes that the last search found to `goal`.
    fn atoms_on_routes(&self, graph: &Graph, goal: usize) -> Vec<usize> {
        let (mut atoms, mut level_start) = (vec![goal], 0);
        for distance in (0..self.distance[goal]).rev() {
            let level = level_start..atoms.len();
            level_start = atoms.len();
            for index in level {
                for link in graph.ring_links(atoms[index]) {
                    if self.distance[link.atom] == distance
                        && !atoms[level_start..].contains(&link.atom)
                    {
                        atoms.push(link.atom);
                    }
                }
            }
        }
        atoms
    }
}
