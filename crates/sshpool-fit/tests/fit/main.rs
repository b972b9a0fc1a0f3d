//! The library as a program uses it.

mod burn_parts;
mod caps;
mod checkpoints;
mod errors;
mod every_predictor;
mod observers;
mod support;
mod traffic;
