//! A fitted model, as a program uses it.

use std::io::Read;
use std::path::Path;

use sshpool_data::{Catalog, DataConfig, Dataset, DatasetBuilder, Scores, Source, Task};
use sshpool_nn::{Classifier, Explained, Predictions};

use crate::{Backend, Error, Result};

/// A fitted model of any method, with its features and class names.
///
/// Its file is that of the command line. For a method of your own, load a [`Classifier`] with
/// [`Classifier::load_with`], and convert it with `into`.
#[derive(Clone, Debug)]
pub struct Model(Classifier);

impl Model {
    /// Opens a model file on the CPU, whichever backend trained it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_on(path, "cpu")
    }

    /// Opens a model file on a backend, such as `wgpu` or `cuda:1`.
    pub fn load_on(path: impl AsRef<Path>, backend: &str) -> Result<Self> {
        Ok(Classifier::load(path, &backend.parse::<Backend>()?.open()?)?.into())
    }

    /// Writes the model file, whole or not at all. It replaces a file of that name.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(self.0.save(path, true)?)
    }

    /// Like [`Self::load`], from a model file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Classifier::from_bytes(bytes, &Backend::default().open()?)?.into())
    }

    /// What [`Self::save`] would write.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.0.to_bytes()?)
    }

    /// The class names, in the order of the probabilities; none if the targets are numbers.
    pub fn classes(&self) -> &[String] {
        self.0.classes()
    }

    /// What it predicts: the kind of task, and the name of each output.
    pub fn task(&self) -> Box<dyn Task> {
        self.0.description().task()
    }

    /// Predicts for every graph. Its labels, if any, are not read.
    pub fn predict(&self, graphs: &Dataset) -> Result<Predictions> {
        Ok(self.0.predict(graphs)?)
    }

    /// Like [`Self::predict`], with each prediction's interval or set at a level such as 0.9, and
    /// whether its graph is unlike the training graphs.
    pub fn predict_with_confidence(&self, graphs: &Dataset, level: f64) -> Result<Predictions> {
        Ok(self.0.predict_with_confidence(graphs, level)?)
    }

    /// The prediction for the graph at this position, with what speaks for it and against it.
    pub fn explain(&self, graphs: &Dataset, position: usize) -> Result<Explained> {
        Ok(self.0.explain(graphs, position, None)?)
    }

    /// Scores the model on the graphs that have a label and nodes. Having none is an error.
    ///
    /// [`Classifier::seen_in`] tells which of them it has learned from.
    pub fn score(&self, graphs: &Dataset) -> Result<Scores> {
        let (task, mut targets, mut found) = (self.0.description().task(), Vec::new(), Vec::new());
        for (target, prediction) in graphs.targets_for(&*task).zip(self.predict(graphs)?.graphs) {
            if let Some(prediction) = prediction
                && let Some(target) = target?
            {
                targets.push(target);
                found.push(prediction.probabilities);
            }
        }
        if targets.is_empty() {
            let cause = format!("{} has no labelled graph with nodes to score", graphs.name());
            return Err(Error::Data(sshpool_data::Error::Invalid(cause)));
        }
        Ok(self.0.description().thresholds.scores(&*task, &targets, &found))
    }

    /// Reads graphs to predict on, giving each column the kind that it had in training.
    ///
    /// JSON Lines and molecules come in chunks of bounded size, and any other format as one data
    /// set. `targets` names the columns to score on, if they are others than in training. With
    /// `skip_bad`, a graph that cannot be read has no nodes, and so gets no prediction.
    pub fn read(
        &self,
        catalog: &Catalog,
        name_or_path: &str,
        targets: &[String],
        skip_bad: bool,
    ) -> Result<Box<dyn Iterator<Item = Result<Dataset>>>> {
        let description = self.0.description();
        let mut config = self.reading(skip_bad);
        if !targets.is_empty() {
            config.pick_targets(targets);
        }
        Ok(match catalog.locate(name_or_path)? {
            Source::Generated(_) if config.keeps_links() => {
                Box::new([Ok(catalog.load(name_or_path, &config.without_columns())?)].into_iter())
            }
            Source::Generated(dataset) => Box::new([Ok(dataset)].into_iter()),
            Source::Path(path) => {
                Box::new(description.encoder.read(&path, &config)?.map(|chunk| Ok(chunk?)))
            }
        })
    }

    /// Like [`Self::read`], for JSON Lines or SMILES from a socket, say. Each chunk has the lines that
    /// have arrived, so an answer never waits for a later one.
    pub fn read_lines<R: Read>(
        &self,
        input: R,
        skip_bad: bool,
    ) -> impl Iterator<Item = Result<Dataset>> + use<R> {
        self.0
            .description()
            .encoder
            .read_lines(input, "the input", &self.reading(skip_bad))
            .map(|chunk| Ok(chunk?))
    }

    /// A builder for graphs in memory to predict on, which reads them as the model's own were read.
    pub fn builder(&self, skip_bad: bool) -> DatasetBuilder {
        self.0.description().encoder.builder("the graphs", &self.reading(skip_bad))
    }

    fn reading(&self, skip_bad: bool) -> DataConfig {
        let mut config = self.0.description().data.clone();
        (config.skip_bad, config.group_by) = (skip_bad, None);
        config
    }

    /// The model beneath, which also has its description and its traces.
    pub fn classifier(&self) -> &Classifier {
        &self.0
    }
}

impl From<Classifier> for Model {
    fn from(classifier: Classifier) -> Self {
        Self(classifier)
    }
}
