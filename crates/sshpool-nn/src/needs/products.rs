//! The cost of SᵀAS where clusters overlap. Unlike all else, it can be cubic in a graph's size.

use sshpool_data::Adjacency;

/// Multiplications that any graph may cost, and more for each node and arc: a fraction of a
/// second, and about what the rest of a step takes.
const ALLOWED: f64 = 2e8;
const ALLOWED_BY_SIZE: f64 = 50.0;
/// A graph this small is within that, and takes little memory, whatever its edges.
const SMALL: usize = 256;
const SAMPLES: usize = 8;

/// The products of all levels on one graph.
#[derive(Clone, Copy, Debug, Default)]
pub struct Products {
    pub multiplications: f64,
    /// Of the largest matrix.
    pub entries: f64,
}

impl Products {
    pub fn are_too_slow_for(&self, graph: &Adjacency) -> bool {
        let size = graph.node_count() + graph.targets().len();
        self.multiplications > ALLOWED + ALLOWED_BY_SIZE * size as f64
    }
}

/// Each level keeps the share `ratio` of its nodes, and joins those that are within three hops. So
/// at level l a node's neighbours are a share ratioˡ of those within 3ˡ hops of it in the input.
pub fn of_levels(graph: &Adjacency, levels: usize, ratio: f64) -> Products {
    let nodes = graph.node_count();
    if nodes <= SMALL {
        return Products::default();
    }
    let around = |share: usize, within: &[usize]| {
        let reach = |hops: f64| within[(hops as usize).min(within.len() - 1)] as f64;
        let mut products = Products::default();
        for level in 0..levels as i32 {
            let (left, hops) = (ratio.powi(level), 3f64.powi(level));
            let (kept, degree) = (share as f64 * left * ratio, left * reach(hops));
            let two_hops = left * reach(2.0 * hops);
            products.multiplications += kept * degree * (degree + two_hops * ratio);
            products.entries = products.entries.max(kept * left * reach(3.0 * hops));
        }
        products
    };
    let sampled = (0..SAMPLES).map(|sample| (2 * sample + 1) * nodes / (2 * SAMPLES));
    let mut total = Products::default();
    for products in sampled.map(|node| around(nodes / SAMPLES, &within_hops(graph, node))) {
        total.multiplications += products.multiplications;
        total.entries += products.entries;
    }
    // The samples may all miss the neighbours of a hub, which are two hops from each other.
    let hub = (0..nodes).map(|node| graph.degree(node)).max().unwrap_or(0);
    let star = around(hub, &[1, 2, hub]);
    Products {
        multiplications: total.multiplications.max(star.multiplications),
        entries: total.entries.max(star.entries),
    }
}

/// How many nodes lie within 0, 1, 2... hops of `start`, until there are no more.
fn within_hops(graph: &Adjacency, start: usize) -> Vec<usize> {
    let (mut is_seen, mut found) = (vec![false; graph.node_count()], vec![start as u32]);
    is_seen[start] = true;
    let (mut counts, mut done) = (Vec::new(), 0);
    while done < found.len() {
        let end = found.len();
        counts.push(end);
        for at in done..end {
            for &other in graph.neighbours(found[at] as usize) {
                if !std::mem::replace(&mut is_seen[other as usize], true) {
                    found.push(other);
                }
            }
        }
        done = end;
    }
    counts
}

/// AdamGNN's egos are the nodes that no neighbour beats. Among many neighbours, a node's fitness is
/// close to the mean of 1 / their degrees, so in a regular dense graph all tie, and all are egos.
pub fn of_egos(graph: &Adjacency, levels: usize) -> Products {
    const TIE: f64 = 2e-6;
    if graph.node_count() <= SMALL {
        return Products::default();
    }
    let nodes = 0..graph.node_count();
    let others = |node| graph.neighbours(node).iter().map(|&other| other as usize);
    let mean_share = |node| {
        let shares = others(node).map(|other| 1.0 / graph.degree(other) as f64);
        shares.sum::<f64>() / graph.degree(node).max(1) as f64
    };
    let fitness: Vec<f64> = nodes.clone().map(mean_share).collect();
    let is_ego = |&node: &usize| others(node).all(|other| fitness[node] + TIE >= fitness[other]);
    let egos: Vec<usize> = nodes.filter(is_ego).collect();
    let paths: usize = egos.iter().flat_map(|&ego| others(ego)).map(|at| graph.degree(at)).sum();
    let share = egos.len() as f64 / graph.node_count() as f64;
    Products {
        multiplications: 2.0 * levels as f64 * paths as f64,
        // Among few neighbours, features break most ties, so this is the most that there can be.
        entries: of_levels(graph, levels, share).entries,
    }
}

#[test]
fn hubs_are_too_slow_for_asap_and_cliques_for_both() {
    let too_slow = |nodes: u32, edges: Vec<(u32, u32)>| {
        let graph = Adjacency::from_edges(nodes as usize, &edges).unwrap();
        [of_levels(&graph, 2, 0.5), of_egos(&graph, 3)].map(|found| found.are_too_slow_for(&graph))
    };
    let star = |nodes| Vec::from_iter((1..nodes).map(|leaf| (0, leaf)));
    let path = |nodes| Vec::from_iter((1..nodes).map(|node| (node - 1, node)));
    let clique = |nodes| Vec::from_iter((0..nodes).flat_map(|a| (0..a).map(move |b| (a, b))));
    assert_eq!(too_slow(100_000, path(100_000)), [false, false]);
    assert_eq!(too_slow(1000, star(1000)), [false, false]);
    assert_eq!(too_slow(4000, star(4000)), [true, false]);
    assert_eq!(too_slow(1_000_000, star(4000)), [true, false]);
    assert_eq!(too_slow(300, clique(300)), [false, false]);
    assert_eq!(too_slow(1000, clique(1000)), [true, true]);
}
