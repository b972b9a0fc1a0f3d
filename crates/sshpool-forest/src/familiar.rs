//! How like a graph is to the training graphs, whatever the model.
//!
//! Two things are compared. One is the share of their small subtrees that two graphs have in common,
//! estimated by one-permutation hashing (Li, Owen and Zhang 2012). The other is a few statistics.
//! The training graphs set both limits, each by how far it lies from the others.

use serde::{Deserialize, Serialize};
use sshpool_data::hash::{mix, scramble};
use sshpool_data::summary::mean;
use sshpool_data::{EncodedGraph, Error, Layout, Result};

use crate::count::{Coloured, Place};

/// Of the bytes, and of the hashes in them.
const VERSION: u32 = 1;
const BINS: usize = 128;
const RADIUS: usize = 2;
/// Of more training graphs, so many are kept at even steps.
const MOST_KEPT: usize = 20_000;
/// So many of those are compared with all the others.
const PROBES: usize = 500;
/// The share of training graphs that each limit would flag.
const FLAGGED: f64 = 0.02;

/// Sketches of the training graphs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Familiar {
    /// Every so many-th training graph is kept.
    step: usize,
    /// [`BINS`] bytes for each.
    sketches: Vec<u8>,
    /// The mean and the deviation of each statistic.
    scales: Vec<[f64; 2]>,
    least_similarity: f32,
    most_deviations: f64,
}

/// How one graph compares with the training graphs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Likeness {
    /// It has labels that training never saw.
    pub has_unseen_labels: bool,
    /// Its nearest training graph is less like it than nearly any training graph's own.
    pub has_strange_parts: bool,
    /// Its size, degrees or numeric columns are farther from the mean than nearly any training graph's.
    pub has_strange_statistics: bool,
    /// Positions among the training graphs, with their similarities from 0 to 1, the nearest first.
    pub nearest: Vec<(usize, f32)>,
}

impl Likeness {
    /// Whether anything sets the graph apart.
    pub fn is_unfamiliar(&self) -> bool {
        self.has_unseen_labels || self.has_strange_parts || self.has_strange_statistics
    }
}

impl Familiar {
    /// Of these graphs, which have nodes. There must be some.
    pub fn fit(graphs: &[EncodedGraph], layout: &Layout) -> Self {
        let step = graphs.len().div_ceil(MOST_KEPT).max(1);
        let kept = || graphs.iter().step_by(step);
        let all: Vec<Vec<f64>> = kept().map(|graph| statistics(graph, layout)).collect();
        let scale = |at: usize| {
            let centre = mean(all.iter().map(|own| own[at]));
            // The floor keeps rounding from counting, where all training graphs agree.
            [centre, mean(all.iter().map(|own| (own[at] - centre).powi(2))).sqrt().max(1e-4)]
        };
        let mut familiar = Self {
            step,
            sketches: kept().flat_map(|graph| sketch(graph, layout)).collect(),
            scales: (0..all[0].len()).map(scale).collect(),
            least_similarity: 0.0,
            most_deviations: 0.0,
        };
        let to_nearest_other = |probe: usize| {
            let others = familiar.similarities(&familiar.sketches.as_chunks().0[probe]).enumerate();
            others
                .filter(|&(other, _)| other != probe)
                .fold(0.0, |best, (_, share)| share.max(best))
        };
        let mut similarities: Vec<f32> =
            (0..all.len()).step_by(all.len().div_ceil(PROBES)).map(to_nearest_other).collect();
        let mut deviations: Vec<f64> = all.iter().map(|own| familiar.deviations(own)).collect();
        similarities.sort_by(f32::total_cmp);
        deviations.sort_by(|a, b| b.total_cmp(a));
        familiar.least_similarity = similarities[(FLAGGED * similarities.len() as f64) as usize];
        familiar.most_deviations = deviations[(FLAGGED * deviations.len() as f64) as usize] + 0.01;
        familiar
    }

