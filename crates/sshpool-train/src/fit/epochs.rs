//! The training loop, and the choice of epoch.

use anyhow::{Context, Result, ensure};
use burn::module::Module;
use burn::tensor::{Device, Tensor};
use burn::train::Learner;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use sshpool_data::EncodedGraph;
use sshpool_nn::{AnyNetwork, Batch, Random, Sample, Trace};
use sshpool_ops::values;
use sshpool_study::{Epoch, Metric, Scores, most_probable};

use super::Display;
use super::learner::{Step, Trainee, learner};
use crate::config::TrainConfig;

/// Losses are read back from the device once in this many steps.
const STEPS_PER_READ: usize = 32;
const DIVERGED: &str = "a lower train.learning_rate may help";

/// One part of a split.
pub struct Graphs {
    samples: Vec<Sample>,
    classes: Vec<usize>,
}

impl Graphs {
    pub fn new(network: &AnyNetwork, graphs: Vec<(EncodedGraph, usize)>) -> Result<Self> {
        let classes = graphs.iter().map(|(_, class)| *class).collect();
        let samples = graphs.into_iter().map(|(graph, _)| network.sample(graph));
        Ok(Self { samples: samples.collect::<sshpool_nn::Result<_>>()?, classes })
    }

    pub fn probabilities(
        &self,
        network: &AnyNetwork,
        device: &Device,
        observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Vec<f32>>> {
        let predictions =
            network.predict(&self.samples.iter().collect::<Vec<_>>(), device, observe);
        let found: Vec<_> =
            predictions.into_iter().map(|prediction| prediction.probabilities).collect();
        ensure!(
            found.iter().flatten().all(|share| share.is_finite()),
            "the predictions turned NaN; {DIVERGED}"
        );
        Ok(found)
    }
}

pub struct Training<'a> {
    pub config: &'a TrainConfig,
    pub class_weights: &'a [f32],
    pub device: &'a Device,
    pub seed: u64,
    pub train: &'a Graphs,
    pub valid: &'a Graphs,
    /// Graphs whose accuracy is recorded and never read.
    pub watched: Option<&'a Graphs>,
    /// Keep this epoch instead of choosing one.
    pub stop_after: Option<usize>,
}

pub struct Trained {
    pub network: AnyNetwork,
    /// From 1.
    pub best_epoch: usize,
    pub epochs: Vec<Epoch>,
    pub interrupted: bool,
}

/// Means over the training graphs seen so far in an epoch.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub graphs: usize,
    loss: f64,
    correct: usize,
}

impl Tally {
    pub fn loss(&self) -> f64 {
        self.loss / self.graphs as f64
    }

    pub fn accuracy(&self) -> f64 {
        self.correct as f64 / self.graphs as f64
    }
}

pub fn merit(scores: &Scores, metric: Metric) -> Result<f64> {
    scores
        .merit(metric)
        .with_context(|| format!("{metric} needs two classes among the validation graphs"))
}

