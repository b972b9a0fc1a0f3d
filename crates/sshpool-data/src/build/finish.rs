//! From nodes and edges in any order to graphs with their columns.

use std::{mem, sync::Arc};

use rustc_hash::FxHashSet;

use super::{
    DatasetBuilder, Table,
    edges::{Edge, merge_edges},
    node_names::take_node_names,
    oddities::oddities,
};
use crate::{
    Adjacency, Dataset, Graph, Reading, Result,
    column::{Column, Labels, Side, Values, positions_in},
    error::ensure,
    text::{listed, means_missing, names_column, number, quoted, sort_labels},
    token::truth,
};

/// A chunk ends with the graph that takes it past this many graphs, or nodes and edges and values.
const CHUNK_GRAPHS: usize = 1024;
const CHUNK_ITEMS: usize = 500_000;

impl DatasetBuilder {
    /// Merges repeated edges, decides the kind of each column, and returns the data set.
    pub fn finish(mut self) -> Result<Dataset> {
        ensure!(!self.broken, "a graph could not be added to {}", quoted(&self.name));
        self.tables.iter_mut().try_for_each(Table::settle)?;
        self.check_config()?;
        let (task, target_names) = self.settle_targets()?;
        let odd_valences = self.odd_valences_in_words();
        let [nodes, edges, own] = self.tables;
        let mut warnings = self.warnings;
        warnings.extend(odd_valences);
        let mut columns = [
            nodes.finish(self.owners.len(), &mut warnings)?,
            edges.finish(self.edges.len(), &mut warnings)?,
            own.finish(self.heads.len(), &mut warnings)?,
        ];
        gather_nodes(&self.owners, &mut self.edges, &mut columns[0]);
        let listings = self.sizes.iter().zip(&self.heads).map(|(&size, head)| (size, head.listing));
        let mut losses = merge_edges(&mut self.edges, &mut columns[1], listings, &self.config);
        losses.one_way += self.unequal_pairs;
        losses.graph_columns = self.spare.names().map(String::from).collect();
        let spare_columns = self.spare.finish_leniently(self.heads.len());

        let (mut first_node, mut first_edge) = (0, 0);
        let mut graphs = Vec::with_capacity(self.heads.len());
        for (head, size) in self.heads.into_iter().zip(self.sizes) {
            let rest = &self.edges[first_edge..];
            let own = &rest[..rest.partition_point(|edge| (edge.low as usize) < first_node + size)];
            let local = |node| (node - first_node) as u32;
            let ends = own.iter().map(|edge| edge.ends()).map(|(a, b)| (local(a), local(b)));
            let adjacency = match self.config.keeps_links() {
                true => Adjacency::from_links(size, ends.collect(), self.config.directed),
                false => Adjacency::from_sorted(size, ends),
            };
            graphs.push(Graph {
                head,
                class: None,
                adjacency: Arc::new(adjacency),
                first_rows: [first_node, first_edge, graphs.len()],
                clustering: Default::default(),
            });
            (first_node, first_edge) = (first_node + size, first_edge + own.len());
        }
        let mut dataset = Dataset {
            name: self.name,
            format: self.format,
            task,
            target_names,
            picked: self.targets.picks,
            is_molecules: self.is_molecules,
            is_matrices: self.is_matrices,
            classes: assign_classes(&mut graphs, self.config.reading),
            graphs,
            columns,
            config: self.config,
            losses,
            spare_columns,
            warnings,
            class_hint: self.class_hint,
            fingerprint: Default::default(),
        };
        if !dataset.config.reading.is_first() {
            take_node_names(&mut dataset, self.predicting);
        }
        dataset.warnings.extend(oddities(&dataset, self.predicting));
        Ok(dataset)
    }

    /// Between two graphs: hands those so far to the sink, if there is one and they are enough.
    pub(crate) fn end_chunk_if_full(&mut self) -> Result<()> {
        let items = |side| self.row_count(side) * (1 + self.tables[side as usize].names().count());
        let full = self.sink.is_some()
            && (self.heads.len() >= CHUNK_GRAPHS
                || items(Side::Node) + items(Side::Edge) >= CHUNK_ITEMS);
        let Some(mut sink) = self.sink.take_if(|_| full) else { return Ok(()) };
        let next = self.successor();
        ensure!(sink(mem::replace(self, next).finish()?), "no more graphs are wanted");
        self.sink = Some(sink);
        Ok(())
    }

    fn check_config(&self) -> Result<()> {
        let names = self.tables.iter().chain([&self.spare]).flat_map(Table::names);
        let names = names.chain(self.ignored_targets.iter().map(String::as_str));
        let config = &self.config;
        self.check_graph_features()?;
        ensure!(
            !(self.is_molecules && config.directed),
            "data.directed is set, but the bonds of molecules have no direction"
        );
        if let Some(column) = config.group_by.as_ref().filter(|_| !self.predicting) {
            ensure!(
                self.heads.iter().any(|head| head.group.is_some()),
                "no graph has a value of {} to be grouped by; --group-by takes a column of whole \
                 graphs, or `scaffold` for SMILES and SDF",
                quoted(column)
            );
        }
        for pattern in config.categorical.iter().chain(&config.numeric).chain(&config.ignore) {
            ensure!(
                self.predicting || names.clone().any(|name| names_column(pattern, name)),
                "the config's data table names the column {}, but the columns are: {}",
                quoted(pattern),
                listed(names)
            );
        }
        Ok(())
    }
}

/// Renumbers the nodes so that each graph's are consecutive, in the order they came.
fn gather_nodes(owners: &[u32], edges: &mut [Edge], columns: &mut [Column]) {
    if owners.is_sorted() {
        return;
    }
    let mut order: Vec<usize> = (0..owners.len()).collect();
    order.sort_by_key(|&node| owners[node]);
    let mut renumbered = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&old, new)| renumbered[old] = new);
    for edge in edges {
        let (source, target) = edge.ends();
        *edge = Edge::new(renumbered[source], renumbered[target]);
    }
    for column in columns {
        match &mut column.values {
            Values::Labels(Labels { codes, .. }) => {
                *codes = order.iter().map(|&n| codes[n]).collect()
            }
            Values::Numbers(numbers) => *numbers = order.iter().map(|&n| numbers[n]).collect(),
        }
    }
}

pub(super) fn assign_classes(graphs: &mut [Graph], reading: Reading) -> Vec<String> {
    // `NA` among numbered classes is a missing label; among words it may be a class.
    let labels = || graphs.iter().filter_map(Graph::label).filter(|label| !means_missing(label));
    let is_number =
        |label| number(label).is_some() || truth(label).is_some() && !reading.is_first();
    if labels().all(is_number) && labels().any(|l| Some(l) != labels().next()) {
        graphs.iter_mut().for_each(|graph| drop(graph.head.label.take_if(|l| means_missing(l))));
    }
    let with_nodes = graphs.iter().filter(|graph| graph.node_count() > 0);
    let distinct: FxHashSet<_> = with_nodes.filter_map(Graph::label).collect();
    let mut classes: Vec<_> = distinct.into_iter().map(String::from).collect();
    sort_labels(&mut classes);
    let labels: Vec<_> = graphs.iter().map(|g| g.label().unwrap_or_default().to_owned()).collect();
    for (graph, class) in graphs.iter_mut().zip(positions_in(&classes, &labels)) {
        graph.class = class.map(|class| class as usize);
    }
    classes
}
