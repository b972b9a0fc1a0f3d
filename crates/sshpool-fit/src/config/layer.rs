//! One preset, file or flag, as a checked tree of tables.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sshpool_data::{DataConfig, Dataset, FeatureConfig, Metric, TaskKind};
use sshpool_nn::{Method, ModelConfig};

use super::tables::TrainConfig;
use crate::error::require;
use crate::{Backend, Error, Result};

const LARGEST_FILE: u64 = 1 << 20;
const TABLES: [&str; 8] =
    ["study", "data", "features", "model", "train", "sugar", "wlsk", "forest"];

/// The keys of a config file. Reading one as this type finds unknown keys, with their line.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File<Study: Default> {
    preset: Option<String>,
    backend: Option<String>,
    study: Study,
    data: DataConfig,
    features: FeatureConfig,
    model: ModelConfig,
    train: TrainConfig,
    kinds: BTreeMap<DataKind, ForOneKind>,
    models: BTreeMap<String, ForOneModel>,
    datasets: BTreeMap<String, ForOneDataset>,
}

const MANY_MOLECULES: usize = 5000;

/// What a `[kinds.NAME]` is for. Of several that hold, the later one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum DataKind {
    Multilabel,
    Molecules,
    /// At least [`MANY_MOLECULES`].
    ManyMultilabelMolecules,
    Matrices,
    Regression,
    /// Regression of several targets.
    SeveralNumbers,
}

