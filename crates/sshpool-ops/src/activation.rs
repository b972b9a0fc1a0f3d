//! The pointwise functions that kernels fuse with a bias.

/// What follows a layer's bias.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// `x`
    Identity,
    /// `max(x, 0)`
    Relu,
    /// `x` where it is positive, else this positive slope times `x`.
    LeakyRelu(f32),
    /// `tanh x`
    Tanh,
}

impl Activation {
    /// The slope below zero, unless the activation is curved.
    pub(crate) fn slope(self) -> Option<f32> {
        match self {
            Self::Identity => Some(1.0),
            Self::Relu => Some(0.0),
            Self::LeakyRelu(slope) => Some(slope),
            Self::Tanh => None,
        }
    }
}
