//! What readers call to fill the builder, in whatever order their format has things.

use super::{DatasetBuilder, Declared, Rows, Table, draft::Cell, edges::Edge};
use crate::{
    Error, Part, Result,
    column::Side,
    dataset::{Head, Listing},
    error::ensure,
    limits, memory,
    text::{counted, means_missing, quoted, same_id},
    token::Token,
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

    /// With `data.skip_bad`, stands a graph without nodes in for one that cannot be read.
    pub(crate) fn skip_graph(&mut self, id: Option<String>, error: Error) -> Result<usize> {
        if !self.config.skip_bad {
            return Err(error);
        }
        self.warn(format!("{}; skipped", error.at(&self.place)));
        let graph = self.add_graph(id)?;
        self.heads[graph].is_skipped = true;
        Ok(graph)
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

    /// Lists an edge from `a` to `b`, which exist, and returns its row.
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
        self.edges.push(Edge::new(a, b));
        Ok(self.edges.len() - 1)
    }

    /// Whether `nodes` in all and the edges so far can be read to the end. `graph` is the latest.
    fn check_memory(&self, graph: usize, nodes: usize) -> Result<()> {
        // A growing list holds up to twice its length, and `finish` makes a sorted copy.
        let [node_columns, edge_columns, _] = self.tables.each_ref().map(Table::width);
        let per_edge = if self.config.keeps_links() { 80 } else { 48 } + 20 * edge_columns;
        let bytes = nodes * (24 + 20 * node_columns) + self.edges.len() * per_edge;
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

    /// The number of nodes, of listed edges or of graphs so far.
    pub(crate) fn row_count(&self, side: Side) -> usize {
        [self.owners.len(), self.edges.len(), self.heads.len()][side as usize]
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

    /// Fills one cell of the column at this position.
    pub(crate) fn set_number(
        &mut self,
        side: Side,
        column: usize,
        row: usize,
        value: f64,
    ) -> Result<()> {
        value.put(self.tables[side as usize].column_for(column, row)?, row, &self.place)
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

    /// Notes what the input says of a graph's direction.
    pub(crate) fn declare_directed(&mut self, graph: usize, directed: bool) {
        self.heads[graph].listing = if directed { Listing::Directed } else { Listing::Undirected };
    }

    /// Notes that the format lists each undirected edge of all graphs so far in both directions.
    pub(crate) fn expect_both_ways(&mut self) {
        self.heads.iter_mut().for_each(|head| head.listing = Listing::BothWays);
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
