//! What a graph will cost a method, worked out before anything is allocated.

pub(crate) mod footprints;
mod products;

use sshpool_data::Adjacency;

use crate::{DataShape, Description, METHODS, Method, ModelConfig};

/// An estimate of what one graph costs one model.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Needs {
    /// The bytes of a training step.
    pub training: f64,
    /// The bytes of a prediction.
    pub predicting: f64,
    /// If a step would take far longer than the graph's size warrants, the reason.
    pub too_slow: Option<&'static str>,
}

/// A method's [`Needs`], from its settings, the widths of the features, and a graph.
pub(crate) type Footprint = fn(&ModelConfig, &DataShape, &Adjacency) -> Needs;

impl Needs {
    /// For the model of this description. A method of your own counts as plain message passing.
    pub fn of(description: &Description, graph: &Adjacency) -> Self {
        let built_in = METHODS.iter().find(|method| method.name() == description.method);
        let footprint = built_in.map_or(footprints::GENERAL, Method::footprint);
        footprint(&description.model, &description.shape, graph)
    }

    fn always(bytes: f64) -> Self {
        Self { training: bytes, predicting: bytes, too_slow: None }
    }

    fn and(self, more: Self) -> Self {
        Self {
            training: self.training + more.training,
            predicting: self.predicting + more.predicting,
            too_slow: self.too_slow.or(more.too_slow),
        }
    }
}
