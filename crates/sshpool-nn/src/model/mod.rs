//! The methods, by name. A new one is a file here and an entry in [`METHODS`].

mod adamgnn;
mod dgcnn;
mod diffpool;
mod gin;
mod sepool;
mod sshpool;
mod staged;
mod sugar;

use serde::{Deserialize, Serialize};
use sshpool_data::{DegreeOneHot, FeatureConfig, FeatureEncoder};

use self::sshpool::{SshPoolNetwork, Variant};
use crate::{AnyNetwork, ConvKind, Error, Init, ModelConfig, Result};

/// Every built-in method.
pub const METHODS: &[Method] = &[
    sshpool("sshpool", |c, s, i| SshPoolNetwork::build(Variant::Whole, c, s, i)),
    sshpool("sshpool-non", |c, s, i| SshPoolNetwork::build(Variant::NoAttention, c, s, i)),
    Method { name: "wlsk", build: None, features: labels_or_degrees },
    Method::new("dgcnn", dgcnn::build),
    Method::new("sugar", sugar::build),
    Method::new("diffpool", diffpool::build),
    Method::new("asapool", staged::build_asap),
    Method::new("abdpool", diffpool::build_attentive),
    Method::new("sepool", sepool::build),
    Method::new("adamgnn", adamgnn::build),
    Method::new("gin", gin::build).with_features(|wanted, _| wanted.clone()),
    Method::new("topk", staged::build_topk),
    Method::new("blind", |c, s, i| SshPoolNetwork::build(Variant::Blind, c, s, i))
        .with_features(|wanted, _| wanted.without_edges()),
    sshpool("no-pool", |c, s, i| SshPoolNetwork::build(Variant::NoPool, c, s, i)),
    sshpool("random-pool", |c, s, i| SshPoolNetwork::build(Variant::RandomPool, c, s, i)),
];

type Build = fn(&ModelConfig, &DataShape, &mut Init) -> AnyNetwork;
type Features = fn(&FeatureConfig, &ModelConfig) -> FeatureConfig;

/// A way to classify graphs, under the name that `--model` takes.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    name: &'static str,
    /// `None` for the graph kernel.
    build: Option<Build>,
    features: Features,
}

impl Method {
    /// A network that reads node features, but no edge features.
    pub const fn new(name: &'static str, build: Build) -> Self {
        Self { name, build: Some(build), features: |wanted, _| edge_features(wanted, false) }
    }

    /// Says which of the features in a config this method can use.
    pub const fn with_features(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// Looks a name up.
    pub fn find(methods: &[Self], name: &str) -> Result<Self> {
        methods.iter().find(|method| method.name == name).copied().ok_or_else(|| {
            let names: Vec<_> = methods.iter().map(Self::name).collect();
            Error::Invalid(format!("unknown model `{name}`; the models are {}", names.join(", ")))
        })
    }

    /// The method's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether this is the graph kernel, which has no network and runs on the host.
    pub fn is_kernel(&self) -> bool {
        self.build.is_none()
    }

    /// The features that this method gets when `wanted` are asked for.
    pub fn features(&self, wanted: &FeatureConfig, config: &ModelConfig) -> FeatureConfig {
        (self.features)(wanted, config)
    }

    /// A new network.
    pub fn build(
        &self,
        config: &ModelConfig,
        shape: &DataShape,
        init: &mut Init,
    ) -> Result<AnyNetwork> {
        let invalid = |cause: &str| Error::Invalid(format!("{} {cause}", self.name));
        config.validate()?;
        let network = self.build.ok_or_else(|| invalid("is no network"))?(config, shape, init);
        if init.is_overdrawn() {
            return Err(invalid("would have too many weights with these settings"));
        }
        Ok(network)
    }
}

/// Only a GIN encoder has messages for edge features to enter.
const fn sshpool(name: &'static str, build: Build) -> Method {
    Method::new(name, build)
        .with_features(|wanted, model| edge_features(wanted, model.conv == ConvKind::Gin))
}

fn edge_features(wanted: &FeatureConfig, usable: bool) -> FeatureConfig {
    let mut features = wanted.clone();
    features.edges &= usable;
    features
}

fn labels_or_degrees(wanted: &FeatureConfig, _: &ModelConfig) -> FeatureConfig {
    let mut features = FeatureConfig::default();
    features.labels = wanted.labels;
    if wanted.degree == DegreeOneHot::Always {
        features.degree = wanted.degree;
    }
    features
}

/// What a network's sizes depend on, besides its config. It comes from the training graphs alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DataShape {
    /// The number of node features.
    pub node_width: usize,
    /// The number of edge features, or 0.
    pub edge_width: usize,
    /// The number of classes.
    pub classes: usize,
    /// Node counts at the percentiles 0 to 100.
    sizes: Vec<u32>,
}

impl DataShape {
    /// For the given widths of node and edge features, and the node counts of the training graphs.
    pub fn new(
        [node_width, edge_width]: [usize; 2],
        classes: usize,
        mut sizes: Vec<usize>,
    ) -> Self {
        sizes.sort_unstable();
        let at = |percent: usize| sizes.get((percent * sizes.len()).div_ceil(100).max(1) - 1);
        let sizes = (0..=100).map(|percent| at(percent).map_or(0, |&size| size as u32)).collect();
        Self { node_width, edge_width, classes, sizes }
    }

    /// The node count that this percentage of the training graphs does not exceed.
    pub fn size_at(&self, percentile: usize) -> usize {
        self.sizes.get(percentile).map_or(0, |&size| size as usize)
    }

    pub(crate) fn suits(&self, encoder: &FeatureEncoder, classes: usize) -> bool {
        [self.node_width, self.edge_width, self.classes]
            == [encoder.node_width(), encoder.edge_width(), classes]
    }
}
