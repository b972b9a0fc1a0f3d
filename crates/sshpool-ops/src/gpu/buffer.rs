//! Device memory as the kernels bind it.
#![allow(unsafe_code, reason = "CubeCL binds a bare buffer only through an unsafe constructor")]

use std::any::Any;

use burn::backend::{BackendTensor, DispatchDevice, DispatchTensorKind as Kind, TensorMetadata};
use burn::tensor::{DType, Device, Shape};
use burn_cubecl::CubeDevice;
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;
use cubecl::server::Handle;

use super::team::THREADS;
use crate::array::Array;
use crate::{fault, traffic};

/// The most cubes that one dimension of a launch may have.
const MOST_CUBES: usize = 65_535;

/// With Burn's `fusion` on, its tensors are of another type, and the portable operations run.
fn is_unfused() -> bool {
    type Primitive = <burn::backend::Cube as burn::backend::BackendTypes>::FloatTensorPrimitive;
    std::any::TypeId::of::<Primitive>() == std::any::TypeId::of::<CubeTensor>()
}

pub(crate) fn holds(array: &Array) -> bool {
    matches!(array.0.kind, Kind::Cube(_)) && array.0.dtype() == DType::F32 && is_unfused()
}

/// A run of four-byte numbers. Only [`Buffer::new`] makes one.
#[derive(Clone, Debug)]
pub struct Buffer {
    handle: Handle,
    length: usize,
}

impl Buffer {
    fn new(handle: Handle, length: usize) -> Self {
        assert!(
            bytes_for(length) as u64 <= handle.size_in_used(),
            "a buffer is shorter than its numbers"
        );
        Self { handle, length }
    }

    pub fn of(array: &Array) -> Self {
        assert_eq!(array.0.dtype(), DType::F32, "the GPU kernels read 32-bit floats");
        let tensor = into_contiguous(tensor(array).clone());
        let length = tensor.shape().num_elements();
        Self::new(tensor.handle, length)
    }

    pub fn bind(&self) -> BufferArg {
        // SAFETY: `new` checked that the handle holds this many four-byte numbers, and a shader
        // checks each index against that count.
        unsafe { BufferArg::from_raw_parts(self.handle.clone(), self.length) }
    }
}

/// Shaders count in 32 bits.
fn bytes_for(length: usize) -> usize {
    let bytes = length.checked_mul(4).filter(|_| u32::try_from(length).is_ok());
    bytes.expect("a buffer has fewer than 2³² numbers")
}

fn tensor(array: &Array) -> &CubeTensor {
    match &array.0.kind {
        Kind::Cube(BackendTensor::Float(tensor)) => {
            (tensor as &dyn Any).downcast_ref().expect("`holds` has ruled fusion out")
        }
        _ => panic!("all inputs must be on one backend"),
    }
}

/// A device that the kernels can run on.
pub struct Place {
    pub client: Client,
    pub device: CubeDevice,
}

impl Place {
    pub fn of(array: &Array) -> Self {
        let CubeTensor { client, device, .. } = tensor(array);
        Self { client: client.clone(), device: device.clone() }
    }

    pub fn on(device: &Device) -> Option<Self> {
        match device.clone().without_autodiff().as_dispatch() {
            DispatchDevice::Cube(cube)
                if is_unfused() && DType::from(device.settings().float_dtype) == DType::F32 =>
            {
                Some(Self { client: cube.client(), device: cube.clone() })
            }
            _ => None,
        }
    }

    /// The grid of a launch with at least this many cubes.
    pub fn grid(&self, cubes: usize) -> (CubeCount, CubeDim) {
        let lines = cubes.div_ceil(MOST_CUBES).max(1);
        let count = CubeCount::Static(cubes.div_ceil(lines).max(1) as u32, lines as u32, 1);
        (count, CubeDim::new_1d(THREADS as u32))
    }

    /// The most numbers in one buffer.
    fn capacity(&self) -> usize {
        (self.client.properties().memory.max_page_size / 4).min(u32::MAX.into()) as usize
    }

    fn check_size(&self, length: usize) {
        if length > self.capacity() {
            let [needed, most] = [length, self.capacity()].map(|numbers| numbers.div_ceil(250_000));
            fault::too_large(format!(
                "a step needs a buffer of {needed} MB, and this device allows {most} MB in one"
            ));
        }
    }