    /// Compares a graph that has nodes, and lists up to `count` of its nearest.
    pub fn compare(&self, graph: &EncodedGraph, layout: &Layout, count: usize) -> Likeness {
        let mut nearest: Vec<_> =
            (0..).step_by(self.step).zip(self.similarities(&sketch(graph, layout))).collect();
        let best = nearest.iter().fold(0.0, |best, near| near.1.max(best));
        if count > 0 {
            nearest.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        Likeness {
            has_unseen_labels: layout.has_unseen_labels(graph),
            has_strange_parts: best < self.least_similarity,
            has_strange_statistics: self.deviations(&statistics(graph, layout))
                > self.most_deviations,
            nearest: nearest[..count.min(nearest.len())].to_vec(),
        }
    }

    /// [`Likeness::nearest`] has only positions that are multiples of this.
    pub fn step(&self) -> usize {
        self.step
    }

    /// For each kept graph, the share of the bins in use in which the two sketches agree.
    fn similarities(&self, own: &[u8; BINS]) -> impl Iterator<Item = f32> {
        self.sketches.as_chunks::<BINS>().0.iter().map(move |other| {
            let (mut equal, mut empty) = (0_u8, 0_u8);
            for (a, b) in own.iter().zip(other) {
                equal = equal.wrapping_add(u8::from(a == b));
                empty = empty.wrapping_add(u8::from(a | b == 0));
            }
            f32::from(equal - empty) / f32::from(BINS as u8 - empty).max(1.0)
        })
    }

    /// How many deviations the most unusual statistic lies from its mean.
    fn deviations(&self, statistics: &[f64]) -> f64 {
        let each = statistics.iter().zip(&self.scales);
        each.map(|(value, [centre, deviation])| (value - centre).abs() / deviation)
            .fold(0.0, f64::max)
    }

    /// The same on every machine.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(&(VERSION, self)).expect("lists of numbers serialise")
    }

    /// Reads what [`Self::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        match postcard::take_from_bytes::<(u32, Self)>(bytes) {
            Ok(((VERSION, familiar), [])) if (1..1 << 20).contains(&familiar.step) => Ok(familiar),
            _ => Err(Error::Invalid("the sketches of the training graphs are damaged".into())),
        }
    }
}

/// Each of a graph's parts falls into one bin, which keeps a byte of the least hash. 0 is an empty bin.
fn sketch(graph: &EncodedGraph, layout: &Layout) -> [u8; BINS] {
    let (coloured, mut parts) = (Coloured::new(graph, layout), Vec::new());
    coloured.subtrees(RADIUS, &mut |key, _, _: Place| parts.push(key));
    for (node, &label) in coloured.plain_nodes.iter().enumerate() {
        // Numbers count in steps of one deviation.
        let rounded = |slot: usize| {
            mix(label ^ slot as u64, graph.nodes.entry(node, slot).1.round() as i64 as u64)
        };
        parts.extend(layout.numbers.clone().chain(layout.profile.clone()).map(rounded));
    }
    parts.sort_unstable();
    let mut least = [u64::MAX; BINS];
    for copies in parts.chunk_by(|a, b| a == b) {
        // The second copy of a part is another part, so that counts matter.
        for hash in (0..copies.len() as u64).map(|copy| mix(copies[0], copy)) {
            let bin = &mut least[hash as usize % BINS];
            *bin = hash.min(*bin);
        }
    }
    least.map(|hash| if hash == u64::MAX { 0 } else { 1 + (scramble(hash) % 255) as u8 })
}

/// Its size, its mean and greatest degree, and the mean of each numeric column.
fn statistics(graph: &EncodedGraph, layout: &Layout) -> Vec<f64> {
    let (adjacency, nodes) = (&graph.adjacency, graph.adjacency.node_count());
    let hub = (0..nodes).map(|node| adjacency.degree(node)).max().unwrap_or(0);
    let counts =
        [nodes as f64, 2.0 * adjacency.kept_edge_count() as f64 / nodes as f64, hub as f64];
    let mean_of = |rows: &sshpool_data::FeatureRows, slot: usize| {
        let values = (0..rows.row_count()).map(|row| f64::from(rows.entry(row, slot).1));
        values.sum::<f64>() / rows.row_count().max(1) as f64
    };
    let mut statistics: Vec<f64> = counts.map(f64::ln_1p).into();
    statistics.extend(
        layout
            .numbers
            .clone()
            .chain(layout.graph_numbers.clone())
            .map(|slot| mean_of(&graph.nodes, slot)),
    );
    if let Some(arcs) = &graph.arcs {
        statistics.extend(layout.edge_numbers.clone().map(|slot| mean_of(arcs, slot)));
    }
    if let Some(weights) = adjacency.weights() {
        statistics.push(
            (weights.iter().map(|weight| f64::from(weight.abs())).sum::<f64>() / nodes as f64)
                .ln_1p(),
        );
    }
    statistics
}
