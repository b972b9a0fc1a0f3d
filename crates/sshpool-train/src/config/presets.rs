//! The configs that are compiled into the binary.

macro_rules! presets {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../configs/", $name, ".toml")))),*]
    };
}

/// Each preset's name and text. Its first line is a comment that says what it is for.
pub const PRESETS: &[(&str, &str)] = presets!(
    "default",
    "paper",
    "table2",
    "depth",
    "smoothing",
    "readings",
    "controls",
    "rivals",
    "far",
    "ablation"
);

pub fn preset(name: &str) -> anyhow::Result<&'static str> {
    let found = PRESETS.iter().find(|(known, _)| *known == name);
    found.map(|(_, text)| *text).ok_or_else(|| {
        let names: Vec<_> = PRESETS.iter().map(|(name, _)| *name).collect();
        anyhow::anyhow!("there is no preset `{name}`; the presets are {}", names.join(", "))
    })
}
