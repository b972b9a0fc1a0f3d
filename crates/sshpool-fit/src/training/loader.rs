//! One part of a split, as a Burn data loader.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use burn::data::dataloader::{DataLoader, DataLoaderIterator, Progress};
use burn::data::dataset::DatasetError;
use burn::tensor::Device;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use sshpool_data::{Target, Task};
use sshpool_nn::{AnyNetwork, Batch, Examples, Random, Sample};

use super::step::Step;
use crate::{Result, TrainConfig};

/// A fit's generator after its initial weights. The loader and the strategy take turns with it.
#[derive(Clone)]
pub struct SharedRandom(Arc<Mutex<Random>>);

impl SharedRandom {
    pub fn new(seed: u64) -> Self {
        // Stream 0 of this seed drew the initial weights.
        let mut random = Random::seed_from_u64(seed);
        random.set_stream(1);
        Self(Arc::new(Mutex::new(random)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Random> {
        self.0.lock().expect("a panic ends the fit")
    }
}

/// What sets training batches apart from those that are only scored.
#[derive(Clone)]
pub struct Regime {
    pub config: TrainConfig,
    /// For each stratum.
    pub weights: Vec<f32>,
    pub random: SharedRandom,
}

/// A batch, or as much of it as the caps allow at once.
struct Part {
    graphs: Vec<usize>,
    /// Of the batch's graphs.
    share: f32,
    is_last: bool,
}

#[derive(Clone)]
pub struct Loader {
    samples: Arc<[Sample]>,
    targets: Arc<[Target]>,
    /// The samples that it serves.
    range: Range<usize>,
    task: Arc<dyn Task>,
    device: Device,
    regime: Option<Regime>,
}

impl Loader {
    /// Serves the graphs in order, to be scored.
    pub fn new(
        network: &AnyNetwork,
        examples: Examples,
        task: &Arc<dyn Task>,
        device: &Device,
    ) -> Result<Self> {
        Ok(Self {
            range: 0..examples.graphs.len(),
            samples: network.samples(examples.graphs)?.into(),
            targets: examples.targets.into(),
            task: task.clone(),
            device: device.clone(),
            regime: None,
        })
    }

    /// Serves them to be trained on, shuffled anew in each epoch.
    pub fn for_training(self, regime: Regime) -> Self {
        Self { regime: Some(regime), ..self }
    }

    /// What goes through the model at once, in the order of one epoch.
    fn parts(&self) -> Vec<Part> {
        let mut order: Vec<usize> = self.range.clone().collect();
        match &self.regime {
            Some(Regime { config, random, .. }) => {
                order.shuffle(&mut *random.lock());
                let batches = order.chunks(config.batch_size);
                batches.flat_map(|batch| self.within_caps(batch, config)).collect()
            }
            None => {
                let runs =
                    Batch::evaluation_runs_on(&self.samples[self.range.clone()], &self.device);
                let whole = |run: Range<usize>| Part {
                    graphs: order[run].to_vec(),
                    share: 1.0,
                    is_last: true,
                };
                runs.into_iter().map(whole).collect()
            }
        }
    }

    /// Cuts a batch wherever the next graph would take it past a cap.
    fn within_caps(&self, batch: &[usize], config: &TrainConfig) -> Vec<Part> {
        let part = |graphs: Vec<usize>, is_last| Part {
            share: graphs.len() as f32 / batch.len() as f32,
            graphs,
            is_last,
        };
        let (mut parts, mut graphs, mut nodes, mut edges) = (Vec::new(), Vec::new(), 0, 0);
        for &graph in batch {
            let next = &self.samples[graph].graph().adjacency;
            (nodes, edges) = (nodes + next.node_count(), edges + next.kept_edge_count());
            if !graphs.is_empty() && config.is_past_caps(nodes, edges) {
                parts.push(part(std::mem::take(&mut graphs), false));
                (nodes, edges) = (next.node_count(), next.kept_edge_count());
            }
            graphs.push(graph);
        }
        parts.push(part(graphs, true));
        parts
    }

    fn step(&self, Part { graphs, share, is_last }: Part) -> Step {
        let samples: Vec<_> = graphs.iter().map(|&graph| &self.samples[graph]).collect();
        let targets: Vec<_> = graphs.iter().map(|&graph| self.targets[graph].clone()).collect();
        let loss_row = |target: &Target| {
            let (weight, smoothing) = match &self.regime {
                Some(regime) => (
                    regime.weights[self.task.stratum(target)],
                    regime.config.label_smoothing as f32,
                ),
                None => (1.0, 0.0),
            };
            self.task.loss_row(target, weight / graphs.len() as f32, smoothing)
        };
        Step {
            batch: Batch::new(&samples, &self.device),
            loss: self.task.loss(),
            loss_rows: targets.iter().flat_map(loss_row).collect(),
            targets,
            share,
            ends_batch: is_last,
            seed: self.regime.as_ref().map_or(0, |regime| regime.random.lock().random()),
        }
    }
}

impl DataLoader<Step> for Loader {
    fn iter<'a>(&'a self) -> Box<dyn DataLoaderIterator<Step> + 'a> {
        Box::new(Steps { loader: self, parts: self.parts().into_iter(), done: 0 })
    }

    fn num_items(&self) -> usize {
        self.range.len()
    }

    fn to_device(&self, device: &Device) -> Arc<dyn DataLoader<Step>> {
        Arc::new(Self { device: device.clone(), ..self.clone() })
    }

    fn slice(&self, start: usize, end: usize) -> Arc<dyn DataLoader<Step>> {
        Arc::new(Self { range: self.range.start + start..self.range.start + end, ..self.clone() })
    }
}

struct Steps<'a> {
    loader: &'a Loader,
    parts: std::vec::IntoIter<Part>,
    /// The graphs served so far.
    done: usize,
}

impl Iterator for Steps<'_> {
    type Item = std::result::Result<Step, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        let part = self.parts.next()?;
        self.done += part.graphs.len();
        Some(Ok(self.loader.step(part)))
    }
}

impl DataLoaderIterator<Step> for Steps<'_> {
    fn progress(&self) -> Progress {
        Progress::new(self.done, self.loader.num_items(), Some("graphs".into()))
    }
}
