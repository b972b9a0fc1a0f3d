//! What training and prediction need of a network, and one type that holds any of them.

mod any;
mod relay;
mod seam;

pub use any::AnyNetwork;
pub use seam::{Network, Output};
