//! `sshpool-fit` as a study sees it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use burn::tensor::Device;
use serde::Deserialize;
use serde_json::{Value, json};
use sshpool_data::memory;
use sshpool_fit::{Backend, Config, Dataset, Error, Fitted, Job, Method, Observer, Settings};
use sshpool_study::{BoxError, FitJob, FitOutcome, Setting, StudySpec, Trainer};

use super::ledger::Ledger;
use crate::output::place_of;
use crate::signals::STOP;

pub struct Fitter<'a> {
    settings: &'a Settings,
    backend: Backend,
    /// `None` where no fit runs, so that a login node needs no GPU.
    device: Option<Device>,
    /// For each fit. The plan decides it, and the plan needs a fitter first.
    pub threads: OnceLock<usize>,
    ledger: Ledger,
    /// Each warning, and how many fits gave it.
    warnings: Mutex<BTreeMap<String, usize>>,
}

impl<'a> Fitter<'a> {
    pub fn new(settings: &'a Settings, backend: Backend, device: Option<Device>) -> Self {
        let (ledger, warnings) = (Ledger::new(memory::usable()), Mutex::default());
        Self { settings, backend, device, threads: OnceLock::new(), ledger, warnings }
    }

    /// Fits on one GPU would share its memory, and wait for each other's launches.
    pub fn jobs_by_default(&self) -> usize {
        if self.device.as_ref().is_some_and(sshpool_ops::is_gpu) { 1 } else { sshpool_fit::cores() }
    }

    /// What the fits so far have warned of, each thing once.
    pub fn warnings(&self) -> Vec<String> {
        let warnings = self.warnings.lock().expect("nothing panics with it");
        warnings.iter().map(|(text, fits)| format!("in {fits} of the fits of {text}")).collect()
    }

    fn warn(&self, job: &Job, warning: &str) {
        let text = format!("{} on {}: {warning}", job.method.name(), job.dataset.name());
        *self.warnings.lock().expect("nothing panics with it").entry(text).or_default() += 1;
    }

    fn job<'b>(&self, asked: &FitJob<'b>) -> Result<Job<'b>, BoxError> {
        let device = self.device.as_ref().ok_or("no device is open")?;
        let (method, given) = self.settings.for_data(asked.dataset).resolve(asked.model, &[])?;
        let mut config = Config::deserialize(asked.config)?;
        // These change no result, so a study does not store them.
        config.train.checkpoint_seconds = given.train.checkpoint_seconds;
        config.train.allow_slow = given.train.allow_slow;
        let mut job = Job::new(asked.dataset, asked.split.clone(), method, config, device);
        (job.seed, job.watch_test, job.notes_graphs) = (asked.seed, true, false);
        job.threads = self.threads.get().copied().unwrap_or(1);
        Ok(job.observer(STOP.clone()))
    }

    fn run(&self, job: &Job) -> Result<FitOutcome, BoxError> {
        let _loan = self.ledger.borrow(job.memory_needed()?);
        if STOP.should_stop() {
            return Err(Error::Stopped.into());
        }
        let fitted = match job.run() {
            Err(Error::Checkpoint { path, cause }) => {
                self.warn(job, &format!("{cause}, so the fit began again"));
                std::fs::remove_file(path)?;
                job.run()?
            }
            fitted => fitted?,
        };
        // Its checkpoint has the work. As a result it would pass for a whole fit.
        if fitted.interrupted {
            return Err(Error::Stopped.into());
        }
        fitted.warnings.iter().for_each(|warning| self.warn(job, warning));
        Ok(outcome(fitted, place_of(&job.method, self.backend)))
    }
}

fn outcome(fitted: Fitted, backend: String) -> FitOutcome {
    FitOutcome {
        backend,
        thresholds: fitted.model.classifier().description().thresholds.clone(),
        best_epoch: fitted.best_epoch,
        epochs: fitted.epochs,
        valid_probabilities: fitted.valid_probabilities,
        test_probabilities: fitted.test_probabilities,
        live_clusters: fitted.live_clusters,
        similarity: fitted.similarity,
    }
}

impl Trainer for Fitter<'_> {
    fn resolve(&self, model: &str, settings: &[Setting]) -> Result<Value, BoxError> {
        Ok(json!(self.settings.resolve(model, settings)?.1))
    }

    fn resolve_on(
        &self,
        dataset: &Dataset,
        model: &str,
        settings: &[Setting],
    ) -> Result<Value, BoxError> {
        Ok(json!(self.settings.for_data(dataset).resolve(model, settings)?.1))
    }

    fn spec_on(&self, dataset: &Dataset, _: &StudySpec) -> Result<StudySpec, BoxError> {
        Ok(self.settings.for_data(dataset).study()?)
    }

    fn reads_under(&self, model: &str, config: &Value, key: &str) -> bool {
        let found =
            Method::find(self.settings.methods(), model).ok().zip(Config::deserialize(config).ok());
        found.is_some_and(|(method, config)| method.reads_under(&config.model, key))
    }

    fn fit(&self, asked: &FitJob) -> Result<FitOutcome, BoxError> {
        self.run(&self.job(asked)?)
    }

    fn fit_with_checkpoint(&self, asked: &FitJob, file: &Path) -> Result<FitOutcome, BoxError> {
        let mut job = self.job(asked)?;
        job.checkpoint = Some(file.into());
        self.run(&job)
    }
}
