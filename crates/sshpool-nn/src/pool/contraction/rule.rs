//! Clusters by contracting edges, in rounds. No step looks at the number of a node.

use sshpool_data::hash::finalise;

use super::colours::refined;
use super::pairs::Pairs;
use super::sketch::{LENGTH, Sketch};

/// Ward's cost is raised by a share up to this, which the colours decide. Without that, graphs whose
/// features are measurements would have no ties, and all their hierarchies would be the same.
const JITTER: f32 = 0.3;

/// One graph, as far as it has been contracted.
pub struct Contraction {
    edges: Pairs,
    joined_count: usize,
    clusters: Vec<Cluster>,
    colours: Vec<u64>,
    /// Only the colours decide: a control for the rule.
    at_random: bool,
}

#[derive(Clone, Default)]
struct Cluster {
    /// The sum of its nodes' sketches. Whole numbers below 2⁵³ add exactly, and so in any order.
    total: [f64; LENGTH],
    size: u32,
}

impl Contraction {
    /// Each node alone. Another `salt` breaks ties in another way.
    pub fn new(edges: &Pairs, sketches: &[Sketch], colours: &[u64], salt: u64) -> Self {
        let alone = |sketch: &Sketch| Cluster { total: sketch.map(f64::from), size: 1 };
        Self {
            edges: edges.clone(),
            joined_count: edges.joined_count(sketches.len()),
            clusters: sketches.iter().map(alone).collect(),
            colours: colours.iter().map(|colour| finalise(colour ^ salt)).collect(),
            at_random: false,
        }
    }

    pub fn at_random(self, at_random: bool) -> Self {
        Self { at_random, ..self }
    }

    fn count(&self) -> usize {
        self.clusters.len()
    }

    /// The number of clusters that have an edge. The others can never merge, and must not make
    /// these shrink in their stead.
    pub fn joined_count(&self) -> usize {
        self.joined_count
    }

    /// Contracts until about the share `ratio` of the joined clusters is left. Returns the new cluster
    /// of each old one.
    pub fn shrink(&mut self, ratio: f64) -> Vec<u32> {
        // The last round goes past its goal.
        let goal = 1.2 * ratio * self.joined_count() as f64;
        let mut new_of: Vec<u32> = (0..self.count() as u32).collect();
        while self.joined_count() as f64 > goal {
            let merged_into = self.cheapest_merges();
            self.merge(&merged_into);
            new_of.iter_mut().for_each(|cluster| *cluster = merged_into[*cluster as usize]);
        }
        new_of
    }

    /// Each cluster picks its cheapest edge, and the cheaper half of the picks is taken. So a round
    /// removes at least a quarter of the clusters that have an edge.
    fn cheapest_merges(&self) -> Vec<u32> {
        let (costs, mut picks) = (self.costs(), vec![u64::MAX; self.count()]);
        for ([a, b], &cost) in self.edges.iter().zip(&costs) {
            picks[a] = picks[a].min(cost);
            picks[b] = picks[b].min(cost);
        }
        // The clusters without an edge sort last.
        let median = *picks.clone().select_nth_unstable((self.joined_count - 1) / 2).1;

        let mut parts = Parts::new(self.count());
        for ([a, b], cost) in self.edges.iter().zip(costs) {
            // Equal edges are all taken, since only the nodes' numbers could choose among them.
            if cost <= picks[a].max(picks[b]).min(median) {
                parts.join(a as u32, b as u32);
            }
        }
        parts.numbered()
    }

    fn costs(&self) -> Vec<u64> {
        let ends: Vec<End> = self.clusters.iter().zip(&self.colours).map(End::new).collect();
        let cost = |[a, b]: [usize; 2]| match self.at_random {
            true => ends[a].chance(&ends[b]),
            false => ends[a].cost(&ends[b]),
        };
        self.edges.iter().map(cost).collect()
    }

    fn merge(&mut self, merged_into: &[u32]) {
        let count = merged_into.iter().max().map_or(0, |&last| last as usize + 1);
        let (mut clusters, mut colours) = (vec![Cluster::default(); count], vec![0u64; count]);
        for ((old, colour), &new) in self.clusters.iter().zip(&self.colours).zip(merged_into) {
            let cluster = &mut clusters[new as usize];
            cluster.total.iter_mut().zip(old.total).for_each(|(sum, more)| *sum += more);
            cluster.size += old.size;
            colours[new as usize] = colours[new as usize].wrapping_add(*colour);
        }
        self.edges.merge(merged_into, count);
        self.joined_count = self.edges.joined_count(count);
        (self.clusters, self.colours) = (clusters, refined(&colours, &self.edges));
    }
}

/// A cluster as one end of an edge.
struct End {
    mean: [f32; LENGTH],
    size: f32,
    colour: u64,
}

impl End {
    fn new((cluster, &colour): (&Cluster, &u64)) -> Self {
        let share = 1.0 / f64::from(cluster.size);
        Self {
            mean: cluster.total.map(|sum| (sum * share) as f32),
            size: cluster.size as f32,
            colour,
        }
    }

    /// Orders edges by Ward's cost, which keeps borders between unlike nodes; then by the size that
    /// they would make, which keeps distances true; then by their ends' colours.
    fn cost(&self, other: &Self) -> u64 {
        let (size, chance) = (self.size + other.size, self.chance(other));
        let ward = self.size * other.size / size * squared_distance(&self.mean, &other.mean);
        let jitter = 1.0 + JITTER * f32::from(chance as u16) / 65536.0;
        leading_bits(ward * jitter) << 44 | leading_bits(size) << 24 | chance >> 40
    }

    fn chance(&self, other: &Self) -> u64 {
        finalise(self.colour.wrapping_add(other.colour))
    }
}

/// Summed in four lanes, which the compiler can keep in one register.
fn squared_distance(a: &[f32; LENGTH], b: &[f32; LENGTH]) -> f32 {
    let mut lanes = [0.0; 4];
    for (a, b) in a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0) {
        lanes = std::array::from_fn(|at| lanes[at] + (a[at] - b[at]) * (a[at] - b[at]));
    }
    lanes.iter().sum()
}

/// 20 bits that sort as the number does, which must not be negative. Near numbers come out equal.
fn leading_bits(number: f32) -> u64 {
    u64::from(number.to_bits() >> 11)
}

/// The connected parts of some edges, by union and find. A parent is never above its child.
struct Parts {
    parents: Vec<u32>,
}

impl Parts {
    fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    fn root(&mut self, mut node: u32) -> u32 {
        while self.parents[node as usize] != node {
            let grandparent = self.parents[self.parents[node as usize] as usize];
            self.parents[node as usize] = grandparent;
            node = grandparent;
        }
        node
    }

    fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// Each node's part, numbered from 0 without gaps.
    fn numbered(mut self) -> Vec<u32> {
        let mut count = 0;
        for node in 0..self.parents.len() {
            let parent = self.parents[node] as usize;
            self.parents[node] = if parent == node { count } else { self.parents[parent] };
            count += u32::from(parent == node);
        }
        self.parents
    }
}
