//! A trained model with all that it needs to classify new graphs.

use std::path::Path;

use burn::tensor::Device;
use sshpool_data::{
    Dataset, DatasetBuilder, EncodedGraph, Graph, NewGraph, Part, Unseen, memory, write_atomically,
};

use crate::{
    Description, Error, Init, METHODS, Method, Model, Needs, Prediction, Result, Trace, file,
};

const LARGEST_FILE: u64 = 2 << 30;

/// A trained model, its feature encoder and its class names: the contents of a model file.
///
/// ```
/// use sshpool_nn::data::{Dataset, FeatureConfig, FeatureEncoder};
/// use sshpool_nn::{Classifier, Description, Init, METHODS, Method, ModelConfig};
///
/// # let device = sshpool_nn::ops::testing::devices()[0].1.clone();
/// let graphs = Dataset::read("builtin")?;
/// let train = graphs.usable();
/// let encoder = FeatureEncoder::fit(&graphs, &train, &FeatureConfig::default())?;
/// let description = Description::new("gin", ModelConfig::default(), encoder, &graphs, &train);
/// // `sshpool-fit` would train this model.
/// let model = Method::find(METHODS, "gin")?.untrained(&description, &mut Init::new(0, &device))?;
///
/// let bytes = Classifier::new(description, model, &device).to_bytes()?;
/// let predictions = Classifier::from_bytes(&bytes, &device)?.predict(&graphs)?;
/// assert_eq!(predictions.graphs.len(), graphs.graphs().len());
/// # Ok::<(), sshpool_nn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Classifier {
    description: Description,
    model: Model,
    device: Device,
}

/// What a model makes of a data set.
#[derive(Debug)]
#[non_exhaustive]
pub struct Predictions {
    /// One for each graph, in order; `None` for a graph without nodes.
    pub graphs: Vec<Option<Prediction>>,
    /// The labels and degrees that training never saw.
    pub unseen: Unseen,
}

fn no_nodes() -> Error {
    Error::Invalid("the graph has no nodes".into())
}

impl Classifier {
    /// Joins a trained model, which must be on `device` and outside autodiff, to its description.
    pub fn new(description: Description, model: Model, device: &Device) -> Self {
        Self { description, model, device: device.clone().without_autodiff() }
    }

    /// All of the model but its weights.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// What was trained.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The class names, in the order of the probabilities. A model of numeric targets has none;
    /// [`Description::task`] names those.
    pub fn classes(&self) -> &[String] {
        &self.description.classes
    }

    /// Classifies one graph, whose columns come in the order of the training data's.
    ///
    /// [`Self::predict`] is quicker for many, and also tells which labels training never saw.
    pub fn predict_one(&self, graph: NewGraph) -> Result<Prediction> {
        let config = self.description.data.without_columns();
        let mut builder = DatasetBuilder::with_config("graph", &config);
        builder.add(graph)?;
        self.predict(&builder.finish()?)?.graphs.pop().flatten().ok_or_else(no_nodes)
    }

    /// Predicts for every graph. Its labels, if any, are not read.
    pub fn predict(&self, dataset: &Dataset) -> Result<Predictions> {
        self.check_memory(dataset, dataset.graphs())?;
        let encoded = self.description.encoder.encode(dataset)?;
        let has_nodes = |graph: &EncodedGraph| graph.adjacency.node_count() > 0;
        let mut found =
            self.classify(encoded.graphs.into_iter().filter(has_nodes), None)?.into_iter();
        let mut graphs = Vec::with_capacity(dataset.graphs().len());
        for graph in dataset.graphs() {
            let prediction = (graph.node_count() > 0).then(|| found.next()).flatten();
            if prediction
                .iter()
                .flat_map(|found| &found.probabilities)
                .any(|share| !share.is_finite())
            {
                let cause = "its numbers are too far beyond those of the training graphs";
                return Err(Error::Invalid(format!(
                    "graph {} cannot be classified: {cause}",
                    graph.id()
                )));
            }
            graphs.push(prediction);
        }
        Ok(Predictions { graphs, unseen: encoded.unseen })
    }

