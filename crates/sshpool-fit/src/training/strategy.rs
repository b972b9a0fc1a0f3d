//! The loop that Burn's trainer runs for us. Burn's own returns the last model, and not the best.

use std::sync::{Arc, Mutex};

use burn::data::dataloader::{DataLoader, Progress};
use burn::module::Module;
use burn::train::{
    EventProcessorTraining, InferenceStep, Learner, LearnerEvent, SupervisedLearningStrategy,
    SupervisedTrainingEventProcessor, TrainLoader, TrainingComponents, TrainingItem, ValidLoader,
};
use sshpool_data::{Epoch, Scores, Task};

use super::choice::Choice;
use super::loader::{Loader, SharedRandom};
use super::step::{ReadBack, Step, StepOutput, Trainee};
use crate::observer::Audience;
use crate::{Error, Event, Observer, Result, TrainConfig};

const STEPS_PER_READ_BACK: usize = 32;

/// How a network's training went.
#[derive(Default)]
pub struct Course {
    /// From 1.
    pub best_epoch: usize,
    pub epochs: Vec<Epoch>,
    pub interrupted: bool,
}

pub struct KeepBest {
    pub config: TrainConfig,
    pub task: Arc<dyn Task>,
    pub random: SharedRandom,
    /// Graphs whose accuracy is recorded and never read.
    pub watched: Option<Loader>,
    /// A refit has no validation graphs, and keeps its last epoch.
    pub chooses: bool,
    pub audience: Audience,
    /// Whether Burn has a metric, renderer or rule to tell. Each event wakes another thread.
    pub has_listeners: bool,
    /// Burn's trait returns only the model, so the rest is left here.
    pub outcome: Mutex<Option<Result<Course>>>,
}

impl SupervisedLearningStrategy<Trainee> for KeepBest {
    fn fit(
        &self,
        components: TrainingComponents<Trainee>,
        learner: Learner<Trainee>,
        train: TrainLoader<Trainee>,
        valid: ValidLoader<Trainee>,
        starting_epoch: usize,
    ) -> (Trainee, SupervisedTrainingEventProcessor<Trainee>) {
        let mut run = Run { strategy: self, components, learner, train, valid };
        let (model, outcome) = match run.epochs(starting_epoch) {
            Ok((best, course)) => (best, Ok(course)),
            Err(error) => (run.learner.model(), Err(error)),
        };
        *self.outcome.lock().expect("a panic ends the fit") = Some(outcome);
        (model, run.components.event_processor)
    }
}

/// The strategy at work.
struct Run<'a> {
    strategy: &'a KeepBest,
    components: TrainingComponents<Trainee>,
    learner: Learner<Trainee>,
    train: TrainLoader<Trainee>,
    valid: ValidLoader<Trainee>,
}

/// Means over an epoch's training graphs.
struct Tally {
    loss: f64,
    accuracy: f64,
}

