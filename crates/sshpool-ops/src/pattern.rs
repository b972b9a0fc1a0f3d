//! Which rows of one matrix feed which rows of another.

use std::any::Any;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use crate::simd::vectorised;

/// Where a sparse matrix has entries, in compressed rows. Cloning is cheap.
///
/// One type describes a graph's edges, a cluster's members, a graph's nodes and a look-up.
///
/// ```
/// use sshpool_ops::Pattern;
///
/// // The path 0 - 1 - 2: each row lists a node's neighbours.
/// let path = Pattern::from_rows([vec![1], vec![0, 2], vec![1]], 3);
/// assert_eq!((path.rows(), path.entries(), path.row(1)), (3, 4, &[0, 2][..]));
/// ```
#[derive(Clone, Debug)]
pub struct Pattern(Arc<Rows>);

#[derive(Debug)]
struct Rows {
    offsets: Vec<u32>,
    /// Blocks list theirs only on demand, as the CPU never needs them.
    columns: OnceLock<Vec<u32>>,
    width: usize,
    /// Known only of a pattern that was made as blocks.
    blocks: Option<Vec<Block>>,
    entry_rows: OnceLock<Vec<u32>>,
    /// What a backend derives from the pattern, such as its copies on a GPU.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    cache: OnceLock<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>,
}

/// Rows that each have an entry in every one of some columns. None of the ranges is empty.
#[derive(Debug)]
pub(crate) struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub entries: Range<usize>,
}

impl Pattern {
    /// Row `r` has entries in the columns `columns[offsets[r]..offsets[r + 1]]`.
    ///
    /// # Panics
    /// Unless the offsets rise from 0 to `columns.len()` and every column is below `width`; or
    /// if there are 2³² rows or columns, or more.
    pub fn new(offsets: Vec<u32>, columns: Vec<u32>, width: usize) -> Self {
        // The kernels rely on these checks, and make none of their own for each entry.
        let is_countable = u32::try_from(width.max(offsets.len().saturating_sub(1))).is_ok();
        assert!(is_countable, "a pattern has fewer than 2³² rows and columns");
        let spans = offsets.first() == Some(&0)
            && offsets.last().map(|&end| end as usize) == Some(columns.len());
        assert!(spans && ascends(&offsets), "offsets must rise from 0 to the entries");
        assert!(
            columns.is_empty() || (largest(&columns) as usize) < width,
            "a column is not below the width, {width}"
        );
        Self::assemble(offsets, columns.into(), width, None)
    }

    fn assemble(
        offsets: Vec<u32>,
        columns: OnceLock<Vec<u32>>,
        width: usize,
        blocks: Option<Vec<Block>>,
    ) -> Self {
        Self(Arc::new(Rows {
            offsets,
            columns,
            width,
            blocks,
            entry_rows: OnceLock::new(),
            cache: OnceLock::new(),
        }))
    }

    /// A pattern with the given columns in each row.
    ///
    /// # Panics
    /// As [`Pattern::new`] does.
    pub fn from_rows<R: IntoIterator<Item = u32>>(
        rows: impl IntoIterator<Item = R>,
        width: usize,
    ) -> Self {
        let (mut offsets, mut columns) = (vec![0], Vec::new());
        for row in rows {
            columns.extend(row);
            offsets.push(columns.len() as u32);
        }
        Self::new(offsets, columns, width)
    }

    /// Consecutive runs of columns: row `r` holds `offsets[r]..offsets[r + 1]`.
    ///
    /// # Panics
    /// Unless the offsets rise from 0.
    pub fn segments(offsets: Vec<u32>) -> Self {
        let end = offsets.last().copied().unwrap_or(0);
        Self::new(offsets, (0..end).collect(), end as usize)
    }

    /// Full blocks along the diagonal, which the CPU multiplies as dense matrices.
    ///
    /// Both patterns are [`Pattern::segments`]: the rows of each block, and its columns.
    ///
    /// # Panics
    /// Unless both have as many rows; or if the blocks have 2³² entries or more.
    pub fn blocks(rows: &Self, columns: &Self) -> Self {
        assert_eq!(rows.rows(), columns.rows(), "both patterns need a row per block");
        let (mut offsets, mut blocks, mut end) = (vec![0], Vec::new(), 0);
        for (rows, columns) in (0..rows.rows()).map(|at| (rows.span(at), columns.span(at))) {
            let next = end as u64 + rows.len() as u64 * columns.len() as u64;
            let next = u32::try_from(next).expect("a pattern has fewer than 2³² entries");
            let entries = end..next as usize;
            offsets.extend((1..=rows.len()).map(|row| (end + row * columns.len()) as u32));
            end = entries.end;
            blocks.extend((!entries.is_empty()).then_some(Block { rows, columns, entries }));
        }
        Self::assemble(offsets, OnceLock::new(), columns.entries(), Some(blocks))
    }