    /// For each graph, the part of the model's own fit that had it, or one that looks the same to the
    /// model. A score on such graphs flatters. All are `None` if [`Description::seen`] is.
    pub fn seen_in(&self, dataset: &Dataset) -> Result<Vec<Option<Part>>> {
        let Some(seen) = &self.description.seen else {
            return Ok(vec![None; dataset.graphs().len()]);
        };
        let encoded = self.description.encoder.encode(dataset)?.graphs;
        Ok(encoded.iter().map(|graph| seen.part_of(graph)).collect())
    }

    /// Classifies the graph at this position, and tells how the model pooled it.
    pub fn trace(&self, dataset: &Dataset, graph: usize) -> Result<(Prediction, Trace)> {
        self.check_memory(dataset, dataset.graphs().get(graph..=graph).unwrap_or_default())?;
        let graph = self.description.encoder.encode(dataset)?.graphs.into_iter().nth(graph);
        let graph = graph.filter(|graph| graph.adjacency.node_count() > 0);
        let graph = graph.ok_or_else(no_nodes)?;
        let mut trace = Trace::default();
        let mut found = self.classify([graph].into_iter(), Some(&mut |seen| trace = seen))?;
        Ok((found.remove(0), trace))
    }

    fn check_memory(&self, dataset: &Dataset, graphs: &[Graph]) -> Result<()> {
        let held = memory::held_by(dataset) + self.description.encoder.encoded_bytes(dataset);
        for graph in graphs {
            let needs = Needs::of(&self.description, graph.adjacency());
            let purpose = || format!("classifying {}", memory::name_with_size(graph));
            memory::check(held + needs.predicting, purpose, "leave it out")?;
        }
        Ok(())
    }

    fn classify(
        &self,
        graphs: impl Iterator<Item = EncodedGraph>,
        observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Prediction>> {
        let task = self.description.task();
        self.model.predictor().predict(graphs.collect(), &*task, &self.device, observe)
    }
}

/// To and from the model file.
impl Classifier {
    /// Opens a model file of a built-in method, whichever backend trained it.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self> {
        Self::load_with(path, device, METHODS)
    }

    /// Opens a model file of one of these methods.
    pub fn load_with(path: impl AsRef<Path>, device: &Device, methods: &[Method]) -> Result<Self> {
        let path = path.as_ref();
        let loaded = read(path).and_then(|bytes| Self::from_bytes_with(&bytes, device, methods));
        loaded.map_err(|error| in_file(path, &error))
    }

    /// Writes the model file atomically. An existing file is an error unless `overwrite` is set.
    pub fn save(&self, path: impl AsRef<Path>, overwrite: bool) -> Result<()> {
        let path = path.as_ref();
        let bytes = self.to_bytes().map_err(|error| in_file(path, &error))?;
        Ok(write_atomically(path, overwrite, |file| file.write_all(&bytes))?)
    }

    /// What [`Self::save`] would write.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        file::encode(&self.description, &self.model.predictor().to_tensors())
    }

    /// Like [`Self::load`], from a model file's bytes.
    pub fn from_bytes(bytes: &[u8], device: &Device) -> Result<Self> {
        Self::from_bytes_with(bytes, device, METHODS)
    }

    /// Like [`Self::load_with`], from a model file's bytes.
    pub fn from_bytes_with(bytes: &[u8], device: &Device, methods: &[Method]) -> Result<Self> {
        let (description, tensors) = file::decode(bytes)?;
        let method = Method::find(methods, &description.method)?;
        // A weight takes four bytes. Twice their number leaves room for those that a method makes
        // and then discards.
        let mut init = Init::placeholders(bytes.len() / 2, &device.clone().without_autodiff());
        let mut model = method.untrained(&description, &mut init).map_err(file::fault)?;
        model.predictor_mut().load_tensors(tensors).map_err(file::fault)?;
        Ok(Self::new(description, model, device))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = std::fs::metadata(path).map_err(file::fault)?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE {
        return Err(file::fault("a model is a file of at most 2 GiB"));
    }
    std::fs::read(path).map_err(file::fault)
}

fn in_file(path: &Path, error: &Error) -> Error {
    Error::ModelFile { path: path.into(), cause: error.to_string() }
}
