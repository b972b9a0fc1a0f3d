//! Paths that visit no node twice, and the rings that one more edge makes of them.

use sshpool_data::Adjacency;
use sshpool_data::hash::{mix, scramble};

use super::{Coloured, Family, Place, Tally};

/// Paths multiply with the degrees. A graph gets only those lengths that have at most this many
/// walks for each node, so a dense one has just its edges counted.
const WALKS_PER_NODE: f64 = 48.0;
/// The base of the polynomial that hashes a sequence. Any large odd number will do.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// A path's labels, hashed from its first node and from its last.
#[derive(Clone, Copy)]
struct Spelling {
    forwards: u64,
    backwards: u64,
    power: u64,
    /// In any order, for a ring.
    bag: u64,
}

impl Spelling {
    const EMPTY: Self = Self { forwards: 0, backwards: 0, power: 1, bag: 0 };

    fn then(self, colour: u64) -> Self {
        let letter = scramble(colour);
        Self {
            forwards: self.forwards.wrapping_mul(BASE).wrapping_add(letter),
            backwards: self.backwards.wrapping_add(letter.wrapping_mul(self.power)),
            power: self.power.wrapping_mul(BASE),
            bag: self.bag.wrapping_add(letter),
        }
    }
}

struct Search<'a> {
    adjacency: &'a Adjacency,
    nodes: &'a [u64],
    /// For each entry of [`Adjacency::targets`].
    arcs: Vec<u64>,
    longest: usize,
    path: Vec<u32>,
}

impl Coloured<'_> {
    /// Single edges keep their directions, loops and repeats. Longer paths ask only who is joined.
    pub fn paths_and_rings(&self, longest: usize, tally: &mut impl Tally) {
        for ((a, b), &edge) in self.adjacency.kept_edges().into_iter().zip(&self.plain_edges) {
            let mut ends = [a, b].map(|node| self.plain_nodes[node as usize]);
            if !self.adjacency.is_directed() {
                ends.sort_unstable();
            }
            let hash = mix(mix(ends[0], ends[1]), edge ^ u64::from(a == b) << 1);
            tally(Family::Path.key(hash), 1.0, Place::Nodes(&[a, b]));
        }
        let longest = affordable_length(self.adjacency, longest);
        if longest < 2 {
            return;
        }
        let arcs = match self.adjacency.links() {
            Some(_) => vec![1; self.adjacency.targets().len()],
            None => self.edge_of_messages.iter().map(|&edge| !self.plain_edges[edge]).collect(),
        };
        let mut search = Search {
            adjacency: self.adjacency,
            nodes: &self.plain_nodes,
            arcs,
            longest,
            path: Vec::new(),
        };
        for start in 0..self.nodes.len() as u32 {
            search.step_to(start, Spelling::EMPTY, tally);
        }
    }
}

impl Search<'_> {
    fn step_to(&mut self, node: u32, before: Spelling, tally: &mut impl Tally) {
        let spelling = before.then(self.nodes[node as usize]);
        self.path.push(node);
        let (edges, first) = (self.path.len() - 1, self.path[0]);
        // Each path is found from both of its ends.
        if edges >= 2 && first < node {
            let hash = scramble(spelling.forwards.min(spelling.backwards));
            tally(Family::Path.key(hash), 1.0, Place::Nodes(&self.path));
        }
        let first_arc = self.adjacency.offsets()[node as usize] as usize;
        let neighbours = self.adjacency.neighbours(node as usize);
        if let Ok(at) = neighbours.binary_search(&first) {
            self.close_ring(spelling.then(self.arcs[first_arc + at]), tally);
        }
        if edges < self.longest {
            for (arc, &next) in (first_arc..).zip(neighbours) {
                if !self.path.contains(&next) {
                    self.step_to(next, spelling.then(self.arcs[arc]), tally);
                }
            }
        }
        self.path.pop();
    }

    /// A ring counts from its lowest node and in one direction: by its labels, and by its size alone.
    fn close_ring(&self, spelling: Spelling, tally: &mut impl Tally) {
        let path = &self.path;
        if path.len() >= 3
            && path[1] < path[path.len() - 1]
            && path.iter().all(|&node| node >= path[0])
        {
            for hash in [spelling.bag, path.len() as u64] {
                tally(Family::Ring.key(scramble(hash)), 1.0, Place::Nodes(path));
            }
        }
    }
}

/// Counts the walks that never turn straight back, which are at least as many as the paths.
fn affordable_length(adjacency: &Adjacency, longest: usize) -> usize {
    let nodes = 0..adjacency.node_count();
    let mut shorter = vec![1.0; nodes.len()];
    let mut walks: Vec<f64> = nodes.clone().map(|node| adjacency.degree(node) as f64).collect();
    for length in 2..=longest {
        let from = |node: usize| {
            let onwards: f64 =
                adjacency.neighbours(node).iter().map(|&next| walks[next as usize]).sum();
            let ways_back = adjacency.degree(node) as f64 - f64::from(length > 2);
            onwards - ways_back * shorter[node]
        };
        let longer: Vec<f64> = nodes.clone().map(from).collect();
        if longer.iter().sum::<f64>() > WALKS_PER_NODE * nodes.len() as f64 {
            return length - 1;
        }
        shorter = std::mem::replace(&mut walks, longer);
    }
    longest
}
