//! A coding tree of height 2: merge units into a binary tree, then flatten it.
//!
//! With w edges between x and y, c_x edges between the children of x, and v = v_x + v_y:
//!
//! ```text
//! M(x, y) = [(v_x − g_x) log₂(v / v_x) + (v_y − g_y) log₂(v / v_y) − 2w log₂(V / v)] / V
//! R(x)    = (2 c_x / V) log₂(v_parent(x) / v_x)
//! ```
//!
//! The pair of least M is merged first, and the node of least R is removed first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::LN_2;
use std::mem::take;

/// A set of nodes that is grouped as one.
#[derive(Clone)]
pub struct Unit {
    /// Other units, each once, with the number of edges to them.
    pub links: Vec<(u32, u32)>,
    /// Twice the number of edges inside: v − g.
    pub inside: u64,
    /// The degree sum v.
    pub volume: u64,
}

impl Unit {
    pub fn new(links: Vec<(u32, u32)>, inside: u64) -> Self {
        let leaving: u64 = links.iter().map(|&(_, edges)| u64::from(edges)).sum();
        Self { links, inside, volume: inside + leaving }
    }
}

/// Groups connected units. Groups of several come first, oldest first; members ascend.
pub fn group(units: &[Unit]) -> Vec<Vec<usize>> {
    let count = units.len();
    if count < 3 {
        return (0..count).map(|unit| vec![unit]).collect();
    }
    let tree = Merger::new(units).run();
    let root = tree.len() - 1;
    let (mut groups, mut alone) = (vec![Vec::new(); root - count], Vec::new());
    for (unit, parent) in flatten(tree, count).into_iter().enumerate() {
        if parent == root { alone.push(vec![unit]) } else { groups[parent - count].push(unit) }
    }
    groups.into_iter().filter(|members| !members.is_empty()).chain(alone).collect()
}

/// A node of the binary tree. The units come first, and each new node takes the next number.
struct Node {
    parent: usize,
    volume: u64,
    inside: u64,
    /// c, the edges between its children.
    between: u64,
}

