//! Presets, a config file and flags, as layers of which the last wins.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sshpool_data::{DataConfig, Dataset, FeatureConfig, TaskKind};
use sshpool_nn::{Method, SelectKind};

use super::layer::{self, DataKind, Schema, StudyOfOneFit, check_shape, merge, nested};
use super::presets::preset;
use super::tables::Config;
use crate::error::require;
use crate::{Backend, Error, Result};

/// A dotted key and its value, such as `("train.learning_rate", 0.01)`.
pub type Change = (String, Value);

/// All that the user asked for, from which each method and data set gets its [`Config`].
///
/// ```
/// use sshpool_fit::{METHODS, Settings};
///
/// let mut settings = Settings::open("paper", METHODS)?;
/// settings.set("model.width", 64)?;
/// settings.set("datasets.DD.model.width", 128)?;
/// assert_eq!(settings.resolve("gin", &[])?.1.model.width, 64);
/// assert_eq!(settings.on("DD").resolve("gin", &[])?.1.model.width, 128);
/// # Ok::<(), sshpool_fit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Settings {
    /// Within each, `[kinds.NAME]`, `[models.NAME]` and `[datasets.NAME]` override in this order.
    layers: Vec<Value>,
    /// How many of the first layers are presets, and not the user's own.
    presets: usize,
    preset: String,
    dataset: Option<String>,
    /// Known once the data set is read.
    kinds: Vec<DataKind>,
    pub(super) task: Option<TaskKind>,
    methods: Vec<Method>,
    schema: Schema,
}

impl Settings {
    /// A preset by name, or a file, which builds on `default` unless it names another `preset`.
    ///
    /// Of `[study]` it may set `seed`, `fold_seed`, `splits` and `metric`.
    pub fn open(name_or_path: impl AsRef<Path>, methods: &[Method]) -> Result<Self> {
        Self::open_for_study::<StudyOfOneFit>(name_or_path, methods)
    }

    /// Like [`Self::open`], for `[study]` tables that are of the type `Study`.
    pub fn open_for_study<Study: Default + DeserializeOwned>(
        name_or_path: impl AsRef<Path>,
        methods: &[Method],
    ) -> Result<Self> {
        let (path, methods, schema) =
            (name_or_path.as_ref(), methods.to_vec(), Schema::of::<Study>());
        let mut settings = Self {
            layers: Vec::new(),
            presets: 0,
            preset: String::new(),
            dataset: None,
            kinds: Vec::new(),
            task: None,
            methods,
            schema,
        };
        match preset(&path.to_string_lossy()) {
            Ok(text) => {
                settings.add_toml(text, None)?;
                settings.preset = path.to_string_lossy().into();
            }
            Err(unknown) => {
                require!(Settings, path.exists(), "{unknown}; nor is there such a file");
                let added =
                    layer::read(path).and_then(|text| settings.add_toml(&text, Some("default")));
                added.map_err(|error| error.within(path.display()))?;
            }
        }
        Ok(settings)
    }

    /// `base` is what a user's file builds on by default; a preset has none.
    fn add_toml(&mut self, text: &str, base: Option<&str>) -> Result<()> {
        if let Some(base) = (self.schema.check_text)(text)?.as_deref().or(base) {
            self.add_toml(preset(base)?, None)?;
            self.preset = base.into();
        }
        let layer = toml::from_str(text).map_err(Error::settings)?;
        if base.is_some() {
            return self.add(layer);
        }
        // A preset may have settings for methods that this program leaves out.
        self.presets += 1;
        self.push(layer);
        Ok(())
    }

    fn add(&mut self, layer: Value) -> Result<()> {
        (self.schema.check)(&layer, &self.methods)?;
        self.push(layer);
        Ok(())
    }

    fn push(&mut self, mut layer: Value) {
        layer::share_metric(&mut layer);
        self.layers.push(layer);
    }

