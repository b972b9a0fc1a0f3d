//! What a run leaves beside its model: its config, scores, split, predictions and page.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;
use sshpool_data::{
    Folds, Part, Target, Task, TaskKind, Thresholds, spreadsheet_safe, write_atomically,
};
use sshpool_fit::{Fitted, Job, Prediction, Settings, with_threads};
use sshpool_study::{RunReport, StudySpec};

use super::summary::Summary;
use crate::output::{command_line, warn_all};

pub struct Record<'a> {
    pub job: &'a Job<'a>,
    pub fitted: &'a Fitted,
    pub summary: &'a Summary,
    /// The data set's name or path, as it was given.
    pub source: &'a str,
    pub settings: &'a Settings,
}

type Render<'a> = fn(&Record<'a>) -> Result<Vec<u8>>;

impl<'a> Record<'a> {
    /// The model is safe by now, so a file that cannot be made costs only a warning. One that this
    /// run has read, which `inputs` lists, is never replaced.
    pub fn write(&self, folder: &Path, overwrite: bool, inputs: &[PathBuf]) {
        let files: [(&str, Render<'a>); 5] = [
            ("config.toml", Self::config),
            ("scores.json", |run| Ok(serde_json::to_vec_pretty(run.summary)?)),
            ("split.json", |run| {
                Ok(Folds { splits: vec![run.job.split.clone()], ..Folds::default() }
                    .to_json()
                    .into())
            }),
            ("predictions.csv", Self::predictions),
            ("report.html", Self::page),
        ];
        let inputs: Vec<_> = inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
        for (name, render) in files {
            let path = folder.join(name);
            if path.canonicalize().is_ok_and(|path| inputs.contains(&path)) {
                warn_all([format_args!(
                    "{} is left as it is, since this run read it",
                    path.display()
                )]);
                continue;
            }
            let write = |bytes: Vec<u8>| {
                Ok(write_atomically(&path, overwrite, |file| file.write_all(&bytes))?)
            };
            if let Err(cause) = render(self).and_then(write) {
                warn_all([format_args!("{name} is not written: {cause:#}")]);
            }
        }
    }

    fn config(&self) -> Result<Vec<u8>> {
        let Self { job, source, settings, summary, .. } = self;
        // What the method overruled would be taken for a change that has no effect.
        let mut config = job.config.clone();
        config.features = settings.features(job.method.name())?;
        let (mut tables, fold_seed) = (config.in_full(), settings.study::<StudySpec>()?.fold_seed);
        tables["preset"] = settings.preset().into();
        tables["study"] = json!({
            "datasets": [source], "models": [job.method.name()], "seed": job.seed, "fold_seed": fold_seed,
        });
        if !job.method.runs_on_host() {
            tables["backend"] = summary.backend.clone().into();
        }
        let about = "# Every setting of this run. With --config this file and --splits split.json, it runs again.";
        Ok(format!("{about}\n{}", toml::to_string(&tables)?).into())
    }

    fn predictions(&self) -> Result<Vec<u8>> {
        let (Job { dataset, split, threads, .. }, fitted) = (self.job, self.fitted);
        let found = with_threads(*threads, || fitted.model.predict(dataset))?.graphs;
        let mut found: Vec<_> =
            found.iter().map(|found| found.as_ref().map(Prediction::values)).collect();
        let mut parts = vec![""; found.len()];
        split.train.iter().for_each(|&graph| parts[graph] = Part::Train.name());
        // Other batches would round otherwise, and these are the very numbers that were scored.
        for (part, graphs, scored) in [
            (Part::Valid, &split.valid, &fitted.valid_probabilities),
            (Part::Test, &split.test, &fitted.test_probabilities),
        ] {
            for (&graph, row) in graphs.iter().zip(scored) {
                (parts[graph], found[graph]) = (part.name(), Some(&row[..]));
            }
        }
        let (task, thresholds) =
            (fitted.model.task(), &fitted.model.classifier().description().thresholds);
        let mut table = csv::Writer::from_writer(Vec::new());
        let smiles = dataset.is_molecules().then(|| "smiles".to_owned());
        table.write_record(
            ["graph".into(), "part".into()].into_iter().chain(smiles).chain(columns(&*task)),
        )?;
        for (at, target) in dataset.targets_for(&*task).enumerate() {
            let graph = &dataset.graphs()[at];
            let smiles = dataset.is_molecules().then(|| graph.smiles().unwrap_or_default());
            let texts = [graph.id(), parts[at]].into_iter().chain(smiles).map(String::from);
            let row = texts.chain(cells(&*task, thresholds, target.ok().flatten(), found[at]));
            table.write_record(row.map(|cell| spreadsheet_safe(&cell).into_owned()))?;
        }
        Ok(table.into_inner()?)
    }

    fn page(&self) -> Result<Vec<u8>> {
        let (Self { job, fitted, summary, .. }, task) = (self, self.fitted.model.task());
        let (dataset, split) = (job.dataset, &job.split);
        let mut scores = vec![(format!("Validation, {}", split.valid.len()), &fitted.valid)];
        let (mut part, mut graphs, mut found) =
            ("validation", &split.valid, &fitted.valid_probabilities);
        let mut baseline = &fitted.valid_baseline;
        if let Some((test, guessed)) = fitted.test.as_ref().zip(fitted.test_baseline.as_ref()) {
            scores.push((format!("Test, {}", split.test.len()), test));
            (part, graphs, found, baseline) =
                ("test", &split.test, &fitted.test_probabilities, guessed);
        }
        scores.push((format!("Baseline on the {part} graphs"), baseline));
        let targets: Vec<_> =
            dataset.targets_for(&*task).map(|target| target.ok().flatten()).collect();
        let with_target = |(&graph, found): (&usize, &'a Vec<f32>)| {
            Some((dataset.graphs()[graph].id(), targets[graph].clone()?, &found[..]))
        };
        let report = RunReport {
            title: format!("{} on {}", job.method.name(), dataset.name()),
            task: &*task,
            scores,
            note: self.about_the_scores(),
            warnings: [dataset.warnings(), &fitted.warnings].concat(),
            epochs: &fitted.epochs,
            part,
            graphs: graphs
                .iter()
                .zip(found)
                .map(with_target)
                .collect::<Option<_>>()
                .context("a graph has no target")?,
            thresholds: &fitted.model.classifier().description().thresholds,
            coverage: fitted
                .trust
                .iter()
                .flat_map(|trust| &trust.coverage)
                .map(|one| [one.level, one.covered])
                .collect(),
            members: fitted
                .members
                .iter()
                .map(|one| (&*one.model, one.weight, one.test.as_ref().unwrap_or(&one.valid)))
                .collect(),
            origin: vec![
                ("Command", command_line()),
                ("Version", env!("SSHPOOL_BUILD").into()),
                ("Task", dataset.task_in_words()),
                ("Digest of the data", dataset.fingerprint().into()),
                ("Seed", job.seed.to_string()),
                ("Device", format!("{}: {}", summary.backend, summary.device)),
            ],
        };
        Ok(report.html()?.into())
    }

    fn about_the_scores(&self) -> String {
        let Fitted { best_epoch, epochs, metric, split, .. } = self.fitted;
        let chosen = match epochs.len() {
            _ if !self.fitted.members.is_empty() => "its members' epochs and weights".into(),
            0 => "its settings".into(),
            all => format!("epoch {best_epoch} of {all} by {metric}"),
        };
        let mut note = format!(
            "The model learned from {} graphs. The validation graphs chose {chosen}, so their \
             scores flatter it. The baseline always guesses the training graphs' mean or shares.",
            split.train.len()
        );
        if self.fitted.interrupted {
            note += " The run was stopped early.";
        }
        if self.summary.refit {
            note += " The saved model was then trained again on all graphs; this page is of the one before.";
        }
        note
    }
}

/// The headings of what the data says, and then those of `predict`.
fn columns(task: &dyn Task) -> Vec<String> {
    let own = match (task.kind(), task.names()) {
        (TaskKind::Multiclass, _) => vec!["true".into(), "prediction".into()],
        (_, [_]) => vec!["true".into()],
        (_, names) => names.iter().map(|name| format!("true_{name}")).collect(),
    };
    [own, task.columns()].concat()
}

fn cells(
    task: &dyn Task,
    thresholds: &Thresholds,
    target: Option<Target>,
    found: Option<&[f32]>,
) -> Vec<String> {
    let name = |class: usize| task.names()[class].clone();
    let number = |value: &f64| if value.is_nan() { String::new() } else { value.to_string() };
    let mut cells = match (target, task.kind()) {
        (Some(Target::Class(class)), _) => vec![name(class)],
        (Some(Target::Values(values)), _) => values.iter().map(number).collect(),
        (_, TaskKind::Multiclass) => vec![String::new()],
        _ => vec![String::new(); task.outputs()],
    };
    if task.kind() == TaskKind::Multiclass {
        cells.push(found.map(|found| name(thresholds.class(found))).unwrap_or_default());
    }
    cells.extend(
        (0..task.outputs()).map(|at| found.map(|found| found[at].to_string()).unwrap_or_default()),
    );
    cells
}