impl DataKind {
    pub fn all_of(dataset: &Dataset) -> Vec<Self> {
        let task = dataset.task_kind();
        let has_many_molecules = dataset.is_molecules() && dataset.graphs().len() >= MANY_MOLECULES;
        let holds = [
            (Self::Multilabel, task == TaskKind::Multilabel),
            (Self::Molecules, dataset.is_molecules()),
            (Self::ManyMultilabelMolecules, has_many_molecules && task == TaskKind::Multilabel),
            (Self::Matrices, dataset.is_matrices()),
            (Self::Regression, task == TaskKind::Regression),
            (
                Self::SeveralNumbers,
                task == TaskKind::Regression && dataset.target_names().len() > 1,
            ),
        ];
        holds.into_iter().filter(|(_, holds)| *holds).map(|(kind, _)| kind).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Multilabel => "multilabel",
            Self::Molecules => "molecules",
            Self::ManyMultilabelMolecules => "many-multilabel-molecules",
            Self::Matrices => "matrices",
            Self::Regression => "regression",
            Self::SeveralNumbers => "several-numbers",
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ForOneKind {
    /// The models that it does not hold for.
    except: Vec<String>,
    study: StudyOfOneKind,
    features: FeatureConfig,
    model: ModelConfig,
    train: TrainConfig,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StudyOfOneKind {
    metric: Metric,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ForOneModel {
    features: FeatureConfig,
    model: ModelConfig,
    train: TrainConfig,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ForOneDataset {
    study: StudyOfOneDataset,
    data: DataConfig,
    features: FeatureConfig,
    model: ModelConfig,
    train: TrainConfig,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StudyOfOneDataset {
    metric: Metric,
    folds: usize,
    fold_seed: u64,
    splits: Option<PathBuf>,
    own_split: bool,
}

/// All that `[study]` may hold where there is only one fit.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct StudyOfOneFit {
    metric: Metric,
    seed: u64,
    fold_seed: u64,
    splits: Option<PathBuf>,
}

/// The keys of any `[study]` that decide a fit's random numbers and its split.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Draws {
    pub seed: u64,
    pub fold_seed: u64,
    pub splits: Option<PathBuf>,
}

/// Checks layers, knowing the type of their `[study]` table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Schema {
    /// Checks a file's text, so that an error has its line, and returns the preset that it names.
    pub check_text: fn(&str) -> Result<Option<String>>,
    pub check: fn(&Value, &[Method]) -> Result<()>,
}

impl Schema {
    pub fn of<Study: Default + DeserializeOwned>() -> Self {
        Self { check_text: check_text::<Study>, check: check::<Study> }
    }
}

fn check_text<Study: Default + DeserializeOwned>(text: &str) -> Result<Option<String>> {
    Ok(toml::from_str::<File<Study>>(text).map_err(Error::settings)?.preset)
}

fn check<Study: Default + DeserializeOwned>(layer: &Value, methods: &[Method]) -> Result<()> {
    check_shape("", layer)?;
    let file = File::<Study>::deserialize(layer).map_err(Error::settings)?;
    file.backend.as_deref().map(str::parse::<Backend>).transpose()?;
    for name in file.models.keys().chain(file.kinds.values().flat_map(|kind| &kind.except)) {
        Method::find(methods, name).map_err(Error::settings)?;
    }
    Ok(())
}

/// One metric chooses both epochs and configs, whichever table names it.
pub(super) fn share_metric(layer: &mut Value) {
    for [from, to] in [["study", "train"], ["train", "study"]] {
        if layer[to]["metric"].is_null() && !layer[from]["metric"].is_null() {
            layer[to]["metric"] = layer[from]["metric"].clone();
        }
    }
    for scopes in ["kinds", "datasets"] {
        if let Some(Value::Object(scopes)) = layer.get_mut(scopes) {
            scopes.values_mut().for_each(share_metric);
        }
    }
}

pub(super) fn read(path: &Path) -> Result<String> {
    let (file, mut text) = (std::fs::File::open(path).map_err(Error::settings)?, String::new());
    DecodeReaderBytes::new(file)
        .take(LARGEST_FILE + 1)
        .read_to_string(&mut text)
        .map_err(Error::settings)?;
    require!(Settings, text.len() as u64 <= LARGEST_FILE, "a config is at most 1 MiB");
    Ok(text)
}

/// Finds what serde would let through or report without its key.
pub(super) fn check_shape(key: &str, value: &Value) -> Result<()> {
    // JSON has no NaN or infinity, so they arrive as null.
    require!(Settings, !value.is_null(), "{key} must be a finite number");
    // serde reads a struct from a list too, which would then replace the whole table.
    let is_table = TABLES.contains(&key.rsplit('.').next().unwrap_or_default())
        && !key.starts_with("study.")
        || matches!(key.split_once('.'), Some(("kinds" | "models" | "datasets", name)) if !name.contains('.'));
    require!(Settings, !is_table || !value.is_array(), "{key} must be a table, not a list");
    let dot = if key.is_empty() { "" } else { "." };
    value.as_array().into_iter().flatten().try_for_each(|item| check_shape(key, item))?;
    value
        .as_object()
        .into_iter()
        .flatten()
        .try_for_each(|(name, inner)| check_shape(&format!("{key}{dot}{name}"), inner))
}

/// `a.b` and 1 as `{a: {b: 1}}`.
pub(super) fn nested(key: &str, value: Value) -> Result<Value> {
    require!(Settings, key.split('.').count() <= 8, "the key has too many parts");
    Ok(key.rsplit('.').fold(value, |inner, part| json!({ part: inner })))
}

pub(super) fn merge(into: &mut Value, from: &Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            from.iter()
                .for_each(|(key, value)| merge(into.entry(key).or_insert(Value::Null), value));
        }
        (into, from) => *into = from.clone(),
    }
}

/// `{a: {b: 1}}` as `a.b` and 1.
pub fn dotted(table: &Value) -> BTreeMap<String, Value> {
    let mut keys = BTreeMap::new();
    for (name, value) in table.as_object().into_iter().flatten() {
        if value.is_object() {
            keys.extend(
                dotted(value).into_iter().map(|(rest, value)| (format!("{name}.{rest}"), value)),
            );
        } else {
            keys.insert(name.clone(), value.clone());
        }
    }
    keys
}