    pub(crate) fn as_blocks(&self) -> Option<&[Block]> {
        self.0.blocks.as_deref()
    }

    /// `per_row` consecutive entries of `columns` in each row.
    ///
    /// # Panics
    /// Unless `columns` fills whole rows, and every column is below `width`.
    pub fn uniform(columns: Vec<u32>, per_row: usize, width: usize) -> Self {
        let rows = (columns.len() / per_row) as u32;
        Self::new((0..rows + 1).map(|row| row * per_row as u32).collect(), columns, width)
    }

    /// Each row holds its own number.
    pub fn identity(rows: usize) -> Self {
        Self::uniform((0..rows as u32).collect(), 1, rows)
    }

    /// Row `g` holds, in ascending order, every `i` with `group[i] == g`.
    ///
    /// # Panics
    /// Unless every group is below `count`.
    pub fn groups(group: &[u32], count: usize) -> Self {
        let mut offsets = vec![0u32; count + 1];
        for &g in group {
            offsets[g as usize + 1] += 1;
        }
        for g in 0..count {
            offsets[g + 1] += offsets[g];
        }
        let (mut next, mut columns) = (offsets.clone(), vec![0; group.len()]);
        for (i, &g) in group.iter().enumerate() {
            columns[next[g as usize] as usize] = i as u32;
            next[g as usize] += 1;
        }
        Self::new(offsets, columns, group.len())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.offsets.len() - 1
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.0.width
    }

    /// The number of entries.
    pub fn entries(&self) -> usize {
        self.0.offsets[self.rows()] as usize
    }

    /// Where each row's entries start, and then where the last row's end.
    pub fn offsets(&self) -> &[u32] {
        &self.0.offsets
    }

    /// The column of each entry.
    #[inline]
    pub fn columns(&self) -> &[u32] {
        self.0.columns.get_or_init(|| {
            let mut columns = Vec::with_capacity(self.entries());
            for block in self.0.blocks.iter().flatten() {
                let row = block.columns.start as u32..block.columns.end as u32;
                block.rows.clone().for_each(|_| columns.extend(row.clone()));
            }
            columns
        })
    }

    /// The row of each entry.
    pub fn entry_rows(&self) -> &[u32] {
        self.0.entry_rows.get_or_init(|| {
            // Counts the rows that begin at each entry, and adds up: no branch depends on a row.
            let mut rows = vec![0; self.entries() + 1];
            self.0.offsets[1..].iter().for_each(|&start| rows[start as usize] += 1);
            rows.pop();
            let mut row = 0;
            for begun in &mut rows {
                row += *begun;
                *begun = row;
            }
            rows
        })
    }

    /// The entries of a row.
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.0.offsets[row] as usize..self.0.offsets[row + 1] as usize
    }

    /// The columns of a row.
    #[inline]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.columns()[self.span(row)]
    }

    /// The transposed pattern, and for each of its entries the one that it was here.
    pub fn transposed(&self) -> (Self, Vec<u32>) {
        let by_column = Self::groups(self.columns(), self.width());
        let (order, rows) = (by_column.columns().to_vec(), self.entry_rows());
        let columns = order.iter().map(|&entry| rows[entry as usize]).collect();
        (Self::new(by_column.offsets().to_vec(), columns, self.rows()), order)
    }

    /// The backend's cache, which starts empty and lasts as long as the pattern.
    #[cfg(feature = "gpu")]
    pub(crate) fn cache<T: Any + Default + Send + Sync>(&self) -> &T {
        let cache = &self.0.cache.get_or_init(|| AssertUnwindSafe(Box::new(T::default()))).0;
        cache.downcast_ref().expect("only the GPU kernels keep a cache")
    }
}

fn largest(list: &[u32]) -> u32 {
    #[inline(always)]
    fn kernel(_: impl pulp::Simd, list: &[u32]) -> u32 {
        list.iter().fold(0, |top, &value| top.max(value))
    }
    vectorised!(kernel(list))
}

fn ascends(list: &[u32]) -> bool {
    list.iter().zip(list.iter().skip(1)).fold(true, |so_far, (a, b)| so_far & (a <= b))
}
