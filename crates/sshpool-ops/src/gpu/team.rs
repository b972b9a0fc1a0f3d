//! How the threads of a cube share a long sum.
//!
//! A cube is `lanes` wide: it makes that many numbers, each by a team of `THREADS / lanes` threads.
//! A team's threads take every so-manyth term, and then add up in shared memory. Short sums need no
//! team, and have `lanes = THREADS`.

use cubecl::prelude::*;

use crate::fault;

/// In a cube: the most that every wgpu device allows.
pub const THREADS: usize = 256;
/// A row of a pattern with more entries gets a team.
pub const LONG: usize = 128;
/// llvmpipe ends a thread's loops after 65,535 turns in all, and says nothing. No kernel goes over
/// its terms more than twice.
const MOST_TURNS: usize = 32_000;

/// The lanes for sums of up to this many terms.
pub fn lanes_for(terms: usize) -> usize {
    // Four lanes still read neighbouring numbers together.
    let team = (terms / 32).next_power_of_two().min(THREADS / 4);
    match terms {
        0..=LONG => THREADS,
        _ if terms <= team * MOST_TURNS => THREADS / team,
        _ if terms <= THREADS * MOST_TURNS => 1,
        _ => fault::too_large(format!("a sum of {terms} terms is too long for the GPU kernels")),
    }
}

/// One thread's part in making the number `cell`: the terms `first..end` by `step`.
#[derive(CubeType)]
pub struct Share {
    pub cell: usize,
    pub first: usize,
    pub end: usize,
    pub step: usize,
    pub lanes: usize,
    /// One thread of each team writes its result.
    pub writes: bool,
}

/// For `cells` sums of `terms` terms each.
#[cube]
pub fn share_of_sum(cells: usize, terms: usize, lanes: usize) -> Share {
    share_in_cube(CUBE_POS, cells, terms, lanes)
}

/// Likewise, where only some of a launch's cubes make these sums, and this is number `cube` of them.
#[cube]
pub fn share_in_cube(cube: usize, cells: usize, terms: usize, lanes: usize) -> Share {
    let cell = cube * lanes + UNIT_POS as usize % lanes;
    let first = UNIT_POS as usize / lanes;
    let end = select(cell < cells, terms, 0);
    Share { cell, first, end, step: THREADS / lanes, lanes, writes: cell < cells && first == 0 }
}

/// For `d` numbers in each row of a pattern. The first cubes take the short rows, a thread to a
/// number, and the others take the long rows.
#[cube]
pub fn share_of_row(
    rows: &[u32],
    count: usize,
    long_rows: usize,
    d: usize,
    long_lanes: usize,
) -> Share {
    let short_cubes = (count * d).div_ceil(THREADS);
    let is_long = CUBE_POS >= short_cubes;
    let lanes = select(is_long, long_lanes, THREADS);
    let strip = UNIT_POS as usize / lanes;
    let mut cell =
        select(is_long, CUBE_POS - short_cubes, CUBE_POS) * lanes + UNIT_POS as usize % lanes;
    let mut is_mine = cell < select(is_long, long_rows, count) * d;
    let mut start = 0usize;
    let mut end = 0usize;
    if is_mine {
        if is_long {
            cell = rows[count + 1 + cell / d] as usize * d + cell % d;
        }
        start = rows[cell / d] as usize;
        end = rows[cell / d + 1] as usize;
        if !is_long && end - start > LONG {
            is_mine = false;
            end = start;
        }
    }
    Share {
        cell,
        first: start + strip,
        end,
        step: THREADS / lanes,
        lanes,
        writes: is_mine && strip == 0,
    }
}

/// The sum of a team's values, or their largest, for each of its threads. Every thread must call it.
#[cube]
pub fn combined(value: f32, lanes: usize, #[comptime] largest: bool) -> f32 {
    let mut shared = Shared::<[f32]>::new_slice(THREADS);
    let mut result = value;
    if lanes < THREADS {
        let me = UNIT_POS as usize;
        shared[me] = value;
        let mut half = THREADS.runtime() / 2;
        while half >= lanes {
            sync_cube();
            if me < half {
                let other = shared[me + half];
                if largest {
                    shared[me] = max(shared[me], other);
                } else {
                    shared[me] += other;
                }
            }
            half /= 2;
        }
        sync_cube();
        result = shared[me % lanes];
    }
    result
}
