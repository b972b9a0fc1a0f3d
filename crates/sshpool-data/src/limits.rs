//! Bounds on input, checked before the memory is allocated. `docs/reference/formats.md` states them.

use crate::{Result, error::ensure};

/// The most there may be of something.
pub(crate) struct Limit {
    pub most: u64,
    pub what: &'static str,
}

const fn limit(most: u64, what: &'static str) -> Limit {
    Limit { most, what }
}

pub(crate) const GRAPHS: Limit = limit(10_000_000, "graphs");
pub(crate) const GRAPH_NODES: Limit = limit(10_000_000, "nodes in one graph");
pub(crate) const NODES: Limit = limit(100_000_000, "nodes in all");
pub(crate) const EDGES: Limit = limit(1_000_000_000, "listed edges in all");
pub(crate) const COLUMNS: Limit = limit(20_000, "node or edge columns");
pub(crate) const TARGETS: Limit = limit(20_000, "targets");
pub(crate) const TARGET_CELLS: Limit = limit(500_000_000, "values of targets");
pub(crate) const CELLS: Limit = limit(500_000_000, "node or edge values");
pub(crate) const ONE_HOT: Limit = limit(100_000, "one-hot features");
pub(crate) const LINE: Limit = limit(512 << 20, "bytes in one line or JSON document");
pub(crate) const ITEMS: Limit = limit(50_000_000, "items in one JSON list");
pub(crate) const ROW: Limit = limit(16 << 20, "bytes in one CSV row or XML tag");
pub(crate) const NESTING: Limit = limit(64, "levels of nested XML");
pub(crate) const UNPACKED: Limit = limit(8 << 30, "bytes in one unpacked file");
pub(crate) const FILES: Limit = limit(1_000_000, "files in one folder or zip");

/// The audit looks at this many of the graphs' own columns that are no features.
pub(crate) const SPARE_COLUMNS: usize = 40;

impl Limit {
    pub fn check(&self, count: usize) -> Result<()> {
        ensure!(count as u64 <= self.most, "{}", self.message());
        Ok(())
    }

    pub fn message(&self) -> String {
        format!("more than the limit of {} {}", self.most, self.what)
    }
}