impl Run<'_> {
    fn epochs(&mut self, starting_epoch: usize) -> Result<(Trainee, Course)> {
        let KeepBest { config, random, audience, chooses, .. } = self.strategy;
        let epochs = self.components.num_epochs;
        let may_end_early = config.patience > 0 || self.components.early_stopping.is_some();
        let burn_in = if may_end_early { 0.0 } else { config.burn_in };
        let mut choice = Choice::new((burn_in * epochs as f64).ceil() as usize, config.patience);
        let (mut course, mut last_accuracy) = (Course::default(), None);
        for epoch in starting_epoch..=epochs {
            self.learner.model().network.start_epoch(last_accuracy, &mut random.lock());
            let Some(tally) = self.train_epoch(epoch)? else {
                course.interrupted = true;
                break;
            };
            last_accuracy = Some(tally.accuracy);
            let model = self.learner.model().valid();
            let valid = chooses.then(|| self.validate(&model, epoch)).transpose()?;
            self.tell_train(|| LearnerEvent::EndEpoch(epoch))?;
            audience.hear(&Event::Epoch {
                epoch,
                epochs,
                train_loss: tally.loss,
                valid: valid.as_ref(),
            });
            let Some(valid) = valid else {
                choice.best = Some((model, epoch));
                continue;
            };
            course.epochs.push(Epoch {
                train_loss: tally.loss,
                valid_loss: valid.loss,
                valid_accuracy: valid.accuracy,
                test_accuracy: self.watched_accuracy(&model, epoch)?,
            });
            choice.consider(model, epoch, valid.merit_to_choose_by(config.metric)?);
            if choice.has_lost_patience(epoch) || self.rule_says_stop(epoch)? {
                break;
            }
        }
        let (best, best_epoch) = choice.best.ok_or(Error::Stopped)?;
        Ok((best, Course { best_epoch, ..course }))
    }

    /// `None` if it was stopped.
    fn train_epoch(&mut self, epoch: usize) -> Result<Option<Tally>> {
        let (loader, graphs) = (self.train.clone(), self.train.num_items());
        self.tell_train(|| LearnerEvent::StartSplit { epoch_number: epoch, total_items: graphs })?;
        let (mut steps, mut unread, mut iteration) = (loader.iter(), Vec::new(), 0);
        let (mut total_loss, mut hits) = (0.0, 0);
        while let Some(step) = steps.next() {
            if self.strategy.audience.should_stop() || self.components.interrupter.should_stop() {
                return Ok(None);
            }
            let output = self.learner.train_step(step.map_err(failure)?);
            self.learner.lr_step();
            self.learner.optimizer_step(output.grads);
            unread.push(output.item);
            iteration += 1;

            let progress = steps.progress();
            if unread.len() < STEPS_PER_READ_BACK && !progress.is_completed() {
                continue;
            }
            let read = ReadBack::of(std::mem::take(&mut unread));
            for loss in &read.losses {
                if !loss.is_finite() {
                    return Err(Error::Diverged { epoch, what: format!("the loss turned {loss}") });
                }
                total_loss += loss;
            }
            let rows = read.targets.iter().zip(read.rows());
            hits += rows.filter(|(target, row)| self.strategy.task.is_hit(target, row)).count();
            self.strategy.audience.hear(&Event::Steps { done: progress.items_processed, graphs });
            let rate = Some(self.learner.lr_current());
            self.tell_train(|| {
                LearnerEvent::ProcessedItem(TrainingItem::new(
                    read.merged(),
                    progress,
                    Some(iteration),
                    rate,
                ))
            })?;
        }
        self.tell_train(|| LearnerEvent::EndSplit(epoch))?;
        Ok(Some(Tally { loss: total_loss / graphs as f64, accuracy: hits as f64 / graphs as f64 }))
    }

    fn validate(&mut self, model: &Trainee, epoch: usize) -> Result<Scores> {
        let graphs = self.valid.num_items();
        self.tell_valid(|| LearnerEvent::StartSplit { epoch_number: epoch, total_items: graphs })?;
        let (scores, read) = self.score(model, &*self.valid, epoch)?;
        let progress = Progress::new(graphs, graphs, Some("graphs".into()));
        self.tell_valid(|| {
            LearnerEvent::ProcessedItem(TrainingItem::new(read.merged(), progress, Some(1), None))
        })?;
        self.tell_valid(|| LearnerEvent::EndSplit(epoch))?;
        Ok(scores)
    }

    fn watched_accuracy(&self, model: &Trainee, epoch: usize) -> Result<Option<f64>> {
        let Some(watched) = &self.strategy.watched else { return Ok(None) };
        Ok(Some(self.score(model, watched, epoch)?.0.accuracy))
    }

    fn score(
        &self,
        model: &Trainee,
        graphs: &dyn DataLoader<Step>,
        epoch: usize,
    ) -> Result<(Scores, ReadBack)> {
        let outputs =
            graphs.iter().map(|step| Ok(InferenceStep::step(model, step.map_err(failure)?)));
        let (read, task) = (ReadBack::of(outputs.collect::<Result<_>>()?), &self.strategy.task);
        let predictions: Vec<_> = read.rows().map(|row| task.decode(row)).collect();
        check_finite(&predictions, epoch)?;
        Ok((task.scores(&read.targets, &predictions), read))
    }

    fn rule_says_stop(&mut self, epoch: usize) -> Result<bool> {
        let Some(rule) = &mut self.components.early_stopping else { return Ok(false) };
        self.components.event_processor.flush().map_err(failure)?;
        Ok(rule.should_stop(epoch, &self.components.event_store))
    }

    fn tell_train(&mut self, event: impl FnOnce() -> LearnerEvent<StepOutput>) -> Result<()> {
        if self.strategy.has_listeners {
            self.components.event_processor.process_train(event()).map_err(failure)?;
        }
        Ok(())
    }

    fn tell_valid(&mut self, event: impl FnOnce() -> LearnerEvent<StepOutput>) -> Result<()> {
        if self.strategy.has_listeners {
            self.components.event_processor.process_valid(event()).map_err(failure)?;
        }
        Ok(())
    }
}

pub fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Trainer(cause.to_string())
}

pub fn check_finite(predictions: &[Vec<f32>], epoch: usize) -> Result<()> {
    if predictions.iter().flatten().all(|number| number.is_finite()) {
        return Ok(());
    }
    Err(Error::Diverged { epoch, what: "the predictions turned NaN".into() })
}
