//! The tasks that are fitted on training graphs, as a model file holds them.

use serde::{Deserialize, Serialize};

use super::{Multilabel, Regression, RegressionLoss, Task};
use crate::TaskKind;

/// A task with a number for each target, and what it keeps of the training graphs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NumericTask {
    /// Each number is 0 or 1.
    Multilabel(Multilabel),
    /// Each is a quantity.
    Regression(Regression),
}

impl NumericTask {
    /// Fits a task on the targets of some graphs; `None` if it is one of classes.
    ///
    /// # Panics
    /// If a row has fewer values than there are names.
    pub fn fit(kind: TaskKind, names: &[String], rows: &[&[f64]]) -> Option<Self> {
        match kind {
            TaskKind::Multiclass => None,
            TaskKind::Multilabel => Some(Self::Multilabel(Multilabel::fit(names, rows))),
            TaskKind::Regression => Some(Self::Regression(Regression::fit(names, rows))),
        }
    }

    /// Chooses the loss, if this is regression.
    pub fn set_loss(&mut self, loss: RegressionLoss) {
        if let Self::Regression(task) = self {
            task.loss = loss;
        }
    }

    /// Whether its scales also suit the values that `other` was fitted on.
    pub fn is_near(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Regression(own), Self::Regression(other)) => own.is_near(other),
            _ => true,
        }
    }

    /// The targets that differ too little, for their size, to show in a prediction.
    pub fn too_fine(&self) -> Vec<&String> {
        match self {
            Self::Regression(task) => task.too_fine(),
            Self::Multilabel(_) => Vec::new(),
        }
    }

    /// Whether a task that came from a file can be used without a panic.
    pub fn is_sound(&self) -> bool {
        match self {
            Self::Multilabel(task) => task.outputs() > 0 && task.is_sound(),
            Self::Regression(task) => task.outputs() > 0 && task.is_sound(),
        }
    }

    /// The task, whichever it is.
    pub fn boxed(self) -> Box<dyn Task> {
        match self {
            Self::Multilabel(task) => Box::new(task),
            Self::Regression(task) => Box::new(task),
        }
    }
}
