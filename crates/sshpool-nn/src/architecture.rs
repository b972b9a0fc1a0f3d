//! A method's own settings, and how they are taken from the `[model]` table.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{AnyNetwork, DataShape, Error, Init, ModelConfig, Result};

/// The settings of one kind of network. They are all that it can read.
///
/// A field that is named like one of [`ModelConfig`] gets that value. Any other gets the value
/// of `model.extra.FIELD`, or else keeps its default. [`crate::Method::of`] gives it a name.
///
/// ```
/// use sshpool_nn::settings::GinSettings;
/// use sshpool_nn::{Architecture, DataShape, Init};
///
/// # let device = sshpool_nn::ops::testing::devices()[0].1.clone();
/// let mut settings = GinSettings::default();
/// settings.layers = 5;
/// // Seven node features, no edge features, two classes, and graphs of these sizes.
/// let shape = DataShape::new([7, 0], 2, vec![17, 28]);
/// let network = settings.build(&shape, &mut Init::new(0, &device));
/// ```
pub trait Architecture: Default + Serialize + DeserializeOwned {
    /// A new network, whose weights all come from `init`.
    ///
    /// # Panics
    /// If a setting is outside the range that [`ModelConfig::validate`] allows, or `init` has too
    /// few weights left.
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork;
}

/// The settings `S`, with the values that `config` gives them.
pub(crate) fn read<S: Architecture>(config: &ModelConfig) -> Result<S> {
    let (shared, mut fields) = (config.in_full(), json!(S::default()));
    for (name, default) in defaults::<S>() {
        let value = shared.get(&name).or(config.extra.get(&name)).cloned().unwrap_or(default);
        // Only a key of its own can have the wrong type, and serde would not say which.
        let is_own = shared.get(&name).is_none();
        fields[&name] = value;
        if is_own && let Err(cause) = S::deserialize(&fields) {
            return Err(Error::Invalid(format!("model.extra.{name}: {cause}")));
        }
    }
    S::deserialize(fields).map_err(|cause| Error::Invalid(format!("model: {cause}")))
}

/// The fields of `S` as they stand in `[model]`: those of its own are under `extra`.
pub(crate) fn table<S: Architecture>() -> Value {
    let (shared, mut table) = (ModelConfig::default().in_full(), json!({}));
    for (name, value) in defaults::<S>() {
        match shared.get(&name) {
            Some(_) => table[name] = value,
            None => table["extra"][name] = value,
        }
    }
    table
}

fn defaults<S: Architecture>() -> Map<String, Value> {
    json!(S::default()).as_object().cloned().unwrap_or_default()
}
