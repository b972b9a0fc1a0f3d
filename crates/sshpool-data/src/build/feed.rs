//! What readers call to fill the builder, in whatever order their format has things.

use super::{DatasetBuilder, Declared, Rows};
use crate::{
    Part, Result,
    column::Side,
    dataset::Head,
    error::{ensure, invalid},
    limits,
    text::{counted, means_missing, number, quoted, same_id, same_label, target_position},
};

impl DatasetBuilder {
    pub(crate) fn add_graph(&mut self, id: Option<String>) -> Result<usize> {
        let graph = self.heads.len();
        limits::GRAPHS.check(graph + 1)?;
        let id = id.unwrap_or_else(|| (self.earlier + graph).to_string());
        self.heads.push(Head { id, ..Head::default() });
        self.sizes.push(0);
        Ok(graph)
    }

    pub(crate) fn set_label(&mut self, graph: usize, text: &str) -> Result<()> {
        let label = same_label(text);
        ensure!(
            number(&label).is_none_or(|value| value.fract() == 0.0),
            "the label {} is fractional, but a graph has one class and regression is not \
             supported; --target picks the column that holds the class",
            quoted(text)
        );
        let blank = label.is_empty() || label.eq_ignore_ascii_case("nan");
        self.heads[graph].label = (!blank).then_some(label);
        Ok(())
    }

    /// Sets the label from a list of unnamed targets, of which `--target` picks one by position.
    pub(crate) fn set_targets<T: AsRef<str>>(&mut self, graph: usize, targets: &[T]) -> Result<()> {
        let count = targets.len();
        let chosen = match (&self.config.target, targets) {
            _ if targets.iter().all(|target| target.as_ref().is_empty()) => return Ok(()),
            (None, [only]) => only,
            // New graphs may have just the one target that was picked, or none that the model knows.
            (Some(target), [only]) if self.predicting && target_position(target).is_some() => only,
            (target, _)
                if self.predicting && target.as_deref().and_then(target_position).is_none() =>
            {
                return Ok(());
            }
            (None, _) => Err(invalid!(
                "there are several targets ({count}), but a graph has one class; \
                 --target 0 to --target {} picks one",
                count - 1
            ))?,
            (Some(target), _) => {
                target_position(target).and_then(|index| targets.get(index)).ok_or_else(|| {
                    let (target, count) = (quoted(target), counted(count, "target"));
                    invalid!("there is no target {target}, only {count} numbered from 0")
                })?
            }
        };
        self.set_label(graph, chosen.as_ref())
    }

    /// Sets the label from a value that `--target` has picked by name.
    pub(crate) fn set_only_target<T: AsRef<str>>(
        &mut self,
        graph: usize,
        values: &[T],
    ) -> Result<()> {
        ensure!(
            values.len() < 2,
            "the target has several values ({}), but a graph has one class",
            values.len()
        );
        self.set_label(graph, values.first().map_or("", T::as_ref))
    }

    pub(crate) fn set_split(&mut self, graph: usize, text: &str) -> Result<()> {
        self.heads[graph].part = match text.trim().to_lowercase().as_str() {
            "train" | "training" => Some(Part::Train),
            "valid" | "validation" | "val" | "dev" => Some(Part::Valid),
            "test" | "testing" => Some(Part::Test),
            _ if text.trim().is_empty() || means_missing(text.trim()) => None,
            _ => Err(invalid!("the split {} is not train, valid or test", quoted(text)))?,
        };
        Ok(())
    }

    pub(crate) fn set_group(&mut self, graph: usize, text: &str) {
        let group = same_id(text);
        self.heads[graph].group = (!group.is_empty()).then(|| group.to_owned());
    }

    pub(crate) fn add_nodes(&mut self, graph: usize, count: usize) -> Result<Rows> {
        let first = self.owners.len();
        limits::GRAPH_NODES.check(self.sizes[graph].saturating_add(count))?;
        limits::NODES.check(first + count)?;
        self.sizes[graph] += count;
        self.owners.resize(first + count, graph as u32);
        Ok(first..first + count)
    }

    /// Adds a node under the user's own id. A graph has such ids for all its nodes or for none.
    pub(crate) fn add_named_node(&mut self, graph: usize, id: &str) -> Result<usize> {
        self.heads[graph].node_ids.push(id.into());
        Ok(self.add_nodes(graph, 1)?.start)
    }

