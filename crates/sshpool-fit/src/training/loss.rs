//! Each [`Loss`] as a tensor.

use burn::tensor::Tensor;
use burn::tensor::activation::log_sigmoid;
use sshpool_data::Loss;
use sshpool_ops::{constant, cross_entropy};

/// The sum over all graphs: [graphs, outputs] → \[1\]. `rows` has a `Task::loss_row` for each.
pub fn total(loss: Loss, outputs: &Tensor<2>, rows: &[f32]) -> Tensor<1> {
    let [graphs, width] = outputs.dims();
    // A row's first half has the values wanted, and its second their weights.
    let half = |which: usize| {
        let numbers = rows.chunks(width).skip(which).step_by(2).flatten().copied().collect();
        constant(numbers, [graphs, width], &outputs.device())
    };
    let (x, error) = (outputs.clone(), || outputs.clone() - half(0));
    let each = match loss {
        Loss::CrossEntropy => return cross_entropy(outputs, rows),
        Loss::BinaryCrossEntropy => x.clone() * (1.0 - half(0)) - log_sigmoid(x),
        Loss::Squared => error().square(),
        Loss::Absolute => error().abs(),
        Loss::Huber => {
            let (error, near) = (error(), error().clamp(-1.0, 1.0));
            near.clone() * (error - near / 2.0)
        }
    };
    (each * half(1)).sum()
}

#[test]
fn each_loss_has_its_value_and_its_gradient_and_skips_a_blank() {
    use sshpool_ops::{testing, values};

    // The outputs 0, 3 and 9 should be 1, 0 and anything, with the weights 1, 2 and 0.
    let (row, sigmoid) = ([1.0, 0.0, 0.0, 1.0, 2.0, 0.0], 1.0 / (1.0 + (-3f32).exp()));
    let cases = [
        (Loss::Squared, 19.0, [-2.0, 12.0, 0.0]),
        (Loss::Absolute, 7.0, [-1.0, 2.0, 0.0]),
        (Loss::Huber, 5.5, [-1.0, 2.0, 0.0]),
        (
            Loss::BinaryCrossEntropy,
            2f32.ln() - 2.0 * (1.0 - sigmoid).ln(),
            [-0.5, 2.0 * sigmoid, 0.0],
        ),
    ];
    for (name, device) in testing::devices() {
        for (loss, value, slopes) in cases {
            let device = device.clone().autodiff();
            let outputs = Tensor::from_floats([[0.0, 3.0, 9.0]], &device).require_grad();
            let found = total(loss, &outputs, &row);
            let gradient = values(&outputs.grad(&found.backward()).unwrap());
            let found = [values(&found), gradient].concat();
            let is_close =
                found.iter().zip([value].iter().chain(&slopes)).all(|(a, b)| (a - b).abs() < 1e-4);
            assert!(is_close, "{loss:?} on {name}: {found:?}");
        }
    }
}
