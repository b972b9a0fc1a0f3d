//! Colour refinement: which graphs no message-passing model can tell apart.
//!
//! Model files hold [`EncodedGraph::digest`], so it must not change.

use crate::{
    Adjacency, Dataset, EncodedGraph, FeatureRows, Graph,
    column::{Side, Values},
    hash::{mix, scramble},
};

/// Bounds the rounds of a huge graph, such as a long path, by its nodes and arcs.
const WORK: usize = 200_000_000;
/// Every fit takes the digests of its graphs, so those get fewer rounds.
const DIGEST_ROUNDS: usize = 32;

/// A hash that two graphs share if refinement, starting from all columns, leaves them alike.
pub(crate) fn signature(dataset: &Dataset, graph: &Graph) -> u64 {
    let [nodes, edges, own] = Side::ALL.map(|side| colours_of_rows(dataset, graph, side));
    let messages: Vec<_> = graph.adjacency.edge_of_messages().iter().map(|&e| edges[e]).collect();
    let rounds = (WORK / (1 + nodes.len() + messages.len())).max(8);
    mix(own[0], refine(&graph.adjacency, nodes, &messages, rounds))
}

impl EncodedGraph {
    /// A hash that two graphs share if they look the same to a model, in any order of their nodes.
    pub fn digest(&self) -> u64 {
        let adjacency = &*self.adjacency;
        let edges = adjacency.edge_of_messages();
        let mut messages =
            self.arcs.as_ref().map_or_else(|| vec![0; edges.len()], colours_of_features);
        for (at, colour) in messages.iter_mut().enumerate() {
            let weight = match adjacency.links() {
                Some(_) => adjacency.link_weights().map(|weights| weights[edges[at]]),
                None => adjacency.weights().map(|weights| weights[at]),
            };
            *colour = weight.map_or(*colour, |weight| mix(*colour, weight.to_bits().into()));
        }
        refine(adjacency, colours_of_features(&self.nodes), &messages, DIGEST_ROUNDS)
    }
}

/// `messages` has a colour for each of [`Adjacency::edge_of_messages`].
fn refine(adjacency: &Adjacency, mut colours: Vec<u64>, messages: &[u64], rounds: usize) -> u64 {
    let lists = adjacency.senders();
    let mut distinct = count_distinct(&colours);
    // The round that splits nothing is kept: it records how the final colours are joined.
    for _ in 0..rounds {
        let sent: Vec<_> = colours.iter().map(|&colour| scramble(colour)).collect();
        let mut first = 0;
        for (offsets, senders) in &lists {
            for (colour, row) in colours.iter_mut().zip(offsets.windows(2)) {
                let heard = (row[0] as usize..row[1] as usize).map(|at| {
                    scramble(sent[senders[at] as usize].wrapping_add(messages[first + at]))
                });
                *colour = mix(*colour, heard.fold(0, u64::wrapping_add));
            }
            first += senders.len();
        }
        let before = std::mem::replace(&mut distinct, count_distinct(&colours));
        if before == distinct {
            break;
        }
    }
    colours.into_iter().fold(0, u64::wrapping_add)
}

fn colours_of_rows(dataset: &Dataset, graph: &Graph, side: Side) -> Vec<u64> {
    let colour = |row: usize| {
        dataset.columns(side).iter().fold(0, |colour, column| match &column.values {
            Values::Labels(labels) => mix(colour, labels.codes[row].into()),
            Values::Numbers(numbers) => mix(colour, numbers[row].to_bits()),
        })
    };
    graph.rows(side).map(colour).collect()
}

fn colours_of_features(rows: &FeatureRows) -> Vec<u64> {
    let entry = |(&column, value): (&u32, &f32)| {
        scramble(u64::from(column) << 32 | u64::from(value.to_bits()))
    };
    let all = rows.columns.chunks(rows.per_row.max(1)).zip(rows.values.chunks(rows.per_row.max(1)));
    all.map(|(columns, values)| columns.iter().zip(values).map(entry).fold(0, u64::wrapping_add))
        .collect()
}

fn count_distinct(colours: &[u64]) -> usize {
    colours.iter().collect::<rustc_hash::FxHashSet<_>>().len()
}