    pub fn empty(&self, length: usize) -> Buffer {
        self.check_size(length);
        Buffer::new(self.client.empty(bytes_for(length)), length)
    }

    /// Copies lists to the device, in as few buffers as its limit allows: nearly always one.
    pub fn upload(&self, lists: &[&[u32]]) -> Vec<Buffer> {
        // Each starts where a binding may, and none can be empty.
        let alignment = (self.client.properties().memory.alignment as usize / 4).max(1);
        let room = |list: &[u32]| list.len().max(1).next_multiple_of(alignment);
        let total: usize = lists.iter().map(|list| room(list)).sum();
        if lists.len() > 1 && total > self.capacity() {
            let (first, second) = lists.split_at(lists.len() / 2);
            return [self.upload(first), self.upload(second)].concat();
        }
        self.check_size(total);
        let (mut words, mut spans) = (Vec::with_capacity(total), Vec::new());
        for list in lists {
            let start = words.len();
            words.extend_from_slice(list);
            words.resize(start + room(list), 0);
            spans.push(start..start + list.len().max(1));
        }
        traffic::count_upload();
        let whole = self.client.create(cubecl::bytes::Bytes::from_elems(words));
        let part = |span: std::ops::Range<usize>| {
            let [before, after] =
                [span.start, total - span.end].map(|count| bytes_for(count) as u64);
            Buffer::new(whole.clone().offset_start(before).offset_end(after), span.len())
        };
        spans.into_iter().map(part).collect()
    }

    pub fn upload_floats(&self, values: &[f32]) -> Buffer {
        self.upload(&[bytemuck::cast_slice(values)]).remove(0)
    }

    pub fn read(&self, buffer: Buffer) -> Vec<u32> {
        traffic::count_read_back();
        let bytes =
            self.client.read_one(buffer.handle).unwrap_or_else(|cause| fault::failed(cause));
        let words = bytes.as_chunks().0.iter().take(buffer.length);
        words.map(|word| u32::from_ne_bytes(*word)).collect()
    }

    pub fn array(&self, buffer: Buffer, shape: impl Into<Shape>) -> Array {
        let (client, device, shape) = (self.client.clone(), self.device.clone(), shape.into());
        assert_eq!(shape.num_elements(), buffer.length);
        let tensor = CubeTensor::new_contiguous(client, device, shape, buffer.handle, DType::F32);
        let tensor = (Box::new(tensor) as Box<dyn Any>).downcast();
        Array::from_kind(Kind::Cube(BackendTensor::Float(*tensor.expect("a place has no fusion"))))
    }
}

/// One test for each condition that the `unsafe` block relies on.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::array::column;
    use crate::testing::{assert_panics, devices};

    /// Two numbers on each GPU.
    fn arrays() -> impl Iterator<Item = Array> {
        devices().iter().map(|(_, device)| Array::new(column(vec![0.0; 2], device))).filter(holds)
    }

    #[test]
    fn a_handle_must_hold_its_numbers() {
        for array in arrays() {
            let handle = Buffer::of(&array).handle;
            assert_panics("shorter than its numbers", || Buffer::new(handle, 1 << 20));
        }
    }

    #[test]
    fn a_length_whose_bytes_wrap_around_is_refused() {
        assert_panics("fewer than 2³²", || bytes_for(usize::MAX / 4 + 1));
    }

    #[test]
    fn a_buffer_past_the_devices_limit_is_a_fault_that_says_what_to_lower() {
        for place in arrays().map(|array| Place::of(&array)) {
            let fault =
                crate::catch_device_fault(|| place.empty(place.capacity() + 1)).unwrap_err();
            assert!(fault.to_string().contains("lower train.batch_nodes"), "{fault}");
        }
    }

    #[test]
    fn narrower_numbers_are_never_bound() {
        for mut array in arrays() {
            if let Kind::Cube(BackendTensor::Float(tensor)) = &mut array.0.kind {
                tensor.dtype = DType::F16;
            }
            assert_panics("32-bit floats", || Buffer::of(&array));
        }
    }
}
