//! A network as a [`Predictor`].

use burn::module::Module;
use burn::tensor::Device;
use sshpool_data::{EncodedGraph, Task, softmax};
use sshpool_ops::{catch_device_fault, values};

use super::seam::{Lesson, NetworkTrainer, Prediction, Predictor};
use crate::tensors::{replace_tensors, tensors_of};
use crate::{AnyNetwork, Batch, Error, Pass, Result, Sample, Tensors, Trace};

impl Predictor for AnyNetwork {
    fn fit(&mut self, lesson: Lesson, trainer: &mut dyn NetworkTrainer) -> Result<()> {
        if let Some(start) = lesson.start {
            // Of an ensemble, a single network trains on from the first member.
            let start = start.members().first().map_or(start, |first| first.model.predictor());
            self.load_tensors(start.to_tensors()).map_err(|cause| {
                Error::Invalid(format!("these settings do not fit the model of --init: {cause}"))
            })?;
        }
        *self = trainer.train(self.clone(), lesson)?;
        Ok(())
    }

    fn predict(
        &self,
        graphs: Vec<EncodedGraph>,
        task: &dyn Task,
        device: &Device,
        observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Prediction>> {
        let samples = self.samples(graphs)?;
        let samples: Vec<_> = samples.iter().collect();
        let decode = |outputs: &[f32]| task.decode(outputs);
        Ok(catch_device_fault(|| self.evaluate(&samples, &decode, device, observe))?)
    }

    fn has_embeddings(&self) -> bool {
        true
    }

    fn to_tensors(&self) -> Tensors {
        tensors_of(self)
    }

    fn load_tensors(&mut self, tensors: Tensors) -> Result<()> {
        // A clone would share its running statistics, and overwrite those of every other.
        let is_training = self.devices().iter().any(Device::is_autodiff);
        let copy = if is_training { self.valid().train() } else { self.valid() };
        *self = replace_tensors(copy, tensors)?;
        Ok(())
    }
}

impl AnyNetwork {
    /// Classifies graphs in batches. `observe`, if given, gets each batch's trace.
    pub fn predict(
        &self,
        samples: &[&Sample],
        device: &Device,
        observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Vec<Prediction> {
        self.evaluate(samples, &softmax, device, observe)
    }

    fn evaluate(
        &self,
        samples: &[&Sample],
        decode: &dyn Fn(&[f32]) -> Vec<f32>,
        device: &Device,
        mut observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Vec<Prediction> {
        let mut predictions = Vec::with_capacity(samples.len());
        for batch in Batch::evaluation_runs_on(samples.iter().copied(), device) {
            let graphs = batch.len();
            let mut pass = if observe.is_some() { Pass::tracing() } else { Pass::evaluation() };
            let output = self.forward(&Batch::new(&samples[batch], device), &mut pass);
            let (logits, vectors) = (values(&output.logits), values(&output.embedding));
            let rows =
                logits.chunks(logits.len() / graphs).zip(vectors.chunks(vectors.len() / graphs));
            predictions.extend(
                rows.map(|(logits, vector)| Prediction::new(decode(logits), vector.to_vec())),
            );
            if let Some((observe, trace)) = observe.as_mut().zip(pass.trace()) {
                observe(std::mem::take(trace));
            }
        }
        predictions
    }
}
