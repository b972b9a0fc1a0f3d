//! A fit as the user describes it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn::optim::ModuleOptimizer;
use burn::optim::lr_scheduler::module_lr_scheduler::ModuleLrScheduler;
use burn::tensor::Device;
use burn::train::metric::{Adaptor, Metric as BurnMetric, Numeric};
use burn::train::renderer::MetricsRenderer;
use burn::train::{EarlyStoppingStrategy, Interrupter};
use serde_json::{Value, json};
use sshpool_data::{Catalog, DataConfig, Dataset, Folds, Split};
use sshpool_nn::{METHODS, Method};

use crate::config::Draws;
use crate::error::require;
use crate::observer::Audience;
use crate::training::Hooks;
use crate::{
    Backend, Change, Config, Error, Event, Fitted, Job, Model, Observer, Result, Settings,
    StepOutput, cores,
};

/// One fit of one method. With the same settings it gives the very model of `sshpool-train`.
///
/// Names and settings are checked when it runs.
///
/// ```
/// use sshpool_fit::{Dataset, Fit};
///
/// let fit = Fit::new("gin").config("paper")?.set("model.width", 16).epochs(2).seed(7);
/// let fitted = fit.run(&Dataset::read("builtin")?)?;
/// assert_eq!(fitted.epochs.len(), 2);
/// # Ok::<(), sshpool_fit::Error>(())
/// ```
#[derive(Clone)]
pub struct Fit {
    method: String,
    settings: Settings,
    /// They go on top of `settings`, whichever came first.
    changes: Vec<Change>,
    device: Option<Device>,
    part: Part,
    start: Option<Model>,
    checkpoint: Option<PathBuf>,
    threads: usize,
    audience: Audience,
    hooks: Hooks,
}

/// Which graphs train, validate and test.
#[derive(Clone)]
enum Part {
    AsSettingsSay,
    WithoutTest,
    Fold(usize),
    Given(Split),
}

impl Fit {
    /// A fit of a built-in method, such as `sshpool` or `gin`, under the preset `default`.
    pub fn new(method: &str) -> Self {
        Self::with_methods(method, METHODS)
    }

    /// Like [`Self::new`], for one of these methods, which may be your own.
    pub fn with_methods(method: &str, methods: &[Method]) -> Self {
        Self::with_settings(
            method,
            Settings::open("default", methods).expect("the preset is valid"),
        )
    }

    /// A fit under these settings.
    pub fn with_settings(method: &str, settings: Settings) -> Self {
        Self {
            method: method.into(),
            settings,
            changes: Vec::new(),
            device: None,
            part: Part::AsSettingsSay,
            start: None,
            checkpoint: None,
            threads: cores(),
            audience: Audience::default(),
            hooks: Hooks::default(),
        }
    }

