//! Reductions over each row of a pattern.

use burn::tensor::Tensor;

use crate::autodiff::Call;
use crate::cpu::segment as cpu;
use crate::device::upload;
use crate::pattern::Pattern;
use crate::portable;
use crate::sparse::{gather, propagate};

/// The sum of the rows of `x` that each row of the pattern lists: [width, d] → [rows, d].
pub fn segment_sum(pattern: &Pattern, x: &Tensor<2>) -> Tensor<2> {
    propagate(pattern, None, x)
}

/// As [`segment_sum`], but the mean. An empty row gives zeros.
pub fn segment_mean(pattern: &Pattern, x: &Tensor<2>) -> Tensor<2> {
    let mut shares = vec![0.0; pattern.entries()];
    for span in (0..pattern.rows()).map(|row| pattern.span(row)) {
        shares[span.clone()].fill(1.0 / span.len() as f32);
    }
    let shares = (!shares.is_empty()).then(|| upload(&[pattern], [shares], &x.device()));
    propagate(pattern, shares.as_ref().map(|[shares]| shares), x)
}

/// The column maxima over each row's entries: [entries, d] → [rows, d].
///
/// An empty row gives zeros. Equal maxima share the gradient, so node order does not matter.
pub fn segment_max(pattern: &Pattern, x: &Tensor<2>) -> Tensor<2> {
    assert_eq!(x.dims()[0], pattern.entries(), "x needs a row per entry");
    let Some((call, x)) = Call::start(x) else { return portable::segment_max(pattern, x) };
    let (kernels, pattern) = (call.kernels, pattern.clone());
    let maxima = kernels.max(&pattern, &x);
    call.finish(maxima.clone(), move |grad, _| {
        [Some(kernels.max_gradient(&pattern, &x, &maxima, &grad)), None, None]
    })
}

/// As [`segment_max`], over the rows of `x` that each row lists: [width, d] → [rows, d].
pub fn neighbourhood_max(pattern: &Pattern, x: &Tensor<2>) -> Tensor<2> {
    let [rows, d] = x.dims();
    assert_eq!(rows, pattern.width(), "x needs a row per column");
    let Some((call, x)) = Call::start_on_host(x) else {
        return segment_max(pattern, &gather(x, pattern.columns()));
    };
    let maxima = cpu::maxima(pattern, Some(pattern.columns()), &x.floats(), d);
    let (maxima, pattern) = (x.like(maxima, [pattern.rows(), d]), pattern.clone());
    call.finish(maxima.clone(), move |grad, _| {
        let [a, b, c] = [&x, &maxima, &grad].map(|array| array.floats());
        let dx = cpu::maxima_gradient(&pattern, Some(pattern.columns()), [&a, &b, &c], d);
        [Some(x.like(dx, x.shape())), None, None]
    })
}

/// The softmax over each row's entries. `scores` holds one number per entry, in any shape.
pub fn segment_softmax(pattern: &Pattern, scores: &Tensor<2>) -> Tensor<2> {
    assert_eq!(scores.shape().num_elements(), pattern.entries(), "one score per entry");
    let Some((call, scores)) = Call::start(scores) else {
        return portable::segment_softmax(pattern, scores);
    };
    let (kernels, pattern) = (call.kernels, pattern.clone());
    let shares = kernels.softmax(&pattern, &scores);
    call.finish(shares.clone(), move |grad, _| {
        [Some(kernels.softmax_gradient(&pattern, &shares, &grad)), None, None]
    })
}
