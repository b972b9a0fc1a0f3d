//! How much memory this process may use, so that work past it is refused before it is begun.
//!
//! Only limits count, and never what is free: a run must not depend on its neighbours.

use std::{env, fs, path::Path, sync::LazyLock};

use crate::{Dataset, Graph, Result, column::Side, error::invalid, text::counted, text::quoted};

const VARIABLE: &str = "SSHPOOL_MEMORY_GB";

/// What a limit leaves for graphs and models, in bytes.
type Room = fn(f64) -> f64;

/// A limit on memory that is in use must also hold the program.
const RESIDENT: Room = |bytes| bytes - 60e6;
/// One on addresses must also hold stacks, and the gaps that the allocator leaves.
const MAPPED: Room = |bytes| 0.65 * (bytes - 600e6);

/// The error is the text of a variable that is no number of gigabytes.
static LIMIT: LazyLock<std::result::Result<Option<Limit>, String>> = LazyLock::new(|| {
    let given = env::var(VARIABLE).unwrap_or_default();
    match given.trim().parse::<f64>() {
        Ok(gigabytes) if gigabytes > 0.0 => {
            Ok(Some(Limit::new(1e9 * gigabytes, |all| all, VARIABLE)))
        }
        _ if given.trim().is_empty() => Ok(lowest_limit(Path::new("/"))),
        _ => Err(given),
    }
});

#[derive(Debug)]
struct Limit {
    bytes: f64,
    /// What is left for graphs and models.
    usable: f64,
    source: &'static str,
}

impl Limit {
    fn new(bytes: f64, room: Room, source: &'static str) -> Self {
        Self { bytes, usable: room(bytes).max(bytes / 8.0), source }
    }
}

/// The bytes that graphs and models may take; infinite where no limit is known.
pub fn usable() -> f64 {
    LIMIT.as_ref().ok().and_then(Option::as_ref).map_or(f64::INFINITY, |limit| limit.usable)
}

/// Fails unless `bytes` fit. `purpose` says what needs them, and `remedy` what would need less.
pub fn check(bytes: f64, purpose: impl FnOnce() -> String, remedy: &str) -> Result<()> {
    let limit = LIMIT.as_ref().map_err(|given| {
        invalid!("{VARIABLE} is {}, but must be a number of gigabytes, such as 40", quoted(given))
    })?;
    let Some(limit) = limit.as_ref().filter(|limit| bytes > limit.usable) else { return Ok(()) };
    let [needed, usable, whole] = [bytes, limit.usable, limit.bytes].map(in_words);
    Err(invalid!(
        "{} needs about {needed} of memory, but {} allows {whole}, which leaves {usable} for \
         graphs and models; {remedy}, or run with more memory",
        purpose(),
        limit.source
    ))
}

/// A graph's id and size, for a message.
pub fn name_with_size(graph: &Graph) -> String {
    let (nodes, edges) = (graph.node_count(), graph.adjacency.kept_edge_count());
    format!("graph {} ({}, {})", quoted(graph.id()), counted(nodes, "node"), counted(edges, "edge"))
}

/// About what a data set takes as it was read.
pub fn held_by(dataset: &Dataset) -> f64 {
    let rows = |side| dataset.row_count(side) * (8 + 8 * dataset.columns(side).len());
    let links = if dataset.config.keeps_links() { 24 * dataset.row_count(Side::Edge) } else { 0 };
    let per_graph = 400 + 8 * dataset.target_names().len();
    (per_graph * dataset.graphs().len() + rows(Side::Node) + rows(Side::Edge) + links) as f64
}

fn in_words(bytes: f64) -> String {
    if bytes < 1e9 { format!("{:.0} MB", bytes / 1e6) } else { format!("{:.1} GB", bytes / 1e9) }
}

/// Linux tells of its limits in files under `root`.
fn lowest_limit(root: &Path) -> Option<Limit> {
    let read = |path: &str| fs::read_to_string(root.join(path)).unwrap_or_default();
    let (process, machine) = (read("proc/self/limits"), read("proc/meminfo"));
    let swap = number_after("SwapTotal:", &machine).unwrap_or(0.0);
    let limits = [
        (number_after("Max address space", &process), MAPPED, "the address space (ulimit -v)"),
        (number_after("Max data size", &process), MAPPED, "the data size (ulimit -d)"),
        (of_control_group(root, &read("proc/self/cgroup")), RESIDENT, "the control group"),
        (
            number_after("MemTotal:", &machine).map(|kibibytes| 1024.0 * (kibibytes + swap)),
            RESIDENT,
            "this machine",
        ),
    ];
    let known = limits
        .into_iter()
        .filter_map(|(bytes, room, source)| bytes.map(|bytes| Limit::new(bytes, room, source)));
    known.min_by(|a, b| a.usable.total_cmp(&b.usable))
}

/// `None` also for `unlimited` and `max`.
fn number_after(key: &str, text: &str) -> Option<f64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
    rest.split_whitespace().next()?.parse().ok()
}

/// A group is also bound by those above it: Slurm limits the job, and runs tasks beneath it.
fn of_control_group(root: &Path, memberships: &str) -> Option<f64> {
    let mut limits = Vec::new();
    for line in memberships.lines() {
        let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        let (mount, file) = match controllers {
            "" => ("sys/fs/cgroup", "memory.max"),
            "memory" => ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let text = fs::read_to_string(root.join(mount).join(group).join(file));
            limits.extend(number_after("", &text.unwrap_or_default()));
        }
    }
    limits.into_iter().reduce(f64::min)
}

#[test]
fn the_lowest_limit_is_found_wherever_it_is() {
    let root = tempfile::tempdir().unwrap();
    let after_writing = |path: &str, text: &str| {
        let path = root.path().join(path);
        crate::write_atomically(&path, true, |file| file.write_all(text.as_bytes())).unwrap();
        lowest_limit(root.path()).map(|limit| (limit.bytes / 1e9, limit.source))
    };
    assert_eq!(after_writing("proc/self/cgroup", "4:memory:/old\n0::/job/task\n"), None);
    assert_eq!(after_writing("sys/fs/cgroup/job/task/memory.max", "max\n"), None);
    let machine = "MemTotal:  15000000 kB\nMemFree: 1 kB\nSwapTotal: 625000 kB\n";
    assert_eq!(after_writing("proc/meminfo", machine), Some((16.0, "this machine")));
    let group = |gigabytes| Some((gigabytes, "the control group"));
    assert_eq!(after_writing("sys/fs/cgroup/job/memory.max", "8000000000\n"), group(8.0));
    let old = "sys/fs/cgroup/memory/old/memory.limit_in_bytes";
    assert_eq!(after_writing(old, "4000000000\n"), group(4.0));
    let process = "Max data size  unlimited  unlimited  bytes\n\
                   Max address space  3000000000  unlimited  bytes\n";
    let space = Some((3.0, "the address space (ulimit -v)"));
    assert_eq!(after_writing("proc/self/limits", process), space);
}
