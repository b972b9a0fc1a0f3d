//! The counts of the training graphs, as sparse columns.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sshpool_data::hash::mix;

use crate::count::Family;

/// What fewer graphs have teaches nothing that holds for others.
const FEWEST_GRAPHS: usize = 2;
/// A family keeps this many of its columns, the commonest.
const MOST_IN_A_FAMILY: usize = 50_000;

/// A row's value in one column, which is positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub row: u32,
    pub value: f32,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub key: u64,
    /// By descending value. Every other row has 0.
    pub cells: Vec<Cell>,
}

pub struct Table {
    pub rows: usize,
    /// By ascending key, and so family by family.
    pub columns: Vec<Column>,
    pub families: Vec<Range<usize>>,
}

impl Table {
    /// From each row's keys and values. Of columns that are equal, only the first stays.
    pub fn new(rows: &[Vec<(u64, f32)>]) -> Self {
        let mut columns = common_columns(rows);
        let positions: FxHashMap<u64, usize> =
            columns.iter().map(|column| column.key).zip(0..).collect();
        for (row, counts) in (0..).zip(rows) {
            for &(key, value) in counts {
                if let Some(&position) = positions.get(&key) {
                    columns[position].cells.push(Cell { row, value });
                }
            }
        }
        columns
            .par_iter_mut()
            .for_each(|column| column.cells.sort_by(|a, b| b.value.total_cmp(&a.value)));
        let mut seen = FxHashSet::default();
        columns.retain(|Column { cells, .. }| {
            let is_constant =
                cells.len() == rows.len() && cells[0].value == cells[cells.len() - 1].value;
            let bits = |cell: &Cell| u64::from(cell.row) << 32 | u64::from(cell.value.to_bits());
            !is_constant && seen.insert(cells.iter().map(bits).fold(0, mix))
        });
        let mut end = 0;
        let span = |family: &[Column]| {
            end += family.len();
            end - family.len()..end
        };
        let families =
            columns.chunk_by(|a, b| Family::of(a.key) == Family::of(b.key)).map(span).collect();
        Self { rows: rows.len(), columns, families }
    }
}

/// Still without their cells.
fn common_columns(rows: &[Vec<(u64, f32)>]) -> Vec<Column> {
    let mut graphs_with: FxHashMap<u64, usize> = FxHashMap::default();
    rows.iter().flatten().for_each(|&(key, _)| *graphs_with.entry(key).or_default() += 1);
    let mut keys: Vec<_> =
        graphs_with.into_iter().filter(|&(_, graphs)| graphs >= FEWEST_GRAPHS).collect();
    keys.sort_unstable_by_key(|&(key, graphs)| (Family::of(key) as u8, Reverse(graphs), key));
    let families = keys.chunk_by(|a, b| Family::of(a.0) == Family::of(b.0));
    let kept = families.flat_map(|family| family.iter().take(MOST_IN_A_FAMILY));
    let mut columns: Vec<_> =
        kept.map(|&(key, graphs)| Column { key, cells: Vec::with_capacity(graphs) }).collect();
    columns.sort_unstable_by_key(|column| column.key);
    columns
}
