//! Shortest paths: how far apart nodes lie, by their labels.

use sshpool_data::hash::{mix, scramble};

use super::{Coloured, Family, Place, Tally, bucket, summarise};

/// A search from every node may take this many steps in all. A larger graph has no distances.
const MOST_STEPS: usize = 4_000_000;
/// With more kinds of node than this, pairs of kinds are too many to learn from.
const MOST_KINDS: usize = 12;

impl Coloured<'_> {
    pub fn distances(&self, tally: &mut impl Tally) {
        let count = self.nodes.len();
        if count * (count + self.adjacency.targets().len()) > MOST_STEPS {
            return;
        }
        let mut kinds = self.plain_nodes.clone();
        kinds.sort_unstable();
        kinds.dedup();
        let letters: Vec<u64> = self.plain_nodes.iter().map(|&colour| scramble(colour)).collect();
        let buckets: Vec<u64> = (0..count).map(|hops| scramble(bucket(hops))).collect();

        let (mut farthest, mut mean_hops, mut reached) = (Vec::new(), Vec::new(), Vec::new());
        let (mut hops, mut found) = (vec![u32::MAX; count], Vec::new());
        for start in 0..count as u32 {
            self.search_from(start, usize::MAX, &mut hops, &mut found);
            for &end in found.iter().filter(|&&end| end > start && kinds.len() <= MOST_KINDS) {
                let ends = letters[start as usize].wrapping_add(letters[end as usize]);
                let hash = scramble(ends ^ buckets[hops[end as usize] as usize]);
                tally(Family::Pair.key(hash), 1.0, Place::Nodes(&[start, end]));
            }
            let distances = || found.iter().map(|&end| f64::from(hops[end as usize]));
            farthest.push((distances().fold(0.0, f64::max), [start]));
            mean_hops.push((distances().sum::<f64>() / found.len() as f64, [start]));
            // Its sum is the number of connected parts.
            reached.push((1.0 / found.len() as f64, [start]));
            found.drain(..).for_each(|node| hops[node as usize] = u32::MAX);
        }
        for (name, values) in (0..).zip([farthest, mean_hops, reached]) {
            summarise(Family::Shape, mix(1, name), &values, tally);
        }
    }

    /// Lists the nodes within `radius` of `start`, with their `hops`, which must all be `u32::MAX` before.
    pub fn search_from(&self, start: u32, radius: usize, hops: &mut [u32], found: &mut Vec<u32>) {
        hops[start as usize] = 0;
        found.push(start);
        let mut done = 0;
        while let Some(&node) =
            found.get(done).filter(|&&node| (hops[node as usize] as usize) < radius)
        {
            done += 1;
            for &next in self.adjacency.neighbours(node as usize) {
                if hops[next as usize] == u32::MAX {
                    hops[next as usize] = hops[node as usize] + 1;
                    found.push(next);
                }
            }
        }
    }
}
