//! From a job to a trained model. The test graphs are no part of its lesson.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sshpool_data::{EncodedGraph, Metric, Part, Split, Target, Task};
use sshpool_nn::{Confidence, Description, Example, Examples, Init, Lesson, Predictor, Seen};

use super::Job;
use crate::training::{CheckpointFile, Course, Finished, Roll, Trainer};
use crate::{Error, Event, Fitted, Model, Observer, Result};

/// What training leaves behind. The model is not calibrated yet.
pub(super) struct Learned {
    pub description: Description,
    pub model: sshpool_nn::Model,
    /// Still without errors.
    pub confidence: Option<Confidence>,
    pub course: Course,
    pub members: Vec<Finished>,
    pub warnings: Vec<String>,
    pub metric: Metric,
    pub train_targets: Vec<Target>,
    pub valid: Examples,
    /// For each validation graph: no earlier fit of these weights has trained on it.
    pub are_fresh: Vec<bool>,
    pub test: Examples,
}

impl Job<'_> {
    pub(super) fn learn(&self, chosen: Option<&Fitted>) -> Result<Learned> {
        let budget = Some(self.config.train.time_budget).filter(|&seconds| seconds > 0.0);
        let began = Instant::now();
        let (mut description, _) = self.prepare()?;
        if let Some(chosen) = chosen {
            description.members.clone_from(&chosen.model.classifier().description().members);
        }
        let task: Arc<dyn Task> = description.task().into();
        let encoded = description.encoder.encode(self.dataset)?.graphs;
        if !self.audience.0.is_empty() {
            let notes = description.encoder.notes(self.dataset);
            notes.iter().for_each(|note| self.audience.hear(&Event::Note(note)));
        }
        let [train, valid, test] = self.examples(encoded, &*task)?;
        let are_fresh = self.note_graphs(&mut description, &train, &valid);
        let layout = description.encoder.layout();
        let sketch = || Confidence::new(&*task, &train.graphs, &layout, |at| self.example(at));
        let confidence = self.notes_graphs.then(sketch);

        let weights = match self.config.train.class_weights {
            true => task.balancing_weights(&train.targets),
            false => vec![1.0; task.strata()],
        };
        // Whether a metric is defined depends on the targets alone.
        let (asked, train_targets) = (self.config.train.metric, train.targets.clone());
        let is_defined = task.baseline(&train_targets, &valid.targets).value(asked).is_some();
        let metric = if is_defined { asked } else { Metric::Loss };
        let lesson = Lesson {
            config: &description.model,
            task: &*task,
            train,
            valid: valid.clone(),
            weights,
            metric,
            start: self.start.as_ref().map(predictor_of),
            chosen: chosen.map(|chosen| predictor_of(&chosen.model)),
            seed: self.seed,
            threads: self.threads,
            device: &self.device,
        };
        let stop_after = chosen.map(|chosen| chosen.best_epoch);
        let mut checkpoint = CheckpointFile::of(self, stop_after);
        if !description.members.is_empty() {
            checkpoint = checkpoint.map(|file| file.shared(self.start.as_ref())).transpose()?;
        }
        let mut trainer = Trainer {
            config: &self.config.train,
            task: task.clone(),
            device: &self.device,
            test: &test,
            watch_test: self.watch_test,
            stop_after,
            checkpoint,
            audience: &self.audience,
            hooks: &self.hooks,
            deadline: budget.map(|seconds| began + Duration::from_secs_f64(seconds)),
            roll: Roll { chosen: chosen.map_or(&[], |chosen| &chosen.members), ..Roll::default() },
            course: Course::default(),
        };
        let mut init = Init::new(self.seed, &self.device.clone().autodiff())
            .with_small_start(self.config.train.small_start);
        let mut model = self.method.untrained(&description, &mut init)?;
        model.predictor_mut().fit(lesson, &mut trainer)?;
        let Trainer { course, roll: Roll { finished: members, warnings, .. }, .. } = trainer;
        if course.interrupted && course.best_epoch == 0 && members.is_empty() {
            return Err(Error::Stopped);
        }
        description.members =
            model.predictor().members().iter().map(|member| member.seat.clone()).collect();
        Ok(Learned {
            description,
            model,
            confidence,
            course,
            members,
            warnings,
            metric,
            train_targets,
            valid,
            are_fresh,
            test,
        })
    }

    /// Adds these graphs to those that the model knows. Returns [`Learned::are_fresh`].
    fn note_graphs(
        &self,
        description: &mut Description,
        train: &Examples,
        valid: &Examples,
    ) -> Vec<bool> {
        // A model that trains on knows its graphs only if the one that it starts from did.
        let earlier =
            if self.start.is_some() { description.seen.take() } else { Some(Seen::default()) };
        let of_the_start = earlier.as_ref().filter(|_| self.start.is_some());
        let is_fresh =
            |graph| of_the_start.is_none_or(|seen| seen.part_of(graph) != Some(Part::Train));
        let are_fresh = valid.graphs.iter().map(is_fresh).collect();
        let earlier = earlier.filter(|_| self.notes_graphs);
        description.seen = earlier.and_then(|seen| seen.and(&train.graphs, &valid.graphs));
        are_fresh
    }

    /// What the model may remember of the training graph at this position.
    fn example(&self, position: usize) -> Example {
        let at = self.split.train[position];
        let graph = &self.dataset.graphs()[at];
        if self.config.train.anonymous {
            return Example { graph: format!("#{at}"), ..Example::default() };
        }
        Example {
            graph: graph.id().into(),
            smiles: graph.smiles().map(String::from),
            label: graph.label().map(String::from),
            targets: graph
                .targets()
                .iter()
                .map(|&value| (!value.is_nan()).then_some(value))
                .collect(),
        }
    }

    /// Deals the data set's encoded graphs into the training, validation and test parts.
    fn examples(&self, encoded: Vec<EncodedGraph>, task: &dyn Task) -> Result<[Examples; 3]> {
        let mut encoded: Vec<_> = encoded.into_iter().map(Some).collect();
        let mut targets: Vec<_> = self.dataset.targets_for(task).collect();
        let mut parts: [Examples; 3] = Default::default();
        let Split { train, valid, test } = &self.split;
        for (examples, graphs) in parts.iter_mut().zip([train, valid, test]) {
            for &graph in graphs {
                let unlabelled =
                    || Error::Split(format!("graph {graph} of the split has no label"));
                let target = std::mem::replace(&mut targets[graph], Ok(None))?;
                examples.targets.push(target.ok_or_else(unlabelled)?);
                examples
                    .graphs
                    .push(encoded[graph].take().expect("no graph is in the split twice"));
            }
        }
        Ok(parts)
    }
}

fn predictor_of(model: &Model) -> &dyn Predictor {
    model.classifier().model().predictor()
}
