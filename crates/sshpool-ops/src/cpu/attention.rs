//! Attention over each graph's dense block. A vector's lanes are queries, so no sum crosses lanes.

use pulp::Simd;

use super::blocks::rows;
use super::matmul::{Left, Right, multiply, product_over_rows};
use crate::pattern::Pattern;
use crate::simd::{exp, vectorised};
use crate::threads;

/// Few queries go together, so that their scores stay in the cache.
const QUERIES: usize = 64;

/// For each run of a graph's queries: [nodes, queries padded to whole vectors].
pub type Shares = Vec<Vec<f32>>;

/// The mixed rows, and each graph's shares.
pub fn forward(
    graphs: &[Pattern; 2],
    queries: &[f32],
    nodes: &[f32],
    d: usize,
) -> (Vec<f32>, Vec<Shares>) {
    #[inline(always)]
    fn kernel<S: Simd>(
        simd: S,
        queries: &[f32],
        x: &[f32],
        mixed: &mut [f32],
        d: usize,
    ) -> Vec<f32> {
        let (mut shares, lanes) = products(simd, x, queries, d);
        subtract_largest(simd, &mut shares, lanes);
        for share in &mut shares {
            *share = exp::<S>(*share);
        }
        divide_by_sum(simd, &mut shares, lanes);
        weighted_sums(simd, x, &shares, mixed, [d, lanes]);
        shares
    }
    let (mut mixed, mut shares) = (vec![0.0; queries.len()], vec![Vec::new(); graphs[0].rows()]);
    let parts = by_graph(&graphs[0], &mut mixed, d).zip(&mut shares).enumerate();
    threads::each(worth(graphs, d), parts, |(graph, (mixed, shares))| {
        let [queries, x] =
            [(0, queries), (1, nodes)].map(|(at, all)| rows(all, &graphs[at].span(graph), d));
        if !x.is_empty() {
            for (queries, mixed) in queries.chunks(QUERIES * d).zip(mixed.chunks_mut(QUERIES * d)) {
                shares.push(vectorised!(kernel(queries, x, mixed, d)));
            }
        }
    });
    (mixed, shares)
}

/// With P the shares and G the gradient: dS = P (X Gᵀ − Σ P X Gᵀ), dQ = dSᵀ X, dX = P G + dS Q.
pub fn gradients(
    graphs: &[Pattern; 2],
    [queries, nodes, grad]: [&[f32]; 3],
    shares: &[Shares],
    d: usize,
) -> [Vec<f32>; 2] {
    #[inline(always)]
    fn kernel<S: Simd>(
        simd: S,
        [queries, x, grad, shares]: [&[f32]; 4],
        [dq, dx]: [&mut [f32]; 2],
        d: usize,
    ) {
        let (mut slopes, lanes) = products(simd, x, grad, d);
        let (step, vectors) = (lanes / S::F32_LANES, S::as_simd_f32s(shares).0);
        let cells = S::as_mut_simd_f32s(&mut slopes).0;
        for column in 0..step {
            let mut mean = simd.splat_f32s(0.0);
            for at in (column..cells.len()).step_by(step) {
                mean = simd.mul_add_e_f32s(vectors[at], cells[at], mean);
            }
            for at in (column..cells.len()).step_by(step) {
                cells[at] = simd.mul_f32s(vectors[at], simd.sub_f32s(cells[at], mean));
            }
        }
        weighted_sums(simd, x, &slopes, dq, [d, lanes]);
        for (left, right) in [(shares, grad), (&slopes[..], queries)] {
            multiply::<S, true>(simd, Left::plain(left, lanes), &Right::plain::<S>(right, d), dx);
        }
    }
    let (mut dq, mut dx) = (vec![0.0; queries.len()], vec![0.0; nodes.len()]);
    let parts = by_graph(&graphs[0], &mut dq, d).zip(by_graph(&graphs[1], &mut dx, d));
    threads::each(worth(graphs, d), parts.enumerate(), |(graph, (dq, dx))| {
        let (asking, x) = (graphs[0].span(graph), rows(nodes, &graphs[1].span(graph), d));
        let [queries, grads] = [queries, grad].map(|all| rows(all, &asking, d).chunks(QUERIES * d));
        let runs = queries.zip(grads).zip(dq.chunks_mut(QUERIES * d));
        for (((queries, grad), dq), shares) in runs.zip(&shares[graph]) {
            vectorised!(kernel([queries, x, grad, shares], [dq, &mut *dx], d));
        }
    });
    [dq, dx]
}

/// The rows of each graph.
fn by_graph<'a>(
    graphs: &Pattern,
    mut all: &'a mut [f32],
    d: usize,
) -> impl Iterator<Item = &'a mut [f32]> {
    (0..graphs.rows()).map(move |graph| {
        all.split_off_mut(..graphs.span(graph).len() * d).expect("a row for each entry")
    })
}

fn worth([asking, answering]: &[Pattern; 2], d: usize) -> usize {
    threads::worth(answering.entries() * asking.entries() / asking.rows().max(1) * d / 4)
}

/// X rowsᵀ, its rows padded to whole vectors, and their length.
#[inline(always)]
fn products<S: Simd>(simd: S, x: &[f32], rows: &[f32], d: usize) -> (Vec<f32>, usize) {
    let right = Right::transposed::<S>(rows, d).with_padding::<S>();
    let mut products = vec![0.0; x.len() / d * right.width()];
    multiply::<S, false>(simd, Left::plain(x, d), &right, &mut products);
    (products, right.width())
}

/// out = weightsᵀ X, without the padding.
#[inline(always)]
fn weighted_sums<S: Simd>(
    simd: S,
    x: &[f32],
    weights: &[f32],
    out: &mut [f32],
    [d, lanes]: [usize; 2],
) {
    let sums = product_over_rows(simd, x, weights, [d, lanes]);
    for (query, out) in out.chunks_exact_mut(d).enumerate() {
        for (out, sums) in out.iter_mut().zip(sums.chunks_exact(lanes)) {
            *out = sums[query];
        }
    }
}

#[inline(always)]
fn subtract_largest<S: Simd>(simd: S, scores: &mut [f32], lanes: usize) {
    let (step, cells) = (lanes / S::F32_LANES, S::as_mut_simd_f32s(scores).0);
    for column in 0..step {
        let mut top = cells[column];
        for at in (column..cells.len()).step_by(step) {
            top = simd.max_f32s(top, cells[at]);
        }
        for at in (column..cells.len()).step_by(step) {
            cells[at] = simd.sub_f32s(cells[at], top);
        }
    }
}

#[inline(always)]
fn divide_by_sum<S: Simd>(simd: S, powers: &mut [f32], lanes: usize) {
    let (step, cells) = (lanes / S::F32_LANES, S::as_mut_simd_f32s(powers).0);
    for column in 0..step {
        let mut total = simd.splat_f32s(0.0);
        for at in (column..cells.len()).step_by(step) {
            total = simd.add_f32s(total, cells[at]);
        }
        let factor = simd.div_f32s(simd.splat_f32s(1.0), total);
        for at in (column..cells.len()).step_by(step) {
            cells[at] = simd.mul_f32s(cells[at], factor);
        }
    }
}
