//! A trained model with all that it needs to classify new graphs.

mod explained;
mod saving;

use std::sync::Arc;

use burn::tensor::Device;
pub use explained::Explained;
use sshpool_data::{
    Adjacency, Conformal, Dataset, DatasetBuilder, EncodedGraph, FeatureRows, Graph, NewGraph,
    Part, Unseen, memory,
};

use crate::{Confidence, Description, Error, Model, Needs, Prediction, Result, Trace};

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
    confidence: Option<Arc<Confidence>>,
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
    /// Why each graph that has nodes got no prediction. Without `data.skip_bad`, that is an error.
    pub skipped: Vec<String>,
}

fn no_nodes() -> Error {
    Error::Invalid("the graph has no nodes".into())
}

impl Classifier {
    /// Joins a trained model, which must be on `device` and outside autodiff, to its description.
    pub fn new(description: Description, model: Model, device: &Device) -> Self {
        Self { description, model, confidence: None, device: device.clone().without_autodiff() }
    }

    /// The same with what [`Self::predict_with_confidence`] needs.
    pub fn with_confidence(self, confidence: Option<Confidence>) -> Self {
        Self { confidence: confidence.map(Arc::new), ..self }
    }

    /// Its errors and its sketches, unless it was saved without them.
    pub fn confidence(&self) -> Option<&Confidence> {
        self.confidence.as_deref()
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
        self.predict_all(dataset, None)
    }

    /// Like [`Self::predict`], with each prediction's `region` at this level, and `unfamiliar`.
    pub fn predict_with_confidence(&self, dataset: &Dataset, level: f64) -> Result<Predictions> {
        self.predict_all(dataset, Some((self.confidence_at(level)?, level)))
    }

    /// What weakens the promise of this level. It is an error if the model can make none.
    pub fn doubts_at(&self, level: f64) -> Result<Vec<String>> {
        let conformal = self.confidence_at(level)?.conformal();
        let (has, needs) = (conformal.graphs(), Conformal::graphs_needed(level));
        let task = self.description.task();
        let each = task.names().iter().zip(conformal.errors());
        let short = each.filter(|(_, errors)| errors.len() < needs).map(|(name, _)| &**name);
        let lack = match conformal.errors().len() {
            1 => format!("had {has}, so it can rule nothing out"),
            _ => format!(
                "had fewer for {}, so it can rule nothing out there",
                Vec::from_iter(short).join(", ")
            ),
        };
        let too_few = format!(
            "a confidence of {level} needs {needs} validation graphs, and this model {lack}; ask for less, \
             or train on more graphs"
        );
        let refitted = "this model was trained again on all graphs; its confidence is that of the model before";
        let doubts =
            [(has < needs).then_some(too_few), self.description.refitted.then(|| refitted.into())];
        Ok(doubts.into_iter().flatten().collect())
    }

    fn confidence_at(&self, level: f64) -> Result<&Confidence> {
        if level.is_nan() || level <= 0.0 || level >= 1.0 {
            return Err(Error::Invalid(format!(
                "the confidence is {level}, but must lie between 0 and 1, as 0.9 does"
            )));
        }
        let missing = "this model was saved without its errors on validation graphs, so it has no confidence; train it again";
        self.confidence().ok_or_else(|| Error::Invalid(missing.into()))
    }

