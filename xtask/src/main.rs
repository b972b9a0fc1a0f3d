//! Development tasks, run as `cargo xtask TASK`.

mod bench;
mod kit;
#[cfg(test)]
mod links;
mod parity;
mod released;
mod reproduce;
mod slurm;
mod tools;
mod wheel;

use anyhow::{Result, bail, ensure};
use tools::{Python, binary, cargo, output, run};

const USAGE: &str = "\
Usage: cargo xtask TASK

  test                 Run the tests; a backend without a device is skipped, and named
  ci                   Check format, lints and docs, and run the tests, with a wgpu device required
  wheel                Build the Python package into target/wheels
  pytest               Build and install it, and run its tests
  tch                  Run the tests that use a backend, with libtorch built in
  fusion               Run the networks' tests with Burn's fusion on, as a library user may have it
  gpu-kit              Bundle the check and the benchmark for a machine with no Rust and no network
  semver               Check that the released Rust interfaces still hold (installs cargo-semver-checks;
                       needs sh, git and tar)
  slurm                Run a study through a private one-node Slurm
  snippets             Run the manual's export snippets
  parity               Compare a trained model's probabilities with PyTorch's
  chemistry            Compare every molecule of the public tables with RDKit's, and the time to read them
  bench [SECTION]...   Measure speed and memory: epoch, wide, threads, kernels, jobs, scaling,
                       large, shapes, memory, checkpoints, latency, reading, rivals, poolers,
                       select, molecules, matrices, directed, gpu, service, python
                       (needs Linux, taskset and GNU time)
  reproduce [NAME]... [-- OPTIONS OF CV]
                       Run studies, resumably, and write their tables into docs/: table1, table2,
                       depth, smoothing, readings, controls, rivals, contraction, best, poolers, far,
                       ablation (all: many hours)
  reproduce --quick    Print one repeat of table2 on two small sets

Environment:
  SSHPOOL_BINARY       A built sshpool-train to use, instead of building one
  SSHPOOL_VENV         The Python environment to make or reuse [default: .venv]
  SSHPOOL_DATA_DIR     A folder with the public sets, as PROTEINS.zip, molecules/esol.csv.gz and so on
  SSHPOOL_SPLITS_DIR   A folder with their folds, as PROTEINS.json and so on";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => run(&mut cargo("test --workspace")),
        ["ci"] => ci(),
        ["wheel"] => wheel::build().map(|wheel| println!("{}", wheel.display())),
        ["pytest"] => wheel::test(),
        ["tch"] => tch(),
        ["fusion"] => fusion(),
        ["gpu-kit"] => kit::bundle(&binary()?),
        ["semver"] => released::check_interfaces(),
        ["slurm"] => slurm::run(&binary()?),
        ["snippets"] => {
            let python = Python::with("torch torch-geometric networkx pandas rdkit")?;
            run(python.script("check_snippets.py").arg(binary()?))
        }
        ["parity"] => parity::run(&binary()?),
        ["chemistry"] => {
            let folder = tools::molecules("hiv")?.with_file_name("");
            run(Python::with("rdkit")?.script("rdkit_parity.py").args([binary()?, folder]))
        }
        ["reproduce", words @ ..] => reproduce::run(words),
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
    check_libraries_are_light()?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    // These let CubeCL's build scripts do without the CUDA toolkit and LLVM.
    let mut cuda =
        cargo("clippy --workspace --all-targets --features sshpool-train/cuda -- -D warnings");
    run(cuda
        .envs([("DOCS_RS", "1"), ("CUDARC_CUDA_VERSION", "13000")])
        .env("CARGO_TARGET_DIR", tools::root().join("target/cuda")))?;
    run(cargo("doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    run(cargo("test --workspace").env("SSHPOOL_SKIP_NO_BACKEND", "1"))
}

fn check_libraries_are_light() -> Result<()> {
    let front_ends = ["clap", "ratatui", "plotters", "minijinja", "sshpool-study"];
    let below_a_fit = ["burn-train", "burn-flex", "burn-ndarray", "burn-wgpu", "ureq"];
    for (library, more) in [("sshpool-nn", &below_a_fit[..]), ("sshpool-fit", &[])] {
        let tree = output(&mut cargo(&format!("tree -p {library} --edges normal --prefix none")))?;
        for name in tree.lines().filter_map(|line| line.split(' ').next()) {
            let is_heavy = front_ends.contains(&name) || more.contains(&name);
            ensure!(!is_heavy, "{library} must not bring in {name}");
        }
    }
    Ok(())
}

/// Like libtorch, it makes Burn build again, which is quickest unoptimised.
fn fusion() -> Result<()> {
    let mut test = cargo("test -p sshpool-nn --features flex,wgpu,burn/fusion --test networks");
    run(test.envs([("CARGO_PROFILE_DEV_OPT_LEVEL", "0"), ("SSHPOOL_SKIP_NO_BACKEND", "1")]))
}

fn tch() -> Result<()> {
    let python = Python::with("torch==2.9.0 numpy setuptools")?;
    let packages = "-p sshpool-ops -p sshpool-nn -p sshpool-train";
    for tests in ["--lib --test networks", "--test cli backends::"] {
        let features = "--no-default-features --features sshpool-train/tch";
        let mut test = cargo(&format!("test {packages} {features} {tests}"));
        // libtorch changes features beneath Burn, which then builds again: quickest unoptimised.
        test.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
        // Tests run side by side, and libtorch's idle threads would spin against them.
        test.env("OMP_NUM_THREADS", "1");
        python.lend_libtorch(&mut test)?;
        run(&mut test)?;
    }
    Ok(())
}
