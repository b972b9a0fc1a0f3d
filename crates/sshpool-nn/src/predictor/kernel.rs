//! The Weisfeiler-Lehman kernel as a [`Predictor`].

use burn::tensor::Device;
use sshpool_data::{EncodedGraph, Target, Task};

use super::seam::{Examples, Lesson, NetworkTrainer, Prediction, Predictor};
use crate::wlsk::Wlsk;
use crate::{Elements, Error, Result, Tensors, Trace};

const TENSOR: &str = "kernel";

impl Predictor for Wlsk {
    fn fit(&mut self, lesson: Lesson, _: &mut dyn NetworkTrainer) -> Result<()> {
        let Lesson { config, task, train, valid, weights, metric, start, chosen } = &lesson;
        if start.is_some() {
            return Err(Error::Invalid("wlsk cannot train on from a saved model".into()));
        }
        let fitted = match chosen {
            Some(chosen) => {
                self.load_tensors(chosen.to_tensors())?;
                self.refit(&with_classes(train)?, weights)
            }
            None => {
                let merit = |found: &[Vec<f32>]| {
                    task.scores(&valid.targets, found).merit_to_choose_by(*metric)
                };
                // A metric that cannot choose is an error before the search, not a tie in it.
                let guess = task.decode(&vec![0.0; task.outputs()]);
                merit(&vec![guess; valid.targets.len()])?;
                let merit = |found: &[Vec<f32>]| merit(found).unwrap_or(f64::MIN);
                let (train, valid) = (with_classes(train)?, with_classes(valid)?);
                Self::fit(&config.wlsk, self.classes(), &train, &valid, weights, &merit)
            }
        };
        *self = fitted.map_err(Error::Invalid)?;
        Ok(())
    }

    fn predict(
        &self,
        graphs: Vec<EncodedGraph>,
        _: &dyn Task,
        _: &Device,
        _: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Prediction>> {
        let predict =
            |graph| Prediction { probabilities: self.probabilities(graph), embedding: Vec::new() };
        Ok(graphs.iter().map(predict).collect())
    }

    fn has_embeddings(&self) -> bool {
        false
    }

    fn to_tensors(&self) -> Tensors {
        let bytes = self.to_bytes();
        Tensors::from([(TENSOR.into(), (vec![bytes.len()], Elements::Bytes(bytes)))])
    }

    fn load_tensors(&mut self, tensors: Tensors) -> Result<()> {
        let Some((_, Elements::Bytes(bytes))) = tensors.get(TENSOR) else {
            return Err(Error::Invalid(format!("the tensor {TENSOR} is missing")));
        };
        let loaded = Self::from_bytes(bytes).map_err(Error::Invalid)?;
        if loaded.classes() != self.classes() {
            return Err(Error::Invalid("the kernel and the class names disagree".into()));
        }
        *self = loaded;
        Ok(())
    }
}

fn with_classes(examples: &Examples) -> Result<Vec<(&EncodedGraph, usize)>> {
    let with_class = |(graph, target): (_, &Target)| match target {
        Target::Class(class) => Ok((graph, *class)),
        _ => Err(Error::Invalid("wlsk learns only classes".into())),
    };
    examples.graphs.iter().zip(&examples.targets).map(with_class).collect()
}