    fn predict_all(
        &self,
        dataset: &Dataset,
        confidence: Option<(&Confidence, f64)>,
    ) -> Result<Predictions> {
        let mut skipped = Vec::new();
        let mut fail = |error: Error| {
            skipped.push(format!("{error}; skipped"));
            if dataset.config().skip_bad { Ok(()) } else { Err(error) }
        };
        let mut wanted = Vec::new();
        for (at, graph) in
            dataset.graphs().iter().enumerate().filter(|(_, graph)| graph.node_count() > 0)
        {
            match self.check_memory(dataset, graph) {
                Ok(()) => wanted.push(at),
                Err(error) => fail(error)?,
            }
        }
        if wanted.is_empty() {
            return Ok(Predictions {
                graphs: vec![None; dataset.graphs().len()],
                unseen: Unseen::default(),
                skipped,
            });
        }
        let encoded = self.description.encoder.encode(dataset)?;
        let all = encoded.graphs.into_iter().enumerate();
        let inputs: Vec<_> = all
            .filter(|(at, _)| wanted.binary_search(at).is_ok())
            .map(|(_, graph)| graph)
            .collect();
        let (layout, thresholds) =
            (self.description.encoder.layout(), &self.description.thresholds);
        let flag = |graph| Some(confidence?.0.compare(graph, &layout, 0).is_unfamiliar());
        let flags: Vec<_> = inputs.iter().map(flag).collect();

        let mut graphs = vec![None; dataset.graphs().len()];
        for ((at, mut found), flag) in
            wanted.into_iter().zip(self.classify(inputs, None)?).zip(flags)
        {
            if found.values().iter().all(|value| value.is_finite()) {
                found.region = confidence
                    .map(|(own, level)| own.conformal().region(found.values(), thresholds, level));
                found.unfamiliar = flag;
                graphs[at] = Some(found);
            } else {
                let (id, cause) = (
                    dataset.graphs()[at].id(),
                    "its numbers are too far beyond those of the training graphs",
                );
                fail(Error::Invalid(format!("graph {id} cannot be classified: {cause}")))?;
            }
        }
        Ok(Predictions { graphs, unseen: encoded.unseen, skipped })
    }

    /// The length of a [`Prediction::embedding`].
    pub fn embedding_width(&self) -> Result<usize> {
        let width = self.description.shape.node_width;
        let adjacency = Adjacency::from_edges(1, &[])?.into();
        let blank = EncodedGraph {
            adjacency,
            nodes: FeatureRows::dense(width, vec![0.0; width]),
            arcs: None,
        };
        let networks = self
            .model
            .predictor()
            .members()
            .iter()
            .map(|member| &member.model)
            .chain([&self.model]);
        let (task, mut total) = (self.description.task(), 0);
        for network in networks.filter(|model| matches!(model, Model::Network(_))) {
            total +=
                network.predictor().predict(vec![blank.clone()], &*task, &self.device, None)?[0]
                    .embedding
                    .len();
        }
        Ok(total)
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
        self.trace_encoded(self.encode_one(dataset, graph)?)
    }

    fn encode_one(&self, dataset: &Dataset, position: usize) -> Result<EncodedGraph> {
        let graph = dataset.graphs().get(position).filter(|graph| graph.node_count() > 0);
        self.check_memory(dataset, graph.ok_or_else(no_nodes)?)?;
        Ok(self.description.encoder.encode(dataset)?.graphs.swap_remove(position))
    }

    fn trace_encoded(&self, graph: EncodedGraph) -> Result<(Prediction, Trace)> {
        let mut trace = Trace::default();
        let mut found = self.classify(vec![graph], Some(&mut |seen| trace = seen))?;
        Ok((found.remove(0), trace))
    }

    fn check_memory(&self, dataset: &Dataset, graph: &Graph) -> Result<()> {
        let held = memory::held_by(dataset) + self.description.encoder.encoded_bytes(dataset);
        let needs = Needs::of(&self.description, graph.adjacency());
        let purpose = || format!("classifying {}", memory::name_with_size(graph));
        Ok(memory::check(held + needs.predicting, purpose, "leave it out")?)
    }

    fn classify(
        &self,
        graphs: Vec<EncodedGraph>,
        observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Prediction>> {
        let (task, Description { sharpness, thresholds, .. }) =
            (self.description.task(), &self.description);
        let mut all = self.model.predictor().predict(graphs, &*task, &self.device, observe)?;
        for found in &mut all {
            found.probabilities = sharpness.apply(task.kind(), &found.probabilities);
            let has_threshold = !self.classes().is_empty() && !thresholds.is_empty();
            found.decision = has_threshold.then(|| thresholds.class(&found.probabilities));
        }
        Ok(all)
    }
}
