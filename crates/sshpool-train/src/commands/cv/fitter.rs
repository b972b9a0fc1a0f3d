//! `sshpool-fit` as a study sees it.

use burn::tensor::Device;
use serde::Deserialize;
use serde_json::{Value, json};
use sshpool_fit::{Backend, Config, Dataset, Job, Method, Settings};
use sshpool_study::{BoxError, FitJob, FitOutcome, Setting, StudySpec, Trainer};

use crate::output::place_of;

pub struct Fitter<'a> {
    pub settings: &'a Settings,
    pub backend: Backend,
    /// `None` where no fit runs, so that a login node needs no GPU.
    pub device: Option<Device>,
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
        Ok(json!(self.settings.on(dataset.name()).resolve(model, settings)?.1))
    }

    fn spec_on(&self, dataset: &Dataset, _: &StudySpec) -> Result<StudySpec, BoxError> {
        Ok(self.settings.on(dataset.name()).study()?)
    }

    fn reads(&self, model: &str, key: &str) -> bool {
        Method::find(self.settings.methods(), model).is_ok_and(|method| method.reads(key))
    }

    fn fit(&self, asked: &FitJob) -> Result<FitOutcome, BoxError> {
        let method = Method::find(self.settings.methods(), asked.model)?;
        let device = self.device.as_ref().ok_or("no device is open")?;
        let config = Config::deserialize(asked.config)?;
        let mut job = Job::new(asked.dataset, asked.split.clone(), method, config, device);
        (job.seed, job.watch_test) = (asked.seed, true);
        let fitted = job.run()?;
        Ok(FitOutcome {
            backend: place_of(&method, self.backend),
            best_epoch: fitted.best_epoch,
            epochs: fitted.epochs,
            valid_probabilities: fitted.valid_probabilities,
            test_probabilities: fitted.test_probabilities,
            live_clusters: fitted.live_clusters,
            similarity: fitted.similarity,
        })
    }
}
