//! Layers that are neither convolutions nor pooling.

mod attention;
pub(crate) mod dropout;
mod encoder;
mod freezing;
mod head;
pub(crate) mod linear;
pub(crate) mod norm;
pub(crate) mod pair_score;

pub use attention::Attention;
pub(crate) use attention::received;
pub use dropout::Dropout;
pub use encoder::{Encoder, EncoderSettings};
pub(crate) use freezing::{is_frozen, set_now};
pub use head::Head;
pub use linear::{Linear, Rows};
pub use norm::{BatchNorm, LayerNorm};
pub use pair_score::PairScore;
