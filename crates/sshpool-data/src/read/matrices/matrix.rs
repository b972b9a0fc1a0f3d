//! From one square matrix to a graph.

use crate::{
    DatasetBuilder, KeepEdges, Kind, Result, build::Declared, column::Side, dataset::Listing,
    error::ensure,
};

/// The one column of the edges.
const WEIGHT: &str = "weight";
/// Two directions that differ by less than this share of the largest value differ only by rounding.
const ROUNDING: f64 = 1e-6;

/// The cell in row i and column j is the weight of the edge from node i to node j. 0 is no edge.
pub(super) struct Matrix {
    pub size: usize,
    /// Row by row. NaN is a cell without a number.
    pub cells: Vec<f64>,
    /// A name for each node, or none.
    pub names: Vec<String>,
}

type Edge = (usize, usize, f64);

impl Matrix {
    fn at(&self, row: usize, column: usize) -> f64 {
        let value = self.cells[row * self.size + column];
        if value.is_nan() { 0.0 } else { value }
    }

    /// Each pair of different nodes, the lower first.
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let size = self.size;
        (0..size).flat_map(move |low| (low + 1..size).map(move |high| (low, high)))
    }

    /// Whether one triangle is blank, which is a way to save a symmetric matrix.
    fn is_triangle(&self) -> bool {
        let is_blank = |row: usize, column: usize| self.cells[row * self.size + column].is_nan();
        self.pairs().all(|(a, b)| is_blank(a, b)) || self.pairs().all(|(a, b)| is_blank(b, a))
    }

    /// The number of cells off the diagonal that should hold a number, and do not.
    pub fn gaps(&self) -> usize {
        let cells = self.cells.iter().enumerate();
        let blanks =
            cells.filter(|(at, value)| value.is_nan() && at % (self.size + 1) != 0).count();
        blanks - if self.is_triangle() { self.pairs().count() } else { 0 }
    }

    /// `diagonal` is the first number on the diagonal of any matrix so far.
    pub fn add_to(self, builder: &mut DatasetBuilder, diagonal: &mut Option<f64>) -> Result<()> {
        let graph = builder.add_graph(None)?;
        let nodes = builder.add_nodes(graph, self.size)?;
        builder.heads[graph].node_ids =
            self.names.iter().map(|name| name.as_str().into()).collect();
        builder.heads[graph].listing = Listing::BothWays;
        let mut edges = self.edges(builder)?;
        if let Some(keep) = builder.config.keep_edges {
            self.thin(&mut edges, keep, builder.config.directed);
        }
        edges.extend(self.loops(builder.config.self_loops, diagonal)?);

        let numeric = Declared::Format(Kind::Numeric);
        let column = builder.tables[Side::Edge as usize].named(WEIGHT, numeric, None)?;
        for (source, target, weight) in edges {
            let row = builder.add_edge_within(&nodes, source, target)?;
            builder.set_number(Side::Edge, column, row, weight)?;
        }
        Ok(())
    }

    /// Without directions, an edge has the mean of the cells that are not 0.
    fn edges(&self, builder: &mut DatasetBuilder) -> Result<Vec<Edge>> {
        let (mut edges, mut largest) = (Vec::new(), 0.0_f64);
        for (row, column) in self.pairs().flat_map(|(a, b)| [(a, b), (b, a)]) {
            self.check(row, column)?;
            largest = largest.max(self.at(row, column).abs());
        }
        let is_whole = !self.is_triangle();
        for (low, high) in self.pairs() {
            let (there, back) = (self.at(low, high), self.at(high, low));
            if builder.config.directed {
                edges.extend([(low, high, there), (high, low, back)]);
            } else {
                builder.unequal_pairs +=
                    usize::from(is_whole && (there - back).abs() > ROUNDING * largest);
                let given = if there == 0.0 || back == 0.0 { 1.0 } else { 2.0 };
                edges.push((low, high, (there + back) / given));
            }
        }
        edges.retain(|&(.., weight)| weight != 0.0);
        Ok(edges)
    }

    /// Diagonals of one value throughout, as those of correlations, tell nothing, so dropping them is
    /// no loss. Any other loops are listed, for the builder to keep or to count.
    fn loops(&self, are_kept: bool, first: &mut Option<f64>) -> Result<Vec<Edge>> {
        let mut loops = Vec::new();
        for node in 0..self.size {
            let weight = self.cells[node * (self.size + 1)];
            if are_kept {
                self.check(node, node)?;
            }
            loops.extend(is_in_range(weight).then_some((node, node, weight)));
        }
        let mut differs = |&(.., weight): &Edge| {
            let first = *first.get_or_insert(weight);
            (weight - first).abs() > ROUNDING * first.abs()
        };
        let are_listed = are_kept || loops.iter().any(&mut differs);
        loops.retain(|&(.., weight)| are_listed && weight != 0.0);
        Ok(loops)
    }

    fn check(&self, row: usize, column: usize) -> Result<()> {
        let value = self.at(row, column);
        ensure!(
            is_in_range(value),
            "the cell in row {} and column {} of the matrix is {value:e}, which is no weight; \
             write NaN or 0 for no edge",
            row + 1,
            column + 1
        );
        Ok(())
    }

    fn thin(&self, edges: &mut Vec<Edge>, keep: KeepEdges, directed: bool) {
        match keep {
            KeepEdges::Share(share) => {
                let pairs = self.pairs().count() * if directed { 2 } else { 1 };
                let count = (share * pairs as f64).round() as usize;
                let least = weakest_kept(edges.iter().map(|edge| edge.2.abs()).collect(), count);
                edges.retain(|edge| edge.2.abs() >= least);
            }
            KeepEdges::PerNode(count) => {
                let mut strengths = vec![Vec::new(); self.size];
                for &(source, target, weight) in edges.iter() {
                    [source, target].into_iter().for_each(|end| strengths[end].push(weight.abs()));
                }
                let least: Vec<_> =
                    strengths.into_iter().map(|all| weakest_kept(all, count)).collect();
                edges.retain(|&(a, b, weight)| weight.abs() >= least[a].min(least[b]));
            }
        }
    }
}

fn is_in_range(value: f64) -> bool {
    value.abs() <= f32::MAX.into()
}

/// The least of the `count` greatest strengths, or the greatest if `count` is 0.
fn weakest_kept(mut strengths: Vec<f64>, count: usize) -> f64 {
    if count >= strengths.len() {
        return 0.0;
    }
    *strengths.select_nth_unstable_by(count.saturating_sub(1), |a, b| b.total_cmp(a)).1
}
