//! Which graphs a model has learned from, so that no score on them passes for a test.

use serde::{Deserialize, Serialize};
use sshpool_data::{EncodedGraph, Part};

/// The metadata of a model file may take 100 MB, and a graph takes 16 bytes of it.
const MOST_GRAPHS: usize = 2_000_000;
const DIGITS: usize = 16;

/// The [`EncodedGraph::digest`] of each training and validation graph.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    train: Digests,
    valid: Digests,
}

/// Ascending and distinct. They are saved as one run of hexadecimal digits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Digests(Vec<u64>);

impl Seen {
    /// With these graphs too; `None` past two million in all.
    pub fn and(mut self, train: &[EncodedGraph], valid: &[EncodedGraph]) -> Option<Self> {
        if self.train.0.len() + self.valid.0.len() + train.len() + valid.len() > MOST_GRAPHS {
            return None;
        }
        for (Digests(digests), graphs) in [(&mut self.train, train), (&mut self.valid, valid)] {
            digests.extend(graphs.iter().map(EncodedGraph::digest));
            digests.sort_unstable();
            digests.dedup();
        }
        Some(self)
    }

    /// The part that had this graph, or one that looks the same to the model.
    pub fn part_of(&self, graph: &EncodedGraph) -> Option<Part> {
        let digest = graph.digest();
        let parts = [(Part::Train, &self.train), (Part::Valid, &self.valid)];
        parts
            .into_iter()
            .find(|(_, all)| all.0.binary_search(&digest).is_ok())
            .map(|(part, _)| part)
    }
}

impl From<Digests> for String {
    fn from(Digests(digests): Digests) -> Self {
        digests.iter().map(|digest| format!("{digest:0DIGITS$x}")).collect()
    }
}

impl TryFrom<String> for Digests {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parse = |at: usize| u64::from_str_radix(text.get(at..at + DIGITS)?, 16).ok();
        let digests: Option<Vec<_>> = (0..text.len()).step_by(DIGITS).map(parse).collect();
        digests
            .filter(|all| all.is_sorted())
            .map(Self)
            .ok_or("the digests of its graphs are garbled")
    }
}
