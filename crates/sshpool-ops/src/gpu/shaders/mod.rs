//! CubeCL kernels. A thread or a team owns each number that it writes, so none needs an atomic.
//!
//! Sizes are run-time arguments: each kernel compiles once, whatever the batch.
#![allow(clippy::too_many_arguments, reason = "a kernel's arguments are its bindings")]
#![allow(clippy::needless_range_loop, reason = "kernels have no slice iterators")]

pub mod dense;
pub mod norm;
pub mod sparse;
