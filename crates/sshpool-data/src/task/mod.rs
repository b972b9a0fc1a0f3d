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
    Dataset, TaskKind,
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
