//! The adjacency matrix of a batch.

use std::sync::{Arc, OnceLock};

use burn::tensor::{Device, Tensor};
use sshpool_data::Adjacency;
use sshpool_ops::{
    Pattern, column, gather, propagate, propagate_with_self, scale_rows, segment_sum, upload,
    values,
};

use super::matrix::with_loops;
use super::{HostMatrix, runs};

/// An adjacency matrix A, with an entry for each direction of an edge. It is symmetric, except
/// in the [`crate::Messages`] of directed graphs.
///
/// # Panics
/// Its products panic unless `x` has a row for each node, and the weights one for each entry.
#[derive(Clone, Debug)]
pub struct Edges {
    pattern: Pattern,
    weights: Option<Tensor<2>>,
    /// The weights again, if they came from the host, so that they need not be read back.
    on_host: Option<Arc<Vec<f32>>>,
    /// Made once, however many layers ask.
    normalised: Arc<OnceLock<(Pattern, Tensor<2>)>>,
}

impl Edges {
    /// `weights` is [entries, 1]; without it every entry is 1.
    pub fn new(pattern: Pattern, weights: Option<Tensor<2>>) -> Self {
        Self { pattern, weights, on_host: None, normalised: Arc::default() }
    }

    /// Nodes without edges.
    pub fn none(nodes: usize) -> Self {
        Self::new(Pattern::new(vec![0; nodes + 1], Vec::new(), nodes), None)
    }

    /// The edges of graphs side by side, and the nodes of each graph.
    pub(crate) fn join(graphs: &[&Adjacency]) -> (Self, Pattern) {
        assert!(graphs.iter().all(|graph| graph.node_count() > 0), "a graph has no nodes");
        let nodes = runs(graphs.iter().map(|graph| graph.node_count()));
        let mut offsets = Vec::with_capacity(nodes.width() + 1);
        let mut columns = Vec::with_capacity(graphs.iter().map(|g| g.targets().len()).sum());
        offsets.push(0);
        for (graph, &first_node) in graphs.iter().zip(nodes.offsets()) {
            let first_entry = columns.len() as u32;
            offsets.extend(graph.offsets()[1..].iter().map(|offset| offset + first_entry));
            columns.extend(graph.targets().iter().map(|node| node + first_node));
        }
        (Self::new(Pattern::new(offsets, columns, nodes.width()), None), nodes)
    }

    pub(crate) fn from_host(matrix: HostMatrix, device: &Device) -> Self {
        let weights = (!matrix.values.is_empty()).then(|| column(matrix.values.clone(), device));
        Self { on_host: Some(Arc::new(matrix.values)), ..Self::new(matrix.pattern, weights) }
    }

    pub(crate) fn to_host(&self) -> HostMatrix {
        let pattern = self.pattern.clone();
        match (&self.on_host, &self.weights) {
            (Some(known), _) => HostMatrix { pattern, values: known.to_vec() },
            (None, Some(weights)) => HostMatrix { pattern, values: values(weights) },
            (None, None) => HostMatrix::ones(pattern),
        }
    }

    /// Where A has entries.
    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The entries of A, unless all are 1: [entries, 1].
    pub fn weights(&self) -> Option<&Tensor<2>> {
        self.weights.as_ref()
    }

    /// Each row's sum of |A|. No gradient passes.
    pub(crate) fn degrees(&self) -> Vec<f32> {
        let spans = (0..self.pattern.rows()).map(|node| self.pattern.span(node));
        if self.weights.is_none() {
            return spans.map(|span| span.len() as f32).collect();
        }
        let weights = self.to_host().values;
        spans.map(|span| weights[span].iter().map(|weight| weight.abs()).sum()).collect()
    }

    /// |A|, for methods that take a weight as the strength of a tie.
    pub fn unsigned(&self) -> Self {
        Self::new(self.pattern.clone(), self.weights().map(|weights| weights.clone().abs()))
    }

    /// A without its diagonal.
    pub fn without_loops(&self) -> Self {
        self.filtered(|from, to| from != to)
    }

    /// Each row's sum of A: [n, 1].
    pub fn row_sums(&self, device: &Device) -> Tensor<2> {
        self.times(&column(vec![1.0; self.pattern.width()], device))
    }

    /// A x: [n, d] → [n, d].
    pub fn times(&self, x: &Tensor<2>) -> Tensor<2> {
        propagate(&self.pattern, self.weights(), x)
    }

    /// (A + I) x: [n, d] → [n, d].
    pub fn with_self_times(&self, x: &Tensor<2>) -> Tensor<2> {
        propagate_with_self(&self.pattern, self.weights(), x)
    }

