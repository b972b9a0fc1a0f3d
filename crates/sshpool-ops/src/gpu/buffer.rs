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

use crate::Pattern;
use crate::array::Array;

/// Threads to a cube, and the most cubes that one dimension of a launch may have.
const THREADS: usize = 64;
const MOST_CUBES: usize = 65_535;

pub(crate) fn holds(array: &Array) -> bool {
    matches!(array.0.kind, Kind::Cube(_)) && array.0.dtype() == DType::F32
}

/// A run of four-byte numbers.
#[derive(Clone, Debug)]
pub struct Buffer {
    handle: Handle,
    length: usize,
}

impl Buffer {
    pub fn of(array: &Array) -> Self {
        let tensor = into_contiguous(tensor(array).clone());
        Self { length: tensor.shape().num_elements(), handle: tensor.handle }
    }

    pub fn bind(&self) -> BufferArg {
        // SAFETY: every constructor pairs the handle with the count of numbers that it holds.
        unsafe { BufferArg::from_raw_parts(self.handle.clone(), self.length) }
    }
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
        Buffer { handle: self.client().empty(4 * length), length }
    }

    pub fn upload(&self, list: &[u32]) -> Buffer {
        let handle = self.client().create_from_slice(bytemuck::cast_slice(list));
        Buffer { handle, length: list.len() }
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
