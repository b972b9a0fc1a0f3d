//! Sections that compare the product with the Python of `reference/`.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::measure::{Clock, Cost};
use super::{Bench, DATASETS, table};
use crate::tools::{self, Python, dataset, output, splits};

const EPOCHS: &str = "Ours is a whole fit of 20 epochs over 20, features and test included; \
the peer's is the mean of 5 epochs after one that warms up.";

const READ_TU: &str = "\
import pathlib, sys, time
from sshpool_torch import read_tu
start = time.perf_counter()
read_tu(pathlib.Path(sys.argv[1]))
print(time.perf_counter() - start)";

/// Times `SCRIPT JOB OPTIONS` on fold 0 of a data set.
fn peer(bench: &Bench, python: &Python, words: &str, name: &str) -> Result<Cost> {
    let words: Vec<_> = words.split(' ').collect();
    let mut command = python.script(words[0]);
    command
        .arg(words[1])
        .args([dataset(name)?, splits(name)?])
        .args(&words[2..])
        .args(["--epochs", "5"]);
    bench.meter.best(&command, Clock::Printed)
}

pub fn epoch(bench: &Bench) -> Result<()> {
    let python = Python::with("torch numpy")?;
    let gpus = bench.gpus()?;
    table(
        &format!("An epoch of `paper` on fold 0, training and validation. {EPOCHS}"),
        "Data set | Backend | Time | Memory | Speed-up",
    );
    for name in DATASETS {
        let torch = peer(bench, &python, "sshpool_torch.py time", name)?;
        println!("| {name} | PyTorch on the CPU | {torch} | |");
        if gpus.iter().any(|(_, gpu)| gpu.contains("NVIDIA") || gpu.contains("Cuda")) {
            let on_gpu = peer(bench, &python, "sshpool_torch.py time --device cuda", name)?;
            println!("| {name} | PyTorch on CUDA | {on_gpu} | {} |", torch.over(on_gpu));
        }
        for backend in ["cpu", "ndarray"].into_iter().chain(gpus.iter().map(|gpu| &gpu.0[..])) {
            let options = format!("--config paper --epochs 20 --backend {backend}");
            let ours = bench.per_epoch(&bench.train_on_fold(name, &options)?)?;
            println!("| {name} | {backend} | {ours} | {} |", torch.over(ours));
        }
    }
    Ok(())
}

pub fn wide(bench: &Bench) -> Result<()> {
    let python = Python::with("torch torch-geometric")?;
    table(
        &format!("An epoch of `gin` on fold 0 of PROTEINS: 3 layers, batches of 64. {EPOCHS}"),
        "Width | PyTorch Geometric | Memory | Ours | Memory | Speed-up",
    );
    for width in [64, 256] {
        let words = format!("peers.py gin --batch 64 --gin-width {width}");
        let theirs = peer(bench, &python, &words, "PROTEINS")?;
        let options = format!(
            "--config paper --epochs 20 --model gin --set train.batch_size=64 --set model.width={width}"
        );
        let ours = bench.per_epoch(&bench.train_on_fold("PROTEINS", &options)?)?;
        println!("| {width} | {theirs} | {ours} | {} |", theirs.over(ours));
    }
    Ok(())
}

pub fn rivals(bench: &Bench) -> Result<()> {
    let python = Python::with("torch torch-geometric GraKeL scikit-learn threadpoolctl")?;
    table(
        &format!(
            "An epoch on fold 0 of PROTEINS at the `paper` settings, against PyTorch Geometric. \
             {EPOCHS} For `wlsk`, the whole search against GraKeL."
        ),
        "Model | Peer | Memory | Ours | Memory | Speed-up",
    );
    for model in ["dgcnn", "diffpool", "asapool", "gin", "topk", "wlsk"] {
        let theirs = peer(bench, &python, &format!("peers.py {model}"), "PROTEINS")?;
        let levels = if model == "diffpool" { "--set model.clusters=[16,8]" } else { "" };
        let options = format!("--config paper --epochs 20 --model {model} {levels}");
        let ours = bench.per_epoch(&bench.train_on_fold("PROTEINS", &options)?)?;
        println!("| {model} | {theirs} | {ours} | {} |", theirs.over(ours));
    }
    Ok(())
}

pub fn poolers(bench: &Bench) -> Result<()> {
    let python = Python::with_poolers()?;
    table(
        &format!(
            "An epoch of the common backbone on fold 0 of PROTEINS: three levels, width 64 throughout. {EPOCHS}"
        ),
        "Pooler | Peer | Memory | Ours | Memory | Speed-up",
    );
    for pooler in ["mincut", "dmon", "just-balance", "sag", "edge", "graclus", "kmis", "maxcut"] {
        let theirs = peer(bench, &python, &format!("stack_peers.py {pooler}"), "PROTEINS")?;
        let options = format!(
            "--epochs 20 --model stack-{pooler} --set model={{width=64,coarse_width=64,levels=3}} \
             --set features={{attributes=false,structure=[]}}"
        );
        let ours = bench.per_epoch(&bench.train_on_fold("PROTEINS", &options)?)?;
        println!("| {pooler} | {theirs} | {ours} | {} |", theirs.over(ours));
    }
    Ok(())
}

