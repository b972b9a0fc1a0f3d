//! What reading threw away, and the settings that would keep it.

use crate::text::{counted, listed};

/// What a data set lacks of its input.
#[derive(Clone, Debug, Default)]
pub(crate) struct Losses {
    pub self_loops: usize,
    /// Listings of an edge after its first, in either direction.
    pub merged: usize,
    /// Listings of an edge after its first in the same direction.
    pub repeated: usize,
    /// Edges whose listings differ in some column.
    pub disagreeing: usize,
    /// Edges that are not the same in both directions, in an input that says that this matters.
    pub one_way: usize,
    /// Edges that are listed only from a later node to an earlier one, in an input that does not say.
    pub backwards: usize,
    /// Edges that are not the same in both directions, in an input that should list both.
    pub unpaired: usize,
    /// The names of the graphs' own columns that are no features.
    pub graph_columns: Vec<String>,
}

impl Losses {
    /// One line for all of it. The keys are of no use in prediction, where the model decides.
    pub fn in_words(&self, with_keys: bool) -> Option<String> {
        let count = |count: usize, noun: &str| (count > 0).then(|| counted(count, noun));
        let columns = (!self.graph_columns.is_empty()).then(|| listed(&self.graph_columns));
        let losses = [
            (
                count(self.one_way, "directed edge").map(|edges| edges + " made undirected"),
                "directed",
            ),
            (count(self.self_loops, "self-loop").map(|loops| loops + " dropped"), "self_loops"),
            (
                count(self.repeated, "repeated edge").map(|edges| edges + " merged"),
                "parallel_edges",
            ),
            (columns.map(|names| format!("graph columns not used: {names}")), "graph_features"),
        ];
        let words = |(loss, key): (Option<String>, &str)| match with_keys {
            true => Some(format!("{} (to keep: data.{key})", loss?)),
            false => loss,
        };
        let mut parts: Vec<_> = losses.into_iter().filter_map(words).collect();
        parts.extend(count(self.disagreeing, "edge").map(|edges| {
            format!(
                "{edges} listed again with values that disagree, which became the mean of the \
                 numbers and the least of the labels"
            )
        }));
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}
