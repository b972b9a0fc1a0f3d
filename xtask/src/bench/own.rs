//! Sections that compare the product with itself.

use anyhow::{Result, ensure};

use super::measure::{Clock, Meter};
use super::{Bench, DATASETS, graphs, table};
use crate::tools::{cargo, dataset, output, splits};

const PRESETS: [&str; 2] = ["paper", "default"];

pub fn kernels(bench: &Bench) -> Result<()> {
    table(
        "An epoch of `default` on fold 0 (mean of 3), with Burn's stock operations and with ours.",
        "Data set | Stock | Memory | Kernels | Memory | Speed-up",
    );
    for name in DATASETS {
        let mut train = bench.train_on_fold(name, "--config default --epochs 3")?;
        let tuned = bench.per_epoch(&train)?;
        let stock = bench.per_epoch(train.env("SSHPOOL_PORTABLE_OPS", "1"))?;
        println!("| {name} | {stock} | {tuned} | {} |", stock.over(tuned));
    }
    Ok(())
}

pub fn jobs(bench: &Bench) -> Result<()> {
    table(
        "`cv` of `paper` on the ten folds of PROTEINS, start to exit. Two jobs are not pinned.",
        "One job | Memory | Two jobs | Memory | Speed-up",
    );
    let cv = |jobs: usize, meter: &Meter| {
        // Without --out, each run gets a fresh folder and resumes nothing.
        let mut cv = bench.command(&format!("cv --config paper --jobs {jobs} --dataset"));
        cv.arg(dataset("PROTEINS")?).arg("--splits").arg(splits("PROTEINS")?);
        meter.best(&cv, Clock::Wall)
    };
    let (one, two) = (cv(1, &bench.meter)?, cv(2, &Meter::unpinned()?)?);
    println!("| {one} | {two} | {} |", one.over(two));
    Ok(())
}

pub fn threads(bench: &Bench) -> Result<()> {
    table(
        "An epoch of `default` at width 128 on fold 0 of DD (mean of 2). Neither run is pinned.",
        "One thread | Memory | Two threads | Memory | Speed-up",
    );
    let [one, two] = [1, 2].map(|threads| {
        let options = format!("--set model.width=128 --epochs 2 --threads {threads}");
        Meter::unpinned()?.best(&bench.train_on_fold("DD", &options)?, Clock::PerEpoch)
    });
    let (one, two) = (one?, two?);
    println!("| {one} | {two} | {} |", one.over(two));
    Ok(())
}

pub fn scaling(bench: &Bench) -> Result<()> {
    table(
        &format!("An epoch (mean of 2) on random graphs, {} edges a node.", graphs::EDGES_PER_NODE),
        "Preset | Graphs | Nodes in each | Time | Memory | Time ratio | Memory ratio",
    );
    let sizes = [(1000, 100), (10_000, 100), (1000, 1000)];
    let file = |(count, nodes)| bench.file(&format!("{count}x{nodes}.jsonl"));
    for size in sizes {
        graphs::write(&file(size), graphs::alike(size.0, size.1))?;
    }
    for preset in PRESETS {
        let mut first = None;
        for size @ (count, nodes) in sizes {
            let options = format!("--config {preset} --epochs 2");
            let cost = bench.per_epoch(&bench.train(file(size), &options))?;
            let first = *first.get_or_insert(cost);
            let (time, memory) = (cost.over(first), cost.megabytes / first.megabytes);
            println!("| {preset} | {count} | {nodes} | {cost} | {time} | {memory:.2}× |");
        }
    }
    Ok(())
}

pub fn large(bench: &Bench) -> Result<()> {
    let (file, nodes) = (bench.file("large.jsonl"), 1_000_000);
    let edges = nodes * graphs::EDGES_PER_NODE;
    table(
        &format!("A fit of one step on a graph of {nodes} nodes and {edges} edges."),
        "Preset | Time | Memory, reading included",
    );
    // Training needs a second class, and graphs to validate and test on.
    graphs::write(&file, [(nodes, "train"), (20, "train"), (20, "valid"), (20, "test")])?;
    for preset in PRESETS {
        let train = bench.train(&file, &format!("--config {preset} --epochs 1"));
        println!("| {preset} | {} |", bench.per_epoch(&train)?);
    }
    Ok(())
}

pub fn latency(bench: &Bench) -> Result<()> {
    table(
        "`predict` on one graph of 40 nodes, start to exit, that of `taskset` and `time` included.",
        "Preset | Time | Memory",
    );
    graphs::write(&bench.file("few.jsonl"), graphs::alike(40, 40))?;
    graphs::write(&bench.file("one.jsonl"), graphs::alike(1, 40))?;
    for preset in PRESETS {
        output(&mut bench.train("few.jsonl", &format!("--config {preset} --epochs 1")))?;
        let predict = bench.command("predict fit/model.safetensors --dataset one.jsonl");
        println!("| {preset} | {} |", bench.meter.best(&predict, Clock::Wall)?);
    }
    Ok(())
}

pub fn gpu(_: &Bench) -> Result<()> {
    let mut test = cargo("test --workspace --test fit launches -- --ignored --nocapture");
    let said = output(test.stderr(std::process::Stdio::inherit()))?;
    let rows: Vec<_> = said.lines().filter_map(|line| Some(&line[line.find("| ")?..])).collect();
    ensure!(!rows.is_empty(), "there is no wgpu or CUDA device to count on");
    table(
        "A training step on `builtin`, as the difference between two fits.",
        "Backend | Preset | Launches | Of them Burn's own | Of them Adam's | Uploads | Read-backs",
    );
    println!("{}", rows.join("\n"));
    Ok(())
}

pub fn directed(bench: &Bench) -> Result<()> {
    table(
        "An epoch of `default` on fold 0. With `data.directed`, each of these sets' edges is two arcs.",
        "Data set | Undirected | Memory | Directed | Memory | Ratio",
    );
    for name in DATASETS {
        let [plain, directed] = [false, true].map(|directed| {
            let options = format!("--epochs 5 --set data.directed={directed}");
            bench.per_epoch(&bench.train_on_fold(name, &options)?)
        });
        let (plain, directed) = (plain?, directed?);
        println!("| {name} | {plain} | {directed} | {} |", directed.over(plain));
    }
    Ok(())
}

pub fn select(bench: &Bench) -> Result<()> {
    table(
        "An epoch of `sshpool` on fold 0: a whole fit of 10 epochs over 10, the hierarchies included.",
        "Data set | `default-1` | Memory | `default` | Memory | Ratio",
    );
    for name in DATASETS {
        let [projection, contraction] = ["default-1", "default"].map(|preset| {
            bench.per_epoch(&bench.train_on_fold(name, &format!("--epochs 10 --config {preset}"))?)
        });
        let (projection, contraction) = (projection?, contraction?);
        println!("| {name} | {projection} | {contraction} | {} |", contraction.over(projection));
    }
    Ok(())
}
