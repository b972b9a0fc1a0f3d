//! State beside the weights, which must follow freezing and records as they do.

use burn::module::{Flag, Module, Param, RunningState};
use burn::tensor::Tensor;

/// Whether `freeze` has turned a layer's flag off. `valid` turns it off too, but only until `train`:
/// here the [`crate::Pass`] says whether to train, so that a saved model can still use dropout.
pub fn is_frozen(training: &Param<Flag>) -> bool {
    !training.is_enabled() && !training.clone().train().is_enabled()
}

/// Burn holds an update back until the next pass: a record would miss it, and it would undo a load.
pub fn set_now<const D: usize>(state: &RunningState<Tensor<D>>, value: Tensor<D>) {
    state.update(value);
    state.value_sync();
}
