//! Development tasks, run as `cargo xtask TASK`.

mod bench;
mod parity;
mod slurm;
mod tools;

use anyhow::{Result, bail};
use tools::{Python, binary, cargo, run};

const USAGE: &str = "\
Usage: cargo xtask TASK

  test                 Run the tests; a backend without a device is skipped, and named
  ci                   Check format, lints and docs, and run the tests, skipping no backend
  tch                  Run the tests with libtorch built in
  slurm                Run a study through a private one-node Slurm
  snippets             Run the manual's export snippets
  parity               Compare a trained model's probabilities with PyTorch's
  bench [SECTION]...   Measure speed and memory: epoch, kernels, jobs, scaling, large,
                       latency, reading, rivals, gpu (needs Linux, taskset and GNU time)

Environment:
  SSHPOOL_BINARY       A built sshpool-train to use, instead of building one
  SSHPOOL_VENV         The Python environment to make or reuse [default: .venv]
  SSHPOOL_DATA_DIR     A folder with PROTEINS.zip, DD.zip, IMDB-BINARY.zip and ENZYMES.zip
  SSHPOOL_SPLITS_DIR   A folder with their folds, as PROTEINS.json and so on";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => run(&mut cargo("test --workspace")),
        ["ci"] => ci(),
        ["tch"] => tch(),
        ["slurm"] => slurm::run(&binary()?),
        ["snippets"] => {
            let python = Python::with("torch torch-geometric networkx pandas rdkit")?;
            run(python.script("check_snippets.py").arg(binary()?))
        }
        ["parity"] => parity::run(&binary()?),
        ["bench", sections @ ..] => bench::run(sections),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("there is no task `{}`\n\n{USAGE}", arguments.join(" ")),
    }
}

// Always the whole workspace: another selection changes Burn's features, and rebuilds it.
fn ci() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    run(cargo("doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    run(cargo("test --workspace").env("SSHPOOL_SKIP_NO_BACKEND", "1"))
}

fn tch() -> Result<()> {
    let python = Python::with("torch==2.9.0 numpy setuptools")?;
    let mut test = cargo("test --workspace --no-default-features --features sshpool-train/tch");
    // libtorch changes features beneath Burn, which then builds again: quickest unoptimised.
    test.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
    python.lend_libtorch(&mut test)?;
    run(&mut test)
}
