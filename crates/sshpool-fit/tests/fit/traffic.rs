//! What one training step sends to and from a GPU.

use sshpool_fit::nn::ops::testing::devices;
use sshpool_fit::nn::ops::traffic::Traffic;
use sshpool_fit::{Dataset, Fit, Split};

/// The counters are process-wide, so this needs to run alone: `cargo xtask bench gpu`.
#[test]
#[ignore = "counts need a process of their own"]
fn launches_uploads_and_read_backs_of_a_step() {
    let graphs = Dataset::read("builtin").unwrap();
    for (backend, device) in devices().iter().filter(|(name, _)| ["wgpu", "cuda"].contains(name)) {
        // Learned clusters are read back at each level. Contraction finds its own before training.
        let presets = [("paper", 16, 3), ("default-1", 32, 3), ("default", 32, 0)];
        for (preset, batch, learned_levels) in presets {
            // Two fits that differ by one step.
            let [less, more] = [2, 3].map(|steps| {
                let split = Split {
                    train: (0..steps * batch).collect(),
                    valid: vec![398, 399],
                    test: Vec::new(),
                };
                let fit = Fit::new("sshpool").config(preset).unwrap().epochs(1).split(split);
                Traffic::of(|| drop(fit.device(device.clone()).run(&graphs).unwrap()))
            });
            let launches = |traffic: &Traffic, part: &str| -> usize {
                traffic
                    .launches
                    .iter()
                    .filter(|(name, _)| name.contains(part))
                    .map(|(_, count)| count)
                    .sum()
            };
            let [all, ours, adam] = ["", "sshpool_ops", "::adam"]
                .map(|part| launches(&more, part) - launches(&less, part));
            let (uploads, read_backs) =
                (more.uploads - less.uploads, more.read_backs - less.read_backs);
            println!(
                "| {backend} | {preset} | {all} | {} | {adam} | {uploads} | {read_backs} |",
                all - ours
            );
            assert_eq!(read_backs, learned_levels, "{preset}");
        }
    }
}
