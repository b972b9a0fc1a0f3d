//! From presets, a file and flags to the settings of one fit.

mod layer;
mod presets;
mod settings;
mod tables;
mod unread;

pub(crate) use layer::{Draws, dotted};
pub use presets::{PRESETS, preset};
pub use settings::{Change, Settings};
pub use tables::{Auto, Config, Epochs, Schedule, TrainConfig};
