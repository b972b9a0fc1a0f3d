//! What readers call to fill the builder, in whatever order their format has things.

use super::{DatasetBuilder, Declared, Rows, Table};
use crate::{
    Part, Result,
    column::Side,
    dataset::Head,
    error::{ensure, invalid},
    limits, memory,
    text::{counted, is_fraction, means_missing, quoted, same_id, same_label, target_position},
    token::{Token, bare_label},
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

    /// Whether the input is read for a model or study that was made under the first rules.
    pub(crate) fn has_first_rules(&self) -> bool {
        self.config.reading.is_first()
    }

    pub(crate) fn set_label(&mut self, graph: usize, token: &impl Token) -> Result<()> {
        let (text, has_first_rules) = (token.text().trim(), self.has_first_rules());
        // A model may have the class "2.10", and a table cannot mark it as a string.
        let is_string = token.is_string() || self.predicting && is_fraction(text);
        ensure!(
            !is_fraction(text) || is_string && !has_first_rules,
            "the label {} is fractional, but a graph has one class and regression is not \
             supported; --target picks the column that holds the class",
            quoted(text)
        );
        let label = match (has_first_rules, is_string) {
            (true, _) => same_label(text),
            (false, true) => text.to_owned(),
            (false, false) => bare_label(text),
        };
        let blank = label.is_empty() || label.eq_ignore_ascii_case("nan");
        self.heads[graph].label = (!blank).then_some(label);
        Ok(())
    }

    /// Sets the label from a list of unnamed targets, of which `--target` picks one by position.
    pub(crate) fn set_targets<T: Token>(&mut self, graph: usize, targets: &[T]) -> Result<()> {
        let count = targets.len();
        let chosen = match (&self.config.target, targets) {
            _ if targets.iter().all(|target| target.text().is_empty()) => return Ok(()),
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
        self.set_label(graph, chosen)
    }

    /// Sets the label from a value that `--target` has picked by name.
    pub(crate) fn set_only_target<T: Token>(&mut self, graph: usize, values: &[T]) -> Result<()> {
        ensure!(
            values.len() < 2,
            "the target has several values ({}), but a graph has one class",
            values.len()
        );
        match values.first() {
            Some(value) => self.set_label(graph, value),
            None => self.set_label(graph, &""),
        }
    }

    pub(crate) fn set_split(&mut self, graph: usize, text: &str) -> Result<()> {
        let (text, part) = (text.trim(), Part::named(text.trim()));
        ensure!(
            part.is_some() || text.is_empty() || means_missing(text),
            "the split {} is not train, valid or test",
            quoted(text)
        );
        self.heads[graph].part = part;
        Ok(())
    }

    pub(crate) fn set_group(&mut self, graph: usize, text: &str) {
        let mut group = same_id(text);
        if (means_missing(group) || group.eq_ignore_ascii_case("nan")) && !self.has_first_rules() {
            self.warn(format!(
                "the group {} counts as a blank, so each of its graphs stands alone; if it is a \
                 real group, give it another name",
                quoted(group)
            ));
            group = "";
        }
        self.heads[graph].group = (!group.is_empty()).then(|| group.to_owned());
    }

    pub(crate) fn add_nodes(&mut self, graph: usize, count: usize) -> Result<Rows> {
        let first = self.owners.len();
        limits::GRAPH_NODES.check(self.sizes[graph].saturating_add(count))?;
        limits::NODES.check(first + count)?;
        self.sizes[graph] += count;
        self.check_memory(graph, first + count)?;
        self.owners.resize(first + count, graph as u32);
        Ok(first..first + count)
    }

    /// Adds a node under the user's own id. A graph has such ids for all its nodes or for none.
    pub(crate) fn add_named_node(&mut self, graph: usize, id: &str) -> Result<usize> {
        self.heads[graph].node_ids.push(id.into());
        Ok(self.add_nodes(graph, 1)?.start)
    }

    pub(crate) fn graph_of(&self, node: usize) -> usize {
        self.owners[node] as usize
    }

    /// The number of a graph's nodes so far.
    pub(crate) fn size_of(&self, graph: usize) -> usize {
        self.sizes[graph]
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
        self.check_memory(self.graph_of(a), self.owners.len())?;
        self.edges.push((a.min(b) as u64) << 32 | a.max(b) as u64);
        Ok(self.edges.len() - 1)
    }

    /// Whether `nodes` in all and the edges so far can be read to the end. `graph` is the latest.
    fn check_memory(&self, graph: usize, nodes: usize) -> Result<()> {
        // A growing list holds up to twice its length, and `finish` makes a sorted copy.
        let [node_columns, edge_columns] = self.tables.each_ref().map(Table::width);
        let bytes = nodes * (24 + 20 * node_columns) + self.edges.len() * (40 + 20 * edge_columns);
        let purpose = || {
            let (id, size) = (quoted(&self.heads[graph].id), counted(self.sizes[graph], "node"));
            format!("reading as far as graph {id} ({size})")
        };
        memory::check(bytes as f64, purpose, "leave graphs out, or columns with data.ignore")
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
    pub(crate) fn set_row<T: Token>(
        &mut self,
        side: Side,
        block: &'static str,
        declared: Declared,
        row: usize,
        cells: &[T],
    ) -> Result<()> {
        let table = &mut self.tables[side as usize];
        for (column, cell) in table.block(block, declared, cells.len())?.zip(cells) {
            table.set(column, row, cell, &self.place)?;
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
        token: &impl Token,
    ) -> Result<()> {
        let table = &mut self.tables[side as usize];
        if token.text().trim().is_empty() || table.ignores(name) {
            return table.mention(name);
        }
        let column = table.named(name, declared, None)?;
        table.set(column, row, token, &self.place)
    }

    /// Fills one row of the columns `name.0`, `name.1` and so on.
    pub(crate) fn set_vector<T: Token>(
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
            .try_for_each(|(column, cell)| table.set(column, row, cell, &self.place))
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
