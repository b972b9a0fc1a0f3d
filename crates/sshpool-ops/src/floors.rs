//! What keeps a normalisation from dividing by zero.

/// Added to every variance, as in PyTorch.
pub(crate) const EPSILON: f32 = 1e-5;
/// No row is divided by a smaller length, as in PyTorch.
pub(crate) const SHORTEST: f32 = 1e-12;