    /// Puts a saved model's config in place of the preset, beneath the user's file and flags.
    pub fn continue_from(&mut self, config: &Value) -> Result<()> {
        let config = Config::deserialize(config).map_err(|cause| {
            Error::settings(cause).within("the model's saved config is damaged")
        })?;
        // A saved config leaves out what is as it was in format 1.
        self.add_to_preset(values_of_format_1());
        self.add_to_preset(json!(config));
        Ok(())
    }

    /// Makes the preset what it was when folders had format 1, so that a study begun then goes on
    /// as it began. The user's file and flags still come first.
    pub fn as_in_format_1(&mut self) {
        self.add_to_preset(values_of_format_1());
        self.add_to_preset(json!({ "train": { "allow_slow": true } }));
    }

    /// Likewise for format 2, when `default` was what `default-1` is.
    pub fn as_in_format_2(&mut self) {
        self.add_to_preset(json!({ "model": values_of_format_1()["model"] }));
        self.as_in_format_3();
    }

    /// Likewise for format 3, when nothing was calibrated, and no setting followed a set's size.
    pub fn as_in_format_3(&mut self) {
        for preset in &mut self.layers[..self.presets] {
            if let Some(Value::Object(kinds)) = preset.get_mut("kinds") {
                kinds.remove(DataKind::ManyMultilabelMolecules.name());
            }
        }
        self.add_to_preset(json!({ "train": { "calibrate": false } }));
    }

    fn add_to_preset(&mut self, layer: Value) {
        self.layers.insert(self.presets, layer);
        self.presets += 1;
    }

