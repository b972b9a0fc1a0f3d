//! The loop that Burn's trainer runs for us. Burn's own returns the last model, and not the best.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use burn::data::dataloader::{DataLoader, Progress};
use burn::module::Module;
use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::tensor::Device;
use burn::train::{
    EventProcessorTraining, InferenceStep, Learner, LearnerEvent, SupervisedLearningStrategy,
    SupervisedTrainingEventProcessor, TrainLoader, TrainingComponents, TrainingItem, ValidLoader,
};
use serde::{Deserialize, Serialize};
use sshpool_data::{Epoch, Metric, Scores, Task};
use sshpool_ops::DeviceFault;

use super::checkpoint::{CheckpointFile, MEMBER};
use super::choice::Choice;
use super::loader::{Loader, SharedRandom};
use super::snapshot::{History, Snapshot, TrainingPass};
use super::step::{ReadBack, Step, StepOutput, Trainee};
use crate::error::require;
use crate::observer::Audience;
use crate::{Error, Event, Observer, Result, TrainConfig};

const STEPS_PER_READ_BACK: usize = 32;

/// How a model's training went.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Course {
    /// From 1; 0 without epochs.
    pub best_epoch: usize,
    pub epochs: Vec<Epoch>,
    pub interrupted: bool,
    /// The time budget ended it.
    pub is_cut_short: bool,
}

