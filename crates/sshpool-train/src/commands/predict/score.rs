//! The score of predictions on graphs that came with targets, in bounded memory.

use std::collections::BTreeSet;

use sshpool_data::{Graph, Part, Result, Target, Task, TaskKind, Thresholds};
use sshpool_fit::Prediction;

use crate::scores::in_words;

/// AUC needs every prediction. Past this many, only the accuracy of classes is kept.
const MOST_KEPT: usize = 50_000;
const MOST_NAMED: usize = 50;

/// The scores of the graphs that are new to a model, and apart from those, of the others.
pub struct ScoresApart<'a> {
    new: RunningScore<'a>,
    trained: RunningScore<'a>,
    validated: RunningScore<'a>,
    knows_its_graphs: bool,
}

impl<'a> ScoresApart<'a> {
    pub fn new(task: &'a dyn Task, thresholds: &'a Thresholds, knows_its_graphs: bool) -> Self {
        let [new, trained, validated] = [(); 3].map(|()| RunningScore::new(task, thresholds));
        Self { new, trained, validated, knows_its_graphs }
    }

    /// The score of the graphs that the model's own fit had in this part, or in none.
    pub fn of(&mut self, part: Option<Part>) -> &mut RunningScore<'a> {
        match part {
            Some(Part::Train) => &mut self.trained,
            Some(Part::Valid) => &mut self.validated,
            _ => &mut self.new,
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let Self { new, trained, validated, .. } = self;
        if let Some(warning) =
            [new, trained, validated].into_iter().find_map(RunningScore::mismatch)
        {
            return vec![warning];
        }
        let known = trained.graphs + validated.graphs;
        if known == 0 {
            let doubt = "warning: this model does not record its training graphs; if some of these \
                         are among them, the score flatters it";
            let doubt = (!self.knows_its_graphs && new.graphs > 0).then(|| doubt.to_owned());
            return doubt.into_iter().chain(new.in_words("labelled graphs")).collect();
        }
        let warning = format!(
            "warning: the model has seen {known} of the {} labelled graphs, or ones that look the same \
             to it: it trained on {}, and {} were its validation graphs. {}",
            known + new.graphs,
            trained.graphs,
            validated.graphs,
            if new.graphs > 0 { "Only the others are scored" } else { "None is left to score" }
        );
        [warning].into_iter().chain(new.in_words("labelled graphs that are new to it")).collect()
    }
}

pub struct RunningScore<'a> {
    task: &'a dyn Task,
    thresholds: &'a Thresholds,
    /// The first distinct labels of the data.
    seen: BTreeSet<String>,
    /// Why the first graph that does not suit the task does not.
    mismatch: Option<String>,
    graphs: usize,
    correct: usize,
    kept: (Vec<Target>, Vec<Vec<f32>>),
}

impl<'a> RunningScore<'a> {
    fn new(task: &'a dyn Task, thresholds: &'a Thresholds) -> Self {
        let (seen, kept) = Default::default();
        Self { task, thresholds, seen, mismatch: None, graphs: 0, correct: 0, kept }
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

    fn mismatch(&self) -> Option<String> {
        let cause = self.mismatch.clone()?;
        let cause =
            if self.task.kind() == TaskKind::Multiclass { self.both_lists() } else { cause };
        Some(format!("warning: no score, as {cause}"))
    }

    /// `None` if no graph had a target. `those` says which graphs they are.
    fn in_words(&self, those: &str) -> Option<String> {
        let graphs = self.graphs;
        let kept = || in_words(&self.thresholds.scores(self.task, &self.kept.0, &self.kept.1));
        Some(match graphs {
            0 => return None,
            1..=MOST_KEPT => format!("Score on {graphs} {those}: {}", kept()),
            _ if self.task.kind() == TaskKind::Multiclass => {
                let accuracy = 100.0 * self.correct as f64 / graphs as f64;
                format!("Score on {graphs} {those}: accuracy {accuracy:.1}%")
            }
            _ => format!("Score on the first {MOST_KEPT} of {graphs} {those}: {}", kept()),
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
