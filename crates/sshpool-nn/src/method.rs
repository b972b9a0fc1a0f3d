//! A way to classify graphs, under a name.

use serde_json::{Value, json};
use sshpool_data::{Dataset, DegreeOneHot, FeatureConfig, FeatureEncoder};

use crate::model::stack::Stacked;
use crate::needs::{Footprint, footprints};
use crate::network::WithGraphColumns;
use crate::pool::Stackable;
use crate::wlsk::{Wlsk, WlskConfig};
use crate::{
    AnyNetwork, Architecture, ConvKind, DataShape, Description, Error, Init, Model, ModelConfig,
    Result, architecture,
};

type Build = fn(&ModelConfig, &DataShape, &mut Init) -> AnyNetwork;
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

#[derive(Clone, Copy, Debug)]
enum Make {
    /// A network from the whole `[model]` table.
    FromConfig(Build),
    /// Any model, from settings of its own.
    FromSettings(fn(&ModelConfig, &DataShape, &mut Init) -> Result<Model>),
}

impl Method {
    /// The Weisfeiler-Lehman kernel.
    pub(crate) const WLSK: Self = Self {
        name: "wlsk",
        make: Make::FromSettings(|_, shape, _| Ok(Model::Kernel(Wlsk::untrained(shape.classes)))),
        settings: || json!({ "wlsk": WlskConfig::default() }),
        train_keys: Some(&["class_weights", "metric"]),
        features: labels_or_degrees,
        footprint: footprints::WLSK,
        runs_on_host: true,
        uses: |_| Uses { graph_columns: false, ..Uses::ALL },
        idle_keys: |_| &[],
    };

    /// A network with the settings `S`, which reads node features, but no edge features.
    pub const fn of<S: Architecture>(name: &'static str) -> Self {
        let make = Make::FromSettings(|config, shape, init| {
            Ok(Model::Network(architecture::read::<S>(config)?.build(shape, init)))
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
        Self::network(name, Make::FromConfig(build), || ModelConfig::default().in_full())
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

    /// Whether this is the graph kernel. [`crate::Predictor`] makes asking needless.
    pub fn is_kernel(&self) -> bool {
        self.name == Self::WLSK.name && self.runs_on_host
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

    /// A new model, for its [`crate::Predictor`] to fit or to load.
    pub fn untrained(&self, description: &Description, init: &mut Init) -> Result<Model> {
        self.make(&description.model, &description.shape, init)
    }

    /// A new network. It is an error if the method has none.
    pub fn build(
        &self,
        config: &ModelConfig,
        shape: &DataShape,
        init: &mut Init,
    ) -> Result<AnyNetwork> {
        match self.make(config, shape, init)? {
            Model::Network(network) => Ok(network),
            _ => Err(Error::Invalid(format!("{} is no network", self.name))),
        }
    }

    fn make(&self, config: &ModelConfig, shape: &DataShape, init: &mut Init) -> Result<Model> {
        config.validate()?;
        init.try_build_named(self.name, |init| {
            let model = match self.make {
                Make::FromConfig(build) => Model::Network(build(config, shape, init)),
                Make::FromSettings(make) => make(config, shape, init)?,
            };
            Ok(match model {
                Model::Network(inner) => {
                    Model::Network(WithGraphColumns::around(inner, shape, init))
                }
                other => other,
            })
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

fn labels_or_degrees(wanted: &FeatureConfig, _: &ModelConfig) -> FeatureConfig {
    let mut features = FeatureConfig::default();
    (features.labels, features.node_names, features.weighted) =
        (wanted.labels, wanted.node_names, wanted.weighted);
    if wanted.degree == DegreeOneHot::Always {
        features.degree = wanted.degree;
    }
    features
}
