//! A data set as a study's folder holds it: its ids and targets, without its graphs.

use serde::{Deserialize, Serialize};
use sshpool_data::{Dataset, Graph, Multiclass, NumericTask, Target, Task, TaskKind};

use crate::{Metric, StudySpec};

/// All that a report needs to know of a data set.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct DataRecord {
    pub name: String,
    pub fingerprint: String,
    /// Outer folds per repeat.
    pub folds: usize,
    /// `None` for fixed folds, which every repeat shares.
    pub fold_seed: Option<u64>,
    #[serde(default)]
    pub task: TaskKind,
    /// What a report shows unasked, where that is not accuracy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metric: Option<Metric>,
    pub classes: Vec<String>,
    pub ids: Vec<String>,
    pub labels: Vec<Option<usize>>,
    /// The names of numeric targets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// Each graph's numbers, where there are such targets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<Vec<Option<f64>>>,
}

impl DataRecord {
    pub fn new(dataset: &Dataset, spec: &StudySpec, folds: usize) -> Self {
        let (task, graphs) = (dataset.task_kind(), dataset.graphs());
        let has_numbers = task != TaskKind::Multiclass;
        let measured = |graph: &Graph| {
            graph.targets().iter().map(|&value| (!value.is_nan()).then_some(value)).collect()
        };
        Self {
            name: dataset.name().into(),
            fingerprint: dataset.fingerprint().into(),
            folds,
            fold_seed: (!spec.has_fixed_folds()).then_some(spec.fold_seed),
            task,
            metric: (has_numbers || dataset.is_molecules()).then_some(spec.metric),
            classes: dataset.classes().to_vec(),
            ids: graphs.iter().map(|graph| graph.id().into()).collect(),
            labels: (0..graphs.len()).map(|graph| dataset.class_of(graph)).collect(),
            targets: dataset.target_names().to_vec(),
            values: if has_numbers { graphs.iter().map(measured).collect() } else { Vec::new() },
        }
    }

    /// Whether the counts of a record from a file agree.
    pub fn is_sound(&self) -> bool {
        let has_numbers = self.task != TaskKind::Multiclass;
        self.labels.iter().flatten().all(|&class| class < self.classes.len())
            && self.ids.len() == self.labels.len()
            && (1..=self.ids.len()).contains(&self.folds)
            && self.values.len() == if has_numbers { self.ids.len() } else { 0 }
            && self.values.iter().all(|row| row.len() == self.targets.len())
            && has_numbers != self.targets.is_empty()
    }

    /// The numbers in a prediction.
    pub fn outputs(&self) -> usize {
        if self.task == TaskKind::Multiclass { self.classes.len() } else { self.targets.len() }
    }

    /// `None` if there is no such graph, or it has no target.
    pub fn target(&self, graph: usize) -> Option<Target> {
        if self.task == TaskKind::Multiclass {
            return self.labels.get(graph).copied().flatten().map(Target::Class);
        }
        let row = numbers(self.values.get(graph)?);
        row.iter().any(|value| !value.is_nan()).then_some(Target::Values(row))
    }

    /// The targets of graphs in a fold, all of which have one.
    pub fn targets_of(&self, graphs: &[usize]) -> Vec<Target> {
        graphs.iter().filter_map(|&graph| self.target(graph)).collect()
    }

    /// The same, where they are classes.
    pub fn labels_of(&self, graphs: &[usize]) -> Vec<usize> {
        graphs.iter().filter_map(|&graph| self.labels[graph]).collect()
    }

    /// The task as these training graphs scale it. Its loss for regression is the squared one,
    /// whichever a fit used, so that all can be compared.
    pub fn task_on(&self, train: &[usize]) -> Box<dyn Task> {
        let rows = train.iter().filter_map(|&graph| self.values.get(graph));
        let rows: Vec<_> = rows.map(|row| numbers(row)).collect();
        let rows: Vec<_> = rows.iter().map(Vec::as_slice).collect();
        match NumericTask::fit(self.task, &self.targets, &rows) {
            Some(task) => task.boxed(),
            None => Box::new(Multiclass::new(&self.classes)),
        }
    }

    /// What a table calls each number of a prediction.
    pub fn columns(&self) -> Vec<String> {
        self.task_on(&[]).columns()
    }

    pub fn describe_folds(&self) -> String {
        match self.fold_seed {
            Some(seed) => format!("{} stratified folds with fold seed {seed}", self.folds),
            None => format!("{} fixed folds", self.folds),
        }
    }
}

fn numbers(row: &[Option<f64>]) -> Vec<f64> {
    row.iter().map(|value| value.unwrap_or(f64::NAN)).collect()
}
