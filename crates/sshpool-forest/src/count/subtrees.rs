//! Labels, and the subtrees of Weisfeiler and Lehman.

use sshpool_data::hash::{mix, scramble};

use super::{Coloured, Family, Place, Tally};

impl Coloured<'_> {
    /// How many nodes and edges have each label, and which share of the nodes.
    pub fn labels(&self, tally: &mut impl Tally) {
        let (rows, count) = (&self.graph.nodes, self.nodes.len());
        for node in 0..count {
            for slot in self.layout.labels.clone().chain(self.layout.degree.clone()) {
                let (feature, value) = rows.entry(node, slot);
                let place = Place::Nodes(&[node as u32]);
                tally(Family::Label.key(mix(feature.into(), 0)), value.into(), place);
                tally(
                    Family::Label.key(mix(feature.into(), 1)),
                    f64::from(value) / count as f64,
                    place,
                );
            }
        }
        for ((a, b), &colour) in self.adjacency.kept_edges().into_iter().zip(&self.edges) {
            tally(Family::Label.key(mix(colour, 2)), 1.0, Place::Nodes(&[a, b]));
        }
    }

    /// What each node sees within 0, 1 and so on up to `radius` hops.
    pub fn subtrees(&self, radius: usize, tally: &mut impl Tally) {
        let mut colours = self.nodes.clone();
        for hops in 0..=radius {
            if hops > 0 {
                colours = self.refined(&colours);
            }
            for (node, &colour) in (0..).zip(&colours) {
                tally(
                    Family::Subtree.key(mix(colour, hops as u64)),
                    1.0,
                    Place::Around(node, hops),
                );
            }
        }
    }

    /// Each colour takes in those of the node's neighbours, with the edges to them.
    fn refined(&self, colours: &[u64]) -> Vec<u64> {
        let sent: Vec<u64> = colours.iter().map(|&colour| scramble(colour)).collect();
        let (mut refined, mut first) = (colours.to_vec(), 0);
        for (offsets, senders) in self.adjacency.senders() {
            let heard = |at: usize| {
                scramble(sent[senders[at] as usize] ^ self.edges[self.edge_of_messages[first + at]])
            };
            for (colour, row) in refined.iter_mut().zip(offsets.windows(2)) {
                // A sum of hashes ignores order, as a multiset does.
                let sum = (row[0] as usize..row[1] as usize).map(heard).fold(0, u64::wrapping_add);
                *colour = mix(*colour, sum);
            }
            first += senders.len();
        }
        refined
    }
}
