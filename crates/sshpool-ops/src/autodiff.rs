//! Joins a kernel and its hand-written backward pass to Burn's autodiff graph.
#![allow(deprecated, reason = "Burn marks ndarray as deprecated")]

use std::fmt;

use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::NoCheckpointing};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::{
    Autodiff, Backend, BackendTensor, DispatchAutodiffContext, DispatchKindConversion,
    DispatchTensor, DispatchTensorKind as Kind,
};
use burn::tensor::{GradientCheckpointingStrategy, Tensor};

use crate::array::Array;
use crate::kernels::{Kernels, tuned_for};

/// Every operation has room for three inputs, so that one node type serves them all.
const INPUTS: usize = 3;

type GradientFn = dyn FnOnce(Array, [bool; INPUTS]) -> [Option<Array>; INPUTS] + Send;

/// One operation on tuned kernels: takes its inputs out of autodiff, and puts its output back.
pub(crate) struct Call {
    pub kernels: &'static dyn Kernels,
    /// The inputs that a gradient has to reach.
    parents: [Option<DispatchTensor>; INPUTS],
    taken: usize,
    under_autodiff: bool,
}

impl Call {
    /// Starts with the first input; `None` where the portable version has to run instead.
    pub fn start<const D: usize>(first: &Tensor<D>) -> Option<(Self, Array)> {
        let array = Array::new(first.clone());
        let mut call = Self {
            kernels: tuned_for(&array)?,
            parents: [None, None, None],
            taken: 0,
            under_autodiff: false,
        };
        call.note(Some(first));
        Some((call, array))
    }

    /// As [`Call::start`], for operations that only the CPU kernels fuse.
    pub fn start_on_host<const D: usize>(first: &Tensor<D>) -> Option<(Self, Array)> {
        Self::start(first).filter(|(_, array)| array.is_on_host())
    }

    pub fn input<const D: usize>(&mut self, tensor: &Tensor<D>) -> Array {
        self.note(Some(tensor));
        Array::new(tensor.clone())
    }

    pub fn optional<const D: usize>(&mut self, tensor: Option<&Tensor<D>>) -> Option<Array> {
        self.note(tensor);
        tensor.map(|tensor| Array::new(tensor.clone()))
    }

    fn note<const D: usize>(&mut self, tensor: Option<&Tensor<D>>) {
        if let Some(tensor) = tensor.filter(|tensor| tensor.is_autodiff()) {
            self.under_autodiff = true;
            self.parents[self.taken] = tensor.is_tracked().then(|| tensor.clone().into_dispatch());
        }
        self.taken += 1;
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
        let output = output.into_tensor();
        if self.under_autodiff { output.autodiff() } else { output }
    }

    fn track(self, output: Array, gradients: Box<GradientFn>) -> DispatchTensor {
        let wanted = self.parents.each_ref().map(Option::is_some);
        let pullback = Pullback { gradients, wanted };
        match output.0.kind {
            #[cfg(feature = "flex")]
            Kind::Flex(_) => pullback.join::<burn::backend::Flex>(self.parents, output),
            #[cfg(feature = "ndarray")]
            Kind::NdArray(_) => pullback.join::<burn::backend::NdArray>(self.parents, output),
            #[cfg(feature = "gpu")]
            Kind::Cube(_) => pullback.join::<burn::backend::Cube>(self.parents, output),
            _ => unreachable!("only backends with tuned kernels start a call"),
        }
    }
}

struct Pullback {
    gradients: Box<GradientFn>,
    wanted: [bool; INPUTS],
}

impl Pullback {
    fn join<B: Backend>(
        self,
        parents: [Option<DispatchTensor>; INPUTS],
        output: Array,
    ) -> DispatchTensor
    where
        DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
    {
        // The node keeps its own state, so it suits whichever checkpointing its inputs use.
        let mut context = DispatchAutodiffContext::Disabled;
        let parents = parents.map(|parent| {
            let mut parent = parent?;
            context = parent.autodiff;
            parent.autodiff =
                DispatchAutodiffContext::Enabled(GradientCheckpointingStrategy::Disabled);
            Some(primitive::<Autodiff<B>>(parent))
        });
        // An input that wants no gradient is stood in for by one that does.
        let stand_in = parents.iter().flatten().next().expect("a tracked input");
        let nodes = parents.each_ref().map(|parent| parent.as_ref().unwrap_or(stand_in).node());
        let tracked = Backward::<B, INPUTS>::prepare::<NoCheckpointing>(self, nodes)
            .compute_bound()
            .stateless(primitive::<B>(output.0));
        DispatchTensor { autodiff: context, ..dispatch::<Autodiff<B>>(tracked) }
    }
}

impl fmt::Debug for Pullback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pullback")
    }
}

impl<B: Backend> Backward<B, INPUTS> for Pullback
where
    DispatchTensor: DispatchKindConversion<B>,
{
    type State = ();

    fn backward(self, ops: Ops<(), INPUTS>, grads: &mut Gradients, _: &mut Checkpointer) {
        let grad = Array(dispatch::<B>(grads.consume::<B>(&ops.node)));
        let gradients = (self.gradients)(grad, self.wanted);
        for ((parent, grad), wanted) in ops.parents.into_iter().zip(gradients).zip(self.wanted) {
            if let (Some(parent), Some(grad), true) = (parent, grad, wanted) {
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
