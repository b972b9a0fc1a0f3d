//! Undirected edges as one flat list. A loop over it meets each edge once and not twice, and has
//! no short rows whose ends the processor would mispredict.

use sshpool_ops::Pattern;

/// The edges of a simple graph, each with its lower end first.
#[derive(Clone)]
pub struct Pairs(Vec<[u32; 2]>);

impl Pairs {
    /// Keeps those that go from a lower node to a higher, so an edge may be given in both directions.
    pub fn new(arcs: impl IntoIterator<Item = (u32, u32)>) -> Self {
        Self(arcs.into_iter().filter(|(from, to)| from < to).map(Into::into).collect())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = [usize; 2]> {
        self.0.iter().map(|&[low, high]| [low as usize, high as usize])
    }

    /// A row for each of `count` nodes.
    pub fn neighbours(&self, count: usize) -> Pattern {
        let ends = self.0.as_flattened();
        let places = Pattern::groups(ends, count);
        let others = places.columns().iter().map(|&place| ends[place as usize ^ 1]);
        Pattern::new(places.offsets().to_vec(), others.collect(), count)
    }

    /// How many of `count` nodes have an edge.
    pub fn joined_count(&self, count: usize) -> usize {
        let mut is_joined = vec![false; count];
        for [low, high] in self.iter() {
            (is_joined[low], is_joined[high]) = (true, true);
        }
        is_joined.into_iter().filter(|&is_joined| is_joined).count()
    }

    /// Leaves the edges between `count` clusters, each once and without loops.
    pub fn merge(&mut self, cluster_of: &[u32], count: usize) {
        for pair in &mut self.0 {
            let [a, b] = pair.map(|node| cluster_of[node as usize]);
            *pair = [a.min(b), a.max(b)];
        }
        let (mut last_met_by, mut kept) = (vec![u32::MAX; count], 0);
        for [low, high] in self.by_lower_end(count) {
            // Writing every edge and advancing only past the new ones needs no branch.
            self.0[kept] = [low, high];
            kept += usize::from((last_met_by[high as usize] != low) & (low != high));
            last_met_by[high as usize] = low;
        }
        self.0.truncate(kept);
    }

    fn by_lower_end(&self, count: usize) -> Vec<[u32; 2]> {
        let lower_ends = Vec::from_iter(self.0.iter().map(|&[low, _]| low));
        let order = Pattern::groups(&lower_ends, count);
        order.columns().iter().map(|&at| self.0[at as usize]).collect()
    }
}

#[test]
fn merging_leaves_each_edge_between_clusters_once() {
    // A square with one diagonal, and apart from it an edge that vanishes inside a cluster.
    let mut pairs = Pairs::new([(0, 1), (1, 0), (0, 2), (0, 3), (1, 2), (2, 3), (4, 5), (5, 5)]);
    assert_eq!((pairs.iter().len(), pairs.joined_count(6)), (6, 6));
    pairs.merge(&[2, 0, 1, 1, 3, 3], 4);
    assert_eq!(Vec::from_iter(pairs.iter()), [[0, 2], [0, 1], [1, 2]]);
    assert_eq!(pairs.joined_count(4), 3);
}
