//! From nodes and edges in any order to simple graphs with their columns.

use std::{mem, sync::Arc};

use rustc_hash::FxHashSet;

use super::{DatasetBuilder, Table, node_names::take_node_names, oddities::oddities};
use crate::{
    Adjacency, Dataset, Graph, Reading, Result,
    column::{Column, Labels, Side, Values, positions_in},
    dataset::Repairs,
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
        let [nodes, edges] = self.tables;
        let mut warnings = self.warnings;
        warnings.extend(odd_valences);
        let mut columns = [
            nodes.finish(self.owners.len(), &mut warnings)?,
            edges.finish(self.edges.len(), &mut warnings)?,
        ];
        gather_nodes(&self.owners, &mut self.edges, &mut columns[0]);
        let repairs = merge_edges(&mut self.edges, &mut columns[1]);

        let (mut first_node, mut first_edge) = (0, 0);
        let mut graphs = Vec::with_capacity(self.heads.len());
        for (head, size) in self.heads.into_iter().zip(self.sizes) {
            let rest = &self.edges[first_edge..];
            let own = &rest[..rest.partition_point(|&key| ends(key).0 < first_node + size)];
            let local = |node| (node - first_node) as u32;
            let pairs = own.iter().map(|&key| ends(key)).map(|(a, b)| (local(a), local(b)));
            graphs.push(Graph {
                head,
                class: None,
                adjacency: Arc::new(Adjacency::from_sorted(size, pairs)),
                first_rows: [first_node, first_edge],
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
            classes: assign_classes(&mut graphs, self.config.reading),
            graphs,
            columns,
            config: self.config,
            repairs,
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
        let names = self.tables.iter().flat_map(Table::names);
        let names = names.chain(self.ignored_targets.iter().map(String::as_str));
        let config = &self.config;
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

fn ends(key: u64) -> (usize, usize) {
    ((key >> 32) as usize, key as u32 as usize)
}

/// Renumbers the nodes so that each graph's are consecutive, in the order they came.
fn gather_nodes(owners: &[u32], edges: &mut [u64], columns: &mut [Column]) {
    if owners.is_sorted() {
        return;
    }
    let mut order: Vec<usize> = (0..owners.len()).collect();
    order.sort_by_key(|&node| owners[node]);
    let mut renumbered = vec![0; order.len()];
    order.iter().zip(0u64..).for_each(|(&old, new)| renumbered[old] = new);
    for key in edges {
        let (a, b) = ends(*key);
        *key = renumbered[a] << 32 | renumbered[b];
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

/// Leaves each edge once, ascending, with the least of its labels and the mean of its numbers.
fn merge_edges(edges: &mut Vec<u64>, columns: &mut Vec<Column>) -> Repairs {
    let is_loop = |key: u64| ends(key).0 == ends(key).1;
    let mut disagrees = Vec::new();
    if !columns.is_empty() {
        let mut rows: Vec<u32> = (0..edges.len() as u32).collect();
        rows.retain(|&row| !is_loop(edges[row as usize]));
        rows.sort_unstable_by_key(|&row| edges[row as usize]);
        let repeats = || rows.chunk_by(|&a, &b| edges[a as usize] == edges[b as usize]);
        disagrees = vec![false; repeats().count()];
        for column in columns.iter_mut() {
            let each = repeats().zip(&mut disagrees);
            column.values = match &column.values {
                Values::Labels(labels) => {
                    let codes = each.map(|(rows, differ)| least(labels, rows, differ)).collect();
                    Values::Labels(Labels::new(&labels.levels, codes))
                }
                Values::Numbers(numbers) => Values::Numbers(
                    each.map(|(rows, differ)| mean(numbers, rows, differ)).collect(),
                ),
            };
        }
    }
    let listed = edges.len();
    edges.retain(|&key| !is_loop(key));
    let proper = edges.len();
    edges.sort_unstable();
    edges.dedup();
    edges.shrink_to_fit();
    if edges.is_empty() {
        columns.clear();
    }
    let disagreeing = disagrees.iter().filter(|&&differ| differ).count();
    Repairs { self_loops: listed - proper, merged: proper - edges.len(), disagreeing }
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

fn assign_classes(graphs: &mut [Graph], reading: Reading) -> Vec<String> {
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