    /// Starts from another preset, or from a TOML file, as `--config` does.
    pub fn config(self, name_or_path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { settings: Settings::open(name_or_path, self.settings.methods())?, ..self })
    }

    /// Sets a dotted key, such as `model.width` or `train.metric`, as `--set` does.
    pub fn set(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.changes.push((key.into(), value.into()));
        self
    }

    /// Trains for this many epochs.
    pub fn epochs(self, epochs: usize) -> Self {
        self.set("train.epochs", epochs)
    }

    /// Makes this many fits of the method into one model, which averages them.
    pub fn ensemble(self, members: usize) -> Self {
        self.set("model.ensemble", members)
    }

    /// The seed of the weights, the batches and the dropout. It is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        self.set("study.seed", seed)
    }

    /// Runs on a backend, such as `wgpu` or `cuda:1`. One that has no device is an error.
    pub fn backend(self, name: &str) -> Result<Self> {
        Ok(self.device(name.parse::<Backend>()?.open()?))
    }

    /// Runs on a device that you have made.
    pub fn device(self, device: Device) -> Self {
        Self { device: Some(device.without_autodiff()), ..self }
    }

    /// Lets the CPU kernels use this many threads, in place of one for each core. The model is the
    /// same for any number.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Says which graphs train, validate and test. The test part may be empty.
    ///
    /// By default that is the data's own split, or else a stratified 80/10/10 one.
    pub fn split(self, split: Split) -> Self {
        Self { part: Part::Given(split), ..self }
    }

    /// Holds no test graphs back, for a model that is tested elsewhere. A tenth still validates.
    pub fn without_test(self) -> Self {
        Self { part: Part::WithoutTest, ..self }
    }

    /// Takes this fold, from 0, of the file that `study.splits` names.
    pub fn fold(self, fold: usize) -> Self {
        Self { part: Part::Fold(fold), ..self }
    }

    /// Trains on from a model of the same method, with its features, classes and settings.
    pub fn start_from(self, model: Model) -> Self {
        Self { start: Some(model), ..self }
    }

    /// Saves the state of training in this file, every `train.checkpoint_seconds` and when it is
    /// stopped. If the file exists, the fit goes on from it, to the model of an unbroken run.
    ///
    /// The file of another fit is an [`Error::Checkpoint`]. Delete it when the model is safe.
    pub fn checkpoint(self, path: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(path.into()), ..self }
    }

    /// Adds an observer.
    pub fn observer(mut self, observer: impl Observer + 'static) -> Self {
        self.audience.0.push(Arc::new(observer));
        self
    }

    /// Reads a data set by its name or path, as this fit's `[data]` settings say.
    pub fn read(&self, name_or_path: &str) -> Result<Dataset> {
        let catalog = Catalog::from_environment();
        Ok(catalog.load(name_or_path, &self.resolve(&catalog.name_of(name_or_path))?.data)?)
    }

    /// The config that this fit has on the data set of this name, before that is read. Its task may
    /// then bring settings of its own, which [`Self::plan`] has.
    pub fn resolve(&self, dataset: &str) -> Result<Config> {
        Ok(self.layered()?.on(dataset).resolve(&self.method, &[])?.1)
    }

    /// Trains, chooses the epoch on the validation graphs, and scores the model.
    pub fn run(&self, graphs: &Dataset) -> Result<Fitted> {
        self.plan(graphs)?.run()
    }

    /// Decides everything, and trains nothing yet.
    pub fn plan<'a>(&self, graphs: &'a Dataset) -> Result<Job<'a>> {
        let settings = self.layered()?.for_data(graphs);
        graphs.check_trainable()?;
        let (method, mut config) = settings.resolve(&self.method, &[])?;
        require!(
            Settings,
            config.data == DataConfig::default() || config.data == *graphs.config(),
            "{} was read with other [data] settings than this fit has; read it with `Fit::read`",
            graphs.name()
        );
        config.data = graphs.config().clone();
        let device = match &self.device {
            Some(device) => device.clone(),
            None => settings.backend()?.open()?,
        };
        let draws: Draws = settings.study()?;
        let mut warnings = settings.unread(&[graphs], &[(&self.method, Vec::new())])?;
        if let Some(start) = &self.start
            && start
                .classifier()
                .description()
                .config
                .get("features")
                .is_some_and(|saved| *saved != json!(config.features))
        {
            warnings
                .push("[features] has no effect: a model that trains on keeps its features".into());
        }
        self.audience.hear(&Event::Note(&format!("task: {}", graphs.task_in_words())));
        let split = self.choose_split(graphs, &draws, &mut warnings)?;
        warnings.iter().for_each(|warning| self.audience.hear(&Event::Warning(warning)));

        let mut job = Job::new(graphs, split, method, config, &device);
        (job.seed, job.start, job.warnings) = (draws.seed, self.start.clone(), warnings);
        (job.audience, job.hooks) = (self.audience.clone(), self.hooks.clone());
        (job.checkpoint, job.threads) = (self.checkpoint.clone(), self.threads);
        Ok(job)
    }

    fn layered(&self) -> Result<Settings> {
        let mut settings = self.settings.clone();
        if let Some(start) = &self.start {
            let saved = start.classifier().description();
            require!(
                Settings,
                saved.method == self.method,
                "the model of --init is {}, so --model cannot be another",
                saved.method
            );
            settings.continue_from(&saved.config)?;
        }
        for (key, value) in &self.changes {
            settings.set(key, value).map_err(|error| error.within(format!("{key} = {value}")))?;
        }
        Ok(settings)
    }

    fn choose_split(
        &self,
        graphs: &Dataset,
        draws: &Draws,
        warnings: &mut Vec<String>,
    ) -> Result<Split> {
        let fold = match &self.part {
            Part::Given(split) => return Ok(split.clone()),
            Part::WithoutTest => {
                let mut folds = Folds::without_test(graphs, draws.fold_seed)?;
                warnings.append(&mut folds.warnings);
                return Ok(folds.splits.remove(0));
            }
            Part::Fold(fold) => {
                require!(
                    Split,
                    draws.splits.is_some(),
                    "--fold picks a fold of --splits, which is missing"
                );
                *fold
            }
            Part::AsSettingsSay => 0,
        };
        let folds = match &draws.splits {
            Some(path) => Folds::read(path, graphs)?,
            None => Folds::holdout(graphs, draws.fold_seed)?,
        };
        warnings.extend(folds.warnings);
        let count = folds.splits.len();
        let missing =
            || Error::Split(format!("--fold is {fold}, but the {count} folds count from 0"));
        folds.splits.into_iter().nth(fold).ok_or_else(missing)
    }
}

