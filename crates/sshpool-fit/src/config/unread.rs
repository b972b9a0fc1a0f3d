//! Finds the settings that were made in vain.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use sshpool_data::{Dataset, Structural, TaskKind};

use super::layer::dotted;
use super::settings::{Change, Settings};
use crate::Result;

/// One model on one data set, as asked for.
struct Run<'a> {
    settings: &'a Settings,
    dataset: &'a Dataset,
    model: &'a str,
    changes: &'a [Change],
    requested: BTreeMap<String, Value>,
    preset: BTreeMap<String, Value>,
}

impl Settings {
    /// A warning for each key that differs from the preset's and that none of these models reads,
    /// for each `[datasets.NAME]` that names none of these data sets, and for what a model cannot use
    /// of the graphs.
    ///
    /// A model may come several times, with different changes.
    pub fn unread(
        &self,
        datasets: &[&Dataset],
        models: &[(&str, Vec<Change>)],
    ) -> Result<Vec<String>> {
        let by_dataset: Vec<_> = datasets.iter().map(|dataset| self.for_data(dataset)).collect();
        let mut runs = Vec::new();
        for (settings, &dataset) in by_dataset.iter().zip(datasets) {
            for (model, changes) in models {
                let requested = dotted(&json!(settings.requested(model, changes)?));
                let preset = dotted(&json!(settings.presets_alone().requested(model, &[])?));
                runs.push(Run { settings, dataset, model, changes, requested, preset });
            }
        }
        // Each changed key and value is looked into once, however many runs have it.
        let mut changed = BTreeMap::new();
        for run in &runs {
            for (key, value) in
                run.requested.iter().filter(|(key, value)| run.preset.get(*key) != Some(value))
            {
                changed.insert((key, value.to_string()), (value, run.preset.get(key)));
            }
        }
        let mut warnings = BTreeSet::new();
        for ((key, _), (value, before)) in changed {
            let given: Vec<_> =
                runs.iter().filter(|run| run.requested.get(key) == Some(value)).collect();
            if !given.iter().any(|run| run.reads(key, before)) {
                let names = BTreeSet::from_iter(given.iter().map(|run| run.model));
                let names = Vec::from_iter(names).join(" or ");
                let here = given.iter().find_map(|run| run.reason_to_skip(key)).unwrap_or_default();
                warnings.insert(format!("{key} has no effect: it is not read by {names}{here}"));
            }
        }
        warnings.extend(runs.iter().flat_map(Run::unused_structure));
        warnings.extend(runs.iter().flat_map(Run::lacking_ground));
        let datasets: Vec<_> = datasets.iter().map(|dataset| dataset.name()).collect();
        for name in self.datasets_named() {
            if !datasets.iter().any(|dataset| dataset.eq_ignore_ascii_case(name)) {
                let present = datasets.join(", ");
                warnings
                    .insert(format!("datasets.{name} has no effect: the data here is {present}"));
            }
        }
        Ok(warnings.into_iter().collect())
    }
}

