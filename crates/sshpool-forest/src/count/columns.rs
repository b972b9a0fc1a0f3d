//! Summaries of the numeric columns of nodes and edges, and the columns of the whole graph.

use sshpool_data::hash::mix;

use super::{Coloured, Family, Place, Tally, summarise};

impl Coloured<'_> {
    pub fn columns(&self, tally: &mut impl Tally) {
        let (rows, ends) = (&self.graph.nodes, self.adjacency.kept_edges());
        for slot in self.layout.numbers.clone() {
            let value = |node: u32| f64::from(rows.entry(node as usize, slot).1);
            let values =
                Vec::from_iter((0..self.nodes.len() as u32).map(|node| (value(node), [node])));
            self.summarise_column(mix(0, slot as u64), &values, tally);
            let gaps =
                Vec::from_iter(ends.iter().map(|&(a, b)| ((value(a) - value(b)).abs(), [a, b])));
            summarise(Family::Column, mix(1, slot as u64), &gaps, tally);
        }
        let with_ends = |values: Vec<f32>| {
            Vec::from_iter(
                values.into_iter().zip(&ends).map(|(value, &(a, b))| (f64::from(value), [a, b])),
            )
        };
        if let Some(arcs) = &self.graph.arcs {
            let messages = self.adjacency.message_of_edges();
            for slot in self.layout.edge_numbers.clone() {
                let values = messages.iter().map(|&message| arcs.entry(message, slot).1).collect();
                self.summarise_column(mix(2, slot as u64), &with_ends(values), tally);
            }
        }
        if let Some(weights) = self.adjacency.kept_weights() {
            self.summarise_column(mix(3, 0), &with_ends(weights), tally);
        }
        for slot in self.layout.graph_labels.start..self.layout.graph_numbers.end {
            let (feature, value) = rows.entry(0, slot);
            tally(Family::Shape.key(mix(7, feature.into())), value.into(), Place::Whole);
        }
    }

    /// Also sums the values by their nodes' labels. Where nodes have names, that is each cell of a matrix.
    fn summarise_column<const ENDS: usize>(
        &self,
        name: u64,
        values: &[(f64, [u32; ENDS])],
        tally: &mut impl Tally,
    ) {
        summarise(Family::Column, name, values, tally);
        for (value, nodes) in values {
            let mut labels = nodes.map(|node| self.plain_nodes[node as usize]);
            if !self.adjacency.is_directed() {
                labels.sort_unstable();
            }
            let hash = labels.into_iter().fold(mix(name, 5), mix);
            tally(Family::Column.key(hash), *value, Place::Nodes(nodes));
        }
    }
}
