//! Applying a fitted encoder.

use std::{borrow::Cow, sync::Arc};

use super::{
    Coding, Encoded, EncodedGraph, FeatureEncoder, FeatureRows, Unseen, scale::Scale,
    weighting::Weighting,
};
use crate::{
    Dataset, Graph, Result,
    column::{Labels, Side, positions_in},
    error::ensure,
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

/// The column of weights, and how it is scaled.
type Weights<'a> = (Cow<'a, [f64]>, &'a Weighting);

/// All that the graphs at hand give to their features.
struct Sources<'a> {
    /// For each [`Side`].
    columns: [Vec<Source<'a>>; 3],
    weights: Option<Weights<'a>>,
    names: rustc_hash::FxHashMap<&'a str, u32>,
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
        self.check_links(dataset)?;
        let [nodes, edges, own] = Side::ALL.map(|side| self.sources(dataset, side, &mut unseen));
        let sources = Sources {
            columns: [nodes?, edges?, own?],
            weights: self.weights(dataset)?,
            names: self.names.as_ref().map(|names| names.index()).unwrap_or_default(),
        };
        limits::CELLS
            .check(dataset.row_count(Side::Node).saturating_mul(self.per_row(Side::Node)))?;
        let purpose = || {
            let largest = dataset.graphs().iter().max_by_key(|graph| graph.node_count());
            let largest = largest.map(memory::name_with_size).unwrap_or_default();
            format!("encoding {}, whose largest is {largest},", quoted(dataset.name()))
        };
        let bytes = memory::held_by(dataset) + self.encoded_bytes(dataset);
        memory::check(bytes, purpose, "leave graphs out, or columns with data.ignore")?;
        let encode = |graph| self.encode_graph(graph, &sources, &mut unseen);
        let graphs = dataset.graphs().iter().map(encode).collect::<Result<_>>()?;
        Ok(Encoded { graphs, unseen })
    }

    fn check_links(&self, dataset: &Dataset) -> Result<()> {
        let (ours, theirs) = (&self.data, &dataset.config);
        for (key, ours, theirs) in [
            ("directed", ours.directed, theirs.directed),
            ("self_loops", ours.self_loops, theirs.self_loops),
            ("parallel_edges", ours.parallel_edges, theirs.parallel_edges),
        ] {
            ensure!(
                ours == theirs,
                "the model takes graphs that are read with data.{key} = {ours}"
            );
        }
        ensure!(
            !dataset.is_matrices || ours.keep_edges == theirs.keep_edges,
            "the model takes matrices that are read with its own data.keep_edges"
        );
        Ok(())
    }

    fn encode_graph(
        &self,
        graph: &Graph,
        sources: &Sources,
        unseen: &mut Unseen,
    ) -> Result<EncodedGraph> {
        let adjacency = match &sources.weights {
            None => graph.adjacency.clone(),
            Some((numbers, weighting)) => {
                let own = numbers[graph.rows(Side::Edge)].iter();
                Arc::new(
                    graph.adjacency.with_weights(own.map(|&w| weighting.of_message(w)).collect()),
                )
            }
        };
        let edges = &sources.columns[Side::Edge as usize];
        Ok(EncodedGraph {
            adjacency,
            nodes: self.node_rows(graph, sources, unseen)?,
            arcs: (self.edge_width() > 0).then(|| self.arc_rows(graph, edges)),
        })
    }

    fn weights<'a>(&'a self, dataset: &'a Dataset) -> Result<Option<Weights<'a>>> {
        for (input, column) in self.match_columns(dataset, Side::Edge)? {
            if let Coding::Weight(weighting) = &input.coding {
                return Ok(Some((column.numbers()?, weighting)));
            }
        }
        Ok(None)
    }

    /// About what the result of [`Self::encode`] takes.
    pub fn encoded_bytes(&self, dataset: &Dataset) -> f64 {
        // An entry is a position and a value, and an edge has a row for each direction.
        let entries = |side| dataset.row_count(side) as f64 * self.per_row(side) as f64;
        let weights = if self.is_weighted() { dataset.row_count(Side::Edge) as f64 } else { 0.0 };
        8.0 * (entries(Side::Node) + 2.0 * entries(Side::Edge) + weights)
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
                Coding::Weight(_) | Coding::Unused(_) => {}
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
        match side {
            Side::Node => {
                let one_hot =
                    usize::from(!self.degrees.is_empty()) + usize::from(self.names.is_some());
                let profile = if self.profiles { self.name_count() } else { 0 };
                columns + one_hot + self.structure_width() + profile + self.per_row(Side::Graph)
            }
            Side::Edge => columns + usize::from(self.marks_loops()),
            Side::Graph => columns,
        }
    }

    fn node_rows(&self, graph: &Graph, all: &Sources, unseen: &mut Unseen) -> Result<FeatureRows> {
        let (nodes, [sources, _, own]) = (graph.node_count(), &all.columns);
        if self.made_width() == 0 {
            return Ok(FeatureRows::dense(1, vec![1.0; nodes]));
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
        if let Some(names) = &self.names {
            let places = names.places(graph, &all.names, unseen)?;
            writer.one_hot(self.name_count(), places.iter().copied());
            if self.profiles {
                writer.dense(self.name_count(), &self.profiles_of(graph, all, &places));
            }
        }
        writer.columns(own, std::iter::repeat_n(graph.rows(Side::Graph).start, nodes));
        Ok(writer.rows)
    }

    /// The weight from each node to each name: [nodes, names].
    fn profiles_of(&self, graph: &Graph, sources: &Sources, places: &[Option<u32>]) -> Vec<f32> {
        let mut profiles = vec![0.0; places.len() * self.name_count()];
        let Some((numbers, weighting)) = &sources.weights else { return profiles };
        let mut add = |from: u32, to: u32, weight: f64| {
            if let Some(name) = places[to as usize] {
                profiles[from as usize * self.name_count() + name as usize] +=
                    weighting.of_feature(weight);
            }
        };
        let edges = graph.adjacency.kept_edges().into_iter();
        for ((source, target), &weight) in edges.zip(&numbers[graph.rows(Side::Edge)]) {
            add(source, target, weight);
            if !self.data.directed && source != target {
                add(target, source, weight);
            }
        }
        profiles
    }

    fn arc_rows(&self, graph: &Graph, sources: &[Source]) -> FeatureRows {
        let (edges, first) = (graph.adjacency.edge_of_messages(), graph.rows(Side::Edge).start);
        let mut writer = Writer::new(edges.len(), self.edge_width(), self.per_row(Side::Edge));
        writer.columns(sources, edges.iter().map(|edge| first + edge));
        if let Some(links) = graph.adjacency.links().filter(|_| self.marks_loops()) {
            let ends = edges.iter().map(|&edge| links.ends()[edge]);
            writer.write(1, ends.map(|(source, target)| (0, f32::from(source == target))));
        }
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

    fn one_hot(&mut self, width: usize, positions: impl Iterator<Item = Option<u32>>) {
        self.write(width, positions.map(|at| at.map_or((0, 0.0), |at| (at, 1.0))));
    }

    /// Writes the next `width` features of every row, which `values` has row by row.
    fn dense(&mut self, width: usize, values: &[f32]) {
        for feature in 0..width {
            self.write(1, values.iter().skip(feature).step_by(width).map(|&value| (0, value)));
        }
    }

    fn columns(&mut self, sources: &[Source], rows: impl Iterator<Item = usize> + Clone) {
        for source in sources {
            let rows = rows.clone();
            match source {
                Source::OneHot { labels, positions, width } => {
                    let positions = rows.map(|row| positions[labels.codes[row] as usize]);
                    self.one_hot(*width, positions);
                }
                Source::Scaled(numbers, scale) => {
                    self.write(1, rows.map(|row| (0, scale.apply(numbers[row]))));
                }
            }
        }
    }
}
