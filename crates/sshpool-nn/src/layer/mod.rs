//! Layers that are neither convolutions nor pooling.

mod attention;
mod encoder;
mod head;
mod linear;
mod norm;
mod pair_score;

pub use attention::Attention;
pub(crate) use attention::received;
pub use encoder::Encoder;
pub use head::Head;
pub use linear::{Linear, Rows};
pub use norm::{BatchNorm, LayerNorm};
pub use pair_score::PairScore;
