//! A fit in which all is decided: a split in, a model and its scores out. It names no method.

use std::path::PathBuf;
use std::sync::Arc;

use burn::tensor::Device;
use sshpool_data::{Dataset, EncodedGraph, Epoch, Metric, Scores, Split, Target, Task};
use sshpool_nn::{Classifier, Description, Examples, Init, Lesson, Method, Predictor, Seen, Trace};
use sshpool_ops::{catch_device_fault, with_threads};

use crate::budget::Budget;
use crate::error::require;
use crate::hierarchy::Hierarchy;
use crate::neglect::{neglected_classes, rounded_targets, unlearned_targets, unscored_targets};
use crate::observer::Audience;
use crate::training::{CheckpointFile, Course, Hooks, Trainer, check_finite};
use crate::{Config, Epochs, Error, Event, Model, Observer, Result};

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

/// A model, and how it came about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// The model of the chosen epoch.
    pub model: Model,
    /// Which graphs trained, validated and tested it.
    pub split: Split,
    /// Its scores on the graphs that chose it, which flatter it.
    pub valid: Scores,
    /// Its scores on the test graphs, if there are any.
    pub test: Option<Scores>,
    /// The validation scores of always guessing the training graphs' mean or shares.
    pub valid_baseline: Scores,
    /// The same on the test graphs.
    pub test_baseline: Option<Scores>,
    /// What chose the epoch: `train.metric`, or the loss where the validation graphs lack that.
    pub metric: Metric,
    /// The probabilities, or predicted values, of each graph of `split.valid`.
    pub valid_probabilities: Vec<Vec<f32>>,
    /// The same for `split.test`.
    pub test_probabilities: Vec<Vec<f32>>,
    /// The chosen epoch, from 1; 0 for a model without epochs.
    pub best_epoch: usize,
    /// The learning curve.
    pub epochs: Vec<Epoch>,
    /// The mean number of a validation graph's clusters that hold a node, at each level.
    pub live_clusters: Vec<f64>,
    /// The mean cosine between such a graph's nodes: before pooling, then after each level.
    pub similarity: Vec<f64>,
    /// An observer or renderer stopped the fit, and this is its best epoch so far.
    pub interrupted: bool,
    /// What was odd about the settings, the split or the result.
    pub warnings: Vec<String>,
}

/// A model that has learned from every graph, and so has no honest score of its own.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Refitted {
    /// The model.
    pub model: Model,
    /// It was stopped before its last epoch.
    pub interrupted: bool,
}

/// What training leaves behind.
struct Learned {
    classifier: Classifier,
    course: Course,
    metric: Metric,
    train_targets: Vec<Target>,
    valid: Examples,
    test: Examples,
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
        self.on_device(|| self.fit_and_score())
    }

    fn on_device<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_device_fault(|| with_threads(self.threads, work))?
    }

    fn fit_and_score(&self) -> Result<Fitted> {
        require!(
            Split,
            !self.split.valid.is_empty(),
            "there is no validation graph to choose an epoch on"
        );
        let Learned { classifier, course, metric, train_targets, valid, test } =
            self.learn(None)?;
        let (task, mut hierarchy) = (classifier.description().task(), Hierarchy::default());
        let predict = |graphs, observe: Option<&mut dyn FnMut(Trace)>| -> Result<Vec<Vec<f32>>> {
            let found =
                classifier.model().predictor().predict(graphs, &*task, &self.device, observe)?;
            let found: Vec<_> = found.into_iter().map(|found| found.probabilities).collect();
            check_finite(&found, course.best_epoch)?;
            Ok(found)
        };
        let valid_probabilities = predict(valid.graphs, Some(&mut |trace| hierarchy.add(&trace)))?;
        let test_probabilities = predict(test.graphs, None)?;
        let has_test = !test.targets.is_empty();
        let valid_scores = task.scores(&valid.targets, &valid_probabilities);
        let test_scores = has_test.then(|| task.scores(&test.targets, &test_probabilities));
        let asked = self.config.train.metric;
        let found = [
            (metric != asked).then(|| {
                format!("{asked} needs validation graphs that differ in their target, so the loss chooses")
            }),
            neglected_classes(self, classifier.classes(), &valid_probabilities),
            rounded_targets(classifier.description()),
            unlearned_targets(&*task, &train_targets),
            unscored_targets(&*task, &valid_scores, "validation"),
            test_scores.as_ref().and_then(|scores| unscored_targets(&*task, scores, "test")),
        ];
        let mut warnings = self.warnings.clone();
        for warning in found.into_iter().flatten() {
            self.audience.hear(&Event::Warning(&warning));
            warnings.push(warning);
        }
        Ok(Fitted {
            model: classifier.into(),
            split: self.split.clone(),
            valid: valid_scores,
            test: test_scores,
            valid_baseline: task.baseline(&train_targets, &valid.targets),
            test_baseline: has_test.then(|| task.baseline(&train_targets, &test.targets)),
            metric,
            valid_probabilities,
            test_probabilities,
            best_epoch: course.best_epoch,
            epochs: course.epochs,
            live_clusters: hierarchy.live_clusters(),
            similarity: hierarchy.similarity(),
            interrupted: course.interrupted,
            warnings,
        })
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
        let Learned { classifier, course, .. } = self.on_device(|| job.learn(Some(chosen)))?;
        Ok(Refitted { model: classifier.into(), interrupted: course.interrupted })
    }

    fn learn(&self, chosen: Option<&Fitted>) -> Result<Learned> {
        let (mut description, _) = self.prepare()?;
        let task: Arc<dyn Task> = description.task().into();
        let encoded = description.encoder.encode(self.dataset)?.graphs;
        if !self.audience.0.is_empty() {
            let notes = description.encoder.notes(self.dataset);
            notes.iter().for_each(|note| self.audience.hear(&Event::Note(note)));
        }
        let [train, valid, test] = self.examples(encoded, &*task)?;
        // A model that trains on knows its graphs only if the one that it starts from did.
        let earlier =
            if self.start.is_some() { description.seen.take() } else { Some(Seen::default()) };
        let earlier = earlier.filter(|_| self.notes_graphs);
        description.seen = earlier.and_then(|seen| seen.and(&train.graphs, &valid.graphs));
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
        };
        let stop_after = chosen.map(|chosen| chosen.best_epoch);
        let mut trainer = Trainer {
            config: &self.config.train,
            task: task.clone(),
            device: &self.device,
            seed: self.seed,
            test: &test,
            watch_test: self.watch_test,
            stop_after,
            checkpoint: CheckpointFile::of(self, stop_after),
            audience: &self.audience,
            hooks: &self.hooks,
            course: Course::default(),
        };
        let mut init = Init::new(self.seed, &self.device.clone().autodiff())
            .with_small_start(self.config.train.small_start);
        let mut model = self.method.untrained(&description, &mut init)?;
        model.predictor_mut().fit(lesson, &mut trainer)?;
        let course = trainer.course;
        Ok(Learned {
            classifier: Classifier::new(description, model, &self.device),
            course,
            metric,
            train_targets,
            valid,
            test,
        })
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
        Ok(description)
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
