//! Products with a sparse matrix, and what they add up to.

use burn::tensor::Tensor;

use crate::autodiff::Call;
use crate::kernels::Sparse;
use crate::pattern::Pattern;
use crate::portable;

/// `y[r] = Σ weights[e] · x[column(e)]` over the entries `e` of row `r`; weights default to 1.
///
/// `x`: [pattern.width(), d], `weights`: one number per entry, in any shape → [pattern.rows(), d].
pub fn propagate(pattern: &Pattern, weights: Option<&Tensor<2>>, x: &Tensor<2>) -> Tensor<2> {
    weigh_rows(pattern, weights, x, false)
}

/// [`propagate`] over a square pattern, plus `x` itself: `(A + I) x`.
pub fn propagate_with_self(
    pattern: &Pattern,
    weights: Option<&Tensor<2>>,
    x: &Tensor<2>,
) -> Tensor<2> {
    assert_eq!(pattern.rows(), pattern.width(), "the pattern must be square");
    if has_no_entries(pattern, weights) { x.clone() } else { weigh_rows(pattern, weights, x, true) }
}

/// [`propagate`] over the rows of a tensor of any rank.
fn weigh_rows<const D: usize>(
    pattern: &Pattern,
    weights: Option<&Tensor<2>>,
    x: &Tensor<D>,
    plus_identity: bool,
) -> Tensor<2> {
    let dims = x.dims();
    let d = dims[D - 1];
    assert_eq!(dims.iter().product::<usize>(), pattern.width() * d, "x needs a row per column");
    if has_no_entries(pattern, weights) {
        return Tensor::zeros([pattern.rows(), d], &x.device());
    }
    let Some((mut call, x)) = Call::start(x) else {
        let x = x.clone().reshape([pattern.width(), d]);
        let y = portable::propagate(pattern, weights, &x);
        return if plus_identity { y + x } else { y };
    };
    let (kernels, matrix) =
        (call.kernels, Sparse { plus_identity, ..Sparse::new(pattern, call.optional(weights)) });
    let (y, shape) = (kernels.propagate(&matrix, &x), x.shape());
    // Only the gradient of the weights needs x, which can otherwise be freed.
    let x = call.is_wanted(1).then_some(x);
    call.finish(y, move |grad, wanted| {
        let weights = matrix.weights.as_ref().zip(x);
        [
            wanted[0].then(|| kernels.propagate_back(&matrix, &grad, shape)),
            weights.map(|(w, x)| kernels.entry_dots(&matrix.pattern, &grad, &x, w.shape())),
            None,
        ]
    })
}

/// The transpose of [`propagate`]: `y[c] = Σ weights[e] · x[row(e)]` over the entries of column `c`.
///
/// `x`: [pattern.rows(), d] → [pattern.width(), d].
pub fn propagate_back(pattern: &Pattern, weights: Option<&Tensor<2>>, x: &Tensor<2>) -> Tensor<2> {
    let [rows, d] = x.dims();
    assert_eq!(rows, pattern.rows(), "x needs a row per row of the pattern");
    if has_no_entries(pattern, weights) {
        return Tensor::zeros([pattern.width(), d], &x.device());
    }
    let Some((mut call, x)) = Call::start(x) else {
        return portable::propagate_back(pattern, weights, x);
    };
    let (kernels, matrix) = (call.kernels, Sparse::new(pattern, call.optional(weights)));
    let y = kernels.propagate_back(&matrix, &x, [pattern.width(), d].into());
    call.finish(y, move |grad, wanted| {
        let weights = matrix.weights.as_ref().filter(|_| wanted[1]);
        [
            wanted[0].then(|| kernels.propagate(&matrix, &grad)),
            weights.map(|w| kernels.entry_dots(&matrix.pattern, &x, &grad, w.shape())),
            None,
        ]
    })
}

/// Some backends cannot hold an empty tensor, so an empty pattern never reaches them.
fn has_no_entries(pattern: &Pattern, weights: Option<&Tensor<2>>) -> bool {
    if let Some(weights) = weights {
        assert_eq!(weights.shape().num_elements(), pattern.entries(), "one weight per entry");
    }
    pattern.entries() == 0
}

