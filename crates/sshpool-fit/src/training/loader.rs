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
use crate::Result;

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
    pub batch_size: usize,
    /// For each stratum.
    pub weights: Vec<f32>,
    pub smoothing: f32,
    pub random: SharedRandom,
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

    /// The graphs of each step of one epoch.
    fn batches(&self) -> Vec<Vec<usize>> {
        let mut order: Vec<usize> = self.range.clone().collect();
        match &self.regime {
            Some(regime) => {
                order.shuffle(&mut *regime.random.lock());
                order.chunks(regime.batch_size).map(Vec::from).collect()
            }
            None => {
                let runs = Batch::evaluation_runs(&self.samples[self.range.clone()]);
                runs.into_iter().map(|run| order[run].to_vec()).collect()
            }
        }
    }

    fn step(&self, graphs: &[usize]) -> Step {
        let samples: Vec<_> = graphs.iter().map(|&graph| &self.samples[graph]).collect();
        let targets: Vec<_> = graphs.iter().map(|&graph| self.targets[graph].clone()).collect();
        let loss_row = |target: &Target| {
            let (weight, smoothing) = match &self.regime {
                Some(regime) => (regime.weights[self.task.stratum(target)], regime.smoothing),
                None => (1.0, 0.0),
            };
            self.task.loss_row(target, weight / graphs.len() as f32, smoothing)
        };
        Step {
            batch: Batch::new(&samples, &self.device),
            loss: self.task.loss(),
            loss_rows: targets.iter().flat_map(loss_row).collect(),
            targets,
            seed: self.regime.as_ref().map_or(0, |regime| regime.random.lock().random()),
        }
    }
}

impl DataLoader<Step> for Loader {
    fn iter<'a>(&'a self) -> Box<dyn DataLoaderIterator<Step> + 'a> {
        Box::new(Steps { loader: self, batches: self.batches().into_iter(), done: 0 })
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
    batches: std::vec::IntoIter<Vec<usize>>,
    /// The graphs served so far.
    done: usize,
}

impl Iterator for Steps<'_> {
    type Item = std::result::Result<Step, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        let graphs = self.batches.next()?;
        self.done += graphs.len();
        Some(Ok(self.loader.step(&graphs)))
    }
}

impl DataLoaderIterator<Step> for Steps<'_> {
    fn progress(&self) -> Progress {
        Progress::new(self.done, self.loader.num_items(), Some("graphs".into()))
    }
}