pub struct KeepBest {
    pub config: TrainConfig,
    pub task: Arc<dyn Task>,
    pub device: Device,
    pub random: SharedRandom,
    /// Graphs whose accuracy is recorded and never read.
    pub watched: Option<Loader>,
    /// A refit has no validation graphs, and keeps its last epoch.
    pub chooses: bool,
    pub checkpoint: Option<CheckpointFile>,
    /// The epoch under way then ends where it is, and is the last.
    pub deadline: Option<Instant>,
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
        _starting_epoch: usize,
    ) -> (Trainee, SupervisedTrainingEventProcessor<Trainee>) {
        let mut run = Run { strategy: self, components, learner, train, valid };
        let (model, outcome) = match run.epochs() {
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
    fn epochs(&mut self) -> Result<(Trainee, Course)> {
        let KeepBest { config, checkpoint, .. } = self.strategy;
        let (mut snapshot, mut history) = self.begin()?;
        let (mut last_saved, mut is_saved) = (Instant::now(), true);
        while !history.is_over {
            let Some(latest) = self.epoch(&mut history)? else { break };
            let is_best = history.choice.best_epoch == history.passes.len();
            let best = snapshot.filter(|_| !is_best).map_or_else(|| latest.clone(), |old| old.best);
            let taken = Snapshot { learner: self.learner.clone(), latest, best };
            is_saved = last_saved.elapsed().as_secs_f64() >= config.checkpoint_seconds;
            if is_saved {
                self.save(&taken, &history);
                last_saved = Instant::now();
            }
            snapshot = Some(taken);
        }
        let (snapshot, interrupted) = (snapshot.ok_or(Error::Stopped)?, !history.is_over);
        if !is_saved && (interrupted || checkpoint.as_ref().is_some_and(|file| file.keeps_the_end))
        {
            self.save(&snapshot, &history);
        }
        let History { choice, epochs, .. } = history;
        let course = Course {
            best_epoch: choice.best_epoch,
            epochs,
            interrupted,
            is_cut_short: self.is_late(),
        };
        Ok((snapshot.best, course))
    }

    fn is_late(&self) -> bool {
        self.strategy.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Goes to where the checkpoint was made, if there is one.
    fn begin(&mut self) -> Result<(Option<Snapshot>, History)> {
        let KeepBest { config, random, audience, checkpoint, .. } = self.strategy;
        let has_rule = self.components.early_stopping.is_some();
        require!(
            Settings,
            !has_rule || checkpoint.is_none(),
            "a checkpoint cannot hold the state of a stopping rule; use train.patience"
        );
        if let Some(file) = checkpoint
            && let Some(parts) = file.read()?
            && parts.keys().any(|name| !name.starts_with(MEMBER))
        {
            let restored = Snapshot::restore(parts, self.learner.clone(), random);
            let (snapshot, history) = restored.map_err(|cause| file.fault(cause))?;
            self.learner = snapshot.learner.clone();
            audience.hear(&Event::Resumed { epoch: history.passes.len() });
            return Ok((Some(snapshot), history));
        }
        let burn_in = if config.patience > 0 || has_rule { 0.0 } else { config.burn_in };
        let first_eligible = (burn_in * self.components.num_epochs as f64).ceil() as usize;
        let choice = Choice::new(first_eligible, config.patience);
        Ok((None, History { passes: Vec::new(), epochs: Vec::new(), choice, is_over: false }))
    }

    /// A full disk is no reason to give up the fit: there may be room again by its end.
    fn save(&self, snapshot: &Snapshot, history: &History) {
        let Some(file) = &self.strategy.checkpoint else { return };
        let parts = snapshot.to_parts(history, &self.components.event_store).map_err(failure);
        if let Err(cause) = parts.and_then(|parts| file.write(parts)) {
            self.strategy.audience.hear(&Event::Warning(&format!("no checkpoint: {cause}")));
        }
    }

    /// Runs the next epoch, adds it to the history, and returns its model; `None` if it was stopped.
    fn epoch(&mut self, history: &mut History) -> Result<Option<Trainee>> {
        let KeepBest { config, random, audience, chooses, .. } = self.strategy;
        let (epoch, epochs) = (history.passes.len() + 1, self.components.num_epochs);
        let last_accuracy = history.passes.last().map(|pass| pass.accuracy);
        self.learner.model().network.start_epoch(last_accuracy, &mut random.lock());
        let Some(Tally { loss, accuracy }) = self.train_epoch(epoch)? else { return Ok(None) };
        history.passes.push(TrainingPass { accuracy, random: random.lock().get_word_pos() as u64 });

        let model = self.learner.model().valid();
        let valid = chooses.then(|| self.validate(&model, epoch)).transpose()?;
        self.tell_train(|| LearnerEvent::EndEpoch(epoch))?;
        audience.hear(&Event::Epoch { epoch, epochs, train_loss: loss, valid: valid.as_ref() });
        history.is_over = epoch >= epochs || self.is_late();
        match valid {
            None => history.choice.best_epoch = epoch,
            Some(valid) => {
                history.epochs.push(Epoch {
                    train_loss: loss,
                    valid_loss: valid.loss,
                    valid_accuracy: valid.accuracy,
                    test_accuracy: self.watched_accuracy(&model, epoch)?,
                });
                history.choice.consider(epoch, valid.merit_to_choose_by(config.metric));
                history.is_over |=
                    history.choice.has_lost_patience(epoch) || self.rule_says_stop(epoch)?;
            }
        }
        Ok(Some(model))
    }

    /// `None` if it was stopped.
    fn train_epoch(&mut self, epoch: usize) -> Result<Option<Tally>> {
        let (loader, graphs) = (self.train.clone(), self.train.num_items());
        self.tell_train(|| LearnerEvent::StartSplit { epoch_number: epoch, total_items: graphs })?;
        let (mut steps, mut unread, mut iteration) = (loader.iter(), Vec::new(), 0);
        let (mut total_loss, mut hits, mut gradients) = (0.0, 0, GradientsAccumulator::new());
        while let Some(step) = steps.next() {
            if self.strategy.audience.should_stop() || self.components.interrupter.should_stop() {
                return Ok(None);
            }
            unread.push(self.learn_from(step.map_err(failure)?, &mut gradients));
            iteration += 1;
            // A GPU starts on this step's gradients now, while the host prepares the next batch.
            self.strategy.device.flush().map_err(DeviceFault::from)?;

            let (progress, is_late) = (steps.progress(), self.is_late());
            if unread.len() < STEPS_PER_READ_BACK && !progress.is_completed() && !is_late {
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
            if is_late {
                break;
            }
        }
        let graphs = steps.progress().items_processed;
        self.tell_train(|| LearnerEvent::EndSplit(epoch))?;
        Ok(Some(Tally { loss: total_loss / graphs as f64, accuracy: hits as f64 / graphs as f64 }))
    }

    /// `earlier` holds the gradients of the batch's other parts.
    fn learn_from(
        &mut self,
        step: Step,
        earlier: &mut GradientsAccumulator<Trainee>,
    ) -> StepOutput {
        let (is_whole, ends_batch) = (step.share == 1.0, step.ends_batch);
        let output = self.learner.train_step(step);
        if is_whole {
            self.optimise(output.grads);
        } else {
            earlier.accumulate(&self.learner.model(), output.grads);
            if ends_batch {
                self.optimise(earlier.grads());
            }
        }
        output.item
    }

    fn optimise(&mut self, gradients: GradientsParams) {
        self.learner.lr_step();
        self.learner.optimizer_step(gradients);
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
        Ok(self.score(model, watched, epoch)?.0.value(Metric::Accuracy))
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