    /// Applies `key=value`, as `--set` does. A value that is no TOML is a string.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let (key, text) =
            assignment.split_once('=').ok_or_else(|| Error::settings("expected KEY=VALUE"))?;
        let (key, text) = (key.trim(), text.trim());
        let value = toml::de::ValueDeserializer::parse(text)
            .ok()
            .and_then(|toml| Value::deserialize(toml).ok());
        self.set(key, value.unwrap_or_else(|| text.into()))
    }

    /// Sets a dotted key.
    pub fn set(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        require!(Settings, key != "preset", "--config chooses the preset, not --set");
        self.add(nested(key, serde_json::to_value(value).map_err(Error::settings)?)?)
    }

    /// These settings as they hold for the data set of this name, with its `[datasets.NAME]`.
    pub fn on(&self, dataset: &str) -> Self {
        Self { dataset: Some(dataset.into()), ..self.clone() }
    }

    /// Like [`Self::on`], also with each `[kinds.NAME]` that the data set is of, such as `molecules`.
    pub fn for_data(&self, dataset: &Dataset) -> Self {
        let (kinds, task) = (DataKind::all_of(dataset), Some(dataset.task_kind()));
        Self { kinds, task, ..self.on(dataset.name()) }
    }

    /// The methods that a name may stand for.
    pub fn methods(&self) -> &[Method] {
        &self.methods
    }

    /// The backend that they name, or else `cpu`.
    pub fn backend(&self) -> Result<Backend> {
        let named = self.layers.iter().rev().find_map(|layer| layer["backend"].as_str());
        named.map_or_else(|| Ok(Backend::default()), str::parse)
    }

    /// The `[study]` table.
    pub fn study<Study: DeserializeOwned>(&self) -> Result<Study> {
        Study::deserialize(self.table("study", None)).map_err(Error::settings)
    }

    /// The `[data]` table.
    pub fn data(&self) -> Result<DataConfig> {
        DataConfig::deserialize(self.table("data", None)).map_err(Error::settings)
    }

    /// The `[features]` table that is asked of a model, before its method has had its say.
    pub fn features(&self, model: &str) -> Result<FeatureConfig> {
        FeatureConfig::deserialize(self.table("features", Some(model))).map_err(Error::settings)
    }

    /// The name of the preset that they build on.
    pub fn preset(&self) -> &str {
        &self.preset
    }

    /// The config of one model, with some changes on top, such as a point of a grid.
    pub fn resolve(&self, model: &str, changes: &[Change]) -> Result<(Method, Config)> {
        let method = Method::find(&self.methods, model).map_err(Error::settings)?;
        let mut config = self.requested(model, changes)?;
        config.model.validate().map_err(Error::settings)?;
        config.train.validate()?;
        self.task.map_or(Ok(()), |task| config.train.check_metric(task))?;
        config.features = method.features(&config.features, &config.model);
        Ok((method, config))
    }

    /// The config before the method has had its say on features.
    pub(super) fn requested(&self, model: &str, changes: &[Change]) -> Result<Config> {
        let mut merged = json!({});
        for name in ["data", "features", "model", "train"] {
            merged[name] = self.table(name, Some(model));
        }
        let mut users_own =
            json!({ "model": self.table_of(&self.layers[self.presets..], "model", Some(model)) });
        for (key, value) in changes {
            require!(
                Settings,
                !key.starts_with("data"),
                "{key} cannot vary within a study: data is read once"
            );
            check_shape(key, value)?;
            merge(&mut merged, &nested(key, value.clone())?);
            merge(&mut users_own, &nested(key, value.clone())?);
            Config::deserialize(&merged)
                .map_err(|cause| Error::settings(cause).within(format!("{key} = {value}")))?;
        }
        // Whoever sets these two can only mean a projection, unless they say otherwise.
        let has_set = |key: &str| users_own["model"].get(key).is_some();
        if (has_set("clusters") || has_set("smoothing")) && !has_set("select") {
            merged["model"]["select"] = json!(SelectKind::Projection);
        }
        Config::deserialize(&merged).map_err(Error::settings)
    }

    /// These settings without the user's own.
    pub(super) fn presets_alone(&self) -> Self {
        Self { layers: self.layers[..self.presets].to_vec(), ..self.clone() }
    }

    /// The name of each `[datasets.NAME]`.
    pub(super) fn datasets_named(&self) -> impl Iterator<Item = &String> {
        self.layers.iter().flat_map(datasets_in).map(|(name, _)| name)
    }

    fn table(&self, name: &str, model: Option<&str>) -> Value {
        self.table_of(&self.layers, name, model)
    }

    fn table_of(&self, layers: &[Value], name: &str, model: Option<&str>) -> Value {
        let is_ours =
            |name: &str| self.dataset.as_ref().is_some_and(|ours| ours.eq_ignore_ascii_case(name));
        let mut table = json!({});
        for layer in layers {
            let for_model = model.map(|model| &layer["models"][model]);
            let for_dataset =
                datasets_in(layer).filter(|(name, _)| is_ours(name)).map(|(_, own)| own);
            let for_kinds = self.kinds.iter().map(|kind| &layer["kinds"][kind.name()]);
            let for_kinds = for_kinds.filter(|own| !model.is_some_and(|model| excepts(own, model)));
            for scope in [layer].into_iter().chain(for_kinds).chain(for_model).chain(for_dataset) {
                if let Some(part) = scope.get(name) {
                    merge(&mut table, part);
                }
            }
        }
        table
    }
}

impl Config {
    /// Its tables, for a file that gives this very config on top of any preset.
    pub fn in_full(&self) -> Value {
        let mut tables = values_of_format_1();
        merge(&mut tables, &json!(self));
        tables["data"]["skip_bad"] = self.data.skip_bad.into();
        tables
    }
}

/// The settings that came after format 1, with the values that do what was done before.
fn values_of_format_1() -> Value {
    json!({
        "data": { "reading": 1 },
        "model": { "select": "projection", "readout_dropout": 0.0 },
        "features": { "scaling": "standard", "node_names": false, "weighted": false, "profiles": false },
        "train": { "batch_nodes": 0, "batch_edges": 0, "steps": 0, "loss": "squared", "small_start": false, "calibrate": false },
    })
}

fn excepts(kind: &Value, model: &str) -> bool {
    kind["except"].as_array().is_some_and(|names| names.iter().any(|name| name == model))
}

