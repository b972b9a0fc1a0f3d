//! What a caller can do for a device that works apart from the host.
#![allow(deprecated, reason = "Burn marks libtorch as deprecated")]

use burn::tensor::{Device, Tensor};

use crate::array::column;
use crate::pattern::Pattern;

/// Whether a device has memory of its own, so that each launch, upload and read-back has a price.
pub fn is_gpu(device: &Device) -> bool {
    match device.clone().without_autodiff().as_dispatch() {
        #[cfg(feature = "gpu")]
        burn::backend::DispatchDevice::Cube(_) => true,
        #[cfg(feature = "tch")]
        burn::backend::DispatchDevice::LibTorch(device) => {
            *device != burn::backend::LibTorchDevice::Cpu
        }
        _ => false,
    }
}

/// Makes a [`column()`] of each list. On a GPU they and the patterns go up in one buffer, where each
/// would otherwise make its own trip when it is first used.
pub fn upload<const N: usize>(
    patterns: &[&Pattern],
    columns: [Vec<f32>; N],
    device: &Device,
) -> [Tensor<2>; N] {
    #[cfg(feature = "gpu")]
    if let Some(arrays) = crate::gpu::upload(patterns, &columns, device) {
        return std::array::from_fn(|at| arrays[at].clone().into_tensor());
    }
    let _ = patterns;
    columns.map(|values| column(values, device))
}
