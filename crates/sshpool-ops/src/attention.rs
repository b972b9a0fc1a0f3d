//! Dot-product attention, over any pattern or within each graph.

use burn::tensor::Tensor;

use crate::array::Array;
use crate::autodiff::Call;
use crate::cpu::attention as cpu;
use crate::cpu::summary::Summary;
use crate::pattern::Pattern;
use crate::segment::segment_softmax;
use crate::sparse::{entry_dots, gather, propagate};

/// Attention weights: for each row, the softmax of its query's products with its columns' keys.
///
/// Shapes are those of [`entry_dots`]. [`propagate`] then mixes the values.
pub fn attend(pattern: &Pattern, queries: &Tensor<2>, keys: &Tensor<2>) -> Tensor<2> {
    segment_softmax(pattern, &entry_dots(pattern, queries, keys))
}

/// `y[r] = Σ s[e] · x[column(e)]` over row r's entries, where s is [`attend`] times `gate[column(e)]`.
///
/// `x`: [members.width(), d], `queries`: [members.rows(), d], `gate`: [members.width(), 1].
/// Also returns s, through which no gradient passes: [entries, 1].
pub fn summarise(
    members: &Pattern,
    x: &Tensor<2>,
    queries: &Tensor<2>,
    gate: Option<&Tensor<2>>,
) -> (Tensor<2>, Tensor<2>) {
    let d = x.dims()[1];
    assert_eq!([x.dims(), queries.dims()], [[members.width(), d], [members.rows(), d]]);
    assert!(gate.is_none_or(|gate| gate.dims() == [members.width(), 1]), "one gate per row of x");
    let Some((mut call, x)) = Call::start_on_host(x) else {
        let shares = attend(members, queries, x);
        let shares =
            gate.iter().fold(shares, |shares, gate| shares * gather(gate, members.columns()));
        return (propagate(members, Some(&shares), x), shares.without_autodiff());
    };
    let (queries, gate) = (call.input(queries), call.optional(gate));
    let summary = Summary::new(
        members,
        [&x.floats(), &queries.floats()],
        gate.as_ref().map(Array::floats).as_deref(),
        d,
    );
    let shares = x.like(summary.weights.clone(), [members.entries(), 1]).into_tensor();
    let sums =
        call.finish(x.like(summary.sums(&x.floats(), d), queries.shape()), move |grad, _| {
            let ([a, b, c], gates) =
                ([&x, &queries, &grad].map(Array::floats), gate.as_ref().map(Array::floats));
            let [dx, d_queries, d_gate] = summary.gradients([&a, &b, &c], gates.as_deref(), d);
            let d_gate = gate.as_ref().map(|gate| x.like(d_gate, gate.shape()));
            [Some(x.like(dx, x.shape())), Some(x.like(d_queries, queries.shape())), d_gate]
        });
    (sums, shares)
}

/// `softmax(Q Xᵀ) X` within each graph: [q, d], [n, d] → [q, d].
///
/// Both patterns are [`Pattern::segments`] with a row for each graph: its queries, and its nodes.
/// The tuned kernels work on each graph's dense block, and never list its pairs.
pub fn attend_within(
    [asking, answering]: [&Pattern; 2],
    queries: &Tensor<2>,
    nodes: &Tensor<2>,
) -> Tensor<2> {
    let d = queries.dims()[1];
    assert_eq!(asking.rows(), answering.rows(), "both patterns need a row per graph");
    assert_eq!([queries.dims(), nodes.dims()], [[asking.entries(), d], [answering.entries(), d]]);
    let Some((mut call, queries)) = Call::start_on_host(queries) else {
        let pairs = Pattern::blocks(asking, answering);
        return propagate(&pairs, Some(&attend(&pairs, queries, nodes)), nodes);
    };
    let (nodes, graphs) = (call.input(nodes), [asking.clone(), answering.clone()]);
    let (mixed, shares) = cpu::forward(&graphs, &queries.floats(), &nodes.floats(), d);
    call.finish(queries.like(mixed, queries.shape()), move |grad, _| {
        let [q, x, g] = [&queries, &nodes, &grad].map(|array| array.floats());
        let [dq, dx] = cpu::gradients(&graphs, [&q, &x, &g], &shares, d);
        [Some(grad.like(dq, queries.shape())), Some(grad.like(dx, nodes.shape())), None]
    })
}
