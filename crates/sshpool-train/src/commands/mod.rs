//! One file for each command.

pub mod backends;
pub mod convert;
pub mod cv;
pub mod explain;
pub mod inspect;
pub mod predict;
pub mod preset;
pub mod report;
pub mod train;
