//! From the listed edges to those that the config keeps, with their columns.

use std::cmp::Ordering;

use crate::{
    DataConfig,
    column::{Column, Labels, Values},
    dataset::Listing,
    losses::Losses,
};

/// An edge as it is listed. Sorting brings together all between the same two nodes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub low: u32,
    /// Twice the higher node, plus 1 if that is the source.
    rest: u32,
}

impl Edge {
    pub fn new(source: usize, target: usize) -> Self {
        let (low, high) = (source.min(target) as u32, source.max(target) as u32);
        Self { low, rest: 2 * high + u32::from(source > target) }
    }

    /// The source and the target.
    pub fn ends(self) -> (usize, usize) {
        let (low, high) = self.pair();
        if self.is_backwards() { (high, low) } else { (low, high) }
    }

    fn pair(self) -> (usize, usize) {
        (self.low as usize, self.rest as usize / 2)
    }

    fn is_backwards(self) -> bool {
        self.rest % 2 == 1
    }

    fn is_loop(self) -> bool {
        self.low == self.rest / 2
    }
}

/// An edge and its row in the columns.
type Listed = (Edge, u32);

/// Leaves the kept edges in ascending order. One that stands for several listings gets the least of
/// their labels and the mean of their numbers.
///
/// `graphs` has each graph's number of nodes, and what its listings mean.
pub(super) fn merge_edges(
    edges: &mut Vec<Edge>,
    columns: &mut Vec<Column>,
    graphs: impl Iterator<Item = (usize, Listing)>,
    config: &DataConfig,
) -> Losses {
    let mut listed: Vec<Listed> = std::mem::take(edges).into_iter().zip(0..).collect();
    let mut merger =
        Merger { columns, config, kept: Vec::new(), rows: Vec::new(), losses: Losses::default() };
    listed.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| merger.compare(a, b)));
    let (mut rest, mut last_node) = (&listed[..], 0);
    for (size, listing) in graphs {
        last_node += size;
        let own;
        (own, rest) =
            rest.split_at(rest.partition_point(|(edge, _)| (edge.low as usize) < last_node));
        merger.add_graph(own, listing);
    }
    let Merger { kept, rows, mut losses, .. } = merger;
    drop(listed);
    losses.disagreeing = merge_columns(columns, &kept, &rows);
    *edges = kept.into_iter().map(|(edge, _)| edge).collect();
    if edges.is_empty() {
        columns.clear();
    }
    losses
}

struct Merger<'a> {
    columns: &'a [Column],
    config: &'a DataConfig,
    /// Each kept edge, and how many of `rows` it stands for.
    kept: Vec<(Edge, u32)>,
    rows: Vec<u32>,
    losses: Losses,
}

