//! Sets Burn's trainer up for one network, and launches it.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use burn::data::dataloader::DataLoader;
use burn::optim::ModuleOptimizer;
use burn::optim::lr_scheduler::module_lr_scheduler::ModuleLrScheduler;
use burn::tensor::Device;
use burn::train::logger::InMemoryMetricLogger;
use burn::train::{Learner, SupervisedTraining, TrainingStrategy};
use sshpool_data::{Metric, Task};
use sshpool_nn::{AnyNetwork, Examples, Lesson, Model, NetworkTrainer, Turn};

use super::checkpoint::CheckpointFile;
use super::loader::{Loader, Regime, SharedRandom};
use super::members::Roll;
use super::optimiser::{optimiser, schedule};
use super::quiet::Quiet;
use super::step::Trainee;
use super::strategy::{Course, KeepBest, failure};
use crate::error::require;
use crate::observer::Audience;
use crate::{Error, Event, Observer, Result, TrainConfig};

type Training = SupervisedTraining<Trainee>;

/// What the user adds to Burn's trainer, or puts in place of ours.
#[derive(Clone, Default)]
pub struct Hooks {
    /// Metrics, a renderer and a stopping rule.
    pub additions: Vec<Arc<dyn Fn(Training) -> Training + Send + Sync>>,
    pub optimiser: Option<Arc<dyn Fn() -> ModuleOptimizer + Send + Sync>>,
    pub schedule: Option<Arc<dyn Fn(usize) -> ModuleLrScheduler + Send + Sync>>,
}

pub struct Trainer<'a> {
    pub config: &'a TrainConfig,
    pub task: Arc<dyn Task>,
    pub device: &'a Device,
    pub test: &'a Examples,
    pub watch_test: bool,
    /// Keep this epoch instead of choosing one.
    pub stop_after: Option<usize>,
    pub checkpoint: Option<CheckpointFile>,
    pub audience: &'a Audience,
    pub hooks: &'a Hooks,
    pub deadline: Option<Instant>,
    pub roll: Roll<'a>,
    /// Filled in by training. A model without epochs leaves it empty.
    pub course: Course,
}

impl NetworkTrainer for Trainer<'_> {
    fn train(&mut self, network: AnyNetwork, lesson: Lesson) -> sshpool_nn::Result<AnyNetwork> {
        self.launch(network, lesson).map_err(through_the_model)
    }

    fn goes_on(&mut self, done: usize, all: usize) -> bool {
        self.audience.hear(&Event::Rounds { done, all });
        self.course.interrupted = self.audience.should_stop();
        self.course.is_cut_short = self.is_late();
        !self.course.interrupted && !self.course.is_cut_short
    }

    fn fit_member(
        &mut self,
        turn: Turn,
        model: &mut Model,
        lesson: Lesson,
    ) -> sshpool_nn::Result<bool> {
        self.take_turn(turn, model, lesson).map_err(through_the_model)
    }
}

fn through_the_model(error: Error) -> sshpool_nn::Error {
    sshpool_nn::Error::Training(error.into())
}

impl Trainer<'_> {
    pub(super) fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn launch(&mut self, network: AnyNetwork, lesson: Lesson) -> Result<AnyNetwork> {
        let config = &TrainConfig { metric: lesson.metric, ..self.config.clone() };
        let random = SharedRandom::new(lesson.seed);
        let has_accuracy = Metric::Accuracy.suits(self.task.kind());
        let regime =
            Regime { config: config.clone(), weights: lesson.weights, random: random.clone() };
        let loader = |examples| Loader::new(&network, examples, &self.task, self.device);
        let (train, valid) = (loader(lesson.train)?.for_training(regime), loader(lesson.valid)?);
        // Made even when unwatched: a test graph that the network refuses must not cost a whole fit.
        let test = loader(self.test.clone())?;

        require!(
            Settings,
            self.checkpoint.is_none() || self.hooks.optimiser.is_none(),
            "a checkpoint cannot hold your own optimiser: Burn would restore it on another device"
        );
        let checkpoint = self.checkpoint.take().map(|file| file.starting_from(&network));
        let planned = config.epochs_for(train.num_items(), self.task.outputs());
        let learner =
            self.learner(network, planned * train.num_items().div_ceil(config.batch_size))?;
        let strategy = Arc::new(KeepBest {
            config: config.clone(),
            task: self.task.clone(),
            device: self.device.clone(),
            random,
            watched: (self.watch_test && has_accuracy && test.num_items() > 0).then_some(test),
            chooses: self.stop_after.is_none(),
            checkpoint,
            deadline: self.deadline,
            audience: self.audience.clone(),
            has_listeners: !self.hooks.additions.is_empty(),
            outcome: Mutex::new(None),
        });
        // Without its loggers and checkpointers, Burn never touches the folder that it is given.
        let mut training = SupervisedTraining::new("", Arc::new(train), Arc::new(valid))
            .with_application_logger(None)
            .with_metric_logger(InMemoryMetricLogger::new())
            .renderer(Box::new(Quiet))
            .num_epochs(self.stop_after.unwrap_or(planned))
            .with_training_strategy(TrainingStrategy::Custom(strategy.clone()));
        for add in &self.hooks.additions {
            training = add(training);
        }
        let result = training.launch(learner);
        if let Some(error) = result.error {
            return Err(failure(error));
        }
        let outcome = strategy.outcome.lock().expect("a panic ends the fit").take();
        self.course = outcome.expect("Burn runs the strategy")?;
        Ok(result.model.network)
    }

    /// A learner whose schedule spans this many steps.
    fn learner(&self, network: AnyNetwork, steps: usize) -> Result<Learner<Trainee>> {
        let optimiser = match &self.hooks.optimiser {
            Some(make) => make(),
            None => optimiser(self.config),
        };
        let schedule = match &self.hooks.schedule {
            Some(make) => make(steps),
            None => schedule(self.config, steps)?,
        };
        Ok(Learner::new(Trainee { network }, optimiser, schedule))
    }
}
