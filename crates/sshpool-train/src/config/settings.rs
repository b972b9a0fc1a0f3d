//! Presets, a config file and flags, as layers of which the last wins.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sshpool_data::{DataConfig, FeatureConfig};
use sshpool_nn::{Method, ModelConfig};
use sshpool_study::{Setting, StudySpec};

use super::{Config, TrainConfig, preset};
use crate::backend::Backend;

const LARGEST_FILE: u64 = 1 << 20;
const TABLES: [&str; 7] = ["study", "data", "features", "model", "train", "sugar", "wlsk"];

/// The keys of a config file. Reading one as this type finds unknown keys, with their line.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    preset: Option<String>,
    backend: Option<String>,
    study: StudySpec,
    data: DataConfig,
    features: FeatureConfig,
    model: ModelConfig,
    train: TrainConfig,
    models: BTreeMap<String, ForOneModel>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ForOneModel {
    features: FeatureConfig,
    model: ModelConfig,
    train: TrainConfig,
}

/// All that the user asked for.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Within each, `[models.NAME]` overrides the other tables for that model.
    layers: Vec<Value>,
    /// How many of the first layers are presets.
    presets: usize,
    methods: Vec<Method>,
}

impl Settings {
    /// A preset by name, or a file, which builds on `default` unless it names another `preset`.
    pub fn open(name: &str, methods: &[Method]) -> Result<Self> {
        let mut settings = Self { layers: Vec::new(), presets: 0, methods: methods.to_vec() };
        match preset(name) {
            Ok(text) => settings.add_toml(text, None)?,
            Err(unknown) if !Path::new(name).exists() => {
                bail!("{unknown}; nor is there such a file")
            }
            Err(_) => {
                let added = read(name).and_then(|text| settings.add_toml(&text, Some("default")));
                added.with_context(|| name.to_owned())?;
            }
        }
        Ok(settings)
    }

    /// `base` is what a user's file builds on by default; a preset has none.
    fn add_toml(&mut self, text: &str, base: Option<&str>) -> Result<()> {
        let file: File = toml::from_str(text)?;
        if let Some(base) = file.preset.as_deref().or(base) {
            self.add_toml(preset(base)?, None)?;
        }
        self.presets += usize::from(base.is_none());
        self.add(toml::from_str(text)?)
    }

    fn add(&mut self, mut layer: Value) -> Result<()> {
        check_shape("", &layer)?;
        let file = File::deserialize(&layer)?;
        file.backend.as_deref().map(str::parse::<Backend>).transpose()?;
        file.models.keys().try_for_each(|name| Method::find(&self.methods, name).map(drop))?;
        // One metric chooses both epochs and configs, whichever table names it.
        for [from, to] in [["study", "train"], ["train", "study"]] {
            if layer[to]["metric"].is_null() && !layer[from]["metric"].is_null() {
                layer[to]["metric"] = layer[from]["metric"].clone();
            }
        }
        self.layers.push(layer);
        Ok(())
    }

    /// Puts a saved model's config in place of the preset, beneath the user's file and flags.
    pub fn continue_from(&mut self, config: &Value) -> Result<()> {
        let config = Config::deserialize(config).context("the model's saved config is damaged")?;
        self.layers.insert(self.presets, json!(config));
        Ok(())
    }

    /// Applies `--set key=value`. A value that is no TOML is a string.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let context = || format!("--set {assignment}");
        let (key, text) =
            assignment.split_once('=').context("expected KEY=VALUE").with_context(context)?;
        let (key, text) = (key.trim(), text.trim());
        ensure!(key != "preset", "--config chooses the preset, not --set");
        let value = toml::de::ValueDeserializer::parse(text)
            .ok()
            .and_then(|toml| Value::deserialize(toml).ok());
        self.flag(key, Some(value.unwrap_or_else(|| text.into()))).with_context(context)
    }

    /// Sets a dotted key, if the flag was given.
    pub fn flag(&mut self, key: &str, value: Option<impl Serialize>) -> Result<()> {
        let Some(value) = value else { return Ok(()) };
        self.add(nested(key, json!(value))?)
    }

    pub fn backend(&self) -> Result<Backend> {
        let named = self.layers.iter().rev().find_map(|layer| layer["backend"].as_str());
        named.map_or_else(|| Ok(Backend::default()), str::parse)
    }

    pub fn study(&self) -> Result<StudySpec> {
        self.table("study")
    }

    pub fn data(&self) -> Result<DataConfig> {
        self.table("data")
    }

    fn table<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<T> {
        let mut table = json!({});
        self.layers
            .iter()
            .filter_map(|layer| layer.get(name))
            .for_each(|part| merge(&mut table, part));
        Ok(serde_json::from_value(table)?)
    }

    /// The config of one model, with one point of a grid on top.
    pub fn resolve(&self, model: &str, grid_point: &[Setting]) -> Result<(Method, Config)> {
        let method = Method::find(&self.methods, model)?;
        let mut merged = json!({ "data": {}, "features": {}, "model": {}, "train": {} });
        for layer in self.layers.iter().flat_map(|layer| [layer, &layer["models"][model]]) {
            for (name, table) in merged.as_object_mut().expect("made above") {
                layer.get(name).into_iter().for_each(|part| merge(table, part));
            }
        }
        for (key, value) in grid_point {
            ensure!(
                !key.starts_with("data"),
                "{key} cannot vary within a study: data is read once"
            );
            check_shape(key, value)?;
            merge(&mut merged, &nested(key, value.clone())?);
            Config::deserialize(&merged).with_context(|| format!("{key} = {value}"))?;
        }
        let mut config = Config::deserialize(&merged)?;
        config.model.validate()?;
        config.train.validate()?;
        config.features = method.features(&config.features, &config.model);
        Ok((method, config))
    }
}

