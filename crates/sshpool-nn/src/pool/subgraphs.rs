use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use sshpool_data::Adjacency;
use sshpool_ops::Pattern;

use crate::graph::HostMatrix;

/// SUGAR's sample of a graph: small breadth-first subgraphs around its best-connected nodes.
#[derive(Clone, Debug)]
pub struct Subgraphs {
    /// Row i lists the nodes of subgraph i, ascending.
    pub members: Pattern,
    /// A row for each member: its normalised GCN weights within the subgraph, by the graph's nodes.
    pub(crate) convolution: HostMatrix,
}

impl Subgraphs {
    /// At most `count` distinct subgraphs of at most `size` nodes.
    pub fn sample(graph: &Adjacency, count: usize, size: usize) -> Self {
        let mut centres: Vec<usize> = (0..graph.node_count()).collect();
        centres.sort_by_key(|&node| Reverse(graph.degree(node)));
        let mut seen = FxHashSet::default();
        let sets = centres.into_iter().map(|centre| nearest(graph, centre, size));
        let members = Pattern::from_rows(
            sets.filter(|set| seen.insert(set.clone())).take(count),
            graph.node_count(),
        );

        let inside = (0..members.entries()).map(|slot| {
            let neighbours = graph.neighbours(members.columns()[slot] as usize);
            let (nodes, fellows) =
                (members.columns(), members.span(members.entry_rows()[slot] as usize));
            fellows
                .filter(move |&other| neighbours.binary_search(&nodes[other]).is_ok())
                .map(|other| other as u32)
        });
        let slots = HostMatrix::ones(Pattern::from_rows(inside, members.entries()))
            .with_loops()
            .normalised();
        let nodes =
            slots.pattern.columns().iter().map(|&slot| members.columns()[slot as usize]).collect();
        let pattern = Pattern::new(slots.pattern.offsets().to_vec(), nodes, graph.node_count());
        Self { members, convolution: HostMatrix { pattern, values: slots.values } }
    }

    /// The sketch graph: joins node sets that share more than `overlap` nodes, and each to itself.
    pub fn sketch(sets: &Pattern, overlap: usize) -> Pattern {
        let sets = HostMatrix::ones(sets.clone());
        let shared = &sets.times(&sets.transposed());
        let joined = |set| {
            let close = shared
                .row(set)
                .filter(move |&(other, count)| other == set || count > overlap as f32);
            close.map(|(other, _)| other as u32)
        };
        Pattern::from_rows((0..shared.pattern.rows()).map(joined), shared.pattern.rows())
    }
}

/// The first `size` nodes that a breadth-first search meets, ascending.
fn nearest(graph: &Adjacency, centre: usize, size: usize) -> Vec<u32> {
    let (mut found, mut next) = (vec![centre as u32], 0);
    while next < found.len() {
        for &other in graph.neighbours(found[next] as usize) {
            if found.len() == size {
                break;
            }
            if !found.contains(&other) {
                found.push(other);
            }
        }
        next += 1;
    }
    found.sort_unstable();
    found
}
