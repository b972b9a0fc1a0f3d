//! `auto`: the forest, SSHPool and the kernel, as far as each is worth its time.

use serde_json::{Value, json};

use super::sshpool::SshPoolSettings;
use crate::{Description, ForestConfig, Seat, WlskConfig, Workload, architecture};

/// Networks differ by their seeds, most of all on few graphs, where they also cost least. So there
/// are as many as stay within this many [`Workload::visits`], and one at least.
const VISITS: usize = 10_000_000;
const MOST_NETWORKS: usize = 3;
/// The kernel's time grows with the pairs of graphs, times the machines that it needs.
const MOST_PAIRS: usize = 40_000_000;

/// In the order of their fits: under a time budget, the later ones may be left out.
pub fn company(description: &Description, Workload { graphs, visits }: Workload) -> Vec<Seat> {
    let copies = description.model.ensemble;
    let networks =
        if copies > 1 { copies } else { (VISITS / visits.max(1)).clamp(1, MOST_NETWORKS) };
    // The machines of classes each see only two of them.
    let machines = if description.targets.is_some() { description.shape.classes } else { 1 };
    let has_kernel = graphs.saturating_pow(2).saturating_mul(machines) <= MOST_PAIRS;
    let counts =
        [("forest", copies), ("sshpool", networks), ("wlsk", if has_kernel { copies } else { 0 })];
    let of_round = |copy| {
        counts
            .iter()
            .filter(move |(_, count)| copy < *count)
            .map(move |(name, _)| Seat::new(name, copy))
    };
    (0..copies.max(networks)).flat_map(of_round).collect()
}

pub fn settings() -> Value {
    let mut table = architecture::table::<SshPoolSettings>();
    (table["forest"], table["wlsk"]) =
        (json!(ForestConfig::default()), json!(WlskConfig::default()));
    table
}
