//! One fit: a split in, a trained model and its predictions out. Nothing here names a method.

mod display;
mod epochs;
mod hierarchy;
mod learner;
pub mod terminal;

use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, anyhow, ensure};
use burn::tensor::Device;
pub use display::Display;
use epochs::{Graphs, Training};
use hierarchy::Hierarchy;
use sshpool_data::{Dataset, EncodedGraph, FeatureEncoder, Split};
use sshpool_nn::wlsk::Wlsk;
use sshpool_nn::{
    AnyNetwork, Classifier, Description, Init, Method, Model, replace_weights, weights_of,
};
use sshpool_study::{FitOutcome, Scores};

use crate::config::{Config, Epochs};

/// Set by Ctrl-C.
pub static STOP: AtomicBool = AtomicBool::new(false);

/// What to fit.
#[derive(Clone, Copy)]
pub struct Fit<'a> {
    pub dataset: &'a Dataset,
    pub split: &'a Split,
    pub method: Method,
    pub config: &'a Config,
    pub seed: u64,
    pub device: &'a Device,
    /// A model to train on from. It keeps its features.
    pub start: Option<&'a Classifier>,
    /// Record each epoch's test accuracy, for the report on what peeking would add. It chooses nothing.
    pub watch_test: bool,
}

pub struct Fitted {
    pub classifier: Classifier,
    pub outcome: FitOutcome,
    /// The fit was stopped by the user, and holds its best epoch so far.
    pub interrupted: bool,
}

