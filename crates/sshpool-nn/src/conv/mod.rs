//! Graph convolutions.

mod gat;
mod gcn;
mod gin;
mod residual;
mod sage;

pub use gat::Gat;
pub use gcn::Gcn;
pub use gin::Gin;
pub use residual::ResidualConv;
pub use sage::SageBlock;
