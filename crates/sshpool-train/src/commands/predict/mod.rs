//! `predict` and `embed`: a row for each graph, written as the graphs are read.

mod rows;
mod score;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
pub use rows::Product;
use rows::Rows;
use score::RunningScore;
use sshpool_data::{Dataset, Source, Unseen};
use sshpool_nn::{Classifier, Method, Model};

use crate::backend::Backend;
use crate::cli::CatalogOptions;
use crate::output::{Destination, note, warn_all};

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
    #[command(flatten)]
    data: CatalogOptions,
    #[command(flatten)]
    pub destination: Destination,
}

impl Options {
    pub fn classifier(&self, methods: &[Method]) -> Result<Classifier> {
        Ok(Classifier::load_with(&self.model, &self.backend.open()?, methods)?)
    }

    /// The data set in chunks, its columns of the kinds that the model was trained on.
    pub fn chunks<'a>(
        &self,
        classifier: &'a Classifier,
    ) -> Result<impl Iterator<Item = Result<Dataset>> + use<'a>> {
        let mut config = classifier.description().data.clone();
        config.target = self.data.target.clone().or(config.target);
        let chunks: Box<dyn Iterator<Item = sshpool_data::Result<Dataset>>> =
            match self.data.catalog().locate(&self.dataset)? {
                Source::Generated(dataset) => Box::new([Ok(dataset)].into_iter()),
                Source::Path(path) => {
                    Box::new(classifier.description().encoder.read(&path, &config)?)
                }
            };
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
    let classifier = options.classifier(methods)?;
    let has_vectors = matches!(classifier.model(), Model::Network(_));
    ensure!(
        has_vectors || product == Product::Classes,
        "{} has no graph vectors",
        classifier.description().method
    );
    let (mut unseen, mut score) = (Unseen::default(), RunningScore::new(classifier.classes()));
    let chunks = options.chunks(&classifier)?;
    options.destination.write(|out| {
        let mut rows = Rows::new(out, product, classifier.classes(), options.destination.json);
        for chunk in chunks {
            let chunk = chunk?;
            let predictions = classifier.predict(&chunk)?;
            unseen.merge(predictions.unseen);
            for (graph, prediction) in chunk.graphs().iter().zip(&predictions.graphs) {
                rows.add(graph.id(), prediction.as_ref())?;
                score.add(graph.label(), prediction.as_ref());
            }
        }
        rows.finish()
    })?;
    warn_all(unseen.warnings());
    score.in_words().filter(|_| product == Product::Classes).into_iter().for_each(note);
    Ok(())
}
