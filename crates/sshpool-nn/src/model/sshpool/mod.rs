//! The SSHPool classifier, and the controls that each take one thing away from it.

mod controls;
mod network;
mod parts;

pub use controls::{
    BlindSettings, NoAttentionSettings, NoPoolSettings, RandomPoolSettings, SshPoolSettings,
};
pub use parts::{BackboneSettings, LevelSettings, SelectSettings};