/// Parts of Burn's own for the training of a network. The model file does not record them.
///
/// ```
/// use sshpool_fit::burn::optim::SgdConfig;
/// use sshpool_fit::burn::train::metric::LossMetric;
/// use sshpool_fit::burn::train::metric::store::{Aggregate, Direction, Split};
/// use sshpool_fit::burn::train::{MetricEarlyStoppingStrategy, StoppingCondition};
/// use sshpool_fit::{Dataset, Fit};
///
/// let loss = LossMetric::new();
/// let patience = StoppingCondition::NoImprovementSince { n_epochs: 2 };
/// let rule = MetricEarlyStoppingStrategy::new(&loss, Aggregate::Mean, Direction::Lowest, Split::Valid, patience);
/// let fit = Fit::new("gin").epochs(5).metric(loss).early_stopping(rule);
/// let fit = fit.optimiser(|| SgdConfig::new().init()).schedule(|_steps| 0.01);
/// fit.run(&Dataset::read("builtin")?)?;
/// # Ok::<(), sshpool_fit::Error>(())
/// ```
impl Fit {
    /// Computes a metric on the training and validation graphs, for a renderer or a stopping rule.
    ///
    /// It is updated every 32 steps. `train.metric` still chooses the epoch.
    pub fn metric<M: BurnMetric + Numeric + 'static>(mut self, metric: M) -> Self
    where
        StepOutput: Adaptor<M::Input>,
    {
        self.hooks.additions.push(Arc::new(move |training| {
            training.metric_train_numeric(metric.clone()).metric_valid_numeric(metric.clone())
        }));
        self
    }

    /// Shows the metrics. `make` gets the handle by which a renderer stops the fit.
    pub fn renderer<R: MetricsRenderer + 'static>(
        mut self,
        make: impl Fn(Interrupter) -> R + Send + Sync + 'static,
    ) -> Self {
        self.hooks.additions.push(Arc::new(move |training| {
            let renderer = make(training.interrupter());
            training.renderer(Box::new(renderer))
        }));
        self
    }

    /// Ends the fit when a rule on its metrics says so. Like `train.patience`, it turns
    /// `train.burn_in` off.
    pub fn early_stopping(
        mut self,
        rule: impl EarlyStoppingStrategy + Clone + Sync + 'static,
    ) -> Self {
        self.hooks.additions.push(Arc::new(move |training| training.early_stopping(rule.clone())));
        self
    }

    /// Uses this optimiser in place of AdamW, and so of `train.weight_decay`.
    pub fn optimiser(mut self, make: impl Fn() -> ModuleOptimizer + Send + Sync + 'static) -> Self {
        self.hooks.optimiser = Some(Arc::new(make));
        self
    }

    /// Uses these learning rates in place of `train.learning_rate` and `train.schedule`. `make`
    /// gets the number of optimiser steps that are planned.
    pub fn schedule<S: Into<ModuleLrScheduler>>(
        mut self,
        make: impl Fn(usize) -> S + Send + Sync + 'static,
    ) -> Self {
        self.hooks.schedule = Some(Arc::new(move |steps| make(steps).into()));
        self
    }
}
