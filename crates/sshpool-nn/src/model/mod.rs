//! The methods, by name. A new one is a file here and an entry in [`METHODS`].

pub(crate) mod adamgnn;
pub(crate) mod dgcnn;
pub(crate) mod diffpool;
pub(crate) mod gin;
pub(crate) mod sepool;
pub(crate) mod sshpool;
pub(crate) mod staged;
pub(crate) mod sugar;

use crate::method::with_edge_features;
use crate::needs::footprints;
use crate::{Architecture, ConvKind, Method, Uses};

/// Every built-in method.
pub const METHODS: &[Method] = &[
    with_encoder::<sshpool::SshPoolSettings>("sshpool"),
    with_encoder::<sshpool::NoAttentionSettings>("sshpool-non"),
    Method::WLSK,
    Method::of::<dgcnn::DgcnnSettings>("dgcnn"),
    Method::of::<sugar::SugarSettings>("sugar")
        .with_footprint(footprints::SUGAR)
        .with_uses(|_| Uses { weights: false, ..Uses::EDGES }),
    Method::of::<diffpool::DiffPoolSettings>("diffpool").with_footprint(footprints::DIFFPOOL),
    Method::of::<staged::AsaPoolSettings>("asapool").with_footprint(footprints::ASAPOOL),
    Method::of::<diffpool::AbdPoolSettings>("abdpool").with_footprint(footprints::ABDPOOL),
    Method::of::<sepool::SePoolSettings>("sepool").with_footprint(footprints::SEPOOL),
    Method::of::<adamgnn::AdamGnnSettings>("adamgnn").with_footprint(footprints::ADAMGNN),
    Method::of::<gin::GinSettings>("gin")
        .with_features(|wanted, _| wanted.clone())
        .with_uses(|_| Uses::ALL),
    Method::of::<staged::TopKSettings>("topk"),
    Method::of::<sshpool::BlindSettings>("blind")
        .with_footprint(footprints::BLIND)
        .with_features(|wanted, _| wanted.without_edges()),
    with_encoder::<sshpool::NoPoolSettings>("no-pool").with_footprint(footprints::NO_POOL),
    with_encoder::<sshpool::RandomPoolSettings>("random-pool").with_footprint(footprints::BLIND),
];

/// Only a GIN encoder has messages for edge features and directions to enter.
const fn with_encoder<S: Architecture>(name: &'static str) -> Method {
    Method::of::<S>(name)
        .with_footprint(footprints::SSHPOOL)
        .with_features(|wanted, model| with_edge_features(wanted, model.conv == ConvKind::Gin))
        .with_uses(|model| if model.conv == ConvKind::Gin { Uses::ALL } else { Uses::EDGES })
}
