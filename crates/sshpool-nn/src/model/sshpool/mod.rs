//! The SSHPool classifier, and the controls that each take one thing away from it.

mod controls;
mod network;
mod parts;

pub use controls::{
    BlindSettings, NoAttentionSettings, NoPoolSettings, RandomPoolSettings, SshPoolSettings,
};
pub(crate) use parts::idle_keys;
pub use parts::{BackboneSettings, LevelSettings, SelectSettings};
