//! An encoded graph with parts of it taken away.

use super::{EncodedGraph, FeatureRows, Layout};
use crate::Adjacency;

impl EncodedGraph {
    /// The graph with no features but its nodes' labels, one-hot degrees and names.
    pub fn with_labels_alone(&self, layout: &Layout) -> Self {
        let slots =
            Vec::from_iter((layout.labels.start..layout.degree.end).chain(layout.name.clone()));
        let nodes = 0..self.adjacency.node_count();
        let entries =
            nodes.flat_map(|node| slots.iter().map(move |&slot| self.nodes.entry(node, slot)));
        let (columns, values) = entries.unzip();
        let nodes = FeatureRows { per_row: slots.len(), columns, values, ..self.nodes };
        Self { adjacency: self.adjacency.clone(), nodes, arcs: None }
    }

    /// The graph without these nodes and their edges, and without these of its
    /// [`Adjacency::kept_edges`]. What is left keeps its features, such as its degrees, but a profile
    /// loses the weights of edges that are gone. In place of no node at all, a blank one stays.
    ///
    /// # Panics
    /// If it has no such node or edge.
    pub fn without(&self, nodes: &[u32], edges: &[u32], layout: &Layout) -> Self {
        let (old, ends) = (&*self.adjacency, self.adjacency.kept_edges());
        let mut new_number = vec![Some(0); old.node_count()];
        nodes.iter().for_each(|&node| new_number[node as usize] = None);
        let kept_nodes: Vec<usize> =
            (0..old.node_count()).filter(|&node| new_number[node].is_some()).collect();
        kept_nodes.iter().zip(0..).for_each(|(&node, number)| new_number[node] = Some(number));

        let renumbered = |&(a, b): &(u32, u32)| new_number[a as usize].zip(new_number[b as usize]);
        let mut new_ends: Vec<Option<(u32, u32)>> = ends.iter().map(renumbered).collect();
        edges.iter().for_each(|&edge| new_ends[edge as usize] = None);
        let kept_edges: Vec<usize> =
            (0..ends.len()).filter(|&edge| new_ends[edge].is_some()).collect();

        let mut rows = self.nodes.clone();
        for (&(a, b), _) in ends.iter().zip(&new_ends).filter(|(_, new)| new.is_none()) {
            let is_directed = old.is_directed();
            for (from, to) in [(a, b), (b, a)].into_iter().take(if is_directed { 1 } else { 2 }) {
                if let Some(slot) = layout.profile_slot(&self.nodes, to as usize) {
                    rows.values[from as usize * rows.per_row + slot] = 0.0;
                }
            }
        }
        let rows = if kept_nodes.is_empty() {
            rows.values.fill(0.0);
            rows.picked([0])
        } else {
            rows.picked(kept_nodes)
        };

        let new_ends: Vec<_> = new_ends.into_iter().flatten().collect();
        let mut adjacency = match old.links() {
            Some(_) => Adjacency::from_links(rows.row_count(), new_ends, old.is_directed()),
            None => Adjacency::from_sorted(rows.row_count(), new_ends.iter().copied()),
        };
        if let Some(weights) = old.kept_weights() {
            adjacency =
                adjacency.with_weights(kept_edges.iter().map(|&edge| weights[edge]).collect());
        }
        let arcs = self.arcs.as_ref().map(|arcs| {
            let message_of = old.message_of_edges();
            arcs.picked(
                adjacency.edge_of_messages().into_iter().map(|edge| message_of[kept_edges[edge]]),
            )
        });
        Self { adjacency: adjacency.into(), nodes: rows, arcs }
    }
}