pub fn molecules(bench: &Bench) -> Result<()> {
    let python = Python::with("torch chemprop pandas scikit-learn")?;
    table(
        "A whole run with the seed 0 on each set's own split, from the table to its test score. \
         Both tools have their defaults. Each time is the CPU time of one run.",
        "Data set | Score | Chemprop | Time | Ours | Time | Our share of its time",
    );
    for (name, metric) in [("esol", "rmse"), ("lipo", "rmse"), ("bace", "auc")] {
        let file = tools::molecules(name)?;
        let mut chemprop = python.script("chemprop_peer.py");
        let (theirs, their_time) =
            bench.meter.cpu_time(chemprop.arg(&file).env("OMP_NUM_THREADS", "1"))?;
        let (fit, our_time) = bench.meter.cpu_time(&bench.train(&file, ""))?;
        let (theirs, fit): (f64, Value) = (theirs.trim().parse()?, fit.parse()?);
        let ours = fit["test"][metric].as_f64().context("no test score")?;
        println!(
            "| {name} | {metric} | {theirs:.3} | {their_time:.0} s | {ours:.3} | {our_time:.0} s | {:.2} |",
            our_time / their_time
        );
    }
    Ok(())
}

pub fn matrices(bench: &Bench) -> Result<()> {
    let (python, folder) = (Python::with("torch torch-geometric")?, bench.file("matrices"));
    let script = |job: &str| {
        let mut command = python.script("matrices_peer.py");
        command.arg(job).arg(&folder);
        command
    };
    output(&mut script("draw"))?;
    table(
        "An epoch of `gin` on 500 correlation matrices of 200 regions. Ours is a whole fit of 10 \
         epochs over 10; the peer's is the mean of 2 epochs after one that warms up.",
        "PyTorch Geometric with | Time | Memory | Ours | Memory | Speed-up",
    );
    let ours = bench.per_epoch(&bench.train(&folder, "--model gin --epochs 10"))?;
    for (name, options) in [("`edge_index`", &[][..]), ("a CSR matrix", &["--sparse-product"])] {
        let theirs = bench.meter.best(script("time").args(options), Clock::Printed)?;
        println!("| {name} | {theirs} | {ours} | {} |", theirs.over(ours));
    }
    Ok(())
}

pub fn reading(bench: &Bench) -> Result<()> {
    let (python, zip) = (Python::with("torch numpy")?, dataset("DD")?);
    table(
        "Reading DD. Ours is the whole process; NumPy's is the call to `read_tu` alone.",
        "Input | First | Time | Memory | Second | Time | Memory | Ratio",
    );
    let numpy = bench.meter.best(python.source(READ_TU).arg(&zip), Clock::Printed)?;
    let ours = read(bench, &zip)?;
    println!("| TU zip | NumPy | {numpy} | ours | {ours} | {} |", numpy.over(ours));

    let lines = output(bench.command("convert --dataset").arg(&zip))?;
    for times in [1, 10] {
        repeat(&lines, times, &bench.file(&format!("x{times}.jsonl")))?;
        let words = format!("convert --to tu --dataset x{times}.jsonl --out x{times}-tu --force");
        output(&mut bench.command(&words))?;
    }
    for (format, ending) in [("TU folder", "-tu"), ("JSON Lines", ".jsonl")] {
        let [one, ten] =
            [1, 10].map(|times| read(bench, &bench.file(&format!("x{times}{ending}"))));
        let (one, ten) = (one?, ten?);
        println!("| {format} | ten copies | {ten} | one | {one} | {} |", ten.over(one));
    }
    Ok(())
}

/// No command only reads. But folds that name a graph past the last stop `train` right after it
/// has, with the count of graphs as the proof.
fn read(bench: &Bench, path: &Path) -> Result<Cost> {
    let folds = r#"[{"test":[],"model_selection":[{"train":[999999999],"validation":[]}]}]"#;
    fs::write(bench.file("past.json"), folds)?;
    let train = bench.train(path, "--config paper --splits past.json");
    bench.meter.best(&train, Clock::UntilError("graphs, numbered from 0"))
}

/// Writes copies of a data set in JSON Lines, without the ids that they would share.
fn repeat(lines: &str, times: usize, path: &Path) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    for line in lines.lines() {
        let mut graph: Map<String, Value> = serde_json::from_str(line)?;
        graph.remove("id");
        let line = serde_json::to_string(&graph)?;
        (0..times).try_for_each(|_| writeln!(out, "{line}"))?;
    }
    Ok(out.flush()?)
}
