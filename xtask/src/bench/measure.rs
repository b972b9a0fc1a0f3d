//! The time and peak memory of a process.

use std::fmt;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::proc_field;
use crate::tools::{describe, output};

pub const METHOD: &str = "Every process is pinned to one core unless a row says otherwise. \
A time is the best of five runs, or of as many as start within ten seconds. \
Memory is that run's peak resident size.";
const MOST_RUNS: usize = 5;
const ENOUGH: Duration = Duration::from_secs(10);

/// Where a run's time is read.
#[derive(Clone, Copy)]
pub enum Clock {
    /// From start to exit.
    Wall,
    /// From start to an exit with this error.
    UntilError(&'static str),
    /// The `seconds` of `train --json`, over its epochs if it has any.
    PerEpoch,
    /// The seconds that a peer prints.
    Printed,
}

/// Shown as two cells of a table.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

impl Cost {
    /// How many times as long this took as `other`.
    pub fn over(self, other: Self) -> String {
        format!("{:.2}×", self.seconds / other.seconds)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} ms | {:.0} MB", 1000.0 * self.seconds, self.megabytes)
    }
}

pub struct Meter {
    /// The cores that processes may use, as `taskset` takes them.
    cores: String,
}

impl Meter {
    /// Pins to the last core that this process may use, as interrupts favour the first.
    pub fn new() -> Result<Self> {
        output(Command::new("time").args(["--format=%M", "taskset", "--version"]))
            .context("benchmarks need GNU time and taskset (Debian's time and util-linux)")?;
        let all = Self::unpinned()?.cores;
        Ok(Self { cores: all.rsplit([',', '-']).next().unwrap_or(&all).into() })
    }

    pub fn unpinned() -> Result<Self> {
        Ok(Self { cores: proc_field("self/status", "Cpus_allowed_list")? })
    }

    pub fn best(&self, command: &Command, clock: Clock) -> Result<Cost> {
        let start = Instant::now();
        let mut best = self.once(command, clock)?;
        for _ in (1..MOST_RUNS).take_while(|_| start.elapsed() < ENOUGH) {
            let cost = self.once(command, clock)?;
            if cost.seconds < best.seconds {
                best = cost;
            }
        }
        Ok(best)
    }

    /// One run's stdout, and its seconds of CPU time with those of its children.
    pub fn cpu_time(&self, command: &Command) -> Result<(String, f64)> {
        let ended = self.timed(command, "%U %S").output()?;
        let stderr = String::from_utf8_lossy(&ended.stderr);
        ensure!(ended.status.success(), "{}: {}\n{stderr}", describe(command), ended.status);
        let times = stderr.lines().last().context("no times")?.split(' ').map(str::parse::<f64>);
        Ok((String::from_utf8(ended.stdout)?, times.sum::<Result<f64, _>>()?))
    }

    /// The command, pinned, under GNU time with this format.
    fn timed(&self, command: &Command, format: &str) -> Command {
        let mut wrapped = Command::new("taskset");
        wrapped.args(["--cpu-list", &self.cores, "time", "--format", format]);
        wrapped.arg(command.get_program()).args(command.get_args());
        wrapped.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        if let Some(folder) = command.get_current_dir() {
            wrapped.current_dir(folder);
        }
        wrapped
    }

    fn once(&self, command: &Command, clock: Clock) -> Result<Cost> {
        let start = Instant::now();
        let ended = self.timed(command, "%M").output()?;
        let wall = start.elapsed().as_secs_f64();

        let [stdout, stderr] = [&ended.stdout, &ended.stderr].map(|s| String::from_utf8_lossy(s));
        let is_as_expected = match clock {
            Clock::UntilError(message) => stderr.contains(message),
            _ => ended.status.success(),
        };
        ensure!(is_as_expected, "{}: {}\n{stderr}", describe(command), ended.status);
        let seconds = match clock {
            Clock::Wall | Clock::UntilError(_) => wall,
            Clock::Printed => stdout.trim().parse()?,
            Clock::PerEpoch => {
                let fit: Value = serde_json::from_str(&stdout)?;
                let epochs = fit["epochs"].as_array().context("no `epochs`")?.len();
                fit["seconds"].as_f64().context("no `seconds`")? / epochs.max(1) as f64
            }
        };
        let kibibytes: f64 = stderr.lines().last().context("no peak memory")?.parse()?;
        Ok(Cost { seconds, megabytes: kibibytes * 1024.0 / 1e6 })
    }
}
