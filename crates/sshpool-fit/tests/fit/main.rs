//! The library as a program uses it.

mod burn_parts;
mod errors;
mod every_predictor;
mod observers;
mod support;
