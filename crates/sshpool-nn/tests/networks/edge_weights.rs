//! Every convolution passes gradients to the weights of its edges.

use burn::tensor::{Device, Tensor};
use sshpool_nn::conv::{Gat, Gcn, Gin, SageBlock};
use sshpool_nn::{Edges, Init, Pass, SparseRows};
use sshpool_ops::Activation::Identity;
use sshpool_ops::testing::{assert_close, devices};
use sshpool_ops::{Pattern, column, constant, values};

use crate::support::noise;

type Convolution = Box<dyn Fn(&Tensor<2>, &Edges) -> Tensor<2>>;

/// A path of three nodes, the last with a loop, and a node alone.
fn pattern() -> Pattern {
    Pattern::from_rows([vec![1], vec![0, 2], vec![1, 2], vec![]], 4)
}

const WEIGHTS: [f32; 5] = [0.5, 0.5, 1.5, 1.5, 2.0];

fn convolutions(device: &Device) -> Vec<(&'static str, Convolution)> {
    let init = &mut Init::new(0, device);
    let (gcn, sage) = (Gcn::new(3, 3, init), SageBlock::new([3, 6, 3], init));
    let (gin, gine, gat) =
        (Gin::new(3, 0, init), Gin::new(3, 1, init), Gat::new([3, 3], 2, 0.0, init));
    let arcs = SparseRows {
        pattern: Pattern::uniform(vec![0; 5], 1, 1),
        values: column(noise(5, 1), device),
    };
    vec![
        ("gcn", Box::new(move |x, edges| gcn.then(x, edges, Identity))),
        ("sage", Box::new(move |x, edges| sage.forward(x, edges))),
        ("gin", Box::new(move |x, edges| gin.then(x, edges, None, Identity, &Pass::evaluation()))),
        (
            "gine",
            Box::new(move |x, edges| {
                gine.then(x, edges, Some(&arcs), Identity, &Pass::evaluation())
            }),
        ),
        ("gat", Box::new(move |x, edges| gat.over(x, edges, &mut Pass::evaluation()))),
    ]
}

fn loss(convolve: &Convolution, weights: Tensor<2>) -> Tensor<1> {
    let device = weights.device();
    let y =
        convolve(&constant(noise(12, 2), [4, 3], &device), &Edges::new(pattern(), Some(weights)));
    (constant(noise(y.shape().num_elements(), 3), y.dims(), &device) * y).sum()
}

#[test]
fn gradients_are_the_finite_differences() {
    const STEP: f32 = 2e-3;
    for (backend, device) in devices() {
        for (name, convolve) in convolutions(&device.clone().autodiff()) {
            let name = format!("{name} on {backend}");
            let nudged = |entry: usize, by: f32| {
                let mut weights = WEIGHTS.to_vec();
                weights[entry] += by;
                values(&loss(&convolve, column(weights, device)))[0]
            };
            let slope = |entry| (nudged(entry, STEP) - nudged(entry, -STEP)) / (2.0 * STEP);
            let expected: Vec<f32> = (0..WEIGHTS.len()).map(slope).collect();
            assert!(expected.iter().any(|slope| slope.abs() > 0.05), "{name}: {expected:?}");

            let weights = column(WEIGHTS.to_vec(), device).autodiff().require_grad();
            let loss = loss(&convolve, weights.clone());
            assert_close(&name, &values(&loss), &[nudged(0, 0.0)], 1e-5);
            assert_close(
                &name,
                &values(&weights.grad(&loss.backward()).expect(&name)),
                &expected,
                5e-3,
            );
        }
    }
}

#[test]
fn a_loop_of_weight_zero_counts_as_one_with_gradients_too() {
    let device = &devices()[0].1;
    let normalised = |weights| {
        values(&Edges::new(pattern(), Some(weights)).normalised_times(&column(noise(4, 0), device)))
    };
    let weights = || column(vec![0.5, 0.5, 1.5, 1.5, 0.0], device);
    assert_close(
        "rows",
        &normalised(weights().autodiff().require_grad()),
        &normalised(weights()),
        1e-6,
    );
}