fn read(path: &str) -> Result<String> {
    let (file, mut text) = (std::fs::File::open(path)?, String::new());
    DecodeReaderBytes::new(file).take(LARGEST_FILE + 1).read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= LARGEST_FILE, "a config is at most 1 MiB");
    Ok(text)
}

/// Finds what serde would let through or report without its key.
fn check_shape(key: &str, value: &Value) -> Result<()> {
    // JSON has no NaN or infinity, so they arrive as null.
    ensure!(!value.is_null(), "{key} must be a finite number");
    // serde reads a struct from a list too, which would then replace the whole table.
    let is_table = TABLES.contains(&key.rsplit('.').next().unwrap_or_default())
        && !key.starts_with("study.")
        || key.strip_prefix("models.").is_some_and(|name| !name.contains('.'));
    ensure!(!is_table || !value.is_array(), "{key} must be a table, not a list");
    let dot = if key.is_empty() { "" } else { "." };
    value.as_array().into_iter().flatten().try_for_each(|item| check_shape(key, item))?;
    value
        .as_object()
        .into_iter()
        .flatten()
        .try_for_each(|(name, inner)| check_shape(&format!("{key}{dot}{name}"), inner))
}

/// `a.b` and 1 as `{a: {b: 1}}`.
fn nested(key: &str, value: Value) -> Result<Value> {
    ensure!(key.split('.').count() <= 8, "the key has too many parts");
    Ok(key.rsplit('.').fold(value, |inner, part| json!({ part: inner })))
}

fn merge(into: &mut Value, from: &Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            from.iter()
                .for_each(|(key, value)| merge(into.entry(key).or_insert(Value::Null), value));
        }
        (into, from) => *into = from.clone(),
    }
}

#[cfg(test)]
mod tests {
    use sshpool_nn::METHODS;

    use super::*;
    use crate::config::PRESETS;

    #[test]
    fn every_preset_resolves_for_every_model() {
        for (name, _) in PRESETS {
            let settings = Settings::open(name, METHODS).unwrap();
            for method in METHODS {
                settings.resolve(method.name(), &[]).unwrap();
            }
        }
    }

    #[test]
    fn the_paper_preset_is_the_default_of_every_table() {
        let config = Settings::open("paper", METHODS).unwrap().resolve("sshpool", &[]).unwrap().1;
        assert_eq!(json!(config), json!(Config::default()));
    }

    #[test]
    fn a_flag_beats_a_models_own_setting_and_a_grid_beats_both() {
        let mut settings = Settings::open("paper", METHODS).unwrap();
        let layers = |settings: &Settings, grid: &[Setting]| {
            settings.resolve("gin", grid).unwrap().1.model.layers
        };
        assert_eq!(layers(&settings, &[]), 3);
        settings.assign("model.layers = 5").unwrap();
        assert_eq!(layers(&settings, &[]), 5);
        assert_eq!(layers(&settings, &[("model.layers".into(), 7.into())]), 7);
    }

    #[test]
    fn the_controls_share_the_settings_of_sshpool() {
        let settings = Settings::open("default", METHODS).unwrap();
        let config = |model| json!(settings.resolve(model, &[]).unwrap().1);
        assert_eq!(
            [config("no-pool"), config("random-pool")],
            [config("sshpool"), config("sshpool")]
        );
        assert_eq!(config("blind")["model"], config("sshpool")["model"]);
        assert_eq!(config("blind")["train"], config("sshpool")["train"]);
    }
}
