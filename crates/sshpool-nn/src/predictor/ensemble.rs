//! Several models as one: fits of one method, or the mixed company of `auto`.

use burn::tensor::Device;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use sshpool_data::hash::mix;
use sshpool_data::summary::distinct;
use sshpool_data::{EncodedGraph, Layout, Metric, Sharpness, Task, blend_weights};

use super::Model;
use super::seam::{Examples, Lesson, NetworkTrainer, Prediction, Predictor, Turn};
use crate::attribution::occlude;
use crate::tensors::{put_under, take_under};
use crate::{Aim, Attributions, Error, Random, Result, Tensors, Trace};

/// Beside other methods, the forest leaves them the rest of a time budget.
const FORESTS_SHARE: f64 = 1.0 / 3.0;

/// A weighted mean of its members' predictions. All members take the same encoded graphs.
#[derive(Clone, Debug)]
pub struct Ensemble {
    members: Vec<Member>,
    layout: Layout,
}

/// One model of an [`Ensemble`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// Its part in the whole.
    pub seat: Seat,
    /// What it has learned.
    pub model: Model,
}

/// All of a [`Member`] but its tensors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Seat {
    /// Its method's name.
    pub method: String,
    /// Which fit of that method it is, from 0. The first has the seed of the whole.
    pub copy: usize,
    /// The weights of all members sum to 1.
    pub weight: f32,
    /// Makes its probabilities comparable with those of other methods.
    pub sharpness: Sharpness,
}

impl Seat {
    pub(crate) fn new(method: &str, copy: usize) -> Self {
        Self { method: method.into(), copy, weight: 0.0, sharpness: Sharpness::default() }
    }

    /// The fit that this one trains on from. An earlier model may have had more of them, or fewer.
    fn counterpart_in<'a>(&self, earlier: &'a dyn Predictor) -> Option<&'a dyn Predictor> {
        if earlier.members().is_empty() {
            return Some(earlier);
        }
        let kin = earlier.members().iter().filter(|member| member.seat.method == self.method);
        kin.cycle().nth(self.copy).map(|member| member.model.predictor())
    }
}

impl Ensemble {
    pub(crate) fn new(members: Vec<(Seat, Model)>, layout: Layout) -> Result<Self> {
        let is_sound = |(seat, _): &(Seat, _)| {
            (0.0..=1.001).contains(&seat.weight) && seat.sharpness.is_sound()
        };
        if !members.iter().all(is_sound) {
            return Err(Error::Invalid("a member's weight is out of range".into()));
        }
        Ok(Self {
            members: members.into_iter().map(|(seat, model)| Member { seat, model }).collect(),
            layout,
        })
    }

    fn methods(&self) -> Vec<String> {
        distinct(self.members.iter().map(|member| member.seat.method.clone()))
    }

    /// What one member learns from. `whole` is the lesson of the ensemble.
    fn lesson_of<'a>(&self, position: usize, whole: &Lesson<'a>) -> Lesson<'a> {
        let (member, mut lesson) = (&self.members[position], whole.clone());
        let is_mixed = self.methods().len() > 1;
        lesson.start = whole.start.and_then(|start| member.seat.counterpart_in(start));
        lesson.chosen = whole.chosen.map(|chosen| {
            chosen.members().get(position).map_or(chosen, |own| own.model.predictor())
        });
        // Beside networks that train on, the forest and the kernel can only start afresh.
        if is_mixed && !matches!(member.model, Model::Network(_)) {
            lesson.start = None;
        }
        if member.seat.copy > 0 {
            lesson.seed = mix(whole.seed, member.seat.copy as u64);
        }
        if let Model::Kernel(_) = member.model {
            for examples in [&mut lesson.train, &mut lesson.valid] {
                examples.graphs = member.view(std::mem::take(&mut examples.graphs), &self.layout);
            }
            // Beside other methods its probabilities must be good too, and not only its votes.
            if is_mixed {
                lesson.metric = Metric::Loss;
            }
            if member.seat.copy > 0 {
                lesson.train = four_fifths(&lesson.train, whole.task, lesson.seed);
            }
        }
        lesson
    }

    /// The fits of one method share its weight equally. Methods are weighed on the validation graphs.
    fn weigh(&mut self, Lesson { task, valid, device, .. }: &Lesson) -> Result<()> {
        let methods = self.methods();
        let is_of = |member: &Member, method: &String| member.seat.method == *method;
        let copies = Vec::from_iter(
            methods.iter().map(|m| self.members.iter().filter(|one| is_of(one, m)).count() as f32),
        );
        let mut means = vec![vec![vec![0.0; task.outputs()]; valid.graphs.len()]; methods.len()];
        for member in self.members.iter_mut().filter(|_| methods.len() > 1) {
            let found = member.predict(valid.graphs.clone(), &self.layout, *task, device, None)?;
            let found: Vec<_> = found.into_iter().map(|found| found.probabilities).collect();
            member.seat.sharpness = Sharpness::fit(*task, &valid.targets, &found);
            let at = methods.iter().position(|method| is_of(member, method)).expect("it is listed");
            for (mean, own) in means[at].iter_mut().zip(&found) {
                add_to(mean, 1.0 / copies[at], &member.seat.sharpness.apply(task.kind(), own));
            }
        }
        let weights = blend_weights(*task, &valid.targets, &means);
        for ((method, weight), copies) in methods.iter().zip(weights).zip(copies) {
            let own = self.members.iter_mut().filter(|member| is_of(member, method));
            own.for_each(|member| member.seat.weight = weight / copies);
        }
        Ok(())
    }
}

