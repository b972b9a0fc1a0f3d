//! A pattern and its transpose, as the lists of numbers that the kernels read.

use std::sync::{Arc, Mutex};

use burn_cubecl::CubeDevice;

use super::buffer::{Buffer, Place};
use super::team::{LONG, THREADS, lanes_for};
use crate::pattern::{Block, Pattern};

/// The rows of a pattern, or of its transpose.
pub struct Lists<L = Buffer> {
    /// The offsets, followed by the numbers of the rows that are longer than [`LONG`].
    pub rows: L,
    /// Each entry's column. For blocks, three numbers for each row instead: its first column, its
    /// first weight, and the step from one weight to the next.
    pub columns: L,
    /// In a transpose that is not of blocks, which weight each entry has.
    pub order: L,
    pub count: usize,
    pub long_rows: usize,
    longest: usize,
}

impl Lists {
    /// The cubes that make `d` numbers for each row, and the lanes of those that take long rows.
    pub fn cubes_and_lanes(&self, d: usize) -> (usize, usize) {
        let lanes = lanes_for(self.longest);
        ((self.count * d).div_ceil(THREADS) + (self.long_rows * d).div_ceil(lanes), lanes)
    }
}

impl Lists<Vec<u32>> {
    fn new(offsets: &[u32], columns: Vec<u32>, order: Vec<u32>) -> Self {
        let lengths = || offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize);
        let long = (0..).zip(lengths()).filter(|(_, length)| *length > LONG).map(|(row, _)| row);
        let (rows, count) =
            (Vec::from_iter(offsets.iter().copied().chain(long)), offsets.len() - 1);
        let (long_rows, longest) = (rows.len() - offsets.len(), lengths().max().unwrap_or(0));
        Self { rows, columns, order, count, long_rows, longest }
    }

    fn both_ways(pattern: &Pattern) -> [Self; 2] {
        if let Some(blocks) = pattern.as_blocks() {
            return Self::of_blocks(pattern, blocks);
        }
        let (transposed, order) = pattern.transposed();
        [
            Self::new(pattern.offsets(), pattern.columns().to_vec(), Vec::new()),
            Self::new(transposed.offsets(), transposed.columns().to_vec(), order),
        ]
    }

    /// These grow with the blocks' sides, and not with their areas.
    fn of_blocks(pattern: &Pattern, blocks: &[Block]) -> [Self; 2] {
        let (mut by_row, mut by_column) =
            (vec![[0; 3]; pattern.rows()], vec![[0; 3]; pattern.width()]);
        let mut offsets = vec![0; pattern.width() + 1];
        for Block { rows, columns, entries } in blocks {
            for (at, row) in rows.clone().enumerate() {
                by_row[row] =
                    [columns.start, entries.start + at * columns.len(), 1].map(|n| n as u32);
            }
            for (at, column) in columns.clone().enumerate() {
                by_column[column] =
                    [rows.start, entries.start + at, columns.len()].map(|n| n as u32);
                offsets[column + 1] = rows.len() as u32;
            }
        }
        (0..pattern.width()).for_each(|column| offsets[column + 1] += offsets[column]);
        [
            Self::new(pattern.offsets(), by_row.into_flattened(), Vec::new()),
            Self::new(&offsets, by_column.into_flattened(), Vec::new()),
        ]
    }

    fn uploaded(&self, buffers: &mut impl Iterator<Item = Buffer>) -> Lists {
        let [rows, columns, order] = [(); 3].map(|()| buffers.next().expect("three for each"));
        let Self { count, long_rows, longest, .. } = *self;
        Lists { rows, columns, order, count, long_rows, longest }
    }
}

/// A pattern's copy on the device that last used it.
#[derive(Default)]
struct Copy(Mutex<Option<(CubeDevice, Arc<[Lists; 2]>)>>);

fn copy_of(pattern: &Pattern, place: &Place) -> Option<Arc<[Lists; 2]>> {
    let copy = pattern.cache::<Copy>().0.lock().expect("nothing panics with it");
    copy.as_ref().filter(|(device, _)| *device == place.device).map(|(_, lists)| lists.clone())
}

/// The lists of the pattern, and of its transpose.
pub fn lists_of(pattern: &Pattern, place: &Place) -> Arc<[Lists; 2]> {
    loop {
        match copy_of(pattern, place) {
            Some(lists) => return lists,
            None => drop(upload(&[pattern], &[], place)),
        }
    }
}

/// Uploads those of the patterns that are not yet there, and with them `others`, which it returns.
pub fn upload(patterns: &[&Pattern], others: &[&[u32]], place: &Place) -> Vec<Buffer> {
    let missing = patterns.iter().filter(|pattern| copy_of(pattern, place).is_none());
    let missing = Vec::from_iter(missing.map(|pattern| (pattern, Lists::both_ways(pattern))));
    let sides = missing.iter().flat_map(|(_, sides)| sides);
    let lists = sides.flat_map(|side| [&side.rows[..], &side.columns, &side.order]);
    let lists = Vec::from_iter(lists.chain(others.iter().copied()));
    if lists.is_empty() {
        return Vec::new();
    }
    let mut buffers = place.upload(&lists).into_iter();
    for (pattern, sides) in &missing {
        let lists = Arc::new(sides.each_ref().map(|side| side.uploaded(&mut buffers)));
        *pattern.cache::<Copy>().0.lock().expect("nothing panics with it") =
            Some((place.device.clone(), lists));
    }
    buffers.collect()
}
