//! A way to classify graphs, under a name.

use serde_json::{Value, json};
use sshpool_data::{Dataset, DegreeOneHot, FeatureConfig, FeatureEncoder};

use sshpool_forest::{Forest, ForestConfig};

use crate::model::stack::Stacked;
use crate::needs::{Footprint, footprints};
use crate::network::WithGraphColumns;
use crate::pool::Stackable;
use crate::wlsk::{Wlsk, WlskConfig};
use crate::{
    AnyNetwork, Architecture, ConvKind, DataShape, Description, Ensemble, Error, Init, METHODS,
    Model, ModelConfig, Result, Seat, architecture,
};

type Build = fn(&ModelConfig, &DataShape, &mut Init) -> AnyNetwork;
type Company = fn(&Description, Workload) -> Vec<Seat>;
type Features = fn(&FeatureConfig, &ModelConfig) -> FeatureConfig;

/// A way to classify graphs, under the name that `--model` takes.
///
/// ```
/// use sshpool_nn::{METHODS, Method};
///
/// let gin = Method::find(METHODS, "gin")?;
/// assert!(gin.reads("model.layers") && !gin.reads("model.ratio"));
/// # Ok::<(), sshpool_nn::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Method {
    name: &'static str,
    make: Make,
    /// The part of `[model]` that it reads, with its defaults.
    settings: fn() -> Value,
    /// The keys of `[train]` that it reads; `None` for all.
    train_keys: Option<&'static [&'static str]>,
    features: Features,
    footprint: Footprint,
    runs_on_host: bool,
    uses: fn(&ModelConfig) -> Uses,
    /// The keys among its settings that the values of others leave without effect.
    idle_keys: fn(&ModelConfig) -> &'static [&'static str],
    /// Chooses its members, if they are of other methods.
    company: Option<Company>,
}

/// What a method makes of graphs that are more than simple. A fit warns of all else that they have.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Uses {
    /// Directions, loops and parallel edges, which are in [`crate::Batch::messages`].
    pub links: bool,
    /// The weights of edges.
    pub weights: bool,
    /// The columns of whole graphs. Every network gets them.
    pub graph_columns: bool,
}

impl Uses {
    /// All of them.
    pub const ALL: Self = Self { links: true, weights: true, graph_columns: true };
    /// What a network uses that convolves over [`crate::Batch::edges`].
    pub const EDGES: Self = Self { links: false, ..Self::ALL };
}

/// The size of a fit.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// The training graphs.
    pub graphs: usize,
    /// Their nodes and edges, times a network's epochs.
    pub visits: usize,
}

#[derive(Clone, Copy, Debug)]
enum Make {
    /// A network from the whole `[model]` table.
    Config(Build),
    /// A network from settings of its own.
    Settings(fn(&ModelConfig, &DataShape, &mut Init) -> Result<AnyNetwork>),
    /// A model that is no network.
    Described(fn(&Description) -> Model),
}

impl Method {
    /// The Weisfeiler-Lehman kernel.
    pub(crate) const WLSK: Self = Self {
        name: "wlsk",
        make: Make::Described(|of| Model::Kernel(Wlsk::untrained(of.shape.classes))),
        settings: || json!({ "wlsk": WlskConfig::default() }),
        train_keys: Some(&["class_weights", "metric", "calibrate", "threshold", "time_budget"]),
        features: labels_or_degrees,
        footprint: footprints::WLSK,
        runs_on_host: true,
        uses: |_| Uses { graph_columns: false, ..Uses::ALL },
        idle_keys: |_| &[],
        company: None,
    };

    /// Trees on counted substructures.
    pub(crate) const FOREST: Self = Self {
        name: "forest",
        make: Make::Described(|Description { model, encoder, shape, .. }| {
            Model::Forest(Box::new(Forest::new(
                model.forest.clone(),
                encoder.layout(),
                shape.classes,
            )))
        }),
        settings: || json!({ "forest": ForestConfig::default() }),
        features: without_structure,
        uses: |_| Uses::ALL,
        ..Self::WLSK
    };

