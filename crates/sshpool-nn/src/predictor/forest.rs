//! The forest as a [`Predictor`].

use burn::tensor::Device;
use sshpool_data::{EncodedGraph, Layout, Task, TaskKind};
use sshpool_forest::{Forest, Growing};

use super::seam::{Lesson, NetworkTrainer, Prediction, Predictor};
use crate::tensors::{bytes_in, named_bytes};
use crate::{Aim, Attributions, Error, Result, Tensors, Trace};

const TENSOR: &str = "forest";
/// A share of the trees may be 0 or 1. This much on either side keeps its log odds finite.
const DOUBT: f64 = 0.01;

impl Predictor for Forest {
    fn fit(&mut self, lesson: Lesson, trainer: &mut dyn NetworkTrainer) -> Result<()> {
        let Lesson { task, train, weights, start, seed, threads, .. } = lesson;
        if start.is_some() {
            return Err(Error::Invalid("forest cannot train on from a saved model".into()));
        }
        let growing = Growing { seed, threads: threads.max(1), weights };
        let mut goes_on = |done, all| trainer.goes_on(done, all);
        Ok(Forest::fit(self, &train.graphs, &train.targets, task, &growing, &mut goes_on)?)
    }

    fn predict(
        &self,
        graphs: Vec<EncodedGraph>,
        task: &dyn Task,
        _: &Device,
        _: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Prediction>> {
        let predict = |graph| Prediction::new(Forest::predict(self, graph, task), Vec::new());
        Ok(graphs.iter().map(predict).collect())
    }

    fn attribute(
        &self,
        graph: &EncodedGraph,
        _: &Layout,
        aim: Aim,
        _: &Device,
    ) -> Result<Attributions> {
        let reasons = self.reasons(graph, aim.output);
        // Trees add up in their own units. This is the slope of the aim's between the two ends.
        let in_aims_units = |value: f64| match aim.task.kind() {
            TaskKind::Regression => {
                aim.task.decode(&vec![value as f32; aim.task.outputs()])[aim.output].into()
            }
            _ => ((value.max(0.0) + DOUBT) / ((1.0 - value).max(0.0) + DOUBT)).ln(),
        };
        let step = if reasons.total.abs() < DOUBT { DOUBT } else { reasons.total };
        let slope = (in_aims_units(reasons.usual + step) - in_aims_units(reasons.usual)) / step;
        let found = Attributions {
            nodes: reasons.nodes,
            edges: reasons.edges,
            substructures: reasons.substructures,
        };
        Ok(found.times(slope))
    }

    fn has_embeddings(&self) -> bool {
        false
    }

    fn to_tensors(&self) -> Tensors {
        named_bytes(TENSOR, self.to_bytes())
    }

    fn load_tensors(&mut self, tensors: Tensors) -> Result<()> {
        Ok(self.load(bytes_in(&tensors, TENSOR)?)?)
    }
}
