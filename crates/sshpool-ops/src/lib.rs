//! Differentiable sparse operations on Burn tensors.
//!
//! Topology stays on the host, as a [`Pattern`]; numbers stay on the device. Each operation runs
//! on tuned kernels where this crate was built with the tensor's backend (features `flex`,
//! `ndarray`, `wgpu` and `cuda`), and on Burn's stock operations anywhere else.
//!
//! ```
//! use sshpool_ops::{Pattern, column, propagate, values};
//!
//! # let device = sshpool_ops::testing::devices()[0].1.clone();
//! // On the path 0 - 1 - 2, each node sums its neighbours' numbers.
//! let path = Pattern::from_rows([vec![1], vec![0, 2], vec![1]], 3);
//! let x = column(vec![1.0, 10.0, 100.0], &device);
//! assert_eq!(values(&propagate(&path, None, &x)), [10.0, 101.0, 10.0]);
//! ```
//!
//! # Panics
//! Like Burn's own, every operation panics unless its inputs have the shapes that it states, one
//! device and one element type.
#![warn(missing_docs)]
#![cfg_attr(
    not(any(feature = "flex", feature = "ndarray")),
    allow(unused, unreachable_code, reason = "no backend uses the CPU kernels")
)]

mod activation;
mod adam;
mod adam_step;
mod array;
mod attention;
mod autodiff;
#[doc(hidden)]
pub mod check;
mod cpu;
mod dense;
mod device;
mod fault;
mod floors;
#[cfg(feature = "gpu")]
mod gpu;
mod kernels;
mod loss;
mod norm;
mod pattern;
mod portable;
mod recompute;
mod segment;
mod select;
mod simd;
mod sparse;
#[doc(hidden)]
pub mod testing;
#[cfg(test)]
mod tests;
mod threads;
#[doc(hidden)]
pub mod traffic;
mod tuned;

pub use activation::Activation;
#[doc(hidden)]
pub use adam::adam;
#[doc(hidden)]
pub use adam_step::AdamStep;
pub use array::{column, constant, values};
pub use attention::{attend, attend_within, summarise};
pub use dense::{activate, blend, linear};
pub use device::{is_gpu, upload};
pub use fault::{DeviceFault, catch_device_fault};
pub use loss::cross_entropy;
pub use norm::{batch_norm, batch_norm_with, layer_norm, unit_rows};
pub use pattern::Pattern;
pub use recompute::normalised_layers;
pub use segment::{neighbourhood_max, segment_max, segment_mean, segment_softmax, segment_sum};
pub use select::{Selection, select};
pub use sparse::{
    entry_dots, gather, grouped_product, propagate, propagate_back, propagate_with_self,
    quadratic_form, row_dots, scale_rows,
};
pub use threads::with_threads;
#[doc(hidden)]
pub use tuned::without_kernels;
