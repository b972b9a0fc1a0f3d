//! The Weisfeiler-Lehman subtree kernel (Shervashidze et al., 2011).
//!
//! ```text
//! colour_t(v) = id(colour_{t-1}(v), multiset of colour_{t-1}(u) for the neighbours u of v)
//! K_h(G, G')  = number of pairs of nodes of G and G' with equal colours, summed over t = 0..=h
//! ```
//!
//! Where edges have directions, the sources and the targets of v's edges are two multisets. Where they
//! have weights or features, a neighbour's colour comes with the weight's sign and the features.
//!
//! `id` is a fixed 64-bit hash, not a dictionary, so a graph's colours depend on that graph alone.
//! Model files hold colours: a change to the hash needs a new `VERSION` in `bytes.rs`.

use sshpool_data::hash::scramble;
use sshpool_data::{EncodedGraph, FeatureRows};

/// The colours of one graph's nodes, round after round.
pub struct Refinement<'a> {
    /// Compressed rows of each node's senders: one list, or two if edges have directions.
    senders: Vec<(&'a [u32], &'a [u32])>,
    /// For each entry of those lists in turn. It is 0 for a plain edge.
    edge_colours: Vec<u64>,
    colours: Vec<u64>,
}

/// An unseen label is a zero in any column, so zeros must not count.
fn colour_of_row(rows: &FeatureRows, row: usize) -> u64 {
    let entries = row * rows.per_row..(row + 1) * rows.per_row;
    entries.filter(|&at| rows.values[at] != 0.0).fold(0, |colour, at| {
        let entry = u64::from(rows.columns[at]) << 32 | u64::from(rows.values[at].to_bits());
        scramble(scramble(colour) ^ entry)
    })
}

/// Empty if all edges are plain.
fn edge_colours(graph: &EncodedGraph) -> Vec<u64> {
    let sign = |weight: f32| u64::from(weight < 0.0);
    let adjacency = &graph.adjacency;
    let mut colours: Vec<_> = match adjacency.links().zip(adjacency.link_weights()) {
        Some((links, weights)) => {
            let edges = links.messages().flat_map(|messages| &messages.edges);
            edges.map(|&edge| sign(weights[edge as usize])).collect()
        }
        None => {
            adjacency.weights().unwrap_or_default().iter().map(|&weight| sign(weight)).collect()
        }
    };
    if let Some(arcs) = &graph.arcs {
        colours.resize(arcs.row_count(), 0);
        colours
            .iter_mut()
            .enumerate()
            .for_each(|(row, colour)| *colour ^= colour_of_row(arcs, row));
    }
    colours
}

impl<'a> Refinement<'a> {
    /// Round 0: nodes have one colour if they have the same feature row.
    pub fn new(graph: &'a EncodedGraph) -> Self {
        let adjacency = &graph.adjacency;
        let colours = (0..adjacency.node_count()).map(|node| colour_of_row(&graph.nodes, node));
        let senders = adjacency.senders();
        Self { senders, edge_colours: edge_colours(graph), colours: colours.collect() }
    }

    /// Goes to the next round.
    pub fn advance(&mut self) {
        let mixed: Vec<u64> = self.colours.iter().map(|&colour| scramble(colour)).collect();
        let mut first = 0;
        for (offsets, senders) in &self.senders {
            let heard = |at: usize| match (
                mixed[senders[at] as usize],
                self.edge_colours.get(first + at),
            ) {
                (colour, None | Some(0)) => colour,
                (colour, Some(edge)) => scramble(colour ^ edge),
            };
            for (colour, row) in self.colours.iter_mut().zip(offsets.windows(2)) {
                // A sum of hashes ignores order, as a multiset does.
                let sum = (row[0] as usize..row[1] as usize).map(heard).fold(0, u64::wrapping_add);
                *colour = scramble(scramble(sum) ^ *colour);
            }
            first += senders.len();
        }
    }

    /// The colours of the current round alone.
    pub fn histogram(&self) -> Histogram {
        Histogram::counting(self.colours.clone())
    }
}

/// How many nodes of one graph have each colour, by ascending colour.
pub struct Histogram(Vec<(u64, u32)>);

impl Histogram {
    /// The colours of rounds 0 to `iterations` together.
    pub fn new(graph: &EncodedGraph, iterations: usize) -> Self {
        let mut refinement = Refinement::new(graph);
        let mut colours = refinement.colours.clone();
        for _ in 0..iterations {
            refinement.advance();
            colours.extend(&refinement.colours);
        }
        Self::counting(colours)
    }