impl Fit<'_> {
    /// Trains on `split.train` and chooses on `split.valid`.
    pub fn run(&self, display: &mut Display) -> Result<Fitted> {
        ensure!(!self.split.valid.is_empty(), "there is no validation graph to choose an epoch on");
        self.run_as(None, display)
    }

    /// Trains on every graph of the split, for as long as `chosen` did.
    pub fn refit(&self, chosen: &Fitted, display: &mut Display) -> Result<Fitted> {
        let train = [&self.split.train[..], &self.split.valid, &self.split.test].concat();
        let split = Split { train, valid: Vec::new(), test: Vec::new() };
        let mut config = self.config.clone();
        config.train.epochs = Epochs::Count(
            config.train.epochs_for(self.split.train.len(), chosen.classifier.classes().len()),
        );
        Fit { split: &split, config: &config, ..*self }.run_as(Some(chosen), display)
    }

    fn run_as(&self, chosen: Option<&Fitted>, display: &mut Display) -> Result<Fitted> {
        let description = self.describe()?;
        let classes: Vec<_> = self
            .dataset
            .classes()
            .iter()
            .map(|name| class_in(&description, name))
            .collect::<Result<_>>()?;
        let encoded = description.encoder.encode(self.dataset)?;
        display.features(&description.encoder, self.dataset);
        let mut encoded: Vec<_> = encoded.graphs.into_iter().map(Some).collect();
        let mut take = |&graph: &usize| {
            let class =
                self.dataset.class_of(graph).context("a graph of the split has no label")?;
            Ok((encoded[graph].take().context("a graph is in the split twice")?, classes[class]))
        };
        let parts = [&self.split.train, &self.split.valid, &self.split.test];
        let [train, valid, test] =
            parts.map(|part| part.iter().map(&mut take).collect::<Result<Vec<_>>>());
        let parts = [train?, valid?, test?];
        let weights = self.class_weights(&parts[0], description.classes.len());
        let (model, outcome, interrupted) = if self.method.is_kernel() {
            self.fit_kernel(&parts, &weights, chosen)
                .map(|(model, outcome)| (model, outcome, false))?
        } else {
            let stop_after = chosen.map(|chosen| chosen.outcome.best_epoch);
            self.fit_network(&description, parts, &weights, stop_after, display)?
        };
        Ok(Fitted {
            classifier: Classifier::new(description, model, self.device),
            outcome,
            interrupted,
        })
    }

    /// Features are fitted on the training graphs alone.
    fn describe(&self) -> Result<Description> {
        let Self { dataset, config, split, .. } = *self;
        let mut description = match self.start {
            Some(start) => start.description().clone(),
            None => {
                let encoder = FeatureEncoder::fit(dataset, &split.train, &config.features)?;
                Description::new(
                    self.method.name(),
                    config.model.clone(),
                    encoder,
                    dataset,
                    &split.train,
                )
            }
        };
        (description.model, description.data) = (config.model.clone(), config.data.clone());
        description.config = serde_json::to_value(config)?;
        Ok(description)
    }

    fn class_weights(&self, train: &[(EncodedGraph, usize)], classes: usize) -> Vec<f32> {
        if !self.config.train.class_weights {
            return vec![1.0; classes];
        }
        let mut counts = vec![0; classes];
        train.iter().for_each(|(_, class)| counts[*class] += 1);
        let present = counts.iter().filter(|&&count| count > 0).count();
        counts.iter().map(|&count| train.len() as f32 / (present * count.max(1)) as f32).collect()
    }

    fn fit_network(
        &self,
        description: &Description,
        parts: [Vec<(EncodedGraph, usize)>; 3],
        class_weights: &[f32],
        stop_after: Option<usize>,
        display: &mut Display,
    ) -> Result<(Model, FitOutcome, bool)> {
        let network = self.first_network(description)?;
        let [train, valid, test] = parts.map(|part| Graphs::new(&network, part));
        let (train, valid, test) = (train?, valid?, test?);
        let training = Training {
            config: &self.config.train,
            class_weights,
            device: self.device,
            seed: self.seed,
            train: &train,
            valid: &valid,
            watched: self.watch_test.then_some(&test),
            stop_after,
        };
        let trained = training.run(network, display)?;
        let mut hierarchy = Hierarchy::default();
        let outcome = FitOutcome {
            best_epoch: trained.best_epoch,
            epochs: trained.epochs,
            valid_probabilities: valid.probabilities(
                &trained.network,
                self.device,
                Some(&mut |trace| hierarchy.add(&trace)),
            )?,
            test_probabilities: test.probabilities(&trained.network, self.device, None)?,
            live_clusters: hierarchy.live_clusters(),
            similarity: hierarchy.similarity(),
            ..FitOutcome::default()
        };
        Ok((Model::Network(trained.network), outcome, trained.interrupted))
    }

    fn first_network(&self, description: &Description) -> Result<AnyNetwork> {
        let mut init = Init::new(self.seed, &self.device.clone().autodiff());
        let network = self.method.build(&description.model, &description.shape, &mut init)?;
        match self.start.map(Classifier::model) {
            Some(Model::Network(start)) => replace_weights(network, weights_of(start, None))
                .context("these settings do not fit the model of --init"),
            _ => Ok(network),
        }
    }

    fn fit_kernel(
        &self,
        parts: &[Vec<(EncodedGraph, usize)>; 3],
        class_weights: &[f32],
        chosen: Option<&Fitted>,
    ) -> Result<(Model, FitOutcome)> {
        ensure!(self.start.is_none(), "{} cannot train on from a saved model", self.method.name());
        let [train, valid, test] = parts
            .each_ref()
            .map(|part| part.iter().map(|(graph, class)| (graph, *class)).collect::<Vec<_>>());
        let (classes, metric) = (class_weights.len(), self.config.train.metric);
        let labels: Vec<_> = valid.iter().map(|(_, class)| *class).collect();
        let kernel = match chosen.map(|chosen| chosen.classifier.model()) {
            Some(Model::Kernel(chosen)) => chosen.refit(&train, class_weights),
            _ => {
                epochs::merit(
                    &Scores::new(
                        classes,
                        &labels,
                        &vec![vec![1.0 / classes as f32; classes]; labels.len()],
                    ),
                    metric,
                )?;
                let merit = |found: &[Vec<f32>]| {
                    Scores::new(classes, &labels, found).merit(metric).unwrap_or(f64::MIN)
                };
                Wlsk::fit(&self.config.model.wlsk, classes, &train, &valid, class_weights, &merit)
            }
        };
        let kernel = kernel.map_err(|cause| anyhow!(cause))?;
        let [valid_probabilities, test_probabilities] = [valid, test]
            .map(|part| part.iter().map(|(graph, _)| kernel.probabilities(graph)).collect());
        Ok((
            Model::Kernel(kernel),
            FitOutcome { valid_probabilities, test_probabilities, ..FitOutcome::default() },
        ))
    }
}

/// A class's position among those of a model.
pub fn class_in(model: &Description, name: &str) -> Result<usize> {
    let position = model.classes.iter().position(|known| known == name);
    position.with_context(|| {
        format!("the model has no class `{name}`, only {}", model.classes.join(", "))
    })
}
