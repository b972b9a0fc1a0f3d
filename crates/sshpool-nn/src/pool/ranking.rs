//! Keeping the best-scored nodes of each graph.

use sshpool_ops::Pattern;

use crate::graph::runs;

/// ⌈ratio · n⌉, unharmed by the ratio's rounding, and 1 at least.
pub fn share_of(ratio: f64, nodes: usize) -> usize {
    ((ratio * nodes as f64 * (1.0 - 1e-6)).ceil() as usize).max(1)
}

/// Up to `count(n)` nodes of each graph, best first and the lower of equals; and each graph's run.
pub fn top_nodes(
    scores: &[f32],
    graphs: &Pattern,
    count: impl Fn(usize) -> usize,
) -> (Vec<u32>, Pattern) {
    let mut kept = Vec::new();
    let sizes = runs((0..graphs.rows()).map(|graph| {
        let mut nodes = graphs.row(graph).to_vec();
        // Adding zero makes −0 equal to 0.
        nodes.sort_by(|&a, &b| (scores[b as usize] + 0.0).total_cmp(&(scores[a as usize] + 0.0)));
        nodes.truncate(count(nodes.len()));
        kept.extend_from_slice(&nodes);
        nodes.len()
    }));
    (kept, sizes)
}

/// The positions of some scores, none negative, from the largest down; of equals, the first.
pub fn best_first(scores: &[f32]) -> impl Iterator<Item = u32> + use<> {
    // The bits of such numbers sort as the numbers do, and whole numbers sort fastest.
    let key = |(at, score): (u64, &f32)| u64::from(!score.to_bits()) << 32 | at;
    let mut keys: Vec<u64> = (0..).zip(scores).map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32)
}
