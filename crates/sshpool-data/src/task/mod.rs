//! What is to be learned of each graph.

mod multiclass;
mod multilabel;
mod numeric;
mod regression;
mod seam;
#[cfg(test)]
mod suite;
mod values;

pub use multiclass::Multiclass;
pub use multilabel::Multilabel;
pub use numeric::NumericTask;
pub use regression::{Regression, RegressionLoss};
pub use seam::{Loss, Target, Task};

use crate::{
    Dataset, Result, TaskKind,
    text::{counted, listed},
};

impl Dataset {
    /// What these graphs' targets ask a model to learn. Its scales and strata come from all of
    /// them, so it is for splitting: a model's own comes from [`Self::numeric_task`].
    pub fn task(&self) -> Box<dyn Task> {
        match self.numeric_task(&self.usable()) {
            Some(task) => task.boxed(),
            None => Box::new(Multiclass::new(self.classes())),
        }
    }

    /// The task, fitted on the graphs at the positions `train`; `None` if they have classes.
    pub fn numeric_task(&self, train: &[usize]) -> Option<NumericTask> {
        let rows: Vec<_> = train.iter().map(|&graph| self.graphs()[graph].targets()).collect();
        NumericTask::fit(self.task_kind(), self.target_names(), &rows)
    }

    /// For each target of this data set, its position among those of `task`, if that has them all.
    pub fn places_in(&self, task: &dyn Task) -> Option<Vec<usize>> {
        let place =
            |name: &String| task.names().iter().position(|own| own.eq_ignore_ascii_case(name));
        let is_alike = task.kind() == self.task_kind() && task.kind() != TaskKind::Multiclass;
        self.target_names().iter().map(place).collect::<Option<_>>().filter(|_| is_alike)
    }

    /// The target of each graph, as a model with this task takes it. Targets go by their names
    /// where the task has them all, in any order, and otherwise by position.
    pub fn targets_for<'a>(
        &'a self,
        task: &'a dyn Task,
    ) -> impl Iterator<Item = Result<Option<Target>>> + 'a {
        let places = self.places_in(task);
        self.graphs().iter().map(move |graph| {
            let Some(places) = places.as_ref().filter(|_| graph.has_numbers()) else {
                return task.target(graph);
            };
            let mut values = vec![f64::NAN; task.outputs()];
            places.iter().zip(graph.targets()).for_each(|(&place, &value)| values[place] = value);
            Ok(Some(Target::Values(values)))
        })
    }

    /// The task and what it is of, such as ``regression, of the target `logS` ``.
    pub fn task_in_words(&self) -> String {
        let (task, names) = (self.task_kind(), self.target_names());
        match (task, names) {
            (TaskKind::Multiclass, _) => {
                let column = self.picked.first().map(|name| format!(" of {}", listed([name])));
                let (classes, column) = (self.classes(), column.unwrap_or_default());
                format!("{task}, with {} classes{column}: {}", classes.len(), listed(classes))
            }
            (_, [_]) => format!("{task}, of the target {}", listed(names)),
            _ => format!("{task}, of {}: {}", counted(names.len(), "target"), listed(names)),
        }
    }
}
