//! One prediction with its reasons.

use sshpool_data::{Dataset, TaskKind, listed};

use super::Classifier;
use crate::{Aim, Attributions, Error, Example, Likeness, Prediction, Result, Trace};

/// So many training graphs are listed.
const NEAREST: usize = 5;

/// What a model makes of one graph, and why.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explained {
    /// The prediction.
    pub prediction: Prediction,
    /// How the model pooled the graph. It is a picture of the model, and no reason.
    pub trace: Trace,
    /// The position of the class or target that is explained.
    pub output: usize,
    /// Whether a positive attribution speaks for a 0 of that target, in place of a 1.
    pub is_for_zero: bool,
    /// What speaks for it, and against it.
    pub attributions: Attributions,
    /// How the graph compares with the training graphs, if the model has their sketches.
    pub likeness: Option<Likeness>,
    /// The most similar of those, with their similarities from 0 to 1.
    pub similar: Vec<(Example, f32)>,
}

impl Classifier {
    /// Explains the graph at this position: for the class or target of this name, or else for the
    /// predicted class, the decision on the likeliest 0/1 target, or the first number.
    pub fn explain(
        &self,
        dataset: &Dataset,
        graph: usize,
        name: Option<&str>,
    ) -> Result<Explained> {
        let (task, layout) = (self.description.task(), self.description.encoder.layout());
        let graph = self.encode_one(dataset, graph)?;
        let (prediction, trace) = self.trace_encoded(graph.clone())?;
        let output = match name {
            Some(name) => task.names().iter().position(|own| own == name).ok_or_else(|| {
                Error::Invalid(format!(
                    "the model has no class or target {}, only {}",
                    listed([name]),
                    listed(task.names())
                ))
            })?,
            None if task.kind() == TaskKind::Regression => 0,
            None => prediction.class(),
        };
        let is_for_zero = name.is_none()
            && task.kind() == TaskKind::Multilabel
            && !self.description.thresholds.is_one(output, prediction.values());
        let factor =
            f64::from(self.description.sharpness.factor()) * if is_for_zero { -1.0 } else { 1.0 };
        let aim = Aim { task: &*task, output };
        let attributions =
            self.model.predictor().attribute(&graph, &layout, aim, &self.device)?.times(factor);
        let likeness = self.confidence().map(|own| own.compare(&graph, &layout, NEAREST));
        let similar =
            self.confidence().zip(likeness.as_ref()).map(|(own, found)| own.nearest(found));
        Ok(Explained {
            prediction,
            trace,
            output,
            is_for_zero,
            attributions,
            likeness,
            similar: similar.unwrap_or_default(),
        })
    }
}
