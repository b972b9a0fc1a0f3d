//! Targets and groups that are given beside their graphs, as scikit-learn's `y` is.

use super::finish::assign_classes;
use super::oddities::{UNLABELLED, unlabelled};
use crate::{Dataset, Result, TaskKind, error::ensure, limits, text::quoted};

impl Dataset {
    /// The same graphs with these classes, in place of any targets of their own.
    pub fn with_classes(mut self, labels: &[String]) -> Result<Self> {
        self.check_rows(labels.len(), "classes")?;
        for (graph, label) in self.graphs.iter_mut().zip(labels) {
            (graph.head.label, graph.head.targets) = (Some(label.clone()), Vec::new());
        }
        Ok(self.with_task(TaskKind::Multiclass, &[]))
    }

    /// Likewise with a number for each of these targets, graph after graph. NaN is not measured.
    pub fn with_numbers(
        mut self,
        task: TaskKind,
        names: &[String],
        values: &[f64],
    ) -> Result<Self> {
        limits::TARGETS.check(names.len())?;
        ensure!(
            task != TaskKind::Multiclass
                && !names.is_empty()
                && values.len().is_multiple_of(names.len()),
            "{task} cannot have these numbers as its targets"
        );
        self.check_rows(values.len() / names.len(), "rows of targets")?;
        let (wanted, suits): (_, fn(f64) -> bool) = match task {
            TaskKind::Multilabel => ("0 or 1", |value| value == 0.0 || value == 1.0),
            _ => ("a finite number within 3.4e38", |value| value.abs() <= f32::MAX.into()),
        };
        for (graph, row) in self.graphs.iter_mut().zip(values.chunks(names.len())) {
            for (value, name) in row.iter().zip(names) {
                ensure!(
                    value.is_nan() || suits(*value),
                    "graph {}: {value:e} in the target {} is not {wanted}",
                    graph.id(),
                    quoted(name)
                );
            }
            (graph.head.label, graph.head.targets) = (None, row.to_vec());
        }
        Ok(self.with_task(task, names))
    }

    /// The same graphs in these groups, each of which stays on one side of every split.
    pub fn with_groups(mut self, groups: &[String]) -> Result<Self> {
        self.check_rows(groups.len(), "groups")?;
        self.graphs
            .iter_mut()
            .zip(groups)
            .for_each(|(graph, group)| graph.head.group = Some(group.clone()));
        Ok(Self { fingerprint: Default::default(), ..self })
    }

    fn check_rows(&self, rows: usize, what: &str) -> Result<()> {
        ensure!(
            rows == self.graphs.len(),
            "there are {} graphs, but {rows} {what}",
            self.graphs.len()
        );
        Ok(())
    }

    fn with_task(mut self, task: TaskKind, names: &[String]) -> Self {
        self.classes = assign_classes(&mut self.graphs, self.config.reading);
        // Only a name of their own lets `predict` find the targets in a file.
        let is_made_up = |name: &String| name == "y" || name.parse::<usize>().is_ok();
        self.picked = if names.iter().all(is_made_up) { Vec::new() } else { names.to_vec() };
        (self.task, self.target_names, self.fingerprint) =
            (task, names.to_vec(), Default::default());
        self.warnings.retain(|warning| !warning.ends_with(UNLABELLED));
        self.warnings.extend(unlabelled(&self));
        self
    }
}
