//! The Weisfeiler-Lehman kernel as a [`Predictor`].

use burn::tensor::Device;
use sshpool_data::{EncodedGraph, Target, Task, TaskKind};

use super::seam::{Examples, Lesson, NetworkTrainer, Prediction, Predictor};
use crate::tensors::{bytes_in, named_bytes};
use crate::wlsk::{Goals, Judge, Wlsk};
use crate::{Error, Result, Tensors, Trace};

const TENSOR: &str = "kernel";

impl Predictor for Wlsk {
    fn fit(&mut self, lesson: Lesson, trainer: &mut dyn NetworkTrainer) -> Result<()> {
        let Lesson { config, task, train, valid, weights, metric, start, chosen, .. } = &lesson;
        if start.is_some() {
            return Err(Error::Invalid("wlsk cannot train on from a saved model".into()));
        }
        if let Some(chosen) = chosen {
            self.load_tensors(chosen.to_tensors())?;
        }
        let merit =
            |found: &[Vec<f32>]| task.scores(&valid.targets, found).merit_to_choose_by(*metric);
        let judge = Judge { merit: &merit, goes_on: &mut |done, all| trainer.goes_on(done, all) };
        let fitted = match (task.kind(), chosen) {
            (TaskKind::Multiclass, Some(_)) => self.refit(&with_classes(train)?, weights),
            (TaskKind::Multiclass, None) => {
                let (train, valid) = (with_classes(train)?, with_classes(valid)?);
                Self::fit_classes(&config.wlsk, self.classes(), &train, &valid, weights, judge)
            }
            (_, chosen) => {
                let goals = Goals::new(*task, &train.targets, weights);
                match chosen {
                    Some(_) => self.refit_targets(&train.graphs, &goals),
                    None => {
                        Self::fit_targets(&config.wlsk, &train.graphs, &goals, &valid.graphs, judge)
                    }
                }
            }
        };
        *self = fitted.map_err(Error::Invalid)?;
        Ok(())
    }

    fn predict(
        &self,
        graphs: Vec<EncodedGraph>,
        task: &dyn Task,
        _: &Device,
        _: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Prediction>> {
        let values = |graph| match task.kind() {
            TaskKind::Multiclass => self.probabilities(graph),
            _ => self.predict_targets(graph, task),
        };
        Ok(graphs.iter().map(|graph| Prediction::new(values(graph), Vec::new())).collect())
    }

    fn has_embeddings(&self) -> bool {
        false
    }

    fn to_tensors(&self) -> Tensors {
        named_bytes(TENSOR, self.to_bytes())
    }

    fn load_tensors(&mut self, tensors: Tensors) -> Result<()> {
        let loaded = Self::from_bytes(bytes_in(&tensors, TENSOR)?).map_err(Error::Invalid)?;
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
        _ => Err(Error::Invalid("a task of classes has another target".into())),
    };
    examples.graphs.iter().zip(&examples.targets).map(with_class).collect()
}
