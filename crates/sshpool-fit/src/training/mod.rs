//! A network's epochs, on Burn's `SupervisedTraining`.

mod checkpoint;
mod choice;
mod loader;
mod loss;
mod members;
mod optimiser;
mod quiet;
mod snapshot;
mod step;
mod strategy;
mod trainer;

pub(crate) use checkpoint::CheckpointFile;
pub(crate) use members::{Finished, Roll};
pub use step::StepOutput;
pub(crate) use strategy::{Course, check_finite};
pub(crate) use trainer::{Hooks, Trainer};
