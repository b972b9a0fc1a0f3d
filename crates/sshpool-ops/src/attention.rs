//! Dot-product attention, over any pattern or within each graph.

use burn::tensor::Tensor;

use crate::autodiff::Call;
use crate::cpu::attention as cpu;
use crate::pattern::Pattern;
use crate::segment::segment_softmax;
use crate::sparse::{entry_dots, propagate};

/// Attention weights: for each row, the softmax of its query's products with its columns' keys.
///
/// Shapes are those of [`entry_dots`]. [`propagate`] then mixes the values.
pub fn attend(pattern: &Pattern, queries: &Tensor<2>, keys: &Tensor<2>) -> Tensor<2> {
    segment_softmax(pattern, &entry_dots(pattern, queries, keys))
}

/// `softmax(Q Xᵀ) X` within each graph: [q, d], [n, d] → [q, d].
///
/// Both patterns are [`Pattern::segments`] with a row for each graph: its queries, and its nodes.
/// The CPU works on each graph's dense block; a GPU on the entries of [`Pattern::blocks`].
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
