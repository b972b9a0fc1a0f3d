//! The methods, by name. A new one is a file here and an entry in [`METHODS`].

pub(crate) mod adamgnn;
mod auto;
pub(crate) mod dgcnn;
pub(crate) mod diffpool;
pub(crate) mod gin;
pub(crate) mod sepool;
pub(crate) mod sshpool;
pub(crate) mod stack;
pub(crate) mod staged;
pub(crate) mod sugar;

use crate::needs::footprints;
use crate::{Architecture, Method, ModelConfig, Uses, pool};

/// Every built-in method.
pub const METHODS: &[Method] = &[
    of_sshpool::<sshpool::SshPoolSettings>("sshpool"),
    of_sshpool::<sshpool::NoAttentionSettings>("sshpool-non"),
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
        .with_idle_keys(sshpool::idle_keys)
        .with_features(|wanted, _| wanted.without_edges()),
    of_sshpool::<sshpool::NoPoolSettings>("no-pool").with_footprint(footprints::NO_POOL),
    of_sshpool::<sshpool::RandomPoolSettings>("random-pool")
        .with_footprint(footprints::RANDOM_POOL),
    Method::of::<stack::StackSettings>("stack-none")
        .with_idle_keys(ratio_for_depth_alone)
        .with_encoder()
        .with_footprint(footprints::FLAT_STACK),
    Method::stack::<pool::RandomPool>("stack-random"),
    Method::of::<stack::StackSshPoolSettings>("stack-sshpool")
        .with_encoder()
        .with_footprint(footprints::MATCHING_STACK),
    Method::stack::<pool::TopKPool>("stack-topk"),
    Method::stack::<pool::SagPool>("stack-sag"),
    Method::stack::<pool::AsaPool>("stack-asap").with_footprint(footprints::ASAP_STACK),
    Method::stack::<pool::DiffPool>("stack-diff").with_footprint(footprints::DENSE_STACK),
    Method::stack::<pool::MinCutPool>("stack-mincut").with_footprint(footprints::DENSE_STACK),
    Method::stack::<pool::DmonPool>("stack-dmon").with_footprint(footprints::DENSE_STACK),
    Method::stack::<pool::JustBalancePool>("stack-just-balance")
        .with_footprint(footprints::DENSE_STACK),
    Method::stack::<pool::EdgePool>("stack-edge")
        .with_idle_keys(ratio_for_depth_alone)
        .with_footprint(footprints::MATCHING_STACK),
    Method::stack::<pool::GraclusPool>("stack-graclus")
        .with_idle_keys(ratio_for_depth_alone)
        .with_footprint(footprints::MATCHING_STACK),
    Method::stack::<pool::KMisPool>("stack-kmis")
        .with_idle_keys(ratio_for_depth_alone)
        .with_footprint(footprints::MATCHING_STACK),
    Method::stack::<pool::MaxCutPool>("stack-maxcut").with_footprint(footprints::MAXCUT_STACK),
    Method::FOREST,
    of_sshpool::<sshpool::SshPoolSettings>("auto").with_company(auto::company, auto::settings),
];

/// SSHPool, or one of its controls.
const fn of_sshpool<S: Architecture>(name: &'static str) -> Method {
    Method::of::<S>(name)
        .with_encoder()
        .with_footprint(footprints::SSHPOOL)
        .with_idle_keys(sshpool::idle_keys)
}

/// For a pooler that shrinks a graph as far as its rule does.
fn ratio_for_depth_alone(config: &ModelConfig) -> &'static [&'static str] {
    if config.levels > 0 { &["ratio"] } else { &[] }
}
