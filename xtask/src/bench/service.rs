//! Sections on the product inside other programs: behind a pipe, and in Python.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};

use super::measure::Clock;
use super::{Bench, graphs, table};
use crate::tools::{dataset, output, root};
use crate::wheel;

const PREDICT: &str = "predict fit/model.safetensors --jsonl --dataset";
const ROUNDS: usize = 1000;

pub fn lines(bench: &Bench) -> Result<()> {
    table(
        &format!(
            "`predict` of `default` on one graph, start to exit, and the median of {ROUNDS} answers through a pipe. Neither is pinned."
        ),
        "Input | A process | A line | Ratio",
    );
    graphs::write(&bench.file("few.jsonl"), graphs::alike(40, 20))?;
    graphs::write(&bench.file("one.jsonl"), graphs::alike(1, 20))?;
    fs::write(bench.file("one.smi"), "CC(=O)Oc1ccccc1C(=O)O\n")?;
    let molecules =
        bench.train(root().join("datasets/examples/molecules.csv"), "--target logP --epochs 1");
    let cases = [
        ("Aspirin", molecules, "one.smi"),
        ("20 nodes", bench.train("few.jsonl", "--epochs 1"), "one.jsonl"),
    ];
    for (name, mut train, file) in cases {
        output(&mut train)?;
        let process =
            median(21, || output(&mut bench.command(&format!("{PREDICT} {file}"))).map(drop))?;
        let line =
            one_answer(bench.command(&format!("{PREDICT} -")), &fs::read(bench.file(file))?)?;
        println!(
            "| {name} | {:.2} ms | {:.2} ms | {:.3} |",
            1e3 * process,
            1e3 * line,
            line / process
        );
    }

    println!();
    table("`predict` on graphs of 20 nodes from stdin.", "Lines | Time | Memory");
    for count in [10_000, 1_000_000] {
        let mut pipe = Command::new("sh");
        let line =
            format!("yes \"$(cat one.jsonl)\" | head -n {count} | \"$0\" {PREDICT} - > /dev/null");
        pipe.current_dir(&bench.folder).args(["-c", &line]).arg(&bench.binary);
        println!("| {count} | {} |", bench.meter.best(&pipe, Clock::Wall)?);
    }
    Ok(())
}

fn one_answer(mut predict: Command, line: &[u8]) -> Result<f64> {
    let mut child =
        predict.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut input = child.stdin.take().context("no stdin")?;
    let mut answers = BufReader::new(child.stdout.take().context("no stdout")?).lines();
    let seconds = median(ROUNDS, || {
        input.write_all(line)?;
        Ok(answers.next().context("no answer")?.map(drop)?)
    })?;
    drop(input);
    child.wait()?;
    Ok(seconds)
}

fn median(runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..runs {
        let start = Instant::now();
        work()?;
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    Ok(times[runs / 2])
}

pub fn python(bench: &Bench) -> Result<()> {
    let python = wheel::installed("networkx torch torch-geometric")?;
    let time = |job: &str| -> Result<_> {
        let mut script = python.script("time_package.py");
        bench.meter.best(script.arg(job).arg(dataset("PROTEINS")?), Clock::Printed)
    };
    table(
        "`reference/time_package.py` has each job.",
        "Job | Other | Memory | Package | Memory | Ratio",
    );
    let (other, own) =
        (bench.meter.best(&bench.train(dataset("PROTEINS")?, ""), Clock::Wall)?, time("fit")?);
    println!(
        "| A fit on PROTEINS, against the command line | {other} | {own} | {} |",
        own.over(other)
    );
    let (other, own) = (time("from-networkx")?, time("convert")?);
    println!("| 10,000 NetworkX graphs, against PyG | {other} | {own} | {} |", own.over(other));
    Ok(())
}