impl Member {
    /// To the kernel, any two numbers that differ would make two colours.
    fn view(&self, graphs: Vec<EncodedGraph>, layout: &Layout) -> Vec<EncodedGraph> {
        match self.model {
            Model::Kernel(_) => {
                graphs.iter().map(|graph| graph.with_labels_alone(layout)).collect()
            }
            _ => graphs,
        }
    }

    fn predict(
        &self,
        graphs: Vec<EncodedGraph>,
        layout: &Layout,
        task: &dyn Task,
        device: &Device,
        observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Prediction>> {
        self.model.predictor().predict(self.view(graphs, layout), task, device, observe)
    }
}

impl Predictor for Ensemble {
    fn fit(&mut self, lesson: Lesson, trainer: &mut dyn NetworkTrainer) -> Result<()> {
        let (count, is_mixed, mut kept) =
            (self.members.len(), self.methods().len() > 1, Vec::new());
        for position in 0..count {
            let own = self.lesson_of(position, &lesson);
            let Member { seat, model } = &mut self.members[position];
            let is_forest = matches!(model, Model::Forest(_));
            let turn = Turn {
                method: &seat.method,
                position,
                count,
                share_of_time: if is_mixed && is_forest { FORESTS_SHARE } else { 1.0 },
                is_spare: is_mixed
                    && !matches!(model, Model::Network(_))
                    && lesson.chosen.is_none(),
            };
            kept.push(trainer.fit_member(turn, model, own)?);
        }
        let mut kept = kept.into_iter();
        self.members.retain(|_| kept.next() == Some(true));
        if lesson.chosen.is_none() {
            return self.weigh(&lesson);
        }
        // A refit keeps the weights, though its time may not have been enough for every member.
        let total: f32 = self.members.iter().map(|member| member.seat.weight + f32::EPSILON).sum();
        self.members
            .iter_mut()
            .for_each(|member| member.seat.weight = (member.seat.weight + f32::EPSILON) / total);
        Ok(())
    }

    /// The traces are those of its first network.
    fn predict(
        &self,
        graphs: Vec<EncodedGraph>,
        task: &dyn Task,
        device: &Device,
        mut observe: Option<&mut dyn FnMut(Trace)>,
    ) -> Result<Vec<Prediction>> {
        let mut all = vec![Prediction::new(vec![0.0; task.outputs()], Vec::new()); graphs.len()];
        for member in &self.members {
            let observe = observe.take_if(|_| matches!(member.model, Model::Network(_)));
            let found = member.predict(graphs.clone(), &self.layout, task, device, observe)?;
            for (whole, own) in all.iter_mut().zip(found) {
                let values = member.seat.sharpness.apply(task.kind(), own.values());
                add_to(&mut whole.probabilities, member.seat.weight, &values);
                whole.members.push(values);
                whole.embedding.extend(own.embedding);
            }
        }
        Ok(all)
    }

    fn attribute(
        &self,
        graph: &EncodedGraph,
        layout: &Layout,
        aim: Aim,
        device: &Device,
    ) -> Result<Attributions> {
        let mut all = Attributions::default();
        for member in self.members.iter().filter(|member| member.seat.weight > 0.0) {
            let own = match &member.model {
                Model::Forest(forest) => forest.attribute(graph, layout, aim, device)?,
                _ => occlude(graph, layout, aim, &|graphs| {
                    member.predict(graphs, layout, aim.task, device, None)
                })?,
            };
            all.add(own.times(f64::from(member.seat.weight * member.seat.sharpness.factor())));
        }
        Ok(all)
    }

    fn members(&self) -> &[Member] {
        &self.members
    }

    fn has_embeddings(&self) -> bool {
        self.members.iter().any(|member| member.model.predictor().has_embeddings())
    }

    fn to_tensors(&self) -> Tensors {
        let mut tensors = Tensors::new();
        for (position, member) in self.members.iter().enumerate() {
            put_under(&mut tensors, &prefix(position), member.model.predictor().to_tensors());
        }
        tensors
    }

    fn load_tensors(&mut self, mut tensors: Tensors) -> Result<()> {
        let mut members = self.members.clone();
        for (position, member) in members.iter_mut().enumerate() {
            member
                .model
                .predictor_mut()
                .load_tensors(take_under(&mut tensors, &prefix(position)))?;
        }
        if let Some(name) = tensors.keys().next() {
            return Err(Error::Invalid(format!("the model has no tensor {name}")));
        }
        self.members = members;
        Ok(())
    }
}

fn prefix(position: usize) -> String {
    format!("members.{position}.")
}

fn add_to(sums: &mut [f32], weight: f32, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
}

/// The kernel draws nothing at random, so its further fits differ by a fifth of each stratum.
fn four_fifths(all: &Examples, task: &dyn Task, seed: u64) -> Examples {
    let mut order: Vec<usize> = (0..all.graphs.len()).collect();
    order.shuffle(&mut Random::seed_from_u64(seed));
    let mut counts = vec![0; task.strata()];
    order.retain(|&graph| {
        let count = &mut counts[task.stratum(&all.targets[graph])];
        *count += 1;
        *count % 5 != 0
    });
    let (graphs, targets) =
        order.iter().map(|&at| (all.graphs[at].clone(), all.targets[at].clone())).unzip();
    Examples { graphs, targets }
}
