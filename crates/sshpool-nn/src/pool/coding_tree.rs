//! SEP's coding tree (Wu, Chen, Xu and Li, 2022): a hierarchy of height 3 that greedily lowers the
//! structural entropy of each connected component.
//!
//! ```text
//! H = −Σ_x (g_x / V) log₂(v_x / v_parent(x))
//! ```
//!
//! x runs over the tree's nodes but the root, v_x is the degree sum of its leaves, g_x counts the
//! edges that leave them, and V is the component's degree sum. As in the authors' code, the nodes
//! are grouped once; then the groups are either split or grouped again, whichever gains more.

mod group;

use sshpool_data::Adjacency;

use group::{Unit, group};

/// Two nested partitions of a graph's nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodingTree {
    /// The level-1 cluster of each node, and the level-2 cluster of each level-1 cluster. Both
    /// count from 0 in the order of their first members.
    pub levels: [Vec<u32>; 2],
}

/// Builds the coding tree of a graph. Ties go to lower numbers, so it depends on the node order.
pub fn coding_tree(adjacency: &Adjacency) -> CodingTree {
    let count = adjacency.node_count();
    let nodes: Vec<Unit> = (0..count)
        .map(|node| Unit::new(adjacency.neighbours(node).iter().map(|&to| (to, 1)).collect(), 0))
        .collect();
    // For each level and node, some node that names its cluster.
    let mut names = [vec![0; count], vec![0; count]];
    let components = components(adjacency);
    for (members, units) in components.iter().zip(induced(&nodes, &components)) {
        for (names, clusters) in names.iter_mut().zip(two_levels(&units)) {
            for cluster in clusters {
                cluster.iter().for_each(|&node| names[members[node]] = members[cluster[0]]);
            }
        }
    }
    let [fine, coarse] = names.map(|names| numbered_by_first(&names));
    let mut parents = vec![0; fine.iter().max().map_or(0, |&last| last as usize + 1)];
    fine.iter().zip(coarse).for_each(|(&cluster, parent)| parents[cluster as usize] = parent);
    CodingTree { levels: [fine, parents] }
}

/// Disjoint sets of positions.
type Partition = Vec<Vec<usize>>;

/// The nodes of each level-1 and of each level-2 cluster of a connected graph.
fn two_levels(nodes: &[Unit]) -> [Partition; 2] {
    let total: u64 = nodes.iter().map(|node| node.volume).sum();
    let groups = group(nodes);
    let group_units = quotient(nodes, &groups);

    let (mut finer, mut finer_gain) = (Vec::new(), 0.0);
    for ((members, inside), whole) in groups.iter().zip(induced(nodes, &groups)).zip(&group_units) {
        let parts = group(&inside);
        for (part, unit) in parts.iter().zip(quotient(&inside, &parts)) {
            let part: Vec<usize> = part.iter().map(|&at| members[at]).collect();
            let volume = part.iter().map(|&node| nodes[node].volume).sum();
            finer_gain += gain(unit.inside, volume, whole.volume) / nodes.len() as f64;
            finer.push(part);
        }
    }

    let unions = group(&group_units);
    let mut coarser_gain = 0.0;
    for (union, unit) in unions.iter().zip(quotient(&group_units, &unions)) {
        let within_groups: u64 = union.iter().map(|&at| group_units[at].inside).sum();
        coarser_gain += gain(unit.inside - within_groups, unit.volume, total) / groups.len() as f64;
    }
    // The margin keeps rounding from deciding a tie.
    if coarser_gain > finer_gain * (1.0 + 1e-12) {
        let nodes_of =
            |union: &Vec<usize>| union.iter().flat_map(|&at| &groups[at]).copied().collect();
        let coarser = unions.iter().map(nodes_of).collect();
        [groups, coarser]
    } else {
        [finer, groups]
    }
}

/// In proportion to the fall in H from a new tree node that has `arcs` arcs between its children.
fn gain(arcs: u64, volume: u64, parent_volume: u64) -> f64 {
    if arcs == 0 { 0.0 } else { arcs as f64 * (parent_volume as f64 / volume as f64).ln() }
}

/// The nodes of each connected component, ascending.
fn components(adjacency: &Adjacency) -> Partition {
    let mut seen = vec![false; adjacency.node_count()];
    let mut components = Vec::new();
    for start in 0..seen.len() {
        let (mut members, mut stack) = (Vec::new(), vec![start]);
        while let Some(node) = stack.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                members.push(node);
                stack.extend(adjacency.neighbours(node).iter().map(|&to| to as usize));
            }
        }
        if !members.is_empty() {
            members.sort_unstable();
            components.push(members);
        }
    }
    components
}

