//! A fit in which all is decided: a split in, a model and its scores out. It names no method.

mod learn;
mod score;

use std::path::PathBuf;
use std::sync::Arc;

use burn::tensor::Device;
use sshpool_data::{Dataset, Split, Thresholds};
use sshpool_nn::{Classifier, Description, Method, Workload};
use sshpool_ops::{catch_device_fault, with_threads};

use crate::budget::Budget;
use crate::error::require;
use crate::observer::Audience;
use crate::training::Hooks;
use crate::{Config, Epochs, Error, Event, Fitted, Model, Observer, Refitted, Result};

/// One fit, with its settings resolved and its graphs split. [`crate::Fit::plan`] makes one.
#[derive(Clone)]
pub struct Job<'a> {
    /// The graphs.
    pub dataset: &'a Dataset,
    /// Which of them train, validate and test.
    pub split: Split,
    /// The method.
    pub method: Method,
    /// Its settings.
    pub config: Config,
    /// The source of every random number.
    pub seed: u64,
    /// Records each epoch's test accuracy, to show what peeking would add. It chooses nothing.
    pub watch_test: bool,
    /// The file that a network's training goes on from, if it exists, and saves its state in. A
    /// refit adds `.refit` to the name. Delete them when the model is safe.
    pub checkpoint: Option<PathBuf>,
    /// [`Self::refit`] will follow, so the last epoch gets a checkpoint too.
    pub will_refit: bool,
    /// How many threads the CPU kernels may use. It changes no result.
    pub threads: usize,
    /// The model notes its training and validation graphs, so that `predict` can know them.
    pub notes_graphs: bool,
    device: Device,
    pub(crate) start: Option<Model>,
    pub(crate) warnings: Vec<String>,
    pub(crate) audience: Audience,
    pub(crate) hooks: Hooks,
}

impl<'a> Job<'a> {
    /// A job with the seed 0 and one thread, which nobody observes.
    pub fn new(
        dataset: &'a Dataset,
        split: Split,
        method: Method,
        config: Config,
        device: &Device,
    ) -> Self {
        Self {
            dataset,
            split,
            method,
            config,
            seed: 0,
            watch_test: false,
            checkpoint: None,
            will_refit: false,
            threads: 1,
            notes_graphs: true,
            device: device.clone().without_autodiff(),
            start: None,
            warnings: Vec::new(),
            audience: Audience::default(),
            hooks: Hooks::default(),
        }
    }

    /// Where it runs.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Adds an observer.
    pub fn observer(mut self, observer: impl Observer + 'static) -> Self {
        self.audience.0.push(Arc::new(observer));
        self
    }

    /// About the most bytes that [`Self::run`] will take at once. It is an error if they pass this
    /// process's limit, or if the method is far too slow for one of the graphs.
    pub fn memory_needed(&self) -> Result<f64> {
        Ok(self.prepare()?.1)
    }

    /// Trains on `split.train`, chooses on `split.valid`, and scores on `split.test`.
    pub fn run(&self) -> Result<Fitted> {
        require!(
            Split,
            !self.split.valid.is_empty(),
            "there is no validation graph to choose an epoch on"
        );
        self.on_device(|| self.score(self.learn(None)?))
    }

