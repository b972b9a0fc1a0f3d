//! Every operation on a device, forwards and backwards, against Burn's stock operations on another.
//! `backends --check` shows the result. Not a stable interface.

use burn::tensor::{Device, Tensor};

use crate::Activation::{LeakyRelu, Relu, Tanh};
use crate::*;

/// The degree of the hub, and the size of the graph that it is in.
const LARGE: usize = 70_000;
const WIDTH: usize = 5;
/// The largest difference that rounding explains, relative to the size of the results.
pub const TOLERANCE: f32 = 2e-3;

type Operation<'a> = dyn Fn(&[Tensor<2>]) -> Tensor<2> + 'a;

/// An operation, and the shapes of the inputs that it is tried on.
pub struct Case {
    /// The operation's name.
    pub name: &'static str,
    shapes: Vec<[usize; 2]>,
    run: Box<Operation<'static>>,
}

impl Case {
    /// The largest difference in the output or any gradient, relative to that one's largest number.
    /// It is NaN if they hold one.
    pub fn difference(&self, device: &Device, reference: &Device) -> f32 {
        let expected = without_kernels(|| evaluate(&self.run, &self.shapes, reference));
        let found = evaluate(&self.run, &self.shapes, device);
        let differences = found.iter().zip(&expected).flat_map(|(found, expected)| {
            let size = expected.iter().fold(f32::MIN_POSITIVE, |size, value| value.abs().max(size));
            found.iter().zip(expected).map(move |(a, b)| (a - b).abs() / size)
        });
        differences.max_by(f32::total_cmp).unwrap_or(f32::NAN)
    }
}

/// Numbers between −1 and 1 that depend on the seed alone.
pub(crate) fn noise(count: usize, seed: u64) -> Vec<f32> {
    let mut state = seed;
    let next = |_| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    (0..count).map(next).collect()
}

/// The output, then each input's gradient of a random weighting of it.
pub(crate) fn evaluate(
    operation: &Operation,
    shapes: &[[usize; 2]],
    device: &Device,
) -> Vec<Vec<f32>> {
    let input = |(seed, &[rows, d]): (u64, &[usize; 2])| {
        constant(noise(rows * d, seed), [rows, d], device).autodiff().require_grad()
    };
    let inputs: Vec<_> = (0..).zip(shapes).map(input).collect();
    let output = operation(&inputs);
    let probe = constant(noise(output.shape().num_elements(), 99), output.dims(), device);
    let grads = (output.clone() * probe).sum().backward();
    let grads = inputs.iter().map(|input| values(&input.grad(&grads).expect("a gradient")));
    std::iter::once(values(&output)).chain(grads).collect()
}

fn case(
    name: &'static str,
    shapes: &[[usize; 2]],
    run: impl Fn(&[Tensor<2>]) -> Tensor<2> + 'static,
) -> Case {
    Case { name, shapes: shapes.into(), run: Box::new(run) }
}

fn over(
    pattern: &Pattern,
    name: &'static str,
    shapes: &[[usize; 2]],
    run: fn(&Pattern, &[Tensor<2>]) -> Tensor<2>,
) -> Case {
    let pattern = pattern.clone();
    case(name, shapes, move |inputs| run(&pattern, inputs))
}

fn vector(row: &Tensor<2>) -> Tensor<1> {
    row.clone().flatten(0, 1)
}

/// Every operation. Each that sums has a sum of 70,000 terms.
pub fn cases() -> Vec<Case> {
    // A star, and one node alone.
    let spokes = |node| match node {
        0 => 1..LARGE as u32 + 1,
        _ => 0..u32::from(node <= LARGE),
    };
    let (nodes, d) = (LARGE + 2, WIDTH);
    let star = &Pattern::from_rows((0..nodes).map(spokes), nodes);
    let graphs = &Pattern::segments(vec![0, 2, nodes as u32]);
    let slots = &Pattern::blocks(graphs, &Pattern::segments(vec![0, d as u32, 2 * d as u32]));
    let ([x, by_entry, by_graph], row) = ([[nodes, d], [star.entries(), 1], [2, d]], [1, d]);
    vec![
        over(star, "propagate", &[x, by_entry], |p, t| propagate_with_self(p, Some(&t[1]), &t[0])),
        over(star, "propagate_back", &[x, by_entry], |p, t| propagate_back(p, Some(&t[1]), &t[0])),
        over(star, "entry_dots", &[x, x], |p, t| entry_dots(p, &t[0], &t[1])),
        over(star, "neighbourhood_max", &[x], |p, t| neighbourhood_max(p, &t[0])),
        over(graphs, "segment_softmax", &[[nodes, 1]], |p, t| {
            // Without the short row, whose shares would dwarf those of the long one.
            segment_softmax(p, &t[0]).narrow(0, 2, LARGE)
        }),
        over(graphs, "segment_max", &[x], |p, t| segment_max(p, &t[0])),
        over(graphs, "segment_mean", &[x], |p, t| segment_mean(p, &t[0])),
        over(graphs, "summarise", &[x, by_graph, [nodes, 1]], |p, t| {
            summarise(p, &t[0], &t[1], Some(&t[2])).0
        }),
        over(graphs, "attend_within", &[[3, d], x], |p, t| {
            attend_within([&Pattern::segments(vec![0, 1, 3]), p], &t[0], &t[1])
        }),
        over(slots, "quadratic_form", &[x], |p, t| quadratic_form(p, &t[0], None)),
        case("grouped_product", &[[3, d], [2 * d, d]], |t| {
            grouped_product(&t[0], &t[1].clone().reshape([2, WIDTH, WIDTH]), &[1, 0, 1])
        }),
        case("linear", &[x, [d, d], row], |t| linear(&t[0], &t[1], Some(&vector(&t[2])), Tanh)),
        case("activate", &[x, row], |t| activate(&t[0], Some(&vector(&t[1])), LeakyRelu(0.2))),
        case("blend", &[x, x], |t| blend([0.5, 1.0], &t[0], &t[1])),
        case("batch_norm", &[x, row, row], |t| {
            // Shifted away from the kink, where rounding would decide a gradient.
            batch_norm(
                &t[0],
                &vector(&t[1]),
                &(vector(&t[2]).sign() * 2.0 + vector(&t[2]) * 0.1),
                Relu,
            )
            .0
        }),
        case("layer_norm", &[x, row, row], |t| layer_norm(&t[0], &vector(&t[1]), &vector(&t[2]))),
        case("unit_rows", &[x], |t| unit_rows(&t[0])),
        case("select", &[[300, d], [d, 7]], |t| {
            let Selection { cluster, gate } = select(&t[0], &t[1]);
            column(cluster.iter().map(|&cluster| cluster as f32).collect(), &gate.device()) + gate
        }),
        case("cross_entropy", &[[300, d]], |t| {
            let targets = Vec::from_iter(noise(300 * WIDTH, 5).into_iter().map(f32::abs));
            cross_entropy(&t[0], &targets).unsqueeze()
        }),
        case("adam", &[[300, d]], |t| {
            let (weights, step) =
                (t[0].clone().without_autodiff(), |time| AdamStep::new(time, 0.1, 0.5));
            let (once, moments) = adam(&step(1), weights.clone(), weights.clone(), None);
            adam(&step(2), once.clone(), once, Some(moments)).0 * t[0].clone()
        }),
    ]
}
