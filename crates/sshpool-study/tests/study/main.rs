//! Whole studies, with a made-up trainer.

mod fake;
mod reports;
mod selection;
mod storage;
