//! A saved model and the graphs to apply it to.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use sshpool_data::Dataset;
use sshpool_fit::{Backend, Model, cores, with_threads};
use sshpool_nn::{Classifier, Method};

use crate::options::{CatalogOptions, threads_parser};
use crate::output::{Destination, open_and_name, warn_all};

/// Each chunk of a long file can bring its own warnings.
const MOST_WARNINGS: usize = 20;

#[derive(Debug, clap::Args)]
pub struct Input {
    /// A model file that `train` saved
    model: PathBuf,
    /// A name or a path; `-` reads stdin, and answers each line as it comes
    #[arg(long)]
    dataset: String,
    /// cpu, ndarray, wgpu, tch, tch-cuda or cuda; NAME:N picks a device
    #[arg(long, default_value_t)]
    backend: Backend,
    /// Threads to use; they change no result [default: the number of cores]
    #[arg(long, value_name = "N", value_parser = threads_parser(), default_value_t = cores(), hide_default_value = true)]
    threads: usize,
    #[command(flatten)]
    data: CatalogOptions,
    #[command(flatten)]
    pub destination: Destination,
}

impl Input {
    pub fn model(&self, methods: &[Method]) -> Result<Model> {
        Ok(Classifier::load_with(&self.model, &open_and_name(self.backend)?, methods)?.into())
    }

    pub fn on_threads<T>(&self, work: impl FnOnce() -> T) -> T {
        with_threads(self.threads, work)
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
            // Each empty row is to have its reason, however many there are.
            let is_news = |warning: &&String| {
                warning.ends_with("; skipped")
                    || said.len() < MOST_WARNINGS && said.insert(warning.to_string())
            };
            warn_all(chunk.warnings().iter().filter(is_news));
            Ok(chunk)
        }))
    }
}
