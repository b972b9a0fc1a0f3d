//! A trained model with all that it needs to classify new graphs.

use burn::tensor::Device;
use serde::{Deserialize, Serialize};
use sshpool_data::{
    DataConfig, Dataset, DatasetBuilder, EncodedGraph, FeatureEncoder, NewGraph, Unseen,
};
use sshpool_ops::values;

use crate::wlsk::Wlsk;
use crate::{AnyNetwork, Batch, DataShape, Error, ModelConfig, Pass, Result, Sample, Trace};

/// A batch for evaluation ends at this many nodes, so that its features stay in cache.
const BATCH_NODES: usize = 2048;

/// A trained model, its feature encoder and its class names: the contents of a model file.
#[derive(Clone, Debug)]
pub struct Classifier {
    pub(crate) description: Description,
    pub(crate) model: Model,
    pub(crate) device: Device,
}

/// What was trained.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Model {
    /// A neural network.
    Network(AnyNetwork),
    /// The Weisfeiler-Lehman kernel's support vector machines.
    Kernel(Wlsk),
}

/// All of a model but its weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// The name of the [`crate::Method`].
    pub method: String,
    /// The settings that the model was built with.
    pub model: ModelConfig,
    /// How the training data was read.
    pub data: DataConfig,
    /// The whole config of the run, for the record and for training on.
    pub config: serde_json::Value,
    /// The sizes of the training data.
    pub shape: DataShape,
    /// The features, fitted on the training graphs.
    pub encoder: FeatureEncoder,
    /// The class names, in the order of the probabilities.
    pub classes: Vec<String>,
}

impl Description {
    /// Describes a model to be trained on the graphs `train` of `dataset`.
    pub fn new(
        method: &str,
        model: ModelConfig,
        encoder: FeatureEncoder,
        dataset: &Dataset,
        train: &[usize],
    ) -> Self {
        let classes = dataset.classes().to_vec();
        let sizes = train.iter().map(|&graph| dataset.graphs()[graph].node_count()).collect();
        let shape =
            DataShape::new([encoder.node_width(), encoder.edge_width()], classes.len(), sizes);
        let (data, config) = (DataConfig::default(), serde_json::Value::Null);
        Self { method: method.into(), model, data, config, shape, encoder, classes }
    }
}

/// What a model makes of one graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// The probability of each class.
    pub probabilities: Vec<f32>,
    /// The graph's vector; empty for the kernel, which has none.
    pub embedding: Vec<f32>,
}

impl Prediction {
    /// The position of the likeliest class; the first of equals.
    pub fn class(&self) -> usize {
        let shares = &self.probabilities;
        (0..shares.len())
            .fold(0, |best, class| if shares[class] > shares[best] { class } else { best })
    }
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

impl AnyNetwork {
    /// Evaluates graphs in batches. `observe`, if given, gets each batch's trace.
    pub fn predict(
        &self,
        samples: &[&Sample],
        device: &Device,
        mut observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Vec<Prediction> {
        let (mut predictions, mut nodes) = (Vec::with_capacity(samples.len()), 0);
        let is_full = |sample: &&Sample| {
            nodes += sample.graph.adjacency.node_count();
            nodes >= BATCH_NODES && std::mem::take(&mut nodes) > 0
        };
        for samples in samples.split_inclusive(is_full) {
            let mut pass = if observe.is_some() { Pass::tracing() } else { Pass::evaluation() };
            let output = self.forward(&Batch::new(samples, device), &mut pass);
            let (logits, vectors) = (values(&output.logits), values(&output.embedding));
            let rows = logits
                .chunks(logits.len() / samples.len())
                .zip(vectors.chunks(vectors.len() / samples.len()));
            predictions.extend(rows.map(|(logits, vector)| Prediction {
                probabilities: softmax(logits),
                embedding: vector.to_vec(),
            }));
            if let Some((observe, trace)) = observe.as_mut().zip(pass.trace()) {
                observe(std::mem::take(trace));
            }
        }
        predictions
    }
}

fn no_nodes() -> Error {
    Error::Invalid("the graph has no nodes".into())
}

fn softmax(logits: &[f32]) -> Vec<f32> {
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - top).exp()).sum();
    logits.iter().map(|logit| (logit - top).exp() / total).collect()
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

    /// The class names, in the order of the probabilities.
    pub fn classes(&self) -> &[String] {
        &self.description.classes
    }

    /// Classifies one graph, whose columns come in the order of the training data's.
    ///
    /// [`Self::predict`] is quicker for many, and also tells which labels training never saw.
    pub fn predict_one(&self, graph: NewGraph) -> Result<Prediction> {
        let mut builder = DatasetBuilder::new("graph");
        builder.add(graph)?;
        self.predict(&builder.finish()?)?.graphs.pop().flatten().ok_or_else(no_nodes)
    }

    /// Classifies every graph. Its labels, if any, are not read.
    pub fn predict(&self, dataset: &Dataset) -> Result<Predictions> {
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

    /// Classifies the graph at this position, and tells how the model pooled it.
    pub fn trace(&self, dataset: &Dataset, graph: usize) -> Result<(Prediction, Trace)> {
        let graph = self.description.encoder.encode(dataset)?.graphs.into_iter().nth(graph);
        let graph = graph.filter(|graph| graph.adjacency.node_count() > 0);
        let graph = graph.ok_or_else(no_nodes)?;
        let mut trace = Trace::default();
        let mut found = self.classify([graph].into_iter(), Some(&mut |seen| trace = seen))?;
        Ok((found.remove(0), trace))
    }

    fn classify(
        &self,
        graphs: impl Iterator<Item = EncodedGraph>,
        observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Prediction>> {
        Ok(match &self.model {
            Model::Network(network) => {
                let samples =
                    graphs.map(|graph| network.sample(graph)).collect::<Result<Vec<_>>>()?;
                network.predict(&samples.iter().collect::<Vec<_>>(), &self.device, observe)
            }
            Model::Kernel(kernel) => graphs
                .map(|graph| Prediction {
                    probabilities: kernel.probabilities(&graph),
                    embedding: Vec::new(),
                })
                .collect(),
        })
    }
}