    fn counting(mut colours: Vec<u64>) -> Self {
        colours.sort_unstable();
        Self(colours.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32)).collect())
    }

    /// The kernel of the graph with itself.
    pub fn square(&self) -> f64 {
        self.0.iter().map(|&(_, count)| f64::from(count) * f64::from(count)).sum()
    }
}

/// What normalises a graph's kernel values, given its kernel with itself. An empty graph gets 0.
pub fn scale(square: f64) -> f64 {
    if square > 0.0 { square.sqrt().recip() } else { 0.0 }
}

/// `count` nodes of `graph` have `colour`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub colour: u64,
    pub graph: u32,
    pub count: u32,
}

/// The histograms of many graphs, ordered by colour and then by graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Index(pub Vec<Entry>);

impl Index {
    /// Numbers the graphs in order.
    pub fn new(histograms: &[Histogram]) -> Self {
        let mut entries = Vec::new();
        for (histogram, graph) in histograms.iter().zip(0..) {
            entries.extend(histogram.0.iter().map(|&(colour, count)| Entry {
                colour,
                graph,
                count,
            }));
        }
        entries.sort_unstable_by_key(|entry| (entry.colour, entry.graph));
        Self(entries)
    }

    /// Adds a graph's kernel with each of the first `row.len()` graphs to `row`.
    pub fn add_kernels(&self, histogram: &Histogram, row: &mut [f64]) {
        for &(colour, count) in &histogram.0 {
            let first = self.0.partition_point(|entry| entry.colour < colour);
            for entry in &self.0[first..] {
                if entry.colour != colour || entry.graph as usize >= row.len() {
                    break;
                }
                row[entry.graph as usize] += f64::from(count) * f64::from(entry.count);
            }
        }
    }

    /// The [`scale`] of each of the `graphs` graphs.
    pub fn scales(&self, graphs: usize) -> Vec<f64> {
        let mut squares = vec![0.0; graphs];
        for entry in &self.0 {
            squares[entry.graph as usize] += f64::from(entry.count) * f64::from(entry.count);
        }
        squares.into_iter().map(scale).collect()
    }
}

/// The kernels of training and validation graphs with the training graphs, grown a round at a time.
pub struct Gram<'a> {
    refinements: Vec<Refinement<'a>>,
    train: usize,
    /// Not normalised, hence whole numbers. A training graph's row ends at the diagonal.
    rows: Vec<Vec<f64>>,
    squares: Vec<f64>,
    scales: Vec<f64>,
}

impl<'a> Gram<'a> {
    /// A sum of no rounds yet. The first `train` graphs are the training graphs.
    pub fn new(graphs: impl Iterator<Item = &'a EncodedGraph>, train: usize) -> Self {
        let refinements: Vec<_> = graphs.map(Refinement::new).collect();
        let rows = (0..refinements.len()).map(|graph| vec![0.0; train.min(graph + 1)]).collect();
        Self { squares: vec![0.0; refinements.len()], scales: Vec::new(), refinements, train, rows }
    }

    /// Adds the next round, beginning with round 0.
    pub fn add_round(&mut self) {
        let histograms: Vec<_> = self.refinements.iter().map(Refinement::histogram).collect();
        let index = Index::new(&histograms[..self.train]);
        for (graph, histogram) in histograms.iter().enumerate() {
            index.add_kernels(histogram, &mut self.rows[graph]);
            self.squares[graph] += histogram.square();
        }
        self.scales = self.squares.iter().map(|&square| scale(square)).collect();
        self.refinements.iter_mut().for_each(Refinement::advance);
    }

    /// The normalised kernel of any graph with each training graph up to itself.
    pub fn row(&self, graph: usize) -> Vec<f64> {
        normalised(self.rows[graph].clone(), self.scales[graph], &self.scales)
    }

    /// The normalised, row-major Gram matrix of some training graphs, given in ascending order.
    pub fn matrix(&self, graphs: &[usize]) -> Vec<f32> {
        let count = graphs.len();
        let mut matrix = vec![1.0; count * count];
        for (i, &a) in graphs.iter().enumerate() {
            for (j, &b) in graphs[..i].iter().enumerate() {
                let value = (self.rows[a][b] * self.scales[a] * self.scales[b]) as f32;
                matrix[i * count + j] = value;
                matrix[j * count + i] = value;
            }
        }
        matrix
    }
}

/// One graph's kernels with others, normalised by its `own` scale and their `scales`.
pub fn normalised(mut row: Vec<f64>, own: f64, scales: &[f64]) -> Vec<f64> {
    row.iter_mut().zip(scales).for_each(|(value, other)| *value *= own * other);
    row
}