impl Run<'_> {
    /// A method may overrule a feature. It then gets the same as with the value from `before`.
    fn reads(&self, key: &str, before: Option<&Value>) -> bool {
        let resolve = |changes: &[Change]| self.settings.resolve(self.model, changes);
        // A config that does not resolve is an error elsewhere.
        let Ok((method, config)) = resolve(self.changes) else { return true };
        match before.filter(|_| key.starts_with("features.")) {
            Some(before) => {
                let undone = [self.changes, &[(key.into(), before.clone())]].concat();
                resolve(&undone).is_ok_and(|(_, undone)| undone.features != config.features)
            }
            None => method.reads_under(&config.model, key) && self.task_reads(key),
        }
    }

    /// The end of the warning, for a key that its method reads elsewhere.
    fn reason_to_skip(&self, key: &str) -> Option<String> {
        if !self.task_reads(key) {
            return Some(" in this task".into());
        }
        let (method, config) = self.settings.resolve(self.model, self.changes).ok()?;
        let decider = if method.reads("model.select") { "select" } else { "levels" };
        (method.reads(key) && !method.reads_under(&config.model, key))
            .then(|| format!(" with model.{decider} = {}", config.model.in_full()[decider]))
    }

    /// A warning if the config keeps something of the graphs that the method cannot use.
    fn unused_structure(&self) -> Option<String> {
        let (method, config) = self.settings.resolve(self.model, self.changes).ok()?;
        let (data, uses) = (&config.data, method.uses(&config.model));
        let unused = [
            ("directions (data.directed)", data.directed && !uses.links),
            ("loops (data.self_loops)", data.self_loops && !uses.links),
            ("parallel edges (data.parallel_edges)", data.parallel_edges && !uses.links),
            ("the weights of edges (features.weighted)", config.features.weighted && !uses.weights),
            (
                "columns of whole graphs (data.graph_features)",
                !data.graph_features.is_empty() && !uses.graph_columns,
            ),
        ];
        let names: Vec<_> = unused.iter().filter(|(_, is)| *is).map(|(name, _)| *name).collect();
        let counts = data.keeps_links()
            && !uses.links
            && config.features.structure.contains(&Structural::LogDegree);
        let rest = if counts { "; its nodes' features only count such edges" } else { "" };
        (!names.is_empty())
            .then(|| format!("{} cannot use {}{rest}", self.model, names.join(", or ")))
    }

    /// A warning if the user has turned a feature on without what it is made from.
    fn lacking_ground(&self) -> Option<String> {
        let is_on = |key: &str| self.requested.contains_key(key);
        let is_asked = |key: &str| is_on(key) && !self.preset.contains_key(key);
        if is_asked("features.weighted") && !self.dataset.has_edge_numbers() {
            let name = self.dataset.name();
            return Some(format!(
                "features.weighted has no effect: {name} has no numeric edge column"
            ));
        }
        let has_both = is_on("features.weighted") && is_on("features.node_names");
        (is_asked("features.profiles") && !has_both).then(|| {
            "features.profiles has no effect without features.node_names and features.weighted"
                .into()
        })
    }

    fn task_reads(&self, key: &str) -> bool {
        let is_regression = self.settings.task == Some(TaskKind::Regression);
        match key {
            "train.loss" => is_regression,
            "train.class_weights" | "train.label_smoothing" | "train.calibrate" => !is_regression,
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use sshpool_nn::METHODS;

    use super::*;

    #[track_caller]
    fn check(assignment: &str, models: &[&str], expected: &[&str]) {
        let mut settings = Settings::open("default", METHODS).unwrap();
        settings.assign(assignment).unwrap();
        let models: Vec<_> = models.iter().map(|&model| (model, Vec::new())).collect();
        let dataset = sshpool_data::DatasetBuilder::new("DD").finish().unwrap();
        let warnings = settings.unread(&[&dataset], &models).unwrap();
        let keys: Vec<_> = warnings.iter().map(|text| text.split(' ').next().unwrap()).collect();
        assert_eq!(keys, expected, "{assignment}");
    }

    #[test]
    fn a_changed_key_that_no_model_reads_is_named() {
        check("model.ratio=0.1", &["gin"], &["model.ratio"]);
        check("model.sugar.heads=2", &["gin", "sshpool"], &["model.sugar.heads"]);
        check("model.extra.depth=2", &["gin"], &["model.extra.depth"]);
        check("model.centre=false", &["random-pool", "no-pool"], &["model.centre"]);
        check("model.centre=false", &["sshpool"], &["model.centre"]);
        check("model={levels=2,ratio=0.1}", &["stack-edge"], &["model.ratio"]);
        check("train.loss=huber", &["gin"], &["train.loss"]);
        check("train.epochs=5", &["wlsk"], &["train.epochs"]);
        check("features.edges=false", &["topk"], &["features.edges"]);
        check("models.gin.model.ratio=0.1", &["gin", "topk"], &["model.ratio"]);
        check("datasets.dd.model.ratio=0.1", &["gin"], &["model.ratio"]);
        check("features.weighted=true", &["gin"], &["features.weighted"]);
        check("features.profiles=true", &["gin"], &["features.profiles"]);
        check("datasets.DDD.model.width=8", &["gin"], &["datasets.DDD"]);
    }

    #[test]
    fn a_key_that_one_model_reads_or_that_is_unchanged_is_not() {
        check("model.ratio=0.1", &["gin", "topk"], &[]);
        check("model.ratio=0.8", &["gin", "topk"], &[]);
        check("model.ratio=0.5", &["gin"], &[]);
        check("model.levels=3", &["sshpool"], &[]);
        check("model.clusters=[4]", &["sshpool"], &[]);
        check("model.wlsk.iterations=2", &["wlsk"], &[]);
        check("train.metric=auc", &["wlsk"], &[]);
        check("features.edges=false", &["topk", "gin"], &[]);
        check("data.target=y", &["wlsk"], &[]);
        check("models.topk.model.ratio=0.1", &["gin"], &[]);
    }
}
