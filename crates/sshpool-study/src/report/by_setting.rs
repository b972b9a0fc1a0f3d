//! The score at each value of one key of the grid.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::Value;
use sshpool_data::summary::distinct;

use super::ReportOptions;
use super::summary::Estimate;
use crate::results::{Cell, Results};

/// The score with one key held at one value, and the other keys chosen on validation as usual.
#[derive(Serialize)]
pub(super) struct SettingScore {
    pub key: String,
    pub dataset: String,
    pub model: String,
    pub value: Value,
    #[serde(flatten)]
    pub score: Estimate,
}

/// The keys that take more than one value in the study.
pub(super) fn keys(study: &Results) -> Vec<String> {
    let mut values: BTreeMap<&String, HashSet<&Value>> = BTreeMap::new();
    let candidates = study.cells.iter().flat_map(|cell| &cell.model.candidates);
    for (key, value) in candidates.flat_map(|candidate| &candidate.settings) {
        values.entry(key).or_default().insert(value);
    }
    values.into_iter().filter(|(_, values)| values.len() > 1).map(|(key, _)| key.clone()).collect()
}

/// Numbers ascend; other values keep the grid's order.
pub(super) fn in_order<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<&'a Value> {
    let mut values = distinct(values);
    let number = |value: &Value| value.as_f64().unwrap_or(f64::INFINITY);
    values.sort_by(|a, b| number(a).total_cmp(&number(b)));
    values
}

/// Each value that a cell's grid gives to `key`, and the candidates that have it.
pub(super) fn candidates_by_value<'a>(cell: &'a Cell, key: &str) -> Vec<(&'a Value, Vec<usize>)> {
    let values: Vec<_> =
        cell.model.candidates.iter().map(|candidate| candidate.settings.get(key)).collect();
    let among = |value| (0..values.len()).filter(|&at| values[at] == Some(value)).collect();
    in_order(values.iter().flatten().copied()).into_iter().map(|v| (v, among(v))).collect()
}

pub(super) fn scores(study: &Results, key: &str, options: &ReportOptions) -> Vec<SettingScore> {
    let mut scores = Vec::new();
    for cell in &study.cells {
        for (value, among) in candidates_by_value(cell, key) {
            let score = Estimate::new(cell, |outer| {
                options.score(cell, &outer.fits[outer.best_of(&among, cell.model.metric)?])
            });
            let (dataset, model) = (cell.data.record.name.clone(), cell.model.name.clone());
            scores.push(SettingScore {
                key: key.into(),
                dataset,
                model,
                value: value.clone(),
                score,
            });
        }
    }
    scores
}
