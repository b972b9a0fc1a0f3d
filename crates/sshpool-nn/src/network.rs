//! What training and prediction need of a network, and one type that holds any of them.

use std::any::Any;
use std::fmt;

use burn::module::{
    Content, Module, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor, Param,
};
use burn::tensor::{Device, Tensor};
use sshpool_data::EncodedGraph;

use crate::{Batch, Error, Pass, Prepared, Random, Result, Sample};

/// A graph classifier. Implement it for a Burn [`Module`] to add a method.
pub trait Network: Send + Sync + fmt::Debug {
    /// Classifies a batch.
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output;

    /// Works out, once for each graph, what [`Batch::prepared`] later returns; or refuses the graph.
    fn prepare(&self, _graph: &EncodedGraph) -> Result<Option<Prepared>> {
        Ok(None)
    }

    /// Runs before each epoch, with the training accuracy of the one before.
    fn start_epoch(&self, _last_accuracy: Option<f64>, _random: &mut Random) {}
}

/// What a [`Network`] makes of a batch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// [G, classes]
    pub logits: Tensor<2>,
    /// The graph vectors that the logits come from: [G, any width].
    pub embedding: Tensor<2>,
}

impl Output {
    /// Joins the two.
    pub fn new(logits: Tensor<2>, embedding: Tensor<2>) -> Self {
        Self { logits, embedding }
    }
}

/// Any [`Network`], still a Burn [`Module`]. Its weights are float tensors of rank 1 to 4.
#[derive(Debug)]
pub struct AnyNetwork(Box<dyn Erased>);

impl AnyNetwork {
    /// Hides the network's type.
    pub fn new(network: impl Network + Module + 'static) -> Self {
        Self(Box::new(network))
    }

    /// Makes a graph ready for this network.
    pub fn sample(&self, graph: EncodedGraph) -> Result<Sample> {
        if graph.adjacency.node_count() == 0 {
            return Err(Error::Invalid("a graph has no nodes".into()));
        }
        Ok(Sample { prepared: self.0.prepare(&graph)?, graph })
    }
}

impl std::ops::Deref for AnyNetwork {
    type Target = dyn Network;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// `Module` has generic methods, so it cannot be a trait object. This can.
trait Erased: Network {
    fn copy(&self) -> AnyNetwork;
    fn add_devices(&self, devices: Vec<Device>) -> Vec<Device>;
    fn changed(self: Box<Self>, change: Change) -> AnyNetwork;
    fn for_validation(&self) -> AnyNetwork;
    fn walk(&self, step: &mut dyn FnMut(Step));
}

enum Change<'a> {
    Fork(&'a Device),
    Move(&'a Device),
    Train,
    Materialize,
    Map(&'a mut dyn FnMut(Step)),
}

/// One call to a visitor or a mapper.
enum Step<'a> {
    Enter(&'a str, &'a str),
    Exit(&'a str, &'a str),
    /// A `Param<Tensor<D>>`.
    Visit(&'a dyn Any),
    /// An `Option<Param<Tensor<D>>>`, to be taken and put back.
    Map(&'a mut dyn Any),
}

struct Relay<'a>(&'a mut dyn FnMut(Step));

impl ModuleVisitor for Relay<'_> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.0(Step::Enter(name, container));
    }

    fn exit_module(&mut self, name: &str, container: &str) {
        self.0(Step::Exit(name, container));
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.0(Step::Visit(param));
    }
}

impl ModuleMapper for Relay<'_> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.0(Step::Enter(name, container));
    }

    fn exit_module(&mut self, name: &str, container: &str) {
        self.0(Step::Exit(name, container));
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let mut slot = Some(param);
        self.0(Step::Map(&mut slot));
        slot.expect("a mapper puts the weight back")
    }
}

impl<N: Network + Module + 'static> Erased for N {
    fn copy(&self) -> AnyNetwork {
        AnyNetwork::new(self.clone())
    }

    fn add_devices(&self, devices: Vec<Device>) -> Vec<Device> {
        self.collect_devices(devices)
    }

    fn changed(self: Box<Self>, change: Change) -> AnyNetwork {
        AnyNetwork::new(match change {
            Change::Fork(device) => self.fork(device),
            Change::Move(device) => self.to_device(device),
            Change::Train => self.train(),
            Change::Materialize => self.materialize(),
            Change::Map(step) => self.map(&mut Relay(step)),
        })
    }

    fn for_validation(&self) -> AnyNetwork {
        AnyNetwork::new(self.valid())
    }

    fn walk(&self, step: &mut dyn FnMut(Step)) {
        self.visit(&mut Relay(step));
    }
}

/// Runs `$attempt`, which returns whether the rank `$rank` fitted, for each rank until one does.
macro_rules! at_its_rank {
    ($rank:ident => $attempt:expr) => {
        at_its_rank!($rank => $attempt; 2, 1, 3, 4)
    };
    ($rank:ident => $attempt:expr; $($value:literal),*) => {
        assert!($({ const $rank: usize = $value; $attempt })||*, "weights have rank 1 to 4")
    };
}

impl Module for AnyNetwork {
    fn collect_devices(&self, devices: Vec<Device>) -> Vec<Device> {
        self.0.add_devices(devices)
    }

    fn fork(self, device: &Device) -> Self {
        self.0.changed(Change::Fork(device))
    }

    fn to_device(self, device: &Device) -> Self {
        self.0.changed(Change::Move(device))
    }

    fn train(self) -> Self {
        self.0.changed(Change::Train)
    }

    fn valid(&self) -> Self {
        self.0.for_validation()
    }

    fn materialize(self) -> Self {
        self.0.changed(Change::Materialize)
    }

    fn visit<V: ModuleVisitor>(&self, visitor: &mut V) {
        self.0.walk(&mut |step| match step {
            Step::Enter(name, container) => visitor.enter_module(name, container),
            Step::Exit(name, container) => visitor.exit_module(name, container),
            Step::Visit(param) => at_its_rank!(D => {
                param.downcast_ref().map(|param| visitor.visit_float::<D>(param)).is_some()
            }),
            Step::Map(_) => unreachable!("a visit maps nothing"),
        });
    }

    fn map<M: ModuleMapper>(self, mapper: &mut M) -> Self {
        self.0.changed(Change::Map(&mut |step| match step {
            Step::Enter(name, container) => mapper.enter_module(name, container),
            Step::Exit(name, container) => mapper.exit_module(name, container),
            Step::Map(slot) => at_its_rank!(D => {
                let slot = slot.downcast_mut::<Option<Param<Tensor<D>>>>();
                slot.map(|slot| *slot = slot.take().map(|param| mapper.map_float(param))).is_some()
            }),
            Step::Visit(_) => unreachable!("a map visits nothing"),
        }))
    }
}

impl Clone for AnyNetwork {
    fn clone(&self) -> Self {
        self.0.copy()
    }
}

impl ModuleDisplayDefault for AnyNetwork {
    fn content(&self, content: Content) -> Option<Content> {
        content
            .add_formatted(&format!("a network of {} weights", Module::num_params(self)))
            .optional()
    }
}

impl ModuleDisplay for AnyNetwork {}
