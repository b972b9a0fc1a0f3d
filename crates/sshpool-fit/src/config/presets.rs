//! The configs that are compiled into the binary.

use crate::{Error, Result};

macro_rules! presets {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../configs/", $name, ".toml")))),*]
    };
}

/// Each preset's name and text. Its first line is a comment that says what it is for.
pub const PRESETS: &[(&str, &str)] = presets!(
    "default",
    "default-1",
    "paper",
    "table2",
    "depth",
    "smoothing",
    "readings",
    "controls",
    "rivals",
    "contraction",
    "best",
    "poolers",
    "far",
    "ablation"
);

/// The TOML text of a preset.
pub fn preset(name: &str) -> Result<&'static str> {
    let found = PRESETS.iter().find(|(known, _)| *known == name);
    found.map(|(_, text)| *text).ok_or_else(|| {
        let names: Vec<_> = PRESETS.iter().map(|(name, _)| *name).collect();
        Error::Settings(format!(
            "there is no preset `{name}`; the presets are {}",
            names.join(", ")
        ))
    })
}
