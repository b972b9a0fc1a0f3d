//! One type for every network, so that training and the model file are compiled once.

use burn::module::{
    Content, Module, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor,
};
use burn::tensor::Device;
use sshpool_data::EncodedGraph;

use super::relay::{AnyMapper, AnyVisitor, Relay};
use super::seam::Network;
use crate::{Error, Result, Sample};

/// Any [`Network`], still a Burn [`Module`]: optimisers, records and freezing see all its parameters.
///
/// # Panics
/// Visiting or mapping panics on a parameter of a rank above 8.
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

    /// [`Self::sample`] for each graph.
    pub fn samples(&self, graphs: Vec<EncodedGraph>) -> Result<Vec<Sample>> {
        graphs.into_iter().map(|graph| self.sample(graph)).collect()
    }
}

impl std::ops::Deref for AnyNetwork {
    type Target = dyn Network;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// [`Module`] has generic methods, so it cannot be a trait object. This is its twin that can.
trait Erased: Network {
    fn erased_clone(&self) -> AnyNetwork;
    fn erased_collect_devices(&self, devices: Vec<Device>) -> Vec<Device>;
    fn erased_fork(self: Box<Self>, device: &Device) -> AnyNetwork;
    fn erased_to_device(self: Box<Self>, device: &Device) -> AnyNetwork;
    fn erased_train(self: Box<Self>) -> AnyNetwork;
    fn erased_valid(&self) -> AnyNetwork;
    fn erased_materialize(self: Box<Self>) -> AnyNetwork;
    fn erased_visit(&self, visitor: &mut dyn AnyVisitor);
    fn erased_map(self: Box<Self>, mapper: &mut dyn AnyMapper) -> AnyNetwork;
}

impl<N: Network + Module + 'static> Erased for N {
    fn erased_clone(&self) -> AnyNetwork {
        AnyNetwork::new(self.clone())
    }

    fn erased_collect_devices(&self, devices: Vec<Device>) -> Vec<Device> {
        self.collect_devices(devices)
    }

    fn erased_fork(self: Box<Self>, device: &Device) -> AnyNetwork {
        AnyNetwork::new(self.fork(device))
    }

    fn erased_to_device(self: Box<Self>, device: &Device) -> AnyNetwork {
        AnyNetwork::new(self.to_device(device))
    }

    fn erased_train(self: Box<Self>) -> AnyNetwork {
        AnyNetwork::new(self.train())
    }

    fn erased_valid(&self) -> AnyNetwork {
        AnyNetwork::new(self.valid())
    }

    fn erased_materialize(self: Box<Self>) -> AnyNetwork {
        AnyNetwork::new(self.materialize())
    }

    fn erased_visit(&self, visitor: &mut dyn AnyVisitor) {
        self.visit(&mut Relay(visitor));
    }

    fn erased_map(self: Box<Self>, mapper: &mut dyn AnyMapper) -> AnyNetwork {
        AnyNetwork::new(self.map(&mut Relay(mapper)))
    }
}

impl Module for AnyNetwork {
    fn collect_devices(&self, devices: Vec<Device>) -> Vec<Device> {
        self.0.erased_collect_devices(devices)
    }

    fn fork(self, device: &Device) -> Self {
        self.0.erased_fork(device)
    }

    fn to_device(self, device: &Device) -> Self {
        self.0.erased_to_device(device)
    }

    fn train(self) -> Self {
        self.0.erased_train()
    }

    fn valid(&self) -> Self {
        self.0.erased_valid()
    }

    fn materialize(self) -> Self {
        self.0.erased_materialize()
    }

    fn visit<V: ModuleVisitor>(&self, visitor: &mut V) {
        self.0.erased_visit(visitor);
    }

    fn map<M: ModuleMapper>(self, mapper: &mut M) -> Self {
        self.0.erased_map(mapper)
    }
}

impl Clone for AnyNetwork {
    fn clone(&self) -> Self {
        self.0.erased_clone()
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
