//! Applying a fitted encoder.

use std::borrow::Cow;

use super::{Coding, Encoded, EncodedGraph, FeatureEncoder, FeatureRows, Unseen, scale::Scale};
use crate::{
    Dataset, Graph, Result,
    column::{Labels, Side, positions_in},
    limits, memory,
    text::{quoted, same_label},
    token::across_formats,
};

/// A column of the graphs at hand, ready to be encoded.
enum Source<'a> {
    /// `positions` has each level's place among the `width` training levels.
    OneHot {
        labels: Cow<'a, Labels>,
        positions: Vec<Option<u32>>,
        width: usize,
    },
    Scaled(Cow<'a, [f64]>, &'a Scale),
}

/// Fills a graph's rows from left to right.
struct Writer {
    rows: FeatureRows,
    slot: usize,
    first_feature: u32,
}

impl FeatureEncoder {
    /// Encodes every graph of `dataset`, which need not be the one it was fitted on.
    ///
    /// Columns are matched by name where both inputs named them, and otherwise by position among
    /// the categorical and among the numeric ones.
    pub fn encode(&self, dataset: &Dataset) -> Result<Encoded> {
        let mut unseen = Unseen::default();
        let nodes = self.sources(dataset, Side::Node, &mut unseen)?;
        let edges = self.sources(dataset, Side::Edge, &mut unseen)?;
        limits::CELLS
            .check(dataset.row_count(Side::Node).saturating_mul(self.per_row(Side::Node)))?;
        let purpose = || {
            let largest = dataset.graphs().iter().max_by_key(|graph| graph.node_count());
            let largest = largest.map(memory::name_with_size).unwrap_or_default();
            format!("encoding {}, whose largest is {largest},", quoted(dataset.name()))
        };
        let bytes = memory::held_by(dataset) + self.encoded_bytes(dataset);
        memory::check(bytes, purpose, "leave graphs out, or columns with data.ignore")?;
        let encode = |graph: &Graph| EncodedGraph {
            adjacency: graph.adjacency.clone(),
            nodes: self.node_rows(graph, &nodes, &mut unseen),
            arcs: (self.edge_width() > 0).then(|| self.arc_rows(graph, &edges)),
        };
        let graphs = dataset.graphs().iter().map(encode).collect();
        Ok(Encoded { graphs, unseen })
    }

    /// About what the result of [`Self::encode`] takes.
    pub fn encoded_bytes(&self, dataset: &Dataset) -> f64 {
        // An entry is a position and a value, and an edge has a row for each direction.
        let entries = |side| dataset.row_count(side) as f64 * self.per_row(side) as f64;
        8.0 * (entries(Side::Node) + 2.0 * entries(Side::Edge))
    }

