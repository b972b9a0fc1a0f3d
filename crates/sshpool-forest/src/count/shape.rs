//! Statistics of a graph's size, degrees and triangles.

use sshpool_data::hash::mix;

use super::{Coloured, Family, Place, Tally, bucket, summarise};

impl Coloured<'_> {
    pub fn degrees(&self, tally: &mut impl Tally) {
        let (nodes, edges) = (self.nodes.len() as f64, self.adjacency.kept_edge_count() as f64);
        // The third is the number of independent rings, in a connected graph.
        for (name, value) in (0..).zip([nodes, edges, edges - nodes + 1.0, edges / (nodes * nodes)])
        {
            tally(Family::Shape.key(mix(2, name)), value, Place::Whole);
        }
        for (way, (offsets, _)) in (0..).zip(self.adjacency.senders()) {
            let degrees = offsets.windows(2).map(|row| f64::from(row[1] - row[0]));
            let degrees: Vec<_> = degrees.zip((0..).map(|node| [node])).collect();
            summarise(Family::Shape, mix(3, way), &degrees, tally);
            for (degree, node) in &degrees {
                let name = mix(mix(4, way), bucket(*degree as usize));
                tally(Family::Shape.key(name), 1.0, Place::Nodes(node));
                tally(Family::Shape.key(mix(name, 0)), 1.0 / nodes, Place::Nodes(node));
            }
        }
        let degree = |node: u32| self.adjacency.degree(node as usize) as f64;
        let gap = |(a, b): (u32, u32)| ((degree(a) - degree(b)).abs(), [a, b]);
        summarise(
            Family::Shape,
            mix(5, 0),
            &Vec::from_iter(self.adjacency.edges().map(gap)),
            tally,
        );
    }

    /// Each node's triangles, and the share of its neighbours' pairs that they close.
    pub fn triangles(&self, tally: &mut impl Tally) {
        let (mut counts, mut shares) = (Vec::new(), Vec::new());
        for (node, triangles) in (0..).zip(self.adjacency.triangles()) {
            let degree = self.adjacency.degree(node as usize) as f64;
            counts.push((triangles as f64, [node]));
            shares.push((triangles as f64 / (degree * (degree - 1.0) / 2.0).max(1.0), [node]));
        }
        summarise(Family::Shape, mix(6, 0), &counts, tally);
        summarise(Family::Shape, mix(6, 1), &shares, tally);
    }
}