/// An integer that sorts as `value` does, with −0 equal to 0.
fn sortable(value: f64) -> i64 {
    let bits = (value + 0.0).to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// Follows `next` to a node that points at itself, and shortens the way for later calls.
fn follow(next: &mut [usize], mut node: usize) -> usize {
    while next[node] != node {
        next[node] = next[next[node]];
        node = next[node];
    }
    node
}

/// M, the lower node, the higher node, and the edges between them.
type Pair = (i64, usize, usize, u32);

/// Each pair belongs to its higher node, and the heap holds only the best pair of each node.
struct Merger {
    nodes: Vec<Node>,
    /// Each root's links when it was made, but for those in `pendants`.
    links: Vec<Vec<(u32, u32)>>,
    /// Each root's neighbours of degree 1. They tie, so only the lowest need be looked at: without
    /// that, a hub takes quadratic time.
    pendants: Vec<BinaryHeap<Reverse<u32>>>,
    /// Leads from a node to the root above it.
    roots: Vec<usize>,
    heap: BinaryHeap<Reverse<Pair>>,
    total: f64,
}

impl Merger {
    fn new(units: &[Unit]) -> Self {
        let node = |u: &Unit| Node { parent: 0, volume: u.volume, inside: u.inside, between: 0 };
        let (mut links, mut pendants) = (Vec::new(), Vec::new());
        for unit in units {
            let (ends, others): (Vec<_>, Vec<_>) =
                unit.links.iter().partition(|&&(to, _)| units[to as usize].volume == 1);
            pendants.push(ends.into_iter().map(|(to, _)| Reverse(to)).collect());
            // A pendant's one pair is looked after by its neighbour.
            links.push(if unit.volume == 1 { Vec::new() } else { others });
        }
        Self {
            nodes: units.iter().map(node).collect(),
            links,
            pendants,
            roots: (0..units.len()).collect(),
            heap: BinaryHeap::new(),
            total: units.iter().map(|unit| unit.volume as f64).sum(),
        }
    }

    fn run(mut self) -> Vec<Node> {
        let mut edges_to = vec![0; 2 * self.nodes.len()];
        (0..self.nodes.len()).for_each(|node| self.propose(node));
        while let Some(Reverse((_, x, y, edges))) = self.heap.pop() {
            match (self.roots[x] == x, self.roots[y] == y) {
                (true, true) => self.merge(x, y, u64::from(edges), &mut edges_to),
                (false, true) if !self.is_pendant(y) => self.propose(y),
                _ => {}
            }
        }
        self.nodes
    }

    fn is_pendant(&self, node: usize) -> bool {
        self.nodes[node].volume == 1
    }

    /// Puts the best pair that belongs to the root `y` on the heap.
    fn propose(&mut self, y: usize) {
        let lower = self.links[y].iter().filter(|&&(x, _)| (x as usize) < y);
        let pendant = self.pendants[y].peek().map(|&Reverse(x)| (x, 1));
        let mut best: Option<Pair> = None;
        // A hub's neighbours are much alike, so the last M often serves again.
        let (mut last, mut key) = ((0, 0, 0), 0);
        for (x, edges) in lower.copied().chain(pendant) {
            let (x, node) = (x as usize, &self.nodes[x as usize]);
            if self.roots[x] != x {
                continue;
            }
            if last != (node.volume, node.inside, edges) {
                last = (node.volume, node.inside, edges);
                key = sortable(self.change(node, &self.nodes[y], edges));
            }
            let pair = (key, x.min(y), x.max(y), edges);
            if best.is_none_or(|best| pair < best) {
                best = Some(pair);
            }
        }
        self.heap.extend(best.map(Reverse));
    }

    /// M(x, y).
    fn change(&self, x: &Node, y: &Node, edges: u32) -> f64 {
        let volume = (x.volume + y.volume) as f64;
        let dilution = |node: &Node| match node.inside {
            0 => 0.0,
            inside => inside as f64 * ((volume / node.volume as f64).ln() / LN_2),
        };
        let saving = 2.0 * f64::from(edges) * ((self.total / volume).ln() / LN_2);
        (dilution(x) + dilution(y) - saving) / self.total
    }

    /// Gives `x` and `y` a parent. `edges_to` is scratch space, all zeros before and after.
    fn merge(&mut self, x: usize, y: usize, between: u64, edges_to: &mut [u32]) {
        let parent = self.nodes.len();
        let volume = self.nodes[x].volume + self.nodes[y].volume;
        let inside = self.nodes[x].inside + self.nodes[y].inside + 2 * between;
        self.nodes.push(Node { parent, volume, inside, between });
        self.roots.push(parent);
        for child in [x, y] {
            (self.nodes[child].parent, self.roots[child]) = (parent, parent);
        }

        let mut links = take(&mut self.links[y]);
        links.extend(take(&mut self.links[x]));
        links.retain_mut(|(to, edges)| {
            let root = follow(&mut self.roots, *to as usize);
            if root == parent {
                return false;
            }
            *to = root as u32;
            edges_to[root] += *edges;
            edges_to[root] == *edges
        });
        links.iter_mut().for_each(|(to, edges)| *edges = take(&mut edges_to[*to as usize]));
        self.links.push(links);

        let mut pendants = take(&mut self.pendants[x]);
        pendants.append(&mut self.pendants[y]);
        if self.is_pendant(x) || self.is_pendant(y) {
            pendants.pop();
        }
        self.pendants.push(pendants);
        self.propose(parent);
    }
}

/// Removes inner nodes until the tree has height 2, and returns the parent of each unit.
fn flatten(mut nodes: Vec<Node>, units: usize) -> Vec<usize> {
    let root = nodes.len() - 1;
    let key = |node: &Node, parent: &Node| {
        sortable(node.between as f64 * (parent.volume as f64 / node.volume as f64).ln())
    };
    // Leads from a removed node to the node that has its children now.
    let mut heirs: Vec<usize> = (0..nodes.len()).collect();
    let mut inner_children = vec![0usize; nodes.len()];
    let mut heap = BinaryHeap::new();
    for x in units..root {
        inner_children[nodes[x].parent] += 1;
        heap.push(Reverse((key(&nodes[x], &nodes[nodes[x].parent]), x)));
    }
    while let Some(Reverse((queued, x))) = heap.pop() {
        let parent = follow(&mut heirs, nodes[x].parent);
        if parent == root && inner_children[x] == 0 {
            continue;
        }
        // A removal only ever raises R, so it is enough to refresh a key when it comes up.
        let current = key(&nodes[x], &nodes[parent]);
        if current > queued {
            heap.push(Reverse((current, x)));
            continue;
        }
        heirs[x] = parent;
        nodes[parent].between += nodes[x].between;
        inner_children[parent] = inner_children[parent] + inner_children[x] - 1;
    }
    nodes[..units].iter().map(|unit| follow(&mut heirs, unit.parent)).collect()
}
