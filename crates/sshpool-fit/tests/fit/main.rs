//! The library as a program uses it.

mod burn_parts;
mod caps;
mod checkpoints;
mod confidence;
mod ensembles;
mod errors;
mod every_predictor;
mod observers;
mod reasons;
mod support;
mod traffic;
