//! The edges of one graph.

use std::sync::Arc;

use crate::{Links, Result, error::ensure, limits};

/// A simple undirected graph as compressed rows: each edge in both directions, neighbours ascending.
///
/// A graph with directions, loops or parallel edges has them in its [`Self::links`]. All else here
/// then tells only which nodes are joined.
#[derive(Clone, Debug, PartialEq)]
pub struct Adjacency {
    offsets: Arc<[u32]>,
    targets: Arc<[u32]>,
    links: Option<Arc<Links>>,
    weights: Option<Arc<Weights>>,
}

/// Weights are never NaN.
impl Eq for Adjacency {}

#[derive(Debug, PartialEq)]
struct Weights {
    of_arcs: Vec<f32>,
    of_links: Vec<f32>,
}

impl Adjacency {
    /// The graph with these edges, in either direction. Repeats merge and self-loops are dropped.
    pub fn from_edges(nodes: usize, edges: &[(u32, u32)]) -> Result<Self> {
        limits::GRAPH_NODES.check(nodes)?;
        limits::EDGES.check(edges.len())?;
        let mut pairs: Vec<_> = edges.iter().map(|&ends| lower_first(ends)).collect();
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
        Self { offsets: offsets.into(), targets: targets.into(), links: None, weights: None }
    }

    /// `ends` ascend by their lower node, and then by their higher one.
    pub(crate) fn from_links(nodes: usize, ends: Vec<(u32, u32)>, directed: bool) -> Self {
        let mut pairs: Vec<_> =
            ends.iter().filter(|(a, b)| a != b).map(|&ends| lower_first(ends)).collect();
        pairs.dedup();
        let links = Some(Arc::new(Links::new(nodes, ends, directed)));
        Self { links, ..Self::from_sorted(nodes, pairs.iter().copied()) }
    }

    /// The same graph with a weight for each of its [`Self::kept_edges`].
    pub(crate) fn with_weights(&self, weights: Vec<f32>) -> Self {
        let (of_edges, of_links) = match self.links() {
            None => (weights, Vec::new()),
            Some(links) => {
                let ends = links.ends().iter().map(|&ends| lower_first(ends));
                let proper: Vec<_> = ends.zip(&weights).filter(|((a, b), _)| a != b).collect();
                let pairs = proper.chunk_by(|a, b| a.0 == b.0);
                (pairs.map(|pair| pair.iter().map(|link| link.1).sum()).collect(), weights)
            }
        };
        let of_arcs = self.edge_of_arcs().iter().map(|&edge| of_edges[edge]).collect();
        Self { weights: Some(Arc::new(Weights { of_arcs, of_links })), ..self.clone() }
    }

    /// The edges as they are, if `data.directed`, `data.self_loops` or `data.parallel_edges` is set.
    pub fn links(&self) -> Option<&Links> {
        self.links.as_deref()
    }

    /// The ends of the [`Self::links`], or else the [`Self::edges`].
    pub fn kept_edges(&self) -> Vec<(u32, u32)> {
        self.links().map_or_else(|| self.edges().collect(), |links| links.ends().to_vec())
    }

    /// The number of [`Self::kept_edges`].
    pub fn kept_edge_count(&self) -> usize {
        self.links().map_or(self.edge_count(), |links| links.ends().len())
    }

    /// With `features.weighted`, an encoded graph has a weight for each entry of [`Self::targets`].
    /// That is the sum of any links between the two nodes.
    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_ref().map(|weights| &weights.of_arcs[..])
    }

    /// It then also has one for each of its [`Self::links`].
    pub fn link_weights(&self) -> Option<&[f32]> {
        self.weights.as_ref().map(|weights| &weights.of_links[..])
    }

    /// The weight of each of the [`Self::kept_edges`], if edges have weights.
    pub fn kept_weights(&self) -> Option<Vec<f32>> {
        if self.links.is_some() {
            return self.link_weights().map(<[f32]>::to_vec);
        }
        let of_arcs = self.weights()?;
        Some(self.message_of_edges().into_iter().map(|arc| of_arcs[arc]).collect())
    }

    /// Whether its edges have directions.
    pub fn is_directed(&self) -> bool {
        self.links().is_some_and(|links| links.against().is_some())
    }

    /// Whom each node hears, as the offsets and senders of compressed rows: one list, or two if
    /// edges have directions.
    pub fn senders(&self) -> Vec<(&[u32], &[u32])> {
        match self.links() {
            Some(links) => {
                links.messages().map(|all| (&all.offsets[..], &all.senders[..])).collect()
            }
            None => vec![(self.offsets(), self.targets())],
        }
    }

    /// For each of the [`Self::kept_edges`], one of the messages that go over it.
    pub fn message_of_edges(&self) -> Vec<usize> {
        let mut messages = vec![0; self.kept_edge_count()];
        for (message, edge) in self.edge_of_messages().into_iter().enumerate() {
            messages[edge] = message;
        }
        messages
    }

    /// For each message, its position among the [`Self::kept_edges`]. The messages are the entries of
    /// [`Self::senders`], one list after the other.
    pub fn edge_of_messages(&self) -> Vec<usize> {
        let Some(links) = self.links() else { return self.edge_of_arcs() };
        links.messages().flat_map(|messages| &messages.edges).map(|&edge| edge as usize).collect()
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

    /// The number of triangles that each node is a corner of.
    pub fn triangles(&self) -> Vec<u64> {
        // Each is found once, along edges towards higher degree, so that hubs stay cheap.
        let nodes = self.node_count();
        let rank = |node: usize| (self.degree(node), node);
        let (mut starts, mut upward) = (vec![0], Vec::with_capacity(self.edge_count()));
        for node in 0..nodes {
            upward.extend(self.neighbours(node).iter().filter(|&&n| rank(n as usize) > rank(node)));
            starts.push(upward.len());
        }
        let above =
            |node: usize| upward[starts[node]..starts[node + 1]].iter().map(|&n: &u32| n as usize);
        let (mut triangles, mut marked_by) = (vec![0u64; nodes], vec![usize::MAX; nodes]);
        for a in 0..nodes {
            above(a).for_each(|b| marked_by[b] = a);
            for b in above(a) {
                for c in above(b).filter(|&c| marked_by[c] == a) {
                    [a, b, c].into_iter().for_each(|corner| triangles[corner] += 1);
                }
            }
        }
        triangles
    }

    /// For each entry of [`Self::targets`], its position in [`Self::edges`].
    pub(crate) fn edge_of_arcs(&self) -> Vec<usize> {
        let mut edges = vec![0; self.targets.len()];
        place_arcs(&self.offsets, self.edges(), |arc, edge, _| edges[arc] = edge);
        edges
    }
}

fn lower_first((a, b): (u32, u32)) -> (u32, u32) {
    (a.min(b), a.max(b))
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
