//! Sections on what keeps a long or large job safe.

use std::process::Command;

use anyhow::{Context, Result};

use super::graphs::{self, CLIQUE, PATH, STAR};
use super::measure::Clock;
use super::{Bench, table};

pub fn shapes(bench: &Bench) -> Result<()> {
    table(
        "An epoch of `default` on one graph, then on one with ten times the edges, and their ratio.",
        "Model | Star, 10,000 and 100,000 nodes | Clique, 300 and 950 | Path, 10,000 and 100,000",
    );
    let shapes = [(STAR, [10_000, 100_000]), (CLIQUE, [300, 950]), (PATH, [10_000, 100_000])];
    let file = |shape: usize, nodes: usize| bench.file(&format!("shape-{shape}-{nodes}.jsonl"));
    for (position, (shape, sizes)) in shapes.into_iter().enumerate() {
        for nodes in sizes {
            graphs::write_one(&file(position, nodes), shape, nodes)?;
        }
    }
    for model in bench.models()? {
        let (options, mut cells) = (format!("--model {model} --epochs 1"), Vec::new());
        for (position, (_, sizes)) in shapes.into_iter().enumerate() {
            let [small, large] = sizes.map(|nodes| bench.train(file(position, nodes), &options));
            cells.push(match (seconds(bench, small)?, seconds(bench, large)?) {
                (Some(small), Some(large)) => {
                    format!("{:.0} ms, {:.0} ms: {:.1}×", 1e3 * small, 1e3 * large, large / small)
                }
                (Some(small), None) => format!("{:.0} ms, refused", 1e3 * small),
                (None, _) => "refused".into(),
            });
        }
        println!("| {model} | {} |", cells.join(" | "));
    }
    Ok(())
}

/// `None` if the model refuses the graph.
fn seconds(bench: &Bench, mut train: Command) -> Result<Option<f64>> {
    if train.output()?.status.code() == Some(1) {
        return Ok(None);
    }
    Ok(Some(bench.per_epoch(&train)?.seconds))
}

pub fn memory(bench: &Bench) -> Result<()> {
    table(
        "The estimated and the true peak of a fit on a path of 200,000 nodes, less a tiny fit's.",
        "Model | Estimate | Peak | Ratio",
    );
    let (path, tiny) = (bench.file("path.jsonl"), bench.file("tiny.jsonl"));
    graphs::write_one(&path, PATH, 200_000)?;
    graphs::write_one(&tiny, PATH, 5)?;
    for model in bench.models()? {
        let train = |file| bench.train(file, &format!("--model {model} --epochs 2"));
        // A limit that only the reader keeps within makes the fit state its estimate.
        let refusal = train(&path).env("SSHPOOL_MEMORY_GB", "0.015").output()?.stderr;
        let estimate = megabytes_needed(&String::from_utf8_lossy(&refusal))
            .with_context(|| format!("{model} states no estimate"))?;
        if seconds(bench, train(&path))?.is_none() {
            println!("| {model} | {estimate:.0} MB | refused | |");
            continue;
        }
        let peak = bench.per_epoch(&train(&path))?.megabytes;
        let peak = peak - bench.per_epoch(&train(&tiny))?.megabytes;
        println!("| {model} | {estimate:.0} MB | {peak:.0} MB | {:.2}× |", estimate / peak);
    }
    Ok(())
}

fn megabytes_needed(message: &str) -> Option<f64> {
    let mut words = message.split_once("needs about ")?.1.split(' ');
    let number: f64 = words.next()?.parse().ok()?;
    Some(if words.next()? == "GB" { 1e3 * number } else { number })
}

pub fn checkpoints(bench: &Bench) -> Result<()> {
    const EPOCHS: usize = 100;
    table(
        "What a checkpoint costs, from fits on `builtin` with none and with one for each epoch.",
        "Preset | Width | An epoch | A checkpoint | Share of the default 60 s",
    );
    for (preset, width) in [("paper", 20), ("default", 48), ("default", 256)] {
        let per_epoch = |seconds: usize| -> Result<f64> {
            let options = format!(
                "--config {preset} --epochs {EPOCHS} --set model.width={width} \
                 --set train.checkpoint_seconds={seconds}"
            );
            Ok(bench.meter.best(&bench.train("builtin", &options), Clock::PerEpoch)?.seconds)
        };
        let epoch = per_epoch(1_000_000)?;
        let cost = per_epoch(0)? - epoch;
        let share = 100.0 * cost / 60.0;
        println!(
            "| {preset} | {width} | {:.0} ms | {:.0} ms | {share:.2}% |",
            1e3 * epoch,
            1e3 * cost
        );
    }
    Ok(())
}