impl Merger<'_> {
    /// By their values, so that the order of a file's lines changes nothing.
    fn compare(&self, a: &Listed, b: &Listed) -> Ordering {
        let mut orders =
            self.columns.iter().map(|column| column.compare(a.1 as usize, b.1 as usize));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// Whether the listings of one pair of nodes are the same in both directions.
    fn is_mirrored(&self, pair: &[Listed]) -> bool {
        let (forwards, backwards) = by_direction(pair);
        pair[0].0.is_loop()
            || forwards.len() == backwards.len()
                && forwards.iter().zip(backwards).all(|(a, b)| self.compare(a, b).is_eq())
    }

    fn add_graph(&mut self, listed: &[Listed], listing: Listing) {
        let DataConfig { directed, self_loops, parallel_edges, .. } = *self.config;
        let pairs = || listed.chunk_by(|a, b| a.0.pair() == b.0.pair());
        let is_listed_twice = parallel_edges
            && matches!(listing, Listing::Arcs | Listing::BothWays)
            && pairs().all(|pair| self.is_mirrored(pair));
        for pair in pairs() {
            if pair[0].0.is_loop() && !self_loops {
                self.losses.self_loops += pair.len();
                continue;
            }
            let (forwards, backwards) = by_direction(pair);
            if !directed {
                self.count_lost_direction(pair, listing);
            }
            match (directed, parallel_edges) {
                (true, true) => pair.chunks(1).for_each(|one| self.keep(one)),
                (true, false) => [forwards, backwards].into_iter().for_each(|all| self.keep(all)),
                (false, false) => self.keep(pair),
                (false, true) => {
                    let mut all = if is_listed_twice { forwards } else { pair }.to_vec();
                    self.losses.merged += pair.len() - all.len();
                    all.sort_by(|a, b| self.compare(a, b));
                    all.chunks(1).for_each(|one| self.keep(one));
                }
            }
        }
    }

    fn count_lost_direction(&mut self, pair: &[Listed], listing: Listing) {
        match listing {
            Listing::Directed | Listing::Arcs => {
                self.losses.one_way += usize::from(!self.is_mirrored(pair));
            }
            Listing::Unknown => self.losses.backwards += usize::from(pair[0].0.is_backwards()),
            Listing::BothWays => self.losses.unpaired += usize::from(!self.is_mirrored(pair)),
            Listing::Undirected => {}
        }
    }

    /// Makes one edge of these listings, if there are any.
    fn keep(&mut self, listed: &[Listed]) {
        let Some(&(first, _)) = listed.first() else { return };
        let ((low, high), (forwards, backwards)) = (first.pair(), by_direction(listed));
        self.losses.merged += listed.len() - 1;
        self.losses.repeated += forwards.len().max(backwards.len()) - 1;
        let edge = if self.config.directed { first } else { Edge::new(low, high) };
        self.kept.push((edge, listed.len() as u32));
        if !self.columns.is_empty() {
            self.rows.extend(listed.iter().map(|&(_, row)| row));
        }
    }
}

/// The listings of one pair that lead from the lower node, and those that lead to it.
fn by_direction(pair: &[Listed]) -> (&[Listed], &[Listed]) {
    pair.split_at(pair.partition_point(|(edge, _)| !edge.is_backwards()))
}

/// Leaves a row for each kept edge. Returns how many of those had listings that disagree.
fn merge_columns(columns: &mut [Column], kept: &[(Edge, u32)], rows: &[u32]) -> usize {
    let mut disagrees = vec![false; kept.len()];
    for column in columns {
        let mut rest = rows;
        let groups = kept.iter().filter_map(|&(_, count)| rest.split_off(..count as usize));
        let each = groups.zip(&mut disagrees);
        column.values = match &column.values {
            Values::Labels(labels) => {
                let codes = each.map(|(rows, differ)| least(labels, rows, differ)).collect();
                Values::Labels(Labels::new(&labels.levels, codes))
            }
            Values::Numbers(numbers) => {
                Values::Numbers(each.map(|(rows, differ)| mean(numbers, rows, differ)).collect())
            }
        };
    }
    disagrees.iter().filter(|&&differ| differ).count()
}

/// A blank sorts last, so it gives way to any label.
fn least(labels: &Labels, rows: &[u32], differ: &mut bool) -> u32 {
    let codes = rows.iter().map(|&row| labels.codes[row as usize]);
    let least = codes.clone().fold(u32::MAX, u32::min);
    *differ |= codes.into_iter().any(|c| c != least && !labels.levels[c as usize].is_empty());
    least
}

fn mean(numbers: &[f64], rows: &[u32], differ: &mut bool) -> f64 {
    let given = rows.iter().map(|&row| numbers[row as usize]).filter(|value| !value.is_nan());
    let Some(first) = given.clone().next() else { return f64::NAN };
    if given.clone().all(|value| value == first) {
        return first;
    }
    *differ = true;
    // Summed in ascending order, so that the order of the lines cannot change the last bit.
    let mut given: Vec<_> = given.collect();
    given.sort_by(f64::total_cmp);
    given.iter().sum::<f64>() / given.len() as f64
}
