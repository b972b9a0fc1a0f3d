//! The networks against their oracles, their worked values and the cases that break other tools.
//!
//! One binary, so that wgpu compiles its shaders once.

mod every_model;
mod golden;
mod oracles;
mod support;
mod worked;