    /// This network's method, in the company of others that share its features and settings.
    pub(crate) const fn with_company(self, company: Company, settings: fn() -> Value) -> Self {
        Self { company: Some(company), settings, ..self }
    }

    /// A network with the settings `S`, which reads node features, but no edge features.
    pub const fn of<S: Architecture>(name: &'static str) -> Self {
        let make = Make::Settings(|config, shape, init| {
            Ok(architecture::read::<S>(config)?.build(shape, init))
        });
        Self::network(name, make, architecture::table::<S>)
    }

    /// The common backbone with the pooler `P`. Its settings are [`crate::settings::StackSettings`].
    ///
    /// ```
    /// use sshpool_nn::Method;
    /// use sshpool_nn::pool::SagPool;
    ///
    /// assert!(Method::stack::<SagPool>("stack-mine").reads("model.levels"));
    /// ```
    pub const fn stack<P: Stackable>(name: &'static str) -> Self {
        Self::of::<Stacked<P>>(name).with_encoder().with_footprint(footprints::STACK)
    }

    /// For a network that begins with an [`crate::layer::Encoder`]. Only its GIN layers have messages
    /// for edge features and directions to enter.
    pub(crate) const fn with_encoder(self) -> Self {
        self.with_features(|wanted, model| with_edge_features(wanted, model.conv == ConvKind::Gin))
            .with_uses(|model| if model.conv == ConvKind::Gin { Uses::ALL } else { Uses::EDGES })
    }

