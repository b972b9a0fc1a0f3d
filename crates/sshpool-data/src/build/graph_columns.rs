//! Columns of whole graphs, such as an age or a dose.

use super::{DatasetBuilder, Declared};
use crate::{
    Result,
    column::Side,
    error::ensure,
    limits,
    text::{listed, means_missing, names_column, quoted},
    token::Token,
};

impl DatasetBuilder {
    /// Takes a value, or a vector, of a graph's own column. It is a feature if the config says so.
    pub(crate) fn set_graph_column<T: Token>(
        &mut self,
        graph: usize,
        name: &str,
        values: &[T],
    ) -> Result<()> {
        let is_text = |value: &T| value.is_string() && !means_missing(value.text());
        let declared = match values {
            [only] if is_text(only) => Declared::Text,
            _ => Declared::Nothing,
        };
        match (self.config.is_graph_feature(name), values) {
            (true, [only]) => return self.set_cell(Side::Graph, name, declared, graph, only),
            (true, _) => return self.set_vector(Side::Graph, name, graph, values),
            (false, _) if self.spare.ignores(name) => self.ignore_graph_column(name),
            (false, [only]) if self.spare.width() < limits::SPARE_COLUMNS => {
                let column = self.spare.named(name, declared, None)?;
                // Nothing is learned from it, so a fault in it must not stop the reading.
                let _ = self.spare.set(column, graph, only, &self.place);
            }
            (false, _) => self.warn_unused("graph column", name),
        }
        Ok(())
    }

    fn ignore_graph_column(&mut self, name: &str) {
        if !self.ignored_targets.iter().any(|known| known == name) {
            self.ignored_targets.push(name.to_owned());
        }
    }

    /// Fails if the config takes this target for a feature too.
    pub(crate) fn check_not_both(&self, target: &str) -> Result<()> {
        ensure!(
            !self.config.is_graph_feature(target),
            "the column {} is a target, so data.graph_features cannot name it",
            quoted(target)
        );
        Ok(())
    }

    pub(super) fn check_graph_features(&self) -> Result<()> {
        self.targets.picks.iter().try_for_each(|pick| self.check_not_both(pick.trim()))?;
        let own = || self.tables[Side::Graph as usize].names();
        // A chunk of a long input may hold only graphs that could not be read.
        let has_graphs = self.heads.iter().any(|head| !head.is_skipped);
        for pattern in self.config.graph_features.iter().filter(|_| has_graphs) {
            ensure!(
                own().any(|name| names_column(pattern.trim(), name)),
                "data.graph_features names {}, but no graph has that column; they have {}",
                quoted(pattern),
                listed(own().chain(self.spare.names()))
            );
        }
        Ok(())
    }
}
