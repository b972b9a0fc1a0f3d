//! Which node is which, where graphs share their nodes.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Unseen;
use crate::{
    Graph, Result,
    error::ensure,
    text::{counted, counts_up, is_digits, listed, quoted},
};

/// The nodes of the training graphs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct NodeNames {
    pub names: Vec<String>,
    /// Every training graph had just these nodes in this order, so a position can stand for a name.
    is_order_fixed: bool,
    /// The training graphs had no names, and these are positions.
    are_positions: bool,
}

fn has_names(graph: &Graph) -> bool {
    !graph.head.node_ids.is_empty()
}

fn names_of(graph: &Graph) -> Vec<String> {
    let name = |node: usize| if has_names(graph) { graph.node_id(node) } else { node.to_string() };
    (0..graph.node_count()).map(name).collect()
}

impl NodeNames {
    pub fn fit(graphs: &[&Graph]) -> Self {
        let mut names = graphs.first().map(|graph| names_of(graph)).unwrap_or_default();
        let is_order_fixed = graphs.iter().all(|graph| names_of(graph) == names);
        if !is_order_fixed {
            let all = graphs.iter().flat_map(|graph| names_of(graph));
            names = Vec::from_iter(BTreeSet::from_iter(all));
        }
        Self { names, is_order_fixed, are_positions: !graphs.iter().any(|graph| has_names(graph)) }
    }

    /// Whether a graph's nodes are taken for those of training by their order: where one of the two
    /// has only numbered its nodes, and the names do not match.
    fn goes_by_position(&self, graph: &Graph, own: &[String]) -> bool {
        let is_numbered = counts_up(own) || counts_up(&self.names);
        let may_differ_in_size = has_names(graph) && !self.are_positions;
        self.is_order_fixed
            && is_numbered
            && (own.len() == self.names.len() || !may_differ_in_size)
            && BTreeSet::from_iter(own) != BTreeSet::from_iter(&self.names)
    }

    /// The names that a graph with only numbers is taken to have.
    pub fn lent_to(&self, graph: &Graph) -> Option<&[String]> {
        let own = names_of(graph);
        let fits = own.len() == self.names.len() && counts_up(&own) && !counts_up(&self.names);
        (fits && self.goes_by_position(graph, &own)).then_some(&self.names)
    }

    pub fn index(&self) -> FxHashMap<&str, u32> {
        self.names.iter().map(String::as_str).zip(0..).collect()
    }

    /// Each node's place among the names, which `index` holds.
    pub fn places(
        &self,
        graph: &Graph,
        index: &FxHashMap<&str, u32>,
        unseen: &mut Unseen,
    ) -> Result<Vec<Option<u32>>> {
        let (nodes, id) = (graph.node_count(), quoted(graph.id()));
        let own = names_of(graph);
        if nodes == 0 || self.goes_by_position(graph, &own) {
            ensure!(
                [0, self.names.len()].contains(&nodes),
                "graph {id} has {}, but the model knows {} by their positions",
                counted(nodes, "node"),
                self.names.len()
            );
            return Ok((0..nodes as u32).map(Some).collect());
        }
        ensure!(
            has_names(graph) || self.are_positions || self.names.iter().all(|name| is_digits(name)),
            "the nodes of graph {id} have no names, but the model knows them as {}",
            listed(&self.names)
        );
        let names = match self.are_positions {
            true => (0..nodes).map(|node| node.to_string()).collect(),
            false => own,
        };
        let places: Vec<_> = names.iter().map(|name| index.get(name.as_str()).copied()).collect();
        let new: Vec<_> =
            names.into_iter().filter(|name| !index.contains_key(name.as_str())).collect();
        if !new.is_empty() {
            unseen.add_labels("the list of node names".into(), new.len(), new);
        }
        Ok(places)
    }
}
