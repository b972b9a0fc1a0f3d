//! Attention over each graph's dense block. A vector's lanes are queries, so no sum crosses lanes.

use pulp::Simd;

use super::matmul::{Left, Right, multiply, product_over_rows};
use crate::pattern::Pattern;
use crate::simd::{exp, vectorised};

/// The mixed rows, and each block's shares as [nodes, queries padded to whole vectors].
pub fn forward(
    graphs: &[Pattern; 2],
    queries: &[f32],
    nodes: &[f32],
    d: usize,
) -> (Vec<f32>, Vec<Vec<f32>>) {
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
    let (mut mixed, mut shares) = (vec![0.0; queries.len()], Vec::new());
    for [asking, answering] in blocks(graphs, d) {
        let (queries, x, mixed) = (&queries[asking.clone()], &nodes[answering], &mut mixed[asking]);
        shares.push(vectorised!(kernel(queries, x, mixed, d)));
    }
    (mixed, shares)
}

/// With P the shares and G the gradient: dS = P (X Gᵀ − Σ P X Gᵀ), dQ = dSᵀ X, dX = P G + dS Q.
pub fn gradients(
    graphs: &[Pattern; 2],
    [queries, nodes, grad]: [&[f32]; 3],
    shares: &[Vec<f32>],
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
    for ([asking, answering], shares) in blocks(graphs, d).zip(shares) {
        let inputs =
            [&queries[asking.clone()], &nodes[answering.clone()], &grad[asking.clone()], shares];
        let outputs = [&mut dq[asking], &mut dx[answering]];
        vectorised!(kernel(inputs, outputs, d));
    }
    [dq, dx]
}

/// Where the numbers of some queries lie, and those of their graph's nodes, if it has any.
///
/// Few queries go together, so that their scores stay in the cache.
fn blocks(graphs: &[Pattern; 2], d: usize) -> impl Iterator<Item = [std::ops::Range<usize>; 2]> {
    const QUERIES: usize = 64;
    let spans = (0..graphs[0].rows()).map(|graph| graphs.each_ref().map(|rows| rows.span(graph)));
    spans.filter(|[_, answering]| !answering.is_empty()).flat_map(move |[asking, answering]| {
        asking.clone().step_by(QUERIES).map(move |first| {
            [first..asking.end.min(first + QUERIES), answering.clone()]
                .map(|span| span.start * d..span.end * d)
        })
    })
}

/// X rowsᵀ, its rows padded to whole vectors, and their length.
#[inline(always)]
fn products<S: Simd>(simd: S, x: &[f32], rows: &[f32], d: usize) -> (Vec<f32>, usize) {
    let right = Right::transposed::<S>(rows, d).with_padding();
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