/// For each unit, its part and its position there.
fn places(units: usize, parts: &Partition) -> Vec<(u32, u32)> {
    let mut places = vec![(0, 0); units];
    for (members, part) in parts.iter().zip(0..) {
        members.iter().zip(0..).for_each(|(&unit, at)| places[unit] = (part, at));
    }
    places
}

/// Each part as a graph of its own.
fn induced(nodes: &[Unit], parts: &Partition) -> impl Iterator<Item = Vec<Unit>> {
    let places = places(nodes.len(), parts);
    parts.iter().map(move |members| {
        let unit = |&node: &usize| {
            let links = nodes[node].links.iter().filter_map(|&(to, edges)| {
                let (part, at) = places[to as usize];
                (part == places[node].0).then_some((at, edges))
            });
            Unit::new(links.collect(), 0)
        };
        members.iter().map(unit).collect()
    })
}

/// Each part as one unit.
fn quotient(units: &[Unit], parts: &Partition) -> Vec<Unit> {
    let places = places(units.len(), parts);
    let unit = |(members, own): (&Vec<usize>, u32)| {
        let (mut links, mut inside) = (Vec::new(), 0);
        for &member in members {
            inside += units[member].inside;
            for &(to, edges) in &units[member].links {
                match places[to as usize].0 {
                    part if part == own => inside += u64::from(edges),
                    part => links.push((part, edges)),
                }
            }
        }
        links.sort_unstable();
        let sum = |run: &[(u32, u32)]| (run[0].0, run.iter().map(|link| link.1).sum());
        Unit::new(links.chunk_by(|a, b| a.0 == b.0).map(sum).collect(), inside)
    };
    parts.iter().zip(0..).map(unit).collect()
}

fn numbered_by_first(names: &[usize]) -> Vec<u32> {
    let (mut numbers, mut next) = (vec![None; names.len()], 0);
    let number = |&name: &usize| {
        *numbers[name].get_or_insert_with(|| {
            next += 1;
            next - 1
        })
    };
    names.iter().map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels(nodes: usize, edges: &[(u32, u32)]) -> [Vec<u32>; 2] {
        coding_tree(&Adjacency::from_edges(nodes, edges).unwrap()).levels
    }

    /// Two cliques of `size` nodes, joined by one edge.
    fn barbell(size: u32) -> Vec<(u32, u32)> {
        let pairs = (0..2 * size).flat_map(|b| (0..b).map(move |a| (a, b)));
        pairs.filter(|&(a, b)| a / size == b / size || a + 1 == b).collect()
    }

    #[test]
    fn worked_partitions() {
        assert_eq!(levels(6, &barbell(3)), [vec![0, 0, 1, 1, 2, 3], vec![0, 0, 1, 1]]);
        assert_eq!(levels(8, &barbell(4)), [vec![0, 0, 0, 1, 2, 3, 3, 3], vec![0, 0, 0, 1]]);
    }

    #[test]
    fn nodes_and_pairs_on_their_own_stay_apart() {
        assert_eq!(levels(0, &[]), [[0; 0]; 2]);
        assert_eq!(levels(4, &[(1, 3)]), [[0, 1, 2, 3]; 2]);
    }

    #[test]
    fn partitions_match_torch_geometric_pool() {
        #[derive(serde::Deserialize)]
        struct Case {
            nodes: usize,
            edges: Vec<(u32, u32)>,
            levels: [Vec<u32>; 2],
        }
        let text = include_str!("../../tests/fixtures/coding_tree.json");
        let cases: Vec<Case> = serde_json::from_str(text).unwrap();
        assert!(!cases.is_empty());
        for (number, case) in cases.iter().enumerate() {
            assert_eq!(levels(case.nodes, &case.edges), case.levels, "case {number}");
        }
    }

    #[test]
    fn deep_merges_need_no_deep_stack() {
        const NODES: u32 = 100_000;
        let path: Vec<_> = (1..NODES).map(|node| (node - 1, node)).collect();
        let star: Vec<_> = (1..NODES).map(|leaf| (0, leaf)).collect();
        for edges in [path, star] {
            let [fine, coarse] = levels(NODES as usize, &edges);
            assert_eq!(fine.len(), NODES as usize);
            assert_eq!(fine.iter().max(), Some(&(coarse.len() as u32 - 1)));
            assert!(coarse.len() < fine.len());
        }
    }
}
