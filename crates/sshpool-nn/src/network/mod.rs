//! What training and prediction need of a network, and one type that holds any of them.

mod any;
mod columns;
mod relay;
mod seam;

pub use any::AnyNetwork;
pub(crate) use columns::WithGraphColumns;
pub use seam::{Network, Output};
