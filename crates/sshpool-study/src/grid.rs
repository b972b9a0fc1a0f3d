//! From a grid of settings to a model's distinct candidates.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value};

use crate::error::require;
use crate::record::{Candidate, ModelRecord, derive_seed};
use crate::{Error, Result, Setting, StudySpec, Trainer};

/// The most grid points tried for one model.
const MOST_POINTS: usize = 10_000;

/// Resolves every candidate of the model or variant `name`.
pub(crate) fn resolve(spec: &StudySpec, name: &str, trainer: &dyn Trainer) -> Result<ModelRecord> {
    let (model, fixed) = base(spec, name);
    let axes = axes(spec, name)?;
    let size = axes.iter().try_fold(1usize, |size, (_, values)| size.checked_mul(values.len()));
    let size =
        size.ok_or_else(|| Error::Invalid(format!("the grid of {name} is too large to count")))?;
    let wanted = spec.sample.unwrap_or(size).min(size);
    require!(
        wanted <= MOST_POINTS,
        "{name} would try {wanted} grid points and the limit is {MOST_POINTS}; set `sample` to fewer"
    );

    // The whole grid is shuffled too, which changes nothing: the candidates get sorted again.
    let mut found: HashMap<String, (usize, Candidate)> = HashMap::new();
    for index in shuffled(size, spec.sample_seed).take(MOST_POINTS) {
        let point = point(&axes, index);
        let config = configure(trainer, model, &[fixed.as_slice(), &point].concat())?;
        let fresh = Candidate { settings: point.iter().cloned().collect(), config };
        let (first, candidate) = found.entry(fresh.config.to_string()).or_insert((index, fresh));
        *first = index.min(*first);
        // A setting that leaves the config as it is must not be reported as chosen.
        candidate.settings.retain(|key, value| point.iter().any(|(k, v)| k == key && v == value));
        if found.len() == wanted {
            break;
        }
    }
    let in_order: BTreeMap<usize, Candidate> = found.into_values().collect();
    Ok(ModelRecord {
        name: name.into(),
        model: model.into(),
        seed: spec.seed,
        metric: spec.metric,
        candidates: in_order.into_values().collect(),
    })
}

/// A grid for a misspelt model would otherwise be ignored.
pub(crate) fn check_model_grids(spec: &StudySpec, trainer: &dyn Trainer) -> Result<()> {
    for name in spec.model_grid.keys().filter(|name| !spec.models.contains(name)) {
        trainer
            .resolve(base(spec, name).0, &[])
            .map_err(|error| Error::Invalid(format!("study.model_grid.{name}: {error}")))?;
    }
    Ok(())
}

/// Settings as `key=value, key=value`.
pub(crate) fn describe<'a>(settings: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    let words: Vec<_> =
        settings.into_iter().map(|(key, value)| format!("{key}={}", show(value))).collect();
    words.join(", ")
}

/// A value as the user would type it.
pub(crate) fn show(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Nested tables as dotted keys: TOML nests a dotted key unless it is quoted.
pub(crate) fn flatten(table: &Map<String, Value>) -> BTreeMap<String, Value> {
    let mut flat = BTreeMap::new();
    for (key, value) in table {
        match value {
            Value::Object(inner) => {
                flat.extend(
                    flatten(inner)
                        .into_iter()
                        .map(|(rest, value)| (format!("{key}.{rest}"), value)),
                );
            }
            _ => flat.extend([(key.clone(), value.clone())]),
        }
    }
    flat
}

fn base<'a>(spec: &'a StudySpec, name: &'a str) -> (&'a str, Vec<Setting>) {
    match spec.variants.get(name) {
        Some(variant) => (&variant.model, flatten(&variant.set).into_iter().collect()),
        None => (name, Vec::new()),
    }
}

fn configure(trainer: &dyn Trainer, model: &str, settings: &[Setting]) -> Result<Value> {
    let mut config = trainer.resolve(model, settings).map_err(|error| {
        Error::Invalid(match describe(settings.iter().map(|(key, value)| (key, value))) {
            words if words.is_empty() => format!("{model}: {error}"),
            words => format!("{model} with {words}: {error}"),
        })
    })?;
    config.sort_all_objects();
    Ok(config)
}

type Axis = (String, Vec<Value>);

fn axes(spec: &StudySpec, name: &str) -> Result<Vec<Axis>> {
    let mut grid = flatten(&spec.grid);
    // What defines a variant is not up for selection.
    let (_, fixed) = base(spec, name);
    grid.retain(|key, _| fixed.iter().all(|(set, _)| set != key));
    grid.extend(spec.model_grid.get(name).map(flatten).unwrap_or_default());
    grid.into_iter()
        .map(|(key, values)| match values {
            Value::Array(values) if !values.is_empty() => Ok((key, values)),
            other => Err(Error::Invalid(format!(
                "the grid's `{key}` must be a list of one or more values to try, not {other}"
            ))),
        })
        .collect()
}

/// The grid point with this number; the last key varies fastest.
fn point(axes: &[Axis], mut index: usize) -> Vec<Setting> {
    let mut point = Vec::new();
    for (key, values) in axes.iter().rev() {
        point.insert(0, (key.clone(), values[index % values.len()].clone()));
        index /= values.len();
    }
    point
}

/// A Fisher-Yates shuffle of `0..size` that stores only the places it has touched.
fn shuffled(size: usize, seed: u64) -> impl Iterator<Item = usize> {
    let mut moved = HashMap::new();
    (0..size).map(move |place| {
        let other =
            place + (derive_seed(&("sample", seed, place)) % (size - place) as u64) as usize;
        let displaced = moved.get(&place).copied().unwrap_or(place);
        moved.insert(other, displaced).unwrap_or(other)
    })
}