fn datasets_in(layer: &Value) -> impl Iterator<Item = (&String, &Value)> {
    layer["datasets"].as_object().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use sshpool_nn::METHODS;

    use super::*;
    use crate::config::PRESETS;

    #[test]
    fn every_preset_resolves_for_every_model() {
        for (name, _) in PRESETS {
            let settings = Settings::open_for_study::<Value>(name, METHODS).unwrap();
            settings
                .layers
                .iter()
                .for_each(|layer| (settings.schema.check)(layer, METHODS).unwrap());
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
    fn each_methods_own_defaults_are_those_of_the_paper_preset() {
        let settings = Settings::open("paper", METHODS).unwrap();
        for method in METHODS {
            let preset =
                layer::dotted(&settings.resolve(method.name(), &[]).unwrap().1.model.in_full());
            for (key, default) in layer::dotted(&method.settings()) {
                assert_eq!(preset.get(&key), Some(&default), "{} {key}", method.name());
            }
        }
    }

    #[test]
    fn a_flag_beats_a_models_own_setting_and_a_grid_beats_both() {
        let mut settings = Settings::open("paper", METHODS).unwrap();
        let layers = |settings: &Settings, grid: &[Change]| {
            settings.resolve("gin", grid).unwrap().1.model.layers
        };
        assert_eq!(layers(&settings, &[]), 3);
        settings.assign("model.layers = 5").unwrap();
        assert_eq!(layers(&settings, &[]), 5);
        assert_eq!(layers(&settings, &[("model.layers".into(), 7.into())]), 7);
    }

    #[test]
    fn the_keys_of_a_projection_select_one_unless_told_otherwise() {
        let select = |preset: &str, flags: &[&str], grid: &[(&str, Value)]| {
            let mut settings = Settings::open(preset, METHODS).unwrap();
            flags.iter().for_each(|flag| settings.assign(flag).unwrap());
            let grid =
                Vec::from_iter(grid.iter().map(|(key, value)| (key.to_string(), value.clone())));
            settings.on("DD").resolve("sshpool", &grid).unwrap().1.model.select
        };
        let clusters = ("model.clusters", json!([4]));
        for projection in [
            select("paper", &[], &[]),
            select("default-1", &[], &[]),
            select("default", &["model.clusters=[8,8,8]"], &[]),
            select("default", &["models.sshpool.model.smoothing=[1]"], &[]),
            select("default", &["datasets.DD.model.clusters=[4]"], &[]),
            select("default", &[], std::slice::from_ref(&clusters)),
        ] {
            assert_eq!(projection, SelectKind::Projection);
        }
        for contraction in [
            select("default", &["model.width=8"], &[]),
            select("default", &["models.diffpool.model.clusters=[4]"], &[]),
            select("default", &["model.select=contraction", "datasets.DD.model.clusters=[4]"], &[]),
            select("default", &[], &[("model.select", json!("contraction")), clusters.clone()]),
        ] {
            assert_eq!(contraction, SelectKind::Contraction);
        }
    }

    #[test]
    fn only_todays_backbone_grows_with_many_multilabel_molecules() {
        let kinds = [DataKind::Multilabel, DataKind::Molecules, DataKind::ManyMultilabelMolecules];
        let grows = |settings: &Settings, model: &str| {
            let [few, many] = [&kinds[..2], &kinds[..]].map(|kinds| {
                let settings = Settings { kinds: kinds.to_vec(), ..settings.clone() };
                json!(settings.resolve(model, &[]).unwrap().1)
            });
            few != many
        };
        let open = |preset| Settings::open(preset, METHODS).unwrap();
        let mut resumed = open("default");
        resumed.as_in_format_3();
        for method in METHODS {
            let (name, is_on_backbone) = (method.name(), method.reads("model.coarse_width"));
            assert_eq!(grows(&open("default"), name), is_on_backbone, "{name}");
            assert!(!grows(&open("default-1"), name) && !grows(&resumed, name), "{name}");
        }
    }

    #[test]
    fn a_kind_can_only_except_models_that_exist() {
        let mut settings = Settings::open("default", METHODS).unwrap();
        settings.set("kinds.molecules.except", ["gin"]).unwrap();
        let error = settings.set("kinds.molecules.except", ["gim"]).unwrap_err().to_string();
        assert!(error.contains("gim"), "{error}");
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