    fn sources<'a>(
        &'a self,
        dataset: &'a Dataset,
        side: Side,
        unseen: &mut Unseen,
    ) -> Result<Vec<Source<'a>>> {
        let mut sources = Vec::new();
        for (input, column) in self.match_columns(dataset, side)? {
            match &input.coding {
                Coding::OneHot(levels) => {
                    let labels = column.labels();
                    let positions = self.look_up(levels, &labels.levels, dataset);
                    if positions.contains(&None) {
                        let count =
                            labels.codes.iter().filter(|&&c| positions[c as usize].is_none());
                        let new =
                            labels.levels.iter().zip(&positions).filter(|(_, at)| at.is_none());
                        let name = format!("the {side} column {}", quoted(&input.name));
                        unseen.add_labels(name, count.count(), new.map(|(level, _)| level.clone()));
                    }
                    sources.push(Source::OneHot { labels, positions, width: levels.len() });
                }
                Coding::Scaled(scale) => sources.push(Source::Scaled(column.numbers()?, scale)),
                Coding::Unused(_) => {}
            }
        }
        Ok(sources)
    }

    /// Where each of `wanted` stands among the training `levels`: as it is spelled, or else as
    /// another format would spell it.
    fn look_up(&self, levels: &[String], wanted: &[String], dataset: &Dataset) -> Vec<Option<u32>> {
        let exact = positions_in(levels, wanted);
        if !exact.contains(&None) || dataset.config.reading.is_first() {
            return exact;
        }
        let plain = |label: &String| match self.data.reading.is_first() {
            true => across_formats(&same_label(label)),
            false => across_formats(label),
        };
        let [levels, wanted] = [levels, wanted].map(|all| Vec::from_iter(all.iter().map(plain)));
        let alike = positions_in(&levels, &wanted);
        exact.into_iter().zip(alike).map(|(exact, alike)| exact.or(alike)).collect()
    }

    fn per_row(&self, side: Side) -> usize {
        let columns = self.inputs(side).iter().filter(|input| input.width() > 0).count();
        let structure: usize = self.structure.iter().map(|(_, scales)| scales.len()).sum();
        match side {
            Side::Node => columns + usize::from(!self.degrees.is_empty()) + structure,
            Side::Edge => columns,
        }
    }

    fn node_rows(&self, graph: &Graph, sources: &[Source], unseen: &mut Unseen) -> FeatureRows {
        let nodes = graph.node_count();
        if self.made_width() == 0 {
            return FeatureRows::dense(1, vec![1.0; nodes]);
        }
        let mut writer = Writer::new(nodes, self.node_width(), self.per_row(Side::Node));
        let one_hot = sources.partition_point(|source| matches!(source, Source::OneHot { .. }));
        writer.columns(&sources[..one_hot], graph.rows(Side::Node));
        if !self.degrees.is_empty() {
            let entry = |node| {
                let degree = graph.adjacency.degree(node) as u32;
                let position = nearest(&self.degrees, degree);
                unseen.degrees += usize::from(self.degrees[position] != degree);
                (position as u32, 1.0)
            };
            writer.write(self.degrees.len(), (0..nodes).map(entry));
        }
        writer.columns(&sources[one_hot..], graph.rows(Side::Node));
        for (made, scales) in &self.structure {
            let values = made.values(graph);
            for (index, scale) in scales.iter().enumerate() {
                let rows = values.chunks(scales.len());
                writer.write(1, rows.map(|row| (0, scale.apply(row[index].into()))));
            }
        }
        writer.rows
    }

    fn arc_rows(&self, graph: &Graph, sources: &[Source]) -> FeatureRows {
        let (edges, first) = (graph.adjacency.edge_of_arcs(), graph.rows(Side::Edge).start);
        let mut writer = Writer::new(edges.len(), self.edge_width(), self.per_row(Side::Edge));
        writer.columns(sources, edges.iter().map(|edge| first + edge));
        writer.rows
    }
}

/// The position of the closest of the ascending `seen`; the lower of two as close.
fn nearest(seen: &[u32], degree: u32) -> usize {
    let above = seen.partition_point(|&other| other < degree).min(seen.len() - 1);
    let below = above.saturating_sub(1);
    if seen[below].abs_diff(degree) <= seen[above].abs_diff(degree) { below } else { above }
}

impl Writer {
    fn new(rows: usize, width: usize, per_row: usize) -> Self {
        Self { rows: FeatureRows::zeros(rows, width, per_row), slot: 0, first_feature: 0 }
    }

    /// Writes an entry in each row, among the next `width` features.
    fn write(&mut self, width: usize, entries: impl Iterator<Item = (u32, f32)>) {
        let first = self.first_feature;
        self.rows.fill(self.slot, entries.map(|(feature, value)| (first + feature, value)));
        self.slot += 1;
        self.first_feature += width as u32;
    }

    fn columns(&mut self, sources: &[Source], rows: impl Iterator<Item = usize> + Clone) {
        for source in sources {
            let rows = rows.clone();
            match source {
                Source::OneHot { labels, positions, width } => {
                    let positions = rows.map(|row| positions[labels.codes[row] as usize]);
                    self.write(*width, positions.map(|at| at.map_or((0, 0.0), |at| (at, 1.0))));
                }
                Source::Scaled(numbers, scale) => {
                    self.write(1, rows.map(|row| (0, scale.apply(numbers[row]))));
                }
            }
        }
    }
}
