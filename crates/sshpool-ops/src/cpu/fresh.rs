//! New matrices that are written once, without being zeroed first.
#![allow(unsafe_code, reason = "zeroing a result first costs a pass over memory")]

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::threads::{self, Parts};

/// A matrix whose rows are written by threads.
///
/// # Safety
/// `write` must write every cell that it is given.
pub unsafe fn written(
    [rows, width]: [usize; 2],
    work: (usize, Parts),
    write: impl Fn(Range<usize>, &mut [MaybeUninit<f32>]) + Sync,
) -> Vec<f32> {
    let count = rows.checked_mul(width).expect("a matrix has more numbers than memory has places");
    let mut matrix = Vec::with_capacity(count);
    threads::by_rows(&mut matrix.spare_capacity_mut()[..count], width, work, write);
    // SAFETY: `by_rows` hands out every cell, and returns when the caller has written them all.
    unsafe { matrix.set_len(count) };
    matrix
}

/// A changed copy of `x`. `change` gets a few rows at a time, while the cache still holds them.
pub fn changed(
    x: &[f32],
    width: usize,
    change: impl Fn(Range<usize>, &mut [f32]) + Sync,
) -> Vec<f32> {
    assert!(x.len().is_multiple_of(width), "x must have whole rows");
    let run = 2048usize.div_ceil(width);
    let write = |rows: Range<usize>, cells: &mut [MaybeUninit<f32>]| {
        for (first, cells) in rows.step_by(run).zip(cells.chunks_mut(run * width)) {
            let copy = cells.write_copy_of_slice(&x[first * width..][..cells.len()]);
            change(first..first + copy.len() / width, copy);
        }
    };
    // SAFETY: the runs cover the rows, and each is copied whole.
    unsafe { written([x.len() / width, width], (x.len(), Parts::Many), write) }
}

/// A matrix to which each thread adds in its own rows, which start as those of `start`, or as zeros.
pub fn summed(
    shape: [usize; 2],
    start: Option<&[f32]>,
    cycles: usize,
    add: impl Fn(Range<usize>, &mut [f32]) + Sync,
) -> Vec<f32> {
    let write = |rows: Range<usize>, cells: &mut [MaybeUninit<f32>]| {
        let sums = match start {
            Some(start) => {
                cells.write_copy_of_slice(&start[rows.start * shape[1]..][..cells.len()])
            }
            None => {
                cells.fill(MaybeUninit::new(0.0));
                // SAFETY: they have just been filled.
                unsafe { cells.assume_init_mut() }
            }
        };
        add(rows, sums);
    };
    // SAFETY: either arm writes every cell.
    unsafe { written(shape, (cycles, Parts::Few), write) }
}

#[test]
fn every_cell_is_written_with_any_number_of_threads() {
    let x = Vec::from_iter((0..7 * 100_003).map(|cell| cell as f32));
    for threads in [1, 3] {
        crate::with_threads(threads, || {
            let negate = |_, run: &mut [f32]| run.iter_mut().for_each(|cell| *cell = -*cell);
            assert!(changed(&x, 7, negate).iter().zip(&x).all(|(a, b)| *a == -b));
            assert_eq!(summed([100_003, 7], Some(&x), usize::MAX, |_, _| {}), x);
            assert_eq!(summed([33, 7], None, usize::MAX, |_, _| {}), [0.0; 33 * 7]);
        });
    }
}
