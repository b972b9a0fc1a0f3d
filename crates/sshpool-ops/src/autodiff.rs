//! Joins a kernel and its hand-written backward pass to Burn's autodiff graph.
#![allow(deprecated, reason = "Burn marks ndarray as deprecated")]

use std::fmt;

use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::NoCheckpointing};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops};
use burn::backend::{
    Autodiff, Backend, BackendTensor, DispatchAutodiffContext, DispatchKindConversion,
    DispatchTensor, DispatchTensorKind as Kind,
};
use burn::tensor::Tensor;

use crate::array::Array;
use crate::kernels::Kernels;
use crate::tuned::tuned_for;

/// The most inputs that an operation has.
const INPUTS: usize = 3;

type GradientFn = dyn FnOnce(Array, [bool; INPUTS]) -> [Option<Array>; INPUTS] + Send;

/// One operation on tuned kernels: takes its inputs out of autodiff, and puts its output back.
pub(crate) struct Call {
    pub kernels: &'static dyn Kernels,
    /// The first input, which chose the kernels.
    first: Array,
    /// The nodes of the inputs that a gradient has to reach.
    parents: [Option<NodeGuard>; INPUTS],
    taken: usize,
    context: DispatchAutodiffContext,
}

impl Call {
    /// Starts with the first input; `None` where the portable version has to run instead.
    pub fn start<const D: usize>(first: &Tensor<D>) -> Option<(Self, Array)> {
        let first = first.clone().into_dispatch();
        let context = first.autodiff;
        let (array, node) = unwrapped(first);
        let kernels = tuned_for(&array)?;
        let parents = [node, None, None];
        Some((Self { kernels, first: array.clone(), parents, taken: 1, context }, array))
    }

    /// As [`Call::start`], for operations that only the CPU kernels fuse.
    pub fn start_on_host<const D: usize>(first: &Tensor<D>) -> Option<(Self, Array)> {
        Self::start(first).filter(|(_, array)| array.is_on_host())
    }

    /// A further input, which must have the device and element type of the first.
    pub fn input<const D: usize>(&mut self, tensor: &Tensor<D>) -> Array {
        let tensor = tensor.clone().into_dispatch();
        if tensor.autodiff != DispatchAutodiffContext::Disabled {
            self.context = tensor.autodiff;
        }
        let (array, node) = unwrapped(tensor);
        array.assert_goes_with(&self.first);
        self.parents[self.taken] = node;
        self.taken += 1;
        array
    }

    /// An optional input, which must be the last.
    pub fn optional<const D: usize>(&mut self, tensor: Option<&Tensor<D>>) -> Option<Array> {
        tensor.map(|tensor| self.input(tensor))
    }

    /// Whether a gradient has to reach the input at this position.
    pub fn is_wanted(&self, input: usize) -> bool {
        self.parents[input].is_some()
    }

    /// `gradients` maps the output's gradient to those of the inputs that it is told are wanted.
    pub fn finish<const D: usize>(
        self,
        output: Array,
        gradients: impl FnOnce(Array, [bool; INPUTS]) -> [Option<Array>; INPUTS] + Send + 'static,
    ) -> Tensor<D> {
        if self.parents.iter().any(Option::is_some) {
            return Tensor::from_dispatch(self.track(output, Box::new(gradients)));
        }
        match self.context {
            DispatchAutodiffContext::Disabled => output.into_tensor(),
            DispatchAutodiffContext::Enabled(strategy) => {
                output.into_tensor().autodiff().with_gradient_checkpointing_strategy(strategy)
            }
        }
    }

