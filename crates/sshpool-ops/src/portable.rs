//! Every operation in Burn's stock operations, differentiated by Burn.
//!
//! These are the oracle for the tuned kernels and run on any other backend. On libtorch they are
//! its native `index_select` and `index_add`.

use burn::tensor::activation::{leaky_relu, log_softmax, relu, softmax};
use burn::tensor::{Device, IndexingUpdateOp, Int, Tensor, TensorData};

use crate::activation::Activation;
use crate::adam_step::{self as adam, AdamStep};
use crate::array::{constant, values};
use crate::floors::EPSILON;
use crate::pattern::Pattern;

fn indices(list: &[u32], device: &Device) -> Tensor<1, Int> {
    let list: Vec<i64> = list.iter().map(|&index| index.into()).collect();
    let shape = [list.len()];
    crate::traffic::count_upload();
    Tensor::from_data(TensorData::new(list, shape), device)
}

fn take(x: &Tensor<2>, rows: &[u32]) -> Tensor<2> {
    x.clone().select(0, indices(rows, &x.device()))
}

fn add_into(count: usize, rows: &[u32], x: Tensor<2>) -> Tensor<2> {
    let device = x.device();
    let zeros = Tensor::zeros([count, x.dims()[1]], &device);
    zeros.select_assign(0, indices(rows, &device), x, IndexingUpdateOp::Add)
}

fn weighted(messages: Tensor<2>, weights: Option<&Tensor<2>>) -> Tensor<2> {
    match weights {
        Some(weights) => messages * weights.clone().reshape([-1, 1]),
        None => messages,
    }
}

pub fn propagate(pattern: &Pattern, weights: Option<&Tensor<2>>, x: &Tensor<2>) -> Tensor<2> {
    add_into(pattern.rows(), pattern.entry_rows(), weighted(take(x, pattern.columns()), weights))
}

pub fn propagate_back(pattern: &Pattern, weights: Option<&Tensor<2>>, x: &Tensor<2>) -> Tensor<2> {
    add_into(pattern.width(), pattern.columns(), weighted(take(x, pattern.entry_rows()), weights))
}

pub fn entry_dots(pattern: &Pattern, left: &Tensor<2>, right: &Tensor<2>) -> Tensor<2> {
    (take(left, pattern.entry_rows()) * take(right, pattern.columns())).sum_dim(1)
}

/// Each entry's row's column maxima, as a constant.
fn maxima_by_entry(pattern: &Pattern, x: &Tensor<2>) -> Tensor<2> {
    let (x, rows) = (x.clone().without_autodiff(), pattern.entry_rows());
    let (device, shape) = (x.device(), [pattern.rows(), x.dims()[1]]);
    let lowest = Tensor::full(shape, f32::MIN, &device);
    take(&lowest.select_assign(0, indices(rows, &device), x, IndexingUpdateOp::Max), rows)
}

pub fn segment_max(pattern: &Pattern, x: &Tensor<2>) -> Tensor<2> {
    let is_top = x.clone().without_autodiff().equal(maxima_by_entry(pattern, x)).float();
    let total = |x| add_into(pattern.rows(), pattern.entry_rows(), x);
    total(x.clone() * is_top.clone()) / total(is_top).clamp_min(1.0)
}

pub fn segment_softmax(pattern: &Pattern, scores: &Tensor<2>) -> Tensor<2> {
    let flat = scores.clone().reshape([pattern.entries(), 1]);
    let powers = (flat.clone() - maxima_by_entry(pattern, &flat)).exp();
    let totals = add_into(pattern.rows(), pattern.entry_rows(), powers.clone());
    (powers / take(&totals, pattern.entry_rows())).reshape(scores.dims())
}

pub fn activate(x: &Tensor<2>, bias: Option<&Tensor<1>>, activation: Activation) -> Tensor<2> {
    let x = bias.map_or_else(|| x.clone(), |bias| x.clone() + bias.clone().unsqueeze());
    match activation {
        Activation::Identity => x,
        Activation::Relu => relu(x),
        Activation::LeakyRelu(slope) => leaky_relu(x, slope.into()),
        Activation::Tanh => x.tanh(),
    }
}

/// Each row's cluster, and its gate.
pub fn select(x: &Tensor<2>, weight: &Tensor<2>) -> (Vec<u32>, Tensor<2>) {
    let logits = x.clone().matmul(weight.clone());
    let chosen = logits.clone().argmax(1);
    let cluster = values(&chosen.clone().float()).into_iter().map(|c| c as u32).collect();
    let probability = softmax(logits, 1).gather(1, chosen);
    (cluster, probability.clone() - probability.detach() + 1.0)
}

pub fn moments(x: &Tensor<2>) -> Tensor<2> {
    let mean = x.clone().mean_dim(0);
    let variance = (x.clone() - mean.clone()).square().mean_dim(0);
    Tensor::cat(vec![mean, variance], 0)
}

pub fn batch_norm(
    x: &Tensor<2>,
    moments: &Tensor<2>,
    scale: &Tensor<1>,
    shift: &Tensor<1>,
    activation: Activation,
) -> Tensor<2> {
    let [mean, variance] = [0, 1].map(|row| moments.clone().narrow(0, row, 1));
    let factor = scale.clone().unsqueeze() / (variance + EPSILON).sqrt();
    activate(&((x.clone() - mean) * factor), Some(shift), activation)
}

pub fn layer_norm(x: &Tensor<2>, scale: &Tensor<1>, shift: &Tensor<1>) -> Tensor<2> {
    let centred = x.clone() - x.clone().mean_dim(1);
    let deviation = (centred.clone().square().mean_dim(1) + EPSILON).sqrt();
    centred / deviation * scale.clone().unsqueeze() + shift.clone().unsqueeze()
}

pub fn cross_entropy(logits: &Tensor<2>, targets: &[f32]) -> Tensor<1> {
    let targets = constant(targets.to_vec(), logits.dims(), &logits.device());
    -(log_softmax(logits.clone(), 1) * targets).sum()
}

pub fn adam<const D: usize>(
    step: &AdamStep,
    weights: Tensor<D>,
    grad: Tensor<D>,
    moments: Option<Tensor<2>>,
) -> (Tensor<D>, Tensor<2>) {
    let (shape, count) = (weights.shape(), weights.shape().num_elements());
    let moments = moments.unwrap_or_else(|| Tensor::zeros([2, count], &weights.device()));
    let grad = grad.reshape([1, count]);
    let mean = moments.clone().narrow(0, 0, 1) * adam::BETA_1 + grad.clone() * (1.0 - adam::BETA_1);
    let square = moments.narrow(0, 1, 1) * adam::BETA_2 + grad.square() * (1.0 - adam::BETA_2);
    let spread = (square.clone() * step.variance_correction).sqrt() + adam::EPSILON;
    let change = (mean.clone() * step.rate / spread).reshape(shape);
    let moments = Tensor::cat(vec![mean, square], 0);
    let negligible = moments.clone().abs().lower_elem(adam::NEGLIGIBLE);
    (weights * step.keep - change, moments.mask_fill(negligible, 0.0))
}