    pub(crate) const fn with_idle_keys(
        self,
        idle_keys: fn(&ModelConfig) -> &'static [&'static str],
    ) -> Self {
        Self { idle_keys, ..self }
    }

    /// Like [`Self::of`], for a network that may read all of `[model]`. No key counts as unread.
    pub const fn new(name: &'static str, build: Build) -> Self {
        Self::network(name, Make::Config(build), || ModelConfig::default().in_full())
    }

    const fn network(name: &'static str, make: Make, settings: fn() -> Value) -> Self {
        let features: Features = |wanted, _| with_edge_features(wanted, false);
        let footprint = footprints::GENERAL;
        Self {
            name,
            make,
            settings,
            train_keys: None,
            features,
            footprint,
            runs_on_host: false,
            uses: |_| Uses::EDGES,
            idle_keys: |_| &[],
            company: None,
        }
    }

    /// Says which of the features in a config this method can use.
    pub const fn with_features(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// Says what it uses of a graph, if that is other than [`Uses::EDGES`].
    pub const fn with_uses(self, uses: fn(&ModelConfig) -> Uses) -> Self {
        Self { uses, ..self }
    }

    /// What it uses of a graph under these settings.
    pub fn uses(&self, config: &ModelConfig) -> Uses {
        (self.uses)(config)
    }

    pub(crate) const fn with_footprint(self, footprint: Footprint) -> Self {
        Self { footprint, ..self }
    }

    pub(crate) fn footprint(&self) -> Footprint {
        self.footprint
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

    /// Whether it runs on the host, whatever the backend.
    pub fn runs_on_host(&self) -> bool {
        self.runs_on_host
    }

    /// Whether it has no network, as the kernel and the forest. [`crate::Predictor`] makes asking needless.
    pub fn is_kernel(&self) -> bool {
        self.runs_on_host
    }

    /// The part of the `[model]` table that it reads, with its defaults.
    pub fn settings(&self) -> Value {
        (self.settings)()
    }

    /// The keys of `[train]` that it reads, unless it reads them all.
    pub fn train_keys(&self) -> Option<&'static [&'static str]> {
        self.train_keys
    }

    /// Whether it reads a dotted key such as `model.width`.
    ///
    /// Outside `[model]` and `[train]` the answer is yes; [`Self::features`] knows more.
    pub fn reads(&self, key: &str) -> bool {
        match key.split_once('.') {
            Some(("model", "ensemble")) => true,
            Some(("model", rest)) => holds(&self.settings(), rest),
            Some(("train", rest)) => self.train_keys.is_none_or(|keys| keys.contains(&rest)),
            _ => true,
        }
    }

    /// Like [`Self::reads`], under these settings: `model.select` decides which keys SSHPool reads.
    pub fn reads_under(&self, config: &ModelConfig, key: &str) -> bool {
        let is_idle =
            key.strip_prefix("model.").is_some_and(|name| (self.idle_keys)(config).contains(&name));
        self.reads(key) && !is_idle
    }

    /// The features that this method gets when `wanted` are asked for.
    pub fn features(&self, wanted: &FeatureConfig, config: &ModelConfig) -> FeatureConfig {
        (self.features)(wanted, config)
    }

    /// Fits `features`, which [`Self::features`] has chosen, on the graphs at the positions `train`.
    pub fn encoder(
        &self,
        dataset: &Dataset,
        train: &[usize],
        features: &FeatureConfig,
        config: &ModelConfig,
    ) -> Result<FeatureEncoder> {
        let encoder = FeatureEncoder::fit(dataset, train, features)?;
        Ok(if self.uses(config).graph_columns { encoder } else { encoder.without_graph_columns() })
    }

    /// The members that a fit of this size is to have, for [`Description::members`]; none if it is
    /// a single model.
    pub fn members(&self, description: &Description, workload: Workload) -> Vec<Seat> {
        match (self.company, description.model.ensemble) {
            (Some(company), _) => company(description, workload),
            (None, 1) => Vec::new(),
            (None, count) => (0..count).map(|copy| Seat::new(self.name, copy)).collect(),
        }
    }

    /// A new model, for its [`crate::Predictor`] to fit or to load.
    pub fn untrained(&self, description: &Description, init: &mut Init) -> Result<Model> {
        description.model.validate()?;
        if description.members.is_empty() {
            return self.single(description, init);
        }
        let mut members = Vec::new();
        for seat in &description.members {
            let method =
                if seat.method == self.name { *self } else { Self::find(METHODS, &seat.method)? };
            members.push((seat.clone(), method.single(description, init)?));
        }
        Ok(Model::Ensemble(Ensemble::new(members, description.encoder.layout())?))
    }

    fn single(&self, description: &Description, init: &mut Init) -> Result<Model> {
        match self.make {
            Make::Described(make) => Ok(make(description)),
            _ => Ok(Model::Network(self.build(&description.model, &description.shape, init)?)),
        }
    }

    /// A new network. It is an error if the method has none.
    pub fn build(
        &self,
        config: &ModelConfig,
        shape: &DataShape,
        init: &mut Init,
    ) -> Result<AnyNetwork> {
        config.validate()?;
        init.try_build_named(self.name, |init| {
            let network = match self.make {
                Make::Config(build) => build(config, shape, init),
                Make::Settings(build) => build(config, shape, init)?,
                Make::Described(_) => {
                    return Err(Error::Invalid(format!("{} is no network", self.name)));
                }
            };
            Ok(WithGraphColumns::around(network, shape, init))
        })?
    }
}

/// Whether a table has a dotted key. A setting that is an open map holds every key below it.
fn holds(table: &Value, key: &str) -> bool {
    let (name, rest) = key.split_once('.').unwrap_or((key, ""));
    match table.get(name) {
        Some(Value::Object(inner)) if !inner.is_empty() && !rest.is_empty() => {
            holds(&table[name], rest)
        }
        found => found.is_some(),
    }
}

fn with_edge_features(wanted: &FeatureConfig, usable: bool) -> FeatureConfig {
    let mut features = wanted.clone();
    features.edges &= usable;
    features
}

/// The forest has statistics of its own.
fn without_structure(wanted: &FeatureConfig, _: &ModelConfig) -> FeatureConfig {
    let mut features = wanted.clone();
    features.structure.clear();
    features
}

fn labels_or_degrees(wanted: &FeatureConfig, _: &ModelConfig) -> FeatureConfig {
    let mut features = FeatureConfig::default();
    (features.labels, features.node_names, features.weighted) =
        (wanted.labels, wanted.node_names, wanted.weighted);
    if wanted.degree == DegreeOneHot::Always {
        features.degree = wanted.degree;
    }
    features
}
