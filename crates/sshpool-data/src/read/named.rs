//! What the formats with named nodes and attributes share: tables, GraphML and node-link JSON.

use rustc_hash::FxHashMap;

use crate::{
    DatasetBuilder, Result,
    error::{ensure, invalid},
    text::{quoted, same_id},
    token::Token,
};

/// The nodes of one graph, by the user's ids.
pub(super) struct Nodes {
    pub graph: usize,
    /// Each one's number, and whether it has been declared and not just mentioned by an edge.
    by_id: FxHashMap<Box<str>, (usize, bool)>,
}

impl Nodes {
    pub fn new(graph: usize) -> Self {
        Self { graph, by_id: FxHashMap::default() }
    }

    /// The node of this id, which is added if it is new.
    pub fn mention(&mut self, builder: &mut DatasetBuilder, id: &str) -> Result<usize> {
        let id = same_id(id);
        if let Some(&(node, _)) = self.by_id.get(id) {
            return Ok(node);
        }
        ensure!(!id.is_empty(), "a node's id is blank");
        let node = builder.add_named_node(self.graph, id)?;
        self.by_id.insert(id.into(), (node, false));
        Ok(node)
    }

    pub fn declare(&mut self, builder: &mut DatasetBuilder, id: &str) -> Result<usize> {
        let node = self.mention(builder, id)?;
        let before = self.by_id.insert(same_id(id).into(), (node, true));
        ensure!(
            before != Some((node, true)),
            "the node {} is listed twice in its graph",
            quoted(id)
        );
        Ok(node)
    }

    /// The node of this id, which must have been declared.
    pub fn get(&self, builder: &DatasetBuilder, id: &str) -> Result<usize> {
        self.by_id
            .get(same_id(id))
            .map(|&(node, _)| node)
            .ok_or_else(|| self.undeclared(builder, id))
    }

    pub fn check_declared(&self, builder: &DatasetBuilder) -> Result<()> {
        let missing = self.by_id.iter().filter(|(_, (_, declared))| !declared);
        let first = missing.min_by_key(|(_, (node, _))| node);
        first.map_or(Ok(()), |(id, _)| Err(self.undeclared(builder, id)))
    }

    fn undeclared(&self, builder: &DatasetBuilder, id: &str) -> crate::Error {
        let (id, graph) = (quoted(id), quoted(&builder.heads[self.graph].id));
        invalid!(
            "an edge names the node {id}, which is not listed among the nodes of graph {graph}"
        )
    }
}

impl DatasetBuilder {
    /// Gives a graph a target, its split, its group or a column, as the attribute's name says.
    ///
    /// Most attributes have one value, but `y` may be a list of targets.
    pub(super) fn set_attribute<T: Token>(
        &mut self,
        graph: usize,
        name: &str,
        values: &[T],
    ) -> Result<()> {
        let first = values.first().map_or("", |value| value.text().trim());
        let is = |wanted: &str| name.eq_ignore_ascii_case(wanted);
        if let Some(pick) = self.targets.pick_named(name) {
            self.set_picked_target(graph, pick, values)
        } else if (is("label") || is("y")) && self.targets.wants_unnamed() {
            self.check_not_both(name)?;
            let before = self.heads[graph].label.clone();
            self.set_targets(graph, values)?;
            let after = &self.heads[graph].label;
            ensure!(
                before.is_none() || before == *after,
                "the graph has two labels, {} and {}; --target picks the one to learn",
                quoted(&before.unwrap_or_default()),
                quoted(after.as_deref().unwrap_or_default())
            );
            Ok(())
        } else if is("split") {
            self.set_split(graph, first)
        } else if is(self.config.group_column()) {
            self.set_group(graph, first);
            let is_feature_too = self.config.is_graph_feature(name);
            if is_feature_too { self.set_graph_column(graph, name, values) } else { Ok(()) }
        } else {
            self.set_graph_column(graph, name, values)
        }
    }
}
