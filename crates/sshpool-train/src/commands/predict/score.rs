//! The score of predictions on graphs that came with targets, in bounded memory.

use std::collections::BTreeSet;

use sshpool_data::{Graph, Result, Target, Task, TaskKind};
use sshpool_fit::Prediction;

use crate::scores::in_words;

/// AUC needs every prediction. Past this many, only the accuracy of classes is kept.
const MOST_KEPT: usize = 50_000;
const MOST_NAMED: usize = 50;

pub struct RunningScore<'a> {
    task: &'a dyn Task,
    /// The first distinct labels of the data.
    seen: BTreeSet<String>,
    /// Why the first graph that does not suit the task does not.
    mismatch: Option<String>,
    graphs: usize,
    correct: usize,
    kept: (Vec<Target>, Vec<Vec<f32>>),
}

impl<'a> RunningScore<'a> {
    pub fn new(task: &'a dyn Task) -> Self {
        let (seen, kept) = Default::default();
        Self { task, seen, mismatch: None, graphs: 0, correct: 0, kept }
    }

    pub fn add(
        &mut self,
        graph: &Graph,
        target: Result<Option<Target>>,
        prediction: Option<&Prediction>,
    ) {
        let Some(prediction) = prediction else { return };
        if self.seen.len() < MOST_NAMED || (target.is_err() && self.mismatch.is_none()) {
            self.seen.extend(graph.label().map(String::from));
        }
        match target {
            Ok(None) => {}
            Err(cause) => drop(self.mismatch.get_or_insert_with(|| cause.to_string())),
            Ok(Some(target)) => {
                self.graphs += 1;
                self.correct += usize::from(target == Target::Class(prediction.class()));
                if self.graphs <= MOST_KEPT {
                    self.kept.0.push(target);
                    self.kept.1.push(prediction.values().to_vec());
                }
            }
        }
    }

    /// `None` if no graph had a target.
    pub fn in_words(&self) -> Option<String> {
        let (graphs, has_classes) = (self.graphs, self.task.kind() == TaskKind::Multiclass);
        if let Some(cause) = &self.mismatch {
            let cause = if has_classes { &self.both_lists() } else { cause };
            return Some(format!("warning: no score, as {cause}"));
        }
        let kept = || in_words(&self.task.scores(&self.kept.0, &self.kept.1));
        Some(match graphs {
            0 => return None,
            1..=MOST_KEPT => format!("Score on {graphs} labelled graphs: {}", kept()),
            _ if has_classes => {
                let accuracy = 100.0 * self.correct as f64 / graphs as f64;
                format!("Score on {graphs} labelled graphs: accuracy {accuracy:.1}%")
            }
            _ => format!("Score on the first {MOST_KEPT} of {graphs} labelled graphs: {}", kept()),
        })
    }

    fn both_lists(&self) -> String {
        let classes = self.task.names();
        let more = if classes.len() > MOST_NAMED { " and more" } else { "" };
        let ours = classes[..classes.len().min(MOST_NAMED)].join(", ") + more;
        let theirs = Vec::from_iter(self.seen.clone()).join(", ");
        format!("the model's classes are {ours}, and the data has {theirs}")
    }
}
