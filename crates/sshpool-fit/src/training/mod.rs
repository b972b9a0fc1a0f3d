//! A network's epochs, on Burn's `SupervisedTraining`.

mod choice;
mod loader;
mod optimiser;
mod quiet;
mod step;
mod strategy;
mod trainer;

pub use step::StepOutput;
pub(crate) use strategy::{Course, check_finite};
pub(crate) use trainer::{Hooks, Trainer};
