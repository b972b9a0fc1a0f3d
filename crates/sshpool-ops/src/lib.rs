//! Differentiable sparse operations on Burn tensors.
//!
//! Topology stays on the host, as a [`Pattern`]; numbers stay on the device. Each operation runs
//! on tuned kernels where this crate was built with the tensor's backend (features `flex`,
//! `ndarray`, `wgpu` and `cuda`), and on Burn's stock operations anywhere else.
//!
//! Operations panic when shapes disagree, as Burn's own do.
#![warn(missing_docs)]
#![cfg_attr(
    not(any(feature = "flex", feature = "ndarray")),
    allow(unused, unreachable_code, reason = "no backend uses the CPU kernels")
)]

mod adam;
mod array;
mod attention;
mod autodiff;
mod cpu;
mod dense;
#[cfg(feature = "gpu")]
mod gpu;
mod kernels;
mod loss;
mod norm;
mod pattern;
mod portable;
mod segment;
mod select;
mod sparse;
#[doc(hidden)]
pub mod testing;
#[cfg(test)]
mod tests;

#[doc(hidden)]
pub use adam::{AdamStep, adam};
pub use array::{column, constant, values};
pub use attention::{attend, attend_within};
pub use dense::{Activation, activate, linear};
pub use loss::cross_entropy;
pub use norm::{batch_norm, batch_norm_with, layer_norm, unit_rows};
pub use pattern::Pattern;
pub use segment::{neighbourhood_max, segment_max, segment_mean, segment_softmax, segment_sum};
pub use select::{Selection, select};
pub use sparse::{
    entry_dots, gather, grouped_product, propagate, propagate_back, propagate_with_self,
    quadratic_form, row_dots, scale_rows,
};
