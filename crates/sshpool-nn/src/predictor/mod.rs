//! What every kind of model can do, so that no command needs to tell them apart.

mod ensemble;
mod forest;
mod kernel;
mod network;
mod seam;

pub use ensemble::{Ensemble, Member, Seat};
pub use seam::{Examples, Lesson, NetworkTrainer, Prediction, Predictor, Turn};
use sshpool_forest::Forest;

use crate::AnyNetwork;
use crate::wlsk::Wlsk;

/// What was trained.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Model {
    /// A neural network.
    Network(AnyNetwork),
    /// The Weisfeiler-Lehman kernel's support vector machines.
    Kernel(Wlsk),
    /// Trees on counted substructures.
    Forest(Box<Forest>),
    /// Several models, whose predictions are averaged.
    Ensemble(Ensemble),
}

impl Model {
    /// The model, whichever kind it is.
    pub fn predictor(&self) -> &dyn Predictor {
        match self {
            Self::Network(network) => network,
            Self::Kernel(kernel) => kernel,
            Self::Forest(forest) => &**forest,
            Self::Ensemble(ensemble) => ensemble,
        }
    }

    /// The same, to fit or to load.
    pub fn predictor_mut(&mut self) -> &mut dyn Predictor {
        match self {
            Self::Network(network) => network,
            Self::Kernel(kernel) => kernel,
            Self::Forest(forest) => &mut **forest,
            Self::Ensemble(ensemble) => ensemble,
        }
    }
}
