//! The networks against their oracles, their worked values and the cases that break other tools.
//!
//! One binary, so that wgpu compiles its shaders once.

mod contraction;
mod edge_weights;
mod every_model;
mod every_pool;
mod golden;
mod module;
mod oracles;
mod pool_oracles;
mod settings;
mod support;
mod worked;
