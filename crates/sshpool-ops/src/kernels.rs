//! What a backend must offer for the hand-written backward passes to run on it.

use burn::tensor::Shape;

use crate::activation::Activation;
use crate::adam_step::AdamStep;
use crate::array::Array;
use crate::pattern::Pattern;

/// The matrix P with a pattern's entries and their weights, or else ones.
pub(crate) struct Sparse {
    pub pattern: Pattern,
    pub weights: Option<Array>,
    /// P is that matrix, which is square, plus I.
    pub plus_identity: bool,
}

impl Sparse {
    pub fn new(pattern: &Pattern, weights: Option<Array>) -> Self {
        Self { pattern: pattern.clone(), weights, plus_identity: false }
    }
}

/// A `shape` is that of the result, which a gradient shares with its input.
pub(crate) trait Kernels: Sync {
    /// P x
    fn propagate(&self, matrix: &Sparse, x: &Array) -> Array;

    /// Pᵀ x
    fn propagate_back(&self, matrix: &Sparse, x: &Array, shape: Shape) -> Array;

    /// left\[row\] · right\[column\] for each entry.
    fn entry_dots(&self, pattern: &Pattern, left: &Array, right: &Array, shape: Shape) -> Array;

    fn softmax(&self, pattern: &Pattern, scores: &Array) -> Array;

    fn softmax_gradient(&self, pattern: &Pattern, output: &Array, grad: &Array) -> Array;

    fn max(&self, segments: &Pattern, x: &Array) -> Array;

    fn max_gradient(&self, segments: &Pattern, x: &Array, output: &Array, grad: &Array) -> Array;

    fn activate(&self, x: &Array, bias: Option<&Array>, activation: Activation) -> Array;

    fn activate_gradient(&self, output: &Array, grad: Array, activation: Activation) -> Array;

    fn linear(&self, x: &Array, w: &Array, bias: Option<&Array>, activation: Activation) -> Array;

    /// The gradients of x, w and the bias, where wanted, given the layer's `[x, w, output]`.
    fn linear_gradient(
        &self,
        layer: [&Array; 3],
        grad: Array,
        activation: Activation,
        wanted: [bool; 3],
    ) -> [Option<Array>; 3];

    fn column_sums(&self, x: &Array) -> Array;

    /// a x + b y
    fn blend(&self, factors: [f32; 2], x: &Array, y: &Array) -> Array;

    /// `number` has one element.
    fn times_number(&self, x: &Array, number: &Array) -> Array;

    /// The columns' means above their variances: [2, d].
    fn moments(&self, x: &Array) -> Array;

    /// `columns` are the moments, the scale and the shift. What is negative is then times `slope`.
    fn batch_norm(&self, x: &Array, columns: &[Array; 3], slope: f32) -> Array;

    /// The gradients of x, the scale and the shift, where the moments are those of x.
    fn batch_norm_gradient(
        &self,
        x: &Array,
        columns: &[Array; 3],
        slope: f32,
        grad: Array,
    ) -> [Array; 3];

    fn layer_norm(&self, x: &Array, scale: &Array, shift: &Array) -> Array;

    /// The gradients of x, the scale and the shift.
    fn layer_norm_gradient(&self, x: &Array, scale: &Array, grad: &Array) -> [Array; 3];

    /// The loss, and its gradient by the logits.
    fn cross_entropy(&self, logits: &Array, targets: &[f32]) -> [Array; 2];

    /// The column of the largest entry in each row of x w, and a column of ones.
    fn select(&self, x: &Array, w: &Array) -> (Vec<u32>, Array);

    /// The gradients of x and w, given that of each row's chosen softmax probability.
    fn select_gradient(&self, x: &Array, w: &Array, chosen: &[u32], grad: &Array) -> [Array; 2];

    /// The new weights. `moments` is [2, weights], and starts as `None`.
    fn adam(&self, step: &AdamStep, w: &Array, grad: &Array, moments: &mut Option<Array>) -> Array;
}
