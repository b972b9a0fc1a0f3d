//! Names what differs between a stored study and the one asked for.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};
use sshpool_data::TaskKind;

use crate::keys::{flatten, show};
use crate::record::{DataRecord, ModelRecord};

pub(crate) fn of_data(old: &DataRecord, new: &DataRecord) -> Option<String> {
    let name = &new.name;
    let size = |data: &DataRecord| match data.task {
        TaskKind::Multiclass => format!("{} graphs in {} classes", data.ids.len(), data.outputs()),
        task => format!("{} graphs for {task} of {}", data.ids.len(), data.targets.join(", ")),
    };
    if old.name != new.name {
        Some(format!("{name}: was spelt {}", old.name))
    } else if old.fingerprint != new.fingerprint {
        Some(format!("{name}: the data's content changed (was {}, now {})", size(old), size(new)))
    } else if (old.folds, old.fold_seed) != (new.folds, new.fold_seed) {
        Some(format!("{name}: was {}, now {}", old.describe_folds(), new.describe_folds()))
    } else {
        None
    }
}

pub(crate) fn of_model(old: &ModelRecord, new: &ModelRecord) -> Vec<String> {
    let (before, after) = (values_by_key(old), values_by_key(new));
    let list = |values: Option<&BTreeSet<String>>| match values {
        Some(values) => values.iter().cloned().collect::<Vec<_>>().join(" or "),
        None => "not set".into(),
    };
    let keys: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let mut differences: Vec<String> = keys
        .into_iter()
        .filter(|&key| before.get(key) != after.get(key))
        .map(|key| {
            format!(
                "{}: {key} was {}, now {}",
                new.name,
                list(before.get(key)),
                list(after.get(key))
            )
        })
        .collect();
    if differences.is_empty() && old.digests() != new.digests() {
        let (before, after) = (old.candidates.len(), new.candidates.len());
        differences.push(format!(
            "{}: the grid's points or their order changed (was {before} points, now {after})",
            new.name
        ));
    }
    differences
}

/// Every value that a key takes in any candidate.
fn values_by_key(model: &ModelRecord) -> BTreeMap<String, BTreeSet<String>> {
    let mut values: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let mut add = |key: &str, value: String| values.entry(key.into()).or_default().insert(value);
    add("the name", model.name.clone());
    add("the model", model.model.clone());
    add("the seed", model.seed.to_string());
    if model.candidates.len() > 1 {
        add("the metric that chooses a config", model.metric.to_string());
    }
    for candidate in &model.candidates {
        let table = match &candidate.config {
            Value::Object(table) => flatten(table),
            other => flatten(&Map::from_iter([("the config".into(), other.clone())])),
        };
        for (key, value) in table {
            add(&key, show(&value));
        }
    }
    values
}
