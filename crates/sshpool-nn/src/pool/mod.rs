//! Pooling: each [`Pool`] turns a batch of graphs into a batch of smaller ones.

mod asap;
mod assignment;
mod attentive;
mod coding_tree;
mod diff;
mod ego;
mod membership;
mod ranking;
mod seam;
mod soft;
mod sshpool;
mod subgraphs;
mod topk;

pub use asap::AsaPool;
pub use assignment::Assignment;
pub use attentive::AbdPool;
pub use coding_tree::{CodingTree, coding_tree};
pub use diff::DiffPool;
pub use ego::{EgoPool, EgoPooled};
pub use membership::Membership;
pub(crate) use ranking::{share_of, top_nodes};
pub use seam::{Pool, Pooled};
pub use soft::SoftAssignment;
pub use sshpool::{SshPool, SshPoolConfig};
pub use subgraphs::Subgraphs;
pub use topk::{TopKPool, sort_pool};
