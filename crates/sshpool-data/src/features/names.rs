//! Which node is which, where graphs share their nodes.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Unseen;
use crate::{
    Graph, Result,
    error::ensure,
    text::{counted, listed, quoted},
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
            names = Vec::from_iter(std::collections::BTreeSet::from_iter(all));
        }
        Self { names, is_order_fixed, are_positions: !graphs.iter().any(|graph| has_names(graph)) }
    }

    /// The names that a graph without any is taken to have.
    pub fn lent_to(&self, graph: &Graph) -> Option<&[String]> {
        let fits = self.is_order_fixed && self.names.len() == graph.node_count();
        (fits && !has_names(graph)).then_some(&self.names)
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
        let goes_by_position = self.is_order_fixed && (self.are_positions || !has_names(graph));
        if goes_by_position || nodes == 0 {
            ensure!(
                [0, self.names.len()].contains(&nodes),
                "graph {id} has {}, but the model knows {} by their positions",
                counted(nodes, "node"),
                self.names.len()
            );
            return Ok((0..nodes as u32).map(Some).collect());
        }
        ensure!(
            has_names(graph) || self.are_positions,
            "the nodes of graph {id} have no names, but the model knows them as {}",
            listed(&self.names)
        );
        let names = match self.are_positions {
            true => (0..nodes).map(|node| node.to_string()).collect(),
            false => names_of(graph),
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
