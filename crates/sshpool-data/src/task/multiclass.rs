//! One class for each graph.

use rustc_hash::FxHashMap;

use super::seam::{Loss, Target, Task};
use crate::{
    Graph, Result, Scores, TaskKind,
    error::{ensure, invalid},
    most_probable, softmax,
    text::{listed, quoted},
};

/// Each graph has exactly one of some classes. A prediction is the probability of each.
#[derive(Clone, Debug)]
pub struct Multiclass {
    classes: Vec<String>,
    positions: FxHashMap<String, usize>,
}

impl Multiclass {
    /// For these classes, in the order of the outputs.
    pub fn new(classes: &[String]) -> Self {
        Self { classes: classes.to_vec(), positions: classes.iter().cloned().zip(0..).collect() }
    }
}

fn class_of(target: &Target) -> usize {
    match target {
        Target::Class(class) => *class,
        other => panic!("a task of classes got the target {other:?}"),
    }
}

impl Task for Multiclass {
    fn kind(&self) -> TaskKind {
        TaskKind::Multiclass
    }

    fn names(&self) -> &[String] {
        &self.classes
    }

    fn target(&self, graph: &Graph) -> Result<Option<Target>> {
        ensure!(
            !graph.has_numbers(),
            "the model has classes, but the graphs' targets are read as numbers; \
             --task multiclass makes them classes"
        );
        let Some(label) = graph.label() else { return Ok(None) };
        match self.positions.get(label) {
            Some(&class) => Ok(Some(Target::Class(class))),
            None => Err(invalid!(
                "the model has no class {}, only {}",
                quoted(label),
                listed(&self.classes)
            )),
        }
    }

    fn strata(&self) -> usize {
        self.classes.len()
    }

    fn stratum(&self, target: &Target) -> usize {
        class_of(target)
    }

    fn loss(&self) -> Loss {
        Loss::CrossEntropy
    }

    fn loss_row(&self, target: &Target, weight: f32, smoothing: f32) -> Vec<f32> {
        let (own, spread) = (class_of(target), smoothing / self.outputs() as f32);
        let share = |class| f32::from(class == own) * (1.0 - smoothing) + spread;
        (0..self.outputs()).map(|class| weight * share(class)).collect()
    }

    fn decode(&self, logits: &[f32]) -> Vec<f32> {
        softmax(logits)
    }

    fn is_hit(&self, target: &Target, logits: &[f32]) -> bool {
        most_probable(logits) == class_of(target)
    }

    fn scores(&self, targets: &[Target], probabilities: &[Vec<f32>]) -> Scores {
        let labels: Vec<usize> = targets.iter().map(class_of).collect();
        Scores::new(self.classes.len(), &labels, probabilities)
    }

    fn guess(&self, train: &[Target]) -> Vec<f32> {
        let mut counts = vec![0; self.outputs()];
        train.iter().for_each(|target| counts[class_of(target)] += 1);
        counts.iter().map(|&count| count as f32 / train.len() as f32).collect()
    }
}