impl Training<'_> {
    pub fn run(&self, network: AnyNetwork, display: &mut Display) -> Result<Trained> {
        let (config, graphs) = (self.config, self.train.samples.len());
        let planned = config.epochs_for(graphs, self.class_weights.len());
        let burn_in = if config.patience > 0 { 0.0 } else { config.burn_in };
        let first_eligible = (burn_in * planned as f64).ceil() as usize;
        let mut learner = learner(network, config, planned * graphs.div_ceil(config.batch_size))?;
        // Stream 0 of this seed drew the initial weights.
        let mut random = Random::seed_from_u64(self.seed);
        random.set_stream(1);

        let (mut epochs, mut best, mut best_merit) = (Vec::new(), None, f64::MIN);
        let (mut last_accuracy, mut last_gain, mut interrupted) = (None, 0, false);
        display.start(self.stop_after.unwrap_or(planned));
        for epoch in 1..=self.stop_after.unwrap_or(planned) {
            learner.model().network.start_epoch(last_accuracy, &mut random);
            let tally = self.train_epoch(&mut learner, &mut random, display);
            let Some(tally) = tally.with_context(|| format!("epoch {epoch}"))? else {
                interrupted = true;
                break;
            };
            last_accuracy = Some(tally.accuracy());
            let network = learner.model().network.valid();
            if self.stop_after.is_some() {
                display.epoch(epoch, &tally, None);
                best = Some((network, epoch));
                continue;
            }

            let scores =
                self.scores(self.valid, &network).with_context(|| format!("epoch {epoch}"))?;
            display.epoch(epoch, &tally, Some(&scores));
            let watched = self.watched.filter(|graphs| !graphs.samples.is_empty());
            epochs.push(Epoch {
                train_loss: tally.loss(),
                valid_loss: scores.loss,
                valid_accuracy: scores.accuracy,
                test_accuracy: watched
                    .map(|graphs| self.scores(graphs, &network))
                    .transpose()?
                    .map(|s| s.accuracy),
            });
            // Before the first eligible epoch, the best so far is kept only in case of Ctrl-C.
            let merit = merit(&scores, config.metric)?;
            if merit > best_merit || epoch == first_eligible {
                (best_merit, last_gain) = (merit, epoch);
            }
            if merit == best_merit {
                best = Some((network, epoch));
            }
            if config.patience > 0 && epoch - last_gain >= config.patience {
                break;
            }
        }
        let (network, best_epoch) = best.context("stopped before the first epoch ended")?;
        Ok(Trained { network, best_epoch, epochs, interrupted })
    }

    fn scores(&self, graphs: &Graphs, network: &AnyNetwork) -> Result<Scores> {
        let found = graphs.probabilities(network, self.device, None)?;
        Ok(Scores::new(self.class_weights.len(), &graphs.classes, &found))
    }

    /// `None` if the user stopped it.
    fn train_epoch(
        &self,
        learner: &mut Learner<Trainee>,
        random: &mut Random,
        display: &mut Display,
    ) -> Result<Option<Tally>> {
        let mut order: Vec<usize> = (0..self.train.samples.len()).collect();
        order.shuffle(random);
        let (mut tally, size) = (Tally::default(), self.config.batch_size);
        for run in order.chunks(size.saturating_mul(STEPS_PER_READ)) {
            let (mut losses, mut logits) = (Vec::new(), Vec::new());
            for graphs in run.chunks(size) {
                if display.should_stop() {
                    return Ok(None);
                }
                let output = learner.train_step(self.step(graphs, random));
                learner.lr_step();
                learner.optimizer_step(output.grads);
                losses.push(output.item.loss);
                logits.push(output.item.logits);
            }
            for (loss, graphs) in values(&Tensor::cat(losses, 0)).into_iter().zip(run.chunks(size))
            {
                ensure!(loss.is_finite(), "the loss turned {loss}, so the fit stopped; {DIVERGED}");
                tally.loss += f64::from(loss) * graphs.len() as f64;
            }
            let logits = values(&Tensor::cat(logits, 0));
            let rows = logits.chunks(self.class_weights.len()).zip(run);
            tally.correct += rows
                .filter(|&(row, &graph)| most_probable(row) == self.train.classes[graph])
                .count();
            tally.graphs += run.len();
            display.steps(&tally, order.len());
        }
        Ok(Some(tally))
    }

    fn step(&self, graphs: &[usize], random: &mut Random) -> Step {
        let samples: Vec<_> = graphs.iter().map(|&graph| &self.train.samples[graph]).collect();
        let (classes, smoothing) = (self.class_weights.len(), self.config.label_smoothing as f32);
        let target = |&graph: &usize| {
            let own = self.train.classes[graph];
            let weight = self.class_weights[own] / graphs.len() as f32;
            (0..classes).map(move |class| {
                weight * (f32::from(class == own) * (1.0 - smoothing) + smoothing / classes as f32)
            })
        };
        Step {
            batch: Batch::new(&samples, self.device),
            targets: graphs.iter().flat_map(target).collect(),
            seed: random.random(),
        }
    }
}
