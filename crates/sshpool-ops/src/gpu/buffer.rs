//! Device memory as the kernels bind it.
#![allow(unsafe_code, reason = "CubeCL binds a bare buffer only through an unsafe constructor")]

use std::sync::{Mutex, OnceLock};

use burn::backend::{BackendTensor, DispatchTensorKind as Kind, TensorMetadata};
use burn::tensor::{DType, Shape};
use burn_cubecl::CubeDevice;
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;
use cubecl::server::Handle;

use crate::array::Array;
use crate::pattern::Pattern;

/// Threads to a cube, and the most cubes that one dimension of a launch may have.
const THREADS: usize = 64;
const MOST_CUBES: usize = 65_535;

pub(crate) fn holds(array: &Array) -> bool {
    matches!(array.0.kind, Kind::Cube(_)) && array.0.dtype() == DType::F32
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
        Kind::Cube(BackendTensor::Float(tensor)) => tensor,
        _ => panic!("all inputs must be on one backend"),
    }
}

/// The device of an array.
pub struct Place<'a>(&'a CubeTensor);

impl<'a> Place<'a> {
    pub fn of(array: &'a Array) -> Self {
        Self(tensor(array))
    }

    pub fn client(&self) -> &Client {
        &self.0.client
    }

    /// The grid of a launch with at least this many threads.
    pub fn grid(&self, threads: usize) -> (CubeCount, CubeDim) {
        crate::testing::count_launch();
        let cubes = threads.div_ceil(THREADS).max(1);
        let lines = cubes.div_ceil(MOST_CUBES);
        let count = CubeCount::Static(cubes.div_ceil(lines) as u32, lines as u32, 1);
        (count, CubeDim::new_1d(THREADS as u32))
    }

    pub fn empty(&self, length: usize) -> Buffer {
        Buffer::new(self.client().empty(bytes_for(length)), length)
    }

    pub fn upload(&self, list: &[u32]) -> Buffer {
        let handle = self.client().create_from_slice(bytemuck::cast_slice(list));
        Buffer::new(handle, list.len())
    }

    pub fn read(&self, buffer: Buffer) -> Vec<u32> {
        crate::testing::count_read_back();
        let bytes = self.client().read_one_unchecked(buffer.handle);
        let words = bytes.as_chunks().0.iter().take(buffer.length);
        words.map(|word| u32::from_ne_bytes(*word)).collect()
    }

    pub fn array(&self, buffer: Buffer, shape: impl Into<Shape>) -> Array {
        let (client, device, shape) = (self.client().clone(), self.0.device.clone(), shape.into());
        assert_eq!(shape.num_elements(), buffer.length);
        let tensor = CubeTensor::new_contiguous(client, device, shape, buffer.handle, DType::F32);
        Array::from_kind(Kind::Cube(BackendTensor::Float(tensor)))
    }
}

/// A list of indices on the device that last used it.
#[derive(Debug, Default)]
pub struct Upload(Mutex<Option<(CubeDevice, Buffer)>>);

impl Upload {
    pub fn bind(&self, place: &Place, list: &[u32]) -> BufferArg {
        let mut copy = self.0.lock().expect("an upload does not panic");
        copy.take_if(|(device, _)| *device != place.0.device);
        copy.get_or_insert_with(|| (place.0.device.clone(), place.upload(list))).1.bind()
    }
}

/// What the GPU kernels derive from a pattern, each made when first needed.
#[derive(Debug, Default)]
pub(crate) struct Uploads {
    pub(super) offsets: Upload,
    pub(super) columns: Upload,
    pub(super) entry_rows: Upload,
    pub(super) transposed: OnceLock<(Pattern, Vec<u32>)>,
    pub(super) order: Upload,
}

impl Uploads {
    pub(super) fn of(pattern: &Pattern) -> &Self {
        pattern.cache()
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
    fn narrower_numbers_are_never_bound() {
        for mut array in arrays() {
            if let Kind::Cube(BackendTensor::Float(tensor)) = &mut array.0.kind {
                tensor.dtype = DType::F16;
            }
            assert_panics("32-bit floats", || Buffer::of(&array));
        }
    }
}
