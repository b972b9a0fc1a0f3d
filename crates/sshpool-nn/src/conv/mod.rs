//! Graph convolutions.

mod gat;
mod gcn;
mod gin;
mod sage;

pub use gat::Gat;
pub use gcn::Gcn;
pub use gin::Gin;
pub use sage::SageBlock;
