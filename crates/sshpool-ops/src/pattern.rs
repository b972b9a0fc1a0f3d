//! Which rows of one matrix feed which rows of another.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Where a sparse matrix has entries, in compressed rows. Cloning is cheap.
///
/// One type describes a graph's edges, a cluster's members, a graph's nodes and a look-up.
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
    #[cfg(feature = "gpu")]
    uploads: crate::gpu::Uploads,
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
    /// Unless the offsets rise from 0 to `columns.len()` and every column is below `width`.
    pub fn new(offsets: Vec<u32>, columns: Vec<u32>, width: usize) -> Self {
        // The kernels rely on these two checks, and make none of their own for each entry.
        let spans = offsets.first() == Some(&0)
            && offsets.last().map(|&end| end as usize) == Some(columns.len());
        assert!(spans && crate::cpu::ascends(&offsets), "offsets must rise from 0 to the entries");
        assert!(
            columns.is_empty() || (crate::cpu::largest(&columns) as usize) < width,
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
            #[cfg(feature = "gpu")]
            uploads: Default::default(),
        }))
    }

    /// A pattern with the given columns in each row.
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
    pub fn segments(offsets: Vec<u32>) -> Self {
        let end = offsets.last().copied().unwrap_or(0);
        Self::new(offsets, (0..end).collect(), end as usize)
    }

    /// Full blocks along the diagonal, which the CPU multiplies as dense matrices.
    ///
    /// Both patterns are [`Pattern::segments`]: the rows of each block, and its columns.
    pub fn blocks(rows: &Self, columns: &Self) -> Self {
        assert_eq!(rows.rows(), columns.rows(), "both patterns need a row per block");
        let (mut offsets, mut blocks, mut end) = (vec![0], Vec::new(), 0);
        for (rows, columns) in (0..rows.rows()).map(|at| (rows.span(at), columns.span(at))) {
            let entries = end..end + rows.len() * columns.len();
            assert!(u32::try_from(entries.end).is_ok(), "a pattern has fewer than 2³² entries");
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
    pub fn uniform(columns: Vec<u32>, per_row: usize, width: usize) -> Self {
        let rows = (columns.len() / per_row) as u32;
        Self::new((0..rows + 1).map(|row| row * per_row as u32).collect(), columns, width)
    }

    /// Each row holds its own number.
    pub fn identity(rows: usize) -> Self {
        Self::uniform((0..rows as u32).collect(), 1, rows)
    }

    /// Row `g` holds, in ascending order, every `i` with `group[i] == g`.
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
            let mut rows = vec![0; self.entries()];
            for row in 0..self.rows() {
                rows[self.span(row)].fill(row as u32);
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

    #[cfg(feature = "gpu")]
    pub(crate) fn uploads(&self) -> &crate::gpu::Uploads {
        &self.0.uploads
    }
}