    /// Lists an edge between two nodes that exist, and returns its row.
    pub(crate) fn add_edge(&mut self, a: usize, b: usize) -> Result<usize> {
        let graph = |node: usize| quoted(&self.heads[self.owners[node] as usize].id);
        ensure!(
            self.owners[a] == self.owners[b],
            "this edge joins two graphs, {} and {}",
            graph(a),
            graph(b)
        );
        limits::EDGES.check(self.edges.len() + 1)?;
        self.edges.push((a.min(b) as u64) << 32 | a.max(b) as u64);
        Ok(self.edges.len() - 1)
    }

    /// Lists an edge between two of `nodes`, which it numbers from 0.
    pub(crate) fn add_edge_within(&mut self, nodes: &Rows, a: usize, b: usize) -> Result<usize> {
        ensure!(
            a.max(b) < nodes.len(),
            "an edge names node {}, but the graph has {}, numbered from 0",
            a.max(b),
            counted(nodes.len(), "node")
        );
        self.add_edge(nodes.start + a, nodes.start + b)
    }

    /// The number of nodes, or of listed edges, so far.
    pub(crate) fn row_count(&self, side: Side) -> usize {
        [self.owners.len(), self.edges.len()][side as usize]
    }

    /// Checks that a graph gives a block of columns for all its `rows`, if any graph gives it.
    pub(crate) fn expect_rows(
        &mut self,
        side: Side,
        block: &str,
        rows: &Rows,
        given: usize,
    ) -> Result<()> {
        let known = self.tables[side as usize].has_block(block);
        ensure!(
            given == rows.len() || given == 0 && !known,
            "`{block}` has {} for {}",
            counted(given, "row"),
            counted(rows.len(), &side.to_string())
        );
        ensure!(
            given == 0 || known || rows.start == 0,
            "this graph has `{block}`, but the graphs before it have none"
        );
        Ok(())
    }

    /// Fills one row of the unnamed columns `block.0`, `block.1` and so on.
    pub(crate) fn set_row<T: AsRef<str>>(
        &mut self,
        side: Side,
        block: &'static str,
        declared: Declared,
        row: usize,
        cells: &[T],
    ) -> Result<()> {
        let table = &mut self.tables[side as usize];
        for (column, cell) in table.block(block, declared, cells.len())?.zip(cells) {
            table.set(column, row, cell.as_ref(), &self.place)?;
        }
        Ok(())
    }

    /// Fills one cell of a named column.
    pub(crate) fn set_cell(
        &mut self,
        side: Side,
        name: &str,
        declared: Declared,
        row: usize,
        text: &str,
    ) -> Result<()> {
        let table = &mut self.tables[side as usize];
        if text.trim().is_empty() || table.ignores(name) {
            return table.mention(name);
        }
        let column = table.named(name, declared, None)?;
        table.set(column, row, text, &self.place)
    }

    /// Fills one row of the columns `name.0`, `name.1` and so on.
    pub(crate) fn set_vector<T: AsRef<str>>(
        &mut self,
        side: Side,
        name: &str,
        row: usize,
        cells: &[T],
    ) -> Result<()> {
        let table = &mut self.tables[side as usize];
        if cells.is_empty() || table.ignores(name) {
            return table.mention(name);
        }
        let first = table.named(name, Declared::Nothing, Some(cells.len()))?;
        (first..)
            .zip(cells)
            .try_for_each(|(column, cell)| table.set(column, row, cell.as_ref(), &self.place))
    }

    /// Notes that the input calls itself directed.
    pub(crate) fn warn_directed(&mut self) {
        self.warn("the input declares itself directed, but each edge counts both ways".into());
    }

    /// Notes that some part of the input goes unread.
    pub(crate) fn warn_unused(&mut self, what: &str, name: &str) {
        self.warn(format!("the {what} {} is not used", quoted(name)));
    }

    /// Notes something once, however often it happens.
    pub(crate) fn warn(&mut self, warning: String) {
        const MOST: usize = 50;
        let warning = if self.warnings.len() < MOST || self.warnings.contains(&warning) {
            warning
        } else {
            "there is more to warn of".into()
        };
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}
