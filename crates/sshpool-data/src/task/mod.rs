//! What is to be learned of each graph.

mod multiclass;
mod seam;
#[cfg(test)]
mod suite;

pub use multiclass::Multiclass;
pub use seam::{Loss, Target, Task};

use crate::Dataset;

impl Dataset {
    /// What these graphs' labels ask a model to learn.
    pub fn task(&self) -> Box<dyn Task> {
        Box::new(Multiclass::new(self.classes()))
    }
}
