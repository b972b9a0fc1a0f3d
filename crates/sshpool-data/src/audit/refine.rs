//! Colour refinement: which graphs no message-passing model can tell apart.

use crate::{
    Dataset, Graph,
    column::{Side, Values},
};

/// Bounds the rounds of a huge graph, such as a long path, by its nodes and arcs.
const WORK: usize = 200_000_000;

/// A hash that two graphs share if refinement, starting from all columns, leaves them alike.
pub(super) fn signature(dataset: &Dataset, graph: &Graph) -> u64 {
    let adjacency = graph.adjacency();
    let mut colours = initial(dataset, graph, Side::Node);
    let edge_colours = initial(dataset, graph, Side::Edge);
    let arc_colours: Vec<_> = adjacency.edge_of_arcs().iter().map(|&e| edge_colours[e]).collect();
    let mut distinct = count_distinct(&colours);
    // The round that splits nothing is kept: it records how the final colours are joined.
    for _ in 0..(WORK / (1 + colours.len() + arc_colours.len())).max(8) {
        let refined = |(node, row): (usize, &[u32])| {
            let arcs = row[0] as usize..row[1] as usize;
            let heard =
                arcs.map(|arc| mix(colours[adjacency.targets()[arc] as usize], arc_colours[arc]));
            mix(colours[node], heard.fold(0, u64::wrapping_add))
        };
        colours = adjacency.offsets().windows(2).enumerate().map(refined).collect();
        let before = std::mem::replace(&mut distinct, count_distinct(&colours));
        if before == distinct {
            break;
        }
    }
    colours.into_iter().fold(0, u64::wrapping_add)
}

fn initial(dataset: &Dataset, graph: &Graph, side: Side) -> Vec<u64> {
    let colour = |row: usize| {
        dataset.columns(side).iter().fold(0, |colour, column| match &column.values {
            Values::Labels(labels) => mix(colour, labels.codes[row].into()),
            Values::Numbers(numbers) => mix(colour, numbers[row].to_bits()),
        })
    };
    graph.rows(side).map(colour).collect()
}

fn count_distinct(colours: &[u64]) -> usize {
    colours.iter().collect::<rustc_hash::FxHashSet<_>>().len()
}

/// Hashes an ordered pair, well enough that a sum of such hashes stands for a multiset.
fn mix(a: u64, b: u64) -> u64 {
    scramble(scramble(a).wrapping_add(b))
}

/// A step of the SplitMix64 generator.
fn scramble(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