    /// D̃^-½ Ã D̃^-½ x, where Ã is A with its zero diagonal entries set to 1: [n, d] → [n, d].
    ///
    /// D̃ holds the rows' sums of |Ã|, so weights may be negative. Gradients reach the weights of A.
    pub fn normalised_times(&self, x: &Tensor<2>) -> Tensor<2> {
        if let Some(weights) = self.weights().filter(|weights| weights.is_autodiff()) {
            let (pattern, looped) = self.with_loops(weights);
            let degrees =
                segment_sum(&Pattern::segments(pattern.offsets().to_vec()), &looped.clone().abs());
            let scale = degrees.sqrt().recip();
            return scale_rows(&propagate(&pattern, Some(&looped), &scale_rows(x, &scale)), &scale);
        }
        // Fixed weights are normalised on the host.
        let (pattern, weights) = self.normalised.get_or_init(|| {
            let matrix = match self.weights {
                Some(_) => self.to_host().with_loops().normalised(),
                None => HostMatrix::normalised_ones(&self.pattern),
            };
            let [weights] = upload(&[&matrix.pattern], [matrix.values], &x.device());
            (matrix.pattern, weights)
        });
        propagate(pattern, Some(weights), x)
    }

    /// The pattern and the entries of Ã, through which a gradient reaches `weights`.
    fn with_loops(&self, weights: &Tensor<2>) -> (Pattern, Tensor<2>) {
        // Each entry of Ã is one of A, or the 1 that is put after those.
        let (numbers, one) = (values(weights), self.pattern.entries());
        let (mut offsets, mut columns, mut sources) = (vec![0], Vec::new(), Vec::new());
        for node in 0..self.pattern.rows() {
            let mut diagonal = one;
            for (entry, &other) in self.pattern.span(node).zip(self.pattern.row(node)) {
                if other as usize != node {
                    columns.push(other);
                    sources.push(entry as u32);
                } else if numbers[entry] != 0.0 {
                    diagonal = entry;
                }
            }
            columns.push(node as u32);
            sources.push(diagonal as u32);
            offsets.push(columns.len() as u32);
        }
        let all = Tensor::cat(vec![weights.clone(), column(vec![1.0], &weights.device())], 0);
        (Pattern::new(offsets, columns, self.pattern.rows()), gather(&all, &sources))
    }

    /// Each row averaged with its neighbours', `steps` times over. Unless that is 0, no gradient passes.
    pub(crate) fn smoothed(&self, x: &Tensor<2>, steps: usize) -> Tensor<2> {
        if steps == 0 {
            return x.clone();
        }
        let pattern = with_loops(&self.pattern);
        let mut values = vec![0.0; pattern.entries()];
        for span in (0..pattern.rows()).map(|node| pattern.span(node)) {
            values[span.clone()].fill(1.0 / span.len() as f32);
        }
        let [shares] = upload(&[&pattern], [values], &x.device());
        (0..steps).fold(x.clone().without_autodiff(), |x, _| propagate(&pattern, Some(&shares), &x))
    }

    /// The edges whose ends satisfy `keep`.
    pub fn filtered(&self, keep: impl Fn(usize, usize) -> bool) -> Self {
        let (pattern, all) = (&self.pattern, self.pattern.columns());
        let mut offsets = Vec::with_capacity(pattern.rows() + 1);
        let (mut entries, mut count) = (vec![0; all.len() + 1], 0);
        offsets.push(0);
        for node in 0..pattern.rows() {
            // Writing every entry and advancing only past the kept ones needs no branch.
            for entry in pattern.span(node) {
                entries[count] = entry as u32;
                count += usize::from(keep(node, all[entry] as usize));
            }
            offsets.push(count as u32);
        }
        entries.truncate(count);
        let columns = entries.iter().map(|&entry| all[entry as usize]).collect();
        Self::new(Pattern::new(offsets, columns, pattern.width()), self.weights_at(&entries))
    }

    /// The subgraph on `nodes`, which are renumbered in the order given.
    ///
    /// # Panics
    /// If one of them is no node.
    pub fn induced(&self, nodes: &[u32]) -> Self {
        let mut renumbered = vec![None; self.pattern.rows()];
        for (new, &old) in (0..).zip(nodes) {
            renumbered[old as usize] = Some(new);
        }
        let (mut offsets, mut columns, mut entries) = (vec![0], Vec::new(), Vec::new());
        for &node in nodes {
            for entry in self.pattern.span(node as usize) {
                if let Some(new) = renumbered[self.pattern.columns()[entry] as usize] {
                    columns.push(new);
                    entries.push(entry as u32);
                }
            }
            offsets.push(columns.len() as u32);
        }
        Self::new(Pattern::new(offsets, columns, nodes.len()), self.weights_at(&entries))
    }

    fn weights_at(&self, entries: &[u32]) -> Option<Tensor<2>> {
        self.weights().filter(|_| !entries.is_empty()).map(|weights| gather(weights, entries))
    }
}
