//! One backbone for every pooler, so that nothing but the pooling differs between them.

mod backbone;
mod contracting;
mod settings;

use std::marker::PhantomData;

use backbone::Backbone;
use burn::module::Module;
pub(crate) use contracting::Contracting;
pub use contracting::StackSshPoolSettings;
use serde::{Deserialize, Serialize};
pub use settings::{DepthSettings, StackSettings};

use crate::pool::{GraclusPool, Stackable};
use crate::{AnyNetwork, Architecture, Batch, DataShape, Init, Network, Output, Pass};

#[derive(Module, Debug)]
struct Stack<P> {
    backbone: Backbone,
    /// One for each level, or none.
    pools: Vec<P>,
}

impl<P: Stackable> Network for Stack<P> {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let (nodes, mut readouts) = self.backbone.encode(batch, pass);
        self.backbone.climb((nodes, batch), &mut readouts, pass, |level, graphs, pass| {
            self.pools.get(level).map(|pool| pool.coarsen(graphs, pass))
        });
        self.backbone.decide(readouts, pass)
    }
}

impl StackSettings {
    /// The backbone with a `P` at each level.
    ///
    /// # Panics
    /// As [`Architecture::build`] does.
    pub fn build_with<P: Stackable>(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let levels = self.levels(shape);
        let backbone = Backbone::new(self, &levels, 0, shape, init);
        let pools = levels.iter().map(|level| P::for_level(level, init)).collect();
        AnyNetwork::new(Stack { backbone, pools })
    }
}

/// These settings alone build `stack-none`, whose levels all convolve the input graph.
impl Architecture for StackSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let levels = self.levels(shape);
        let backbone = Backbone::new(self, &levels, 0, shape, init);
        // Of no poolers, any type will do.
        AnyNetwork::new(Stack::<GraclusPool> { backbone, pools: Vec::new() })
    }
}

/// [`StackSettings`] that know their pooler.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub(crate) struct Stacked<P> {
    settings: StackSettings,
    #[serde(skip)]
    pooler: PhantomData<P>,
}

impl<P> Default for Stacked<P> {
    fn default() -> Self {
        Self { settings: StackSettings::default(), pooler: PhantomData }
    }
}

impl<P: Stackable> Architecture for Stacked<P> {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        self.settings.build_with::<P>(shape, init)
    }
}