    fn track(self, output: Array, gradients: Box<GradientFn>) -> DispatchTensor {
        let pullback = Pullback { gradients, wanted: self.parents.each_ref().map(Option::is_some) };
        let tracked = match output.0.kind {
            #[cfg(feature = "flex")]
            Kind::Flex(_) => pullback.join::<burn::backend::Flex>(self.parents, output),
            #[cfg(feature = "ndarray")]
            Kind::NdArray(_) => pullback.join::<burn::backend::NdArray>(self.parents, output),
            #[cfg(feature = "gpu")]
            Kind::Cube(_) => pullback.join::<burn::backend::Cube>(self.parents, output),
            _ => unreachable!("only backends with tuned kernels start a call"),
        };
        // The node keeps its own state, so it suits whichever checkpointing its inputs use.
        DispatchTensor { autodiff: self.context, ..tracked }
    }
}

/// A tensor's numbers, and its node if a gradient has to reach it.
fn unwrapped(tensor: DispatchTensor) -> (Array, Option<NodeGuard>) {
    macro_rules! parts {
        ($backend:ident, $tensor:ident) => {{
            let is_tracked = $tensor.is_tracked();
            let (numbers, node) = $tensor.into_parts();
            (Kind::$backend(BackendTensor::Float(numbers)), is_tracked.then_some(node))
        }};
    }
    let (kind, node) = match tensor.kind {
        Kind::Autodiff(inner) => match *inner {
            #[cfg(feature = "flex")]
            Kind::Flex(BackendTensor::Autodiff(tensor)) => parts!(Flex, tensor),
            #[cfg(feature = "ndarray")]
            Kind::NdArray(BackendTensor::Autodiff(tensor)) => parts!(NdArray, tensor),
            #[cfg(feature = "gpu")]
            Kind::Cube(BackendTensor::Autodiff(tensor)) => parts!(Cube, tensor),
            untuned => (untuned, None),
        },
        plain => (plain, None),
    };
    (Array::from_kind(kind), node)
}

/// One node type for every operation.
struct Pullback {
    gradients: Box<GradientFn>,
    wanted: [bool; INPUTS],
}

impl Pullback {
    fn join<B: Backend>(self, parents: [Option<NodeGuard>; INPUTS], output: Array) -> DispatchTensor
    where
        DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
    {
        let mut parents = parents.into_iter().flatten();
        match [parents.next(), parents.next(), parents.next()] {
            [Some(a), Some(b), Some(c)] => self.node::<B, 3>([a, b, c], output),
            [Some(a), Some(b), _] => self.node::<B, 2>([a, b], output),
            [a, ..] => self.node::<B, 1>([a.expect("a tracked input")], output),
        }
    }

    fn node<B: Backend, const N: usize>(
        self,
        parents: [NodeGuard; N],
        output: Array,
    ) -> DispatchTensor
    where
        DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
    {
        let node = Backward::<B, N>::prepare::<NoCheckpointing>(self, parents).compute_bound();
        dispatch::<Autodiff<B>>(node.stateless(primitive::<B>(output.0)))
    }
}

impl fmt::Debug for Pullback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pullback")
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for Pullback
where
    DispatchTensor: DispatchKindConversion<B>,
{
    type State = ();

    fn backward(self, ops: Ops<(), N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let grad = Array(dispatch::<B>(grads.consume::<B>(&ops.node)));
        let gradients = (self.gradients)(grad, self.wanted).into_iter().zip(self.wanted);
        for (parent, (grad, _)) in
            ops.parents.into_iter().zip(gradients.filter(|(_, wanted)| *wanted))
        {
            if let Some((parent, grad)) = parent.zip(grad) {
                grads.register::<B>(parent.id, primitive::<B>(grad.0));
            }
        }
    }
}

fn primitive<B: Backend>(tensor: DispatchTensor) -> B::FloatTensorPrimitive
where
    DispatchTensor: DispatchKindConversion<B>,
{
    DispatchTensor::try_into_backend(tensor).expect("all inputs are on one backend").float()
}

fn dispatch<B: Backend>(primitive: B::FloatTensorPrimitive) -> DispatchTensor
where
    DispatchTensor: DispatchKindConversion<B>,
{
    DispatchTensor::from_backend(BackendTensor::Float(primitive))
}
