//! The edges of one graph.

use crate::{Result, error::ensure, limits};

/// A simple undirected graph as compressed rows: each edge in both directions, neighbours ascending.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Adjacency {
    offsets: Vec<u32>,
    targets: Vec<u32>,
}

impl Adjacency {
    /// The graph with these edges, in either direction. Repeats merge and self-loops are dropped.
    pub fn from_edges(nodes: usize, edges: &[(u32, u32)]) -> Result<Self> {
        limits::GRAPH_NODES.check(nodes)?;
        limits::EDGES.check(edges.len())?;
        let mut pairs: Vec<_> = edges.iter().map(|&(a, b)| (a.min(b), a.max(b))).collect();
        if let Some(last) = pairs.iter().map(|pair| pair.1).max() {
            ensure!((last as usize) < nodes, "an edge names node {last} of only {nodes}");
        }
        pairs.retain(|(a, b)| a != b);
        pairs.sort_unstable();
        pairs.dedup();
        Ok(Self::from_sorted(nodes, pairs.iter().copied()))
    }

    /// `pairs` are distinct and ascending, the lower node first.
    pub(crate) fn from_sorted(
        nodes: usize,
        pairs: impl Iterator<Item = (u32, u32)> + Clone,
    ) -> Self {
        let mut offsets = vec![0; nodes + 1];
        for (a, b) in pairs.clone() {
            offsets[a as usize + 1] += 1;
            offsets[b as usize + 1] += 1;
        }
        for node in 0..nodes {
            offsets[node + 1] += offsets[node];
        }
        let mut targets = vec![0; offsets[nodes] as usize];
        place_arcs(&offsets, pairs, |arc, _, target| targets[arc] = target);
        Self { offsets, targets }
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of undirected edges.
    pub fn edge_count(&self) -> usize {
        self.targets.len() / 2
    }

    /// Where each node's neighbours start in [`Self::targets`], and at last where they end.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// The neighbours of every node, one node after another.
    pub fn targets(&self) -> &[u32] {
        &self.targets
    }

    /// The neighbours of `node`, ascending. Panics if there is no such node.
    pub fn neighbours(&self, node: usize) -> &[u32] {
        &self.targets[self.offsets[node] as usize..self.offsets[node + 1] as usize]
    }

    /// The number of neighbours of `node`. Panics if there is no such node.
    pub fn degree(&self, node: usize) -> usize {
        (self.offsets[node + 1] - self.offsets[node]) as usize
    }

    /// Each edge once, ascending, the lower node first.
    pub fn edges(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.node_count() as u32).flat_map(|a| {
            self.neighbours(a as usize).iter().filter(move |&&b| a < b).map(move |&b| (a, b))
        })
    }

    /// For each entry of [`Self::targets`], its position in [`Self::edges`].
    pub(crate) fn edge_of_arcs(&self) -> Vec<usize> {
        let mut edges = vec![0; self.targets.len()];
        place_arcs(&self.offsets, self.edges(), |arc, edge, _| edges[arc] = edge);
        edges
    }
}

/// Calls `place(arc, edge, target)` for both directions of each of the sorted pairs.
fn place_arcs(
    offsets: &[u32],
    pairs: impl Iterator<Item = (u32, u32)>,
    mut place: impl FnMut(usize, usize, u32),
) {
    let mut next = offsets.to_vec();
    for (edge, (a, b)) in pairs.enumerate() {
        for (source, target) in [(a as usize, b), (b as usize, a)] {
            place(next[source] as usize, edge, target);
            next[source] += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_become_simple_and_undirected() {
        let graph = Adjacency::from_edges(4, &[(2, 1), (1, 0), (0, 1), (2, 2)]).unwrap();
        assert_eq!(graph.offsets(), [0, 1, 3, 4, 4]);
        assert_eq!(graph.targets(), [1, 0, 2, 1]);
        assert_eq!(graph.edge_of_arcs(), [0, 0, 1, 1]);
        assert!(Adjacency::from_edges(2, &[(0, 2)]).is_err());
    }
}
