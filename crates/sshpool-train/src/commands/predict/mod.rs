//! `predict` and `embed`: a row for each graph, written as the graphs are read.

mod rows;
mod score;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
pub use rows::Product;
use rows::Rows;
use score::ScoresApart;
use sshpool_data::{Dataset, Unseen};
use sshpool_fit::{Backend, Model, cores, with_threads};
use sshpool_nn::{Classifier, Method};

use crate::options::{CatalogOptions, threads_parser};
use crate::output::{Destination, note, open_and_name, warn_all};

/// Each chunk of a long file can bring its own warnings.
const MOST_WARNINGS: usize = 20;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A model file that `train` saved
    model: PathBuf,
    /// A name or a path
    #[arg(long)]
    dataset: String,
    /// cpu, ndarray, wgpu, tch, tch-cuda or cuda; NAME:N picks a device
    #[arg(long, default_value_t)]
    backend: Backend,
    /// Threads to use; they change no result [default: the number of cores]
    #[arg(long, value_name = "N", value_parser = threads_parser())]
    threads: Option<usize>,
    #[command(flatten)]
    data: CatalogOptions,
    #[command(flatten)]
    pub destination: Destination,
}

impl Options {
    pub fn model(&self, methods: &[Method]) -> Result<Model> {
        Ok(Classifier::load_with(&self.model, &open_and_name(self.backend)?, methods)?.into())
    }

    pub fn on_threads<T>(&self, work: impl FnOnce() -> T) -> T {
        with_threads(self.threads.unwrap_or_else(cores), work)
    }

    /// The data set in chunks, whose warnings are printed as they come.
    pub fn chunks(&self, model: &Model) -> Result<impl Iterator<Item = Result<Dataset>> + use<>> {
        let chunks = model.read(
            &self.data.catalog(),
            &self.dataset,
            &self.data.target,
            self.data.skip_bad,
        )?;
        let mut said = BTreeSet::new();
        Ok(chunks.map(move |chunk| {
            let chunk = chunk?;
            warn_all(
                chunk
                    .warnings()
                    .iter()
                    .filter(|&warning| said.len() < MOST_WARNINGS && said.insert(warning.clone())),
            );
            Ok(chunk)
        }))
    }
}

pub fn run(options: &Options, product: Product, methods: &[Method]) -> Result<()> {
    let model = options.model(methods)?;
    let classifier = model.classifier();
    let has_vectors = classifier.model().predictor().has_embeddings();
    ensure!(
        has_vectors || product == Product::Predictions,
        "{} has no graph vectors",
        classifier.description().method
    );
    let task = model.task();
    let mut scores = ScoresApart::new(&*task, classifier.description().seen.is_some());
    let (mut unseen, mut skipped) = (Unseen::default(), 0);
    let chunks = options.chunks(&model)?;
    options.destination.write(|out| {
        let mut rows = Rows::new(out, product, &*task, options.destination.json);
        for chunk in chunks {
            let chunk = chunk?;
            let predictions = options.on_threads(|| classifier.predict(&chunk))?;
            unseen.merge(predictions.unseen);
            rows.repeats_smiles = chunk.is_molecules();
            let is_scored = product == Product::Predictions && !chunk.usable().is_empty();
            let seen_in = if is_scored { classifier.seen_in(&chunk)? } else { Vec::new() };
            for (at, target) in chunk.targets_for(&*task).enumerate() {
                let (graph, prediction) = (&chunk.graphs()[at], predictions.graphs[at].as_ref());
                rows.add(graph, prediction)?;
                if is_scored {
                    scores.of(seen_in[at]).add(graph, target, prediction);
                }
                skipped += usize::from(graph.is_skipped());
            }
        }
        rows.finish()
    })?;
    warn_all(unseen.warnings());
    warn_all(
        (skipped > 0)
            .then(|| format!("{skipped} of the graphs could not be read; their rows are empty")),
    );
    scores.lines().into_iter().for_each(note);
    Ok(())
}