/// `left[row(e)] · right[column(e)]` for each entry `e`, of which there must be one at least.
///
/// `left`: [pattern.rows(), d], `right`: [pattern.width(), d] → [entries, 1].
pub fn entry_dots(pattern: &Pattern, left: &Tensor<2>, right: &Tensor<2>) -> Tensor<2> {
    let d = left.dims()[1];
    assert_eq!([left.dims(), right.dims()], [[pattern.rows(), d], [pattern.width(), d]]);
    let Some((mut call, left)) = Call::start(left) else {
        return portable::entry_dots(pattern, left, right);
    };
    let (kernels, right, pattern) = (call.kernels, call.input(right), pattern.clone());
    let dots = kernels.entry_dots(&pattern, &left, &right, [pattern.entries(), 1].into());
    call.finish(dots, move |grad, wanted| {
        let matrix = Sparse::new(&pattern, Some(grad));
        [
            wanted[0].then(|| kernels.propagate(&matrix, &right)),
            wanted[1].then(|| kernels.propagate_back(&matrix, &left, right.shape())),
            None,
        ]
    })
}

/// `y[i] = x[rows[i]]`.
pub fn gather(x: &Tensor<2>, rows: &[u32]) -> Tensor<2> {
    propagate(&Pattern::uniform(rows.to_vec(), 1, x.dims()[0]), None, x)
}

/// `y[i] = scale[i] · x[i]`, with `scale`: [n, 1].
pub fn scale_rows(x: &Tensor<2>, scale: &Tensor<2>) -> Tensor<2> {
    propagate(&Pattern::identity(x.dims()[0]), Some(scale), x)
}

/// `left[i] · right[i]`: [n, d], [n, d] → [n, 1].
pub fn row_dots(left: &Tensor<2>, right: &Tensor<2>) -> Tensor<2> {
    entry_dots(&Pattern::identity(left.dims()[0]), left, right)
}

/// `Sᵀ A S` for each graph: [n, c] → [G · c, c].
///
/// `slots` is [`Pattern::blocks`] of each graph's nodes and its c clusters. A is the identity, or
/// has ones at `edges`, which must be symmetric and stay within each graph.
pub fn quadratic_form(slots: &Pattern, s: &Tensor<2>, edges: Option<&Pattern>) -> Tensor<2> {
    let [n, c] = s.dims();
    assert_eq!([n, n * c], [slots.rows(), slots.entries()], "s needs a number per slot");
    let Some((call, s)) = Call::start_on_host(s) else {
        let spread = edges.map_or_else(|| s.clone(), |edges| propagate(edges, None, s));
        return propagate_back(slots, Some(s), &spread);
    };
    let (kernels, matrix) = (call.kernels, Sparse::new(slots, Some(s.clone())));
    let spread = edges.map_or(s.clone(), |edges| kernels.propagate(&Sparse::new(edges, None), &s));
    let form = kernels.propagate_back(&matrix, &spread, [slots.width(), c].into());
    call.finish(form, move |grad, _| {
        // By symmetry dS = A S (G + Gᵀ), which is one product instead of three.
        let both = grad.like(crate::cpu::plus_transposes(&grad.floats(), c), grad.shape());
        [Some(kernels.entry_dots(&matrix.pattern, &spread, &both, s.shape())), None, None]
    })
}

/// `y[i] = x[i] · weights[group[i]]`: [n, d], [groups, d, e] → [n, e].
pub fn grouped_product(x: &Tensor<2>, weights: &Tensor<3>, group: &[u32]) -> Tensor<2> {
    // Row i is a sum of its group's d rows of weights, weighted by x[i].
    let [groups, d, _] = weights.dims();
    let mut columns = Vec::with_capacity(group.len() * d);
    for &g in group {
        columns.extend(g * d as u32..(g + 1) * d as u32);
    }
    weigh_rows(&Pattern::uniform(columns, d, groups * d), Some(x), weights, false)
}
