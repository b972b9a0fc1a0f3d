//! From a grid of settings to a model's distinct candidates.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Map, Value};
use sshpool_data::Dataset;

use crate::error::require;
use crate::identity::derive_seed;
use crate::keys::{describe, flatten};
use crate::record::{Candidate, ModelRecord};
use crate::{Error, Result, Setting, StudySpec, Trainer};

/// The most grid points tried for one model.
const MOST_POINTS: usize = 10_000;

/// The grid of one model or variant.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a> {
    pub trainer: &'a dyn Trainer,
    pub spec: &'a StudySpec,
    pub name: &'a str,
    /// `None` for the settings that hold in general.
    pub dataset: Option<&'a Dataset>,
    /// Keys that the model does not read make candidates too, as they do in older studies.
    pub with_unread_keys: bool,
}

/// Resolves every candidate of a grid.
pub(crate) fn resolve(grid: Grid) -> Result<ModelRecord> {
    let Grid { trainer, spec, name, .. } = grid;
    let (model, fixed) = base(spec, name);
    // One key may decide whether another is read, so each value is tried on top of the first point.
    // One that is wrong is reported below.
    let all_axes = axes(spec, name)?;
    let first = [fixed.clone(), point(&all_axes, 0)].concat();
    let single = all_axes
        .iter()
        .flat_map(|(key, values)| values.iter().map(|value| (key.clone(), value.clone())));
    let resolved = |change| configure(grid, model, &[first.as_slice(), &[change]].concat()).ok();
    let configs: Vec<Value> = single.filter_map(resolved).collect();
    let is_tried = |(key, values): &Axis| {
        grid.with_unread_keys
            || values.iter().any(|value| reads(trainer, model, &configs, key, value))
    };
    let (axes, unread): (Vec<_>, Vec<_>) = all_axes.into_iter().partition(is_tried);
    // A misspelt key or a bad value is an error all the same.
    for (key, values) in unread {
        for value in values {
            configure(grid, model, &[fixed.as_slice(), &[(key.clone(), value)]].concat())?;
        }
    }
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
        let config = configure(grid, model, &[fixed.as_slice(), &point].concat())?;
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
        by_dataset: BTreeMap::new(),
    })
}

/// Whether a stored model has candidates for a key that it does not read.
pub(crate) fn has_unread_keys(stored: &ModelRecord, trainer: &dyn Trainer) -> bool {
    let settings = || stored.candidates.iter().flat_map(|candidate| &candidate.settings);
    let keys: BTreeSet<&String> = settings().map(|(key, _)| key).collect();
    let configs =
        Vec::from_iter(stored.candidates.iter().map(|candidate| candidate.config.clone()));
    keys.into_iter().any(|wanted| {
        !settings().any(|(key, value)| {
            key == wanted && reads(trainer, &stored.model, &configs, key, value)
        })
    })
}

/// Whether a model reads a setting under any of these configs. Of one that is a whole table, any key will do.
fn reads(trainer: &dyn Trainer, model: &str, configs: &[Value], key: &str, value: &Value) -> bool {
    let keys = flatten(&Map::from_iter([(key.into(), value.clone())]));
    keys.keys().any(|key| configs.iter().any(|config| trainer.reads_under(model, config, key)))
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

impl StudySpec {
    /// Each model with its variant's settings: alone, and then with each single value of its grid.
    ///
    /// That shows every setting that the study makes, without going through every grid point.
    pub fn single_changes(&self) -> Result<Vec<(&str, Vec<Setting>)>> {
        let mut changes = Vec::new();
        for name in &self.models {
            let (model, fixed) = base(self, name);
            changes.push((model, fixed.clone()));
            for (key, values) in axes(self, name)? {
                let with = |value| (model, [fixed.as_slice(), &[(key.clone(), value)]].concat());
                changes.extend(values.into_iter().map(with));
            }
        }
        Ok(changes)
    }
}

fn base<'a>(spec: &'a StudySpec, name: &'a str) -> (&'a str, Vec<Setting>) {
    match spec.variants.get(name) {
        Some(variant) => (&variant.model, flatten(&variant.set).into_iter().collect()),
        None => (name, Vec::new()),
    }
}

fn configure(grid: Grid, model: &str, settings: &[Setting]) -> Result<Value> {
    let resolved = match grid.dataset {
        Some(dataset) => grid.trainer.resolve_on(dataset, model, settings),
        None => grid.trainer.resolve(model, settings),
    };
    let mut config = resolved.map_err(|error| {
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