    fn on_device<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_device_fault(|| with_threads(self.threads, work))?
    }

    /// Trains again on every graph of the split, with the choices that `chosen` made.
    pub fn refit(&self, chosen: &Fitted) -> Result<Refitted> {
        let (Split { train, valid, test }, mut job) = (&self.split, self.clone());
        job.split = Split {
            train: [&train[..], valid, test].concat(),
            valid: Vec::new(),
            test: Vec::new(),
        };
        // The schedule must span as many epochs as it did, though there are more graphs now.
        let outputs = chosen.model.classifier().description().task().outputs();
        job.config.train.epochs = Epochs::Count(self.config.train.epochs_for(train.len(), outputs));
        let learned = self.on_device(|| job.learn(Some(chosen)))?;
        let cut_short =
            learned.course.is_cut_short.then_some("the time budget ended training early");
        for warning in learned.warnings.iter().map(String::as_str).chain(cut_short) {
            self.audience.hear(&Event::Warning(&format!("in the refit, {warning}")));
        }

        // No graph is left to judge it on, so it takes the word of the model before.
        let (before, mut description) = (chosen.model.classifier(), learned.description);
        description.sharpness = before.description().sharpness;
        description.thresholds = before.description().thresholds.clone();
        description.refitted = true;
        let errors = before.confidence().map(|own| own.conformal().clone());
        let confidence =
            learned.confidence.zip(errors).map(|(own, errors)| own.with_errors(errors));
        let classifier =
            Classifier::new(description, learned.model, &self.device).with_confidence(confidence);
        Ok(Refitted { model: classifier.into(), interrupted: learned.course.interrupted })
    }

    /// Checks all that can be known before the graphs are encoded. Also returns the bytes needed.
    fn prepare(&self) -> Result<(Description, f64)> {
        self.config.train.validate()?;
        if let Some(start) = &self.start {
            let (own, new) = (start.task().kind(), self.dataset.task_kind());
            require!(Settings, own == new, "the model of --init does {own}, but the task is {new}");
        }
        self.config.train.check_metric(self.dataset.task_kind())?;
        self.check_split()?;
        let description = self.describe()?;
        if let Some(metric) = self.config.train.threshold {
            Thresholds::check(&*description.task(), metric).map_err(Error::settings)?;
        }
        let budget = Budget::new(self.dataset, &self.split, &description, &self.config.train);
        budget.check()?;
        let bytes = budget.peak();
        Ok((description, bytes))
    }

    fn check_split(&self) -> Result<()> {
        let Split { train, valid, test } = &self.split;
        require!(Split, !train.is_empty(), "there is no training graph");
        let (graphs, mut is_taken) =
            (self.dataset.graphs(), vec![false; self.dataset.graphs().len()]);
        for &graph in train.iter().chain(valid).chain(test) {
            require!(
                Split,
                graph < graphs.len(),
                "the split has graph {graph}, but the {} graphs count from 0",
                graphs.len()
            );
            require!(Split, !is_taken[graph], "the split has graph {graph} twice");
            require!(
                Split,
                graphs[graph].node_count() > 0,
                "graph {graph} of the split has no nodes"
            );
            is_taken[graph] = true;
        }
        Ok(())
    }

    /// Features are fitted on the training graphs alone.
    fn describe(&self) -> Result<Description> {
        let Self { dataset, config, split, .. } = self;
        let mut description = match &self.start {
            Some(start) => start.classifier().description().clone(),
            None => {
                let encoder =
                    self.method.encoder(dataset, &split.train, &config.features, &config.model)?;
                Description::new(
                    self.method.name(),
                    config.model.clone(),
                    encoder,
                    dataset,
                    &split.train,
                )
            }
        };
        // Weights may go on to other targets of the same kind, whose names and scales then hold.
        let (task, fresh) = (description.task(), dataset.numeric_task(&split.train));
        let are_known = match dataset.places_in(&*task) {
            // Only in the model's order can the scales be compared, and replaced.
            Some(places) if places.iter().copied().eq(0..task.outputs()) => {
                description.targets.iter().zip(&fresh).all(|(own, fresh)| own.is_near(fresh))
            }
            places => places.is_some(),
        };
        if !are_known && task.outputs() == dataset.target_names().len() {
            description.targets = fresh;
            description.encoder.take_targets_of(dataset);
        }
        description.targets.iter_mut().for_each(|task| task.set_loss(config.train.loss));
        (description.model, description.data) = (config.model.clone(), config.data.clone());
        description.config = serde_json::to_value(config).map_err(Error::settings)?;
        description.members = self.method.members(&description, self.workload(task.outputs()));
        Ok(description)
    }

    fn workload(&self, outputs: usize) -> Workload {
        let train = self.split.train.iter().map(|&graph| self.dataset.graphs()[graph].adjacency());
        let size: usize = train.map(|graph| graph.node_count() + graph.kept_edge_count()).sum();
        let graphs = self.split.train.len();
        Workload {
            graphs,
            visits: size.saturating_mul(self.config.train.epochs_for(graphs, outputs)),
        }
    }
}
