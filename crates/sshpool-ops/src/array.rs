//! Numbers on their way between the host, the kernels and Burn's tensors.
#![allow(deprecated, reason = "Burn marks ndarray as deprecated")]

use std::borrow::Cow;

#[cfg(any(feature = "flex", feature = "ndarray"))]
use burn::backend::BackendTensor;
#[cfg(feature = "flex")]
use burn::backend::flex::FlexTensor;
#[cfg(feature = "ndarray")]
use burn::backend::ndarray::NdArrayTensor;
use burn::backend::{
    DispatchAutodiffContext, DispatchDevice, DispatchTensor, DispatchTensorKind as Kind,
    TensorMetadata,
};
use burn::tensor::{DType, Device, Shape, Tensor, TensorData};

/// A tensor of fixed numbers, row by row. No gradient reaches it.
///
/// # Panics
/// Unless `shape` holds exactly as many numbers as `values`.
pub fn constant<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    let count = shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size));
    assert_eq!(count, Some(values.len()), "the shape {shape:?} needs a value for each place");
    let device = device.clone().without_autodiff();
    match device.as_dispatch() {
        #[cfg(feature = "flex")]
        DispatchDevice::Flex(_) => Array::flex(values, shape.into()).into_tensor(),
        #[cfg(feature = "ndarray")]
        DispatchDevice::NdArray(_) => Array::ndarray(values, shape.into()).into_tensor(),
        #[allow(unreachable_patterns)]
        _ => {
            #[cfg(feature = "gpu")]
            if let Some(array) = crate::gpu::constant(&values, shape.into(), &device) {
                return array.into_tensor();
            }
            crate::traffic::count_upload();
            Tensor::from_data(TensorData::new(values, shape), &device)
        }
    }
}

/// A [`constant`] of one column.
pub fn column(values: Vec<f32>, device: &Device) -> Tensor<2> {
    let rows = values.len();
    constant(values, [rows, 1], device)
}

/// A tensor's numbers, row by row. On a GPU this waits for the device, and is where its
/// faults come to light: see [`crate::catch_device_fault`].
pub fn values<const D: usize>(tensor: &Tensor<D>) -> Vec<f32> {
    let array = Array::new(tensor.clone());
    if array.is_on_host() {
        return array.floats().into_owned();
    }
    crate::traffic::count_read_back();
    tensor.try_to_vec_as().unwrap_or_else(|cause| crate::fault::failed(cause))
}

/// A float tensor of any rank, outside autodiff. Kernels see it as rows of its last dimension.
#[derive(Clone)]
pub(crate) struct Array(pub DispatchTensor);

impl Array {
    pub fn new<const D: usize>(tensor: Tensor<D>) -> Self {
        Self(tensor.without_autodiff().into_dispatch())
    }

    pub fn from_kind(kind: Kind) -> Self {
        Self(DispatchTensor { kind, autodiff: DispatchAutodiffContext::Disabled })
    }

    pub fn into_tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_dispatch(self.0)
    }

    pub fn shape(&self) -> Shape {
        self.0.shape()
    }

    /// Rows and width.
    pub fn dims(&self) -> [usize; 2] {
        let shape = self.shape();
        let (width, rest) = shape.split_last().expect("a tensor has a dimension");
        [rest.iter().product(), *width]
    }

    /// Kernels are chosen by an operation's first input, and take every other to be like it.
    pub fn assert_goes_with(&self, first: &Self) {
        assert_eq!(self.0.dtype(), first.0.dtype(), "all inputs must have one element type");
        assert!(self.0.device() == first.0.device(), "all inputs must be on one device");
    }

    pub fn is_on_host(&self) -> bool {
        let on_host = match self.0.kind {
            #[cfg(feature = "flex")]
            Kind::Flex(_) => true,
            #[cfg(feature = "ndarray")]
            Kind::NdArray(_) => true,
            #[allow(unreachable_patterns)]
            _ => false,
        };
        on_host && self.0.dtype() == DType::F32
    }

    /// The numbers of an array on the host; copied only when they are not in row order.
    pub fn floats(&self) -> Cow<'_, [f32]> {
        let in_order: Option<&[f32]> = match &self.0.kind {
            #[cfg(feature = "flex")]
            Kind::Flex(BackendTensor::Float(tensor)) => tensor.as_slice(),
            #[cfg(feature = "ndarray")]
            Kind::NdArray(BackendTensor::Float(NdArrayTensor::F32(array))) => {
                array.view().to_slice()
            }
            _ => None,
        };
        in_order.map_or_else(|| Cow::Owned(self.copy()), Cow::Borrowed)
    }

    fn copy(&self) -> Vec<f32> {
        let flat = Tensor::<1>::from_dispatch(self.0.clone()).into_dispatch();
        let data = burn::tensor::read_sync(
            <burn::backend::Dispatch as burn::backend::ops::FloatTensorOps<_>>::float_into_data(
                flat,
            ),
        );
        data.expect("host memory is readable").try_into_vec().expect("the array holds f32")
    }

    /// A host array whose [`Self::floats_mut`] are its own numbers in row order: itself if possible.
    pub fn into_writable(self) -> Self {
        let is_in_order = match &self.0.kind {
            #[cfg(feature = "flex")]
            Kind::Flex(BackendTensor::Float(tensor)) => tensor
                .as_slice::<f32>()
                .is_some_and(|own| own.len() == tensor.storage::<f32>().len()),
            _ => matches!(self.floats(), Cow::Borrowed(_)),
        };
        if is_in_order { self } else { self.like(self.floats().into_owned(), self.shape()) }
    }

    /// The numbers of an array that a kernel made; copied first if they are shared.
    pub fn floats_mut(&mut self) -> &mut [f32] {
        match &mut self.0.kind {
            #[cfg(feature = "flex")]
            Kind::Flex(BackendTensor::Float(tensor)) => tensor.storage_mut(),
            #[cfg(feature = "ndarray")]
            Kind::NdArray(BackendTensor::Float(NdArrayTensor::F32(array))) => {
                array.ensure_owned().as_slice_mut().expect("kernels write rows in order")
            }
            _ => unreachable!("only host arrays reach the CPU kernels"),
        }
    }

    /// A new array on the same host backend.
    pub fn like(&self, values: Vec<f32>, shape: impl Into<Shape>) -> Self {
        match self.0.kind {
            #[cfg(feature = "flex")]
            Kind::Flex(_) => Self::flex(values, shape.into()),
            #[cfg(feature = "ndarray")]
            Kind::NdArray(_) => Self::ndarray(values, shape.into()),
            #[allow(unreachable_patterns)]
            _ => unreachable!("only host arrays reach the CPU kernels"),
        }
    }

    #[cfg(feature = "flex")]
    fn flex(values: Vec<f32>, shape: Shape) -> Self {
        let data = TensorData::new(values, shape);
        Self::from_kind(Kind::Flex(BackendTensor::Float(FlexTensor::from_data(data))))
    }

    /// Not by way of `TensorData`, from which Burn would check every number again.
    #[cfg(feature = "ndarray")]
    fn ndarray(values: Vec<f32>, shape: Shape) -> Self {
        let array = ndarray::ArcArray::from_shape_vec(&shape[..], values);
        let tensor = NdArrayTensor::from(array.expect("a value for each place"));
        Self::from_kind(Kind::NdArray(BackendTensor::Float(tensor)))
    }
}
