//! Runs a nested study through a real one-node Slurm, and compares it with a local run.
//!
//! Needs Debian's `slurm-wlm` and `munge`. The cluster lives in a temporary folder, listens on
//! loopback only, and shares nothing with any Slurm that the machine may belong to.

use std::fs::{self, File};
use std::net::{TcpListener, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const STUDY: &str = r#"[study]
datasets = ["builtin"]
folds = 6
repeats = 2

[study.grid]
"train.learning_rate" = [0.001, 0.003, 0.01]
"#;

/// A name that a careless job script would break on.
const OUT: &str = "on slurm; 100%a";

const PATIENCE: Duration = Duration::from_secs(600);

/// Checks `binary`, a built `sshpool-train`.
pub fn run(binary: &Path) -> Result<()> {
    let binary = binary.canonicalize().with_context(|| binary.display().to_string())?;
    let folder = tempfile::tempdir()?;
    let mut cluster = Cluster { folder: folder.path().into(), daemons: Vec::new() };
    let outcome = cluster.start().and_then(|()| check(&cluster, &binary));
    drop(cluster);
    outcome.with_context(|| format!("the logs are in {}", folder.keep().display()))
}

fn check(cluster: &Cluster, binary: &Path) -> Result<()> {
    fs::write(cluster.folder.join("study.toml"), STUDY)?;
    let cv = |out: &str, more: &[&str]| -> Result<Value> {
        let common = [
            "cv",
            "--config",
            "study.toml",
            "--epochs",
            "10",
            "--jobs",
            "1",
            "--json",
            "--out",
            out,
        ];
        Ok(serde_json::from_str(&cluster.output(binary, &[&common, more].concat())?)?)
    };
    let to_run = || cv(OUT, &["--dry-run"])?["to_run"].as_u64().context("the plan has no `to_run`");
    let all = to_run()?;

    let submitted = cv(OUT, &["--slurm", "3", "--sbatch=--hold"])?;
    let job = submitted["job_id"].as_str().context("the submission has no `job_id`")?;
    let victim = format!("{job}_1");
    cluster.output("scontrol", &["release", &victim])?;
    wait("the first fit", || Ok(to_run()? < all || !cluster.is_queued(&victim)?))?;
    cluster.output("scancel", &[&victim])?;
    cluster.output("scontrol", &["release", &format!("{job}_0,{job}_2")])?;
    cluster.drain()?;
    let left = to_run()?;
    ensure!(left > 0, "the task ended before it could be cancelled");
    ensure!(
        left < all / 3,
        "{left} of {all} fits are missing, more than the cancelled task had left"
    );
    println!("Cancelled task {victim} with {left} of the study's {all} fits to go");

    // A requeued task would wait two minutes.
    cv(OUT, &["--slurm", "3", "--sbatch=--array=1"])?;
    cluster.drain()?;
    ensure!(to_run()? == 0, "the resubmitted task left fits undone");

    let predictions = |out: &str| fs::read(cluster.folder.join(out).join("predictions.csv"));
    let written_by_tasks = predictions(OUT)?;
    let (on_slurm, local) = (numbers(cv(OUT, &[])?)?, numbers(cv("local", &[])?)?);
    ensure!(on_slurm == local, "Slurm gave {on_slurm:?}\nbut a local run {local:?}");
    ensure!(written_by_tasks == predictions("local")?, "the predictions differ");
    println!(
        "Slurm and a local run agree on every score and prediction: accuracy {}",
        local[0]["accuracy"]
    );
    Ok(())
}

/// A study's results without their timings.
fn numbers(mut report: Value) -> Result<Vec<Value>> {
    let mut results: Vec<Value> = serde_json::from_value(report["results"].take())?;
    ensure!(
        results.first().is_some_and(|cell| cell["accuracy"].is_number()),
        "no accuracy in {results:?}"
    );
    results.iter_mut().for_each(|cell| cell["seconds_per_fit"] = Value::Null);
    Ok(results)
}

fn wait(what: &str, mut done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !done()? {
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// Stops its jobs and daemons when dropped.
struct Cluster {
    folder: PathBuf,
    daemons: Vec<Child>,
}

impl Cluster {
    fn start(&mut self) -> Result<()> {
        let (host, user) = (self.output("uname", &["-n"])?, self.output("id", &["-un"])?);
        // Told not to listen everywhere, Slurm listens on the address of the machine's name.
        let mut addresses = (host.as_str(), 0).to_socket_addrs()?;
        ensure!(
            addresses.all(|address| address.ip().is_loopback()),
            "{host} must resolve to loopback only"
        );
        let host = host.split('.').next().unwrap_or_default();
        let free = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
        let (controller_port, node_port) =
            (free[0].local_addr()?.port(), free[1].local_addr()?.port());
        drop(free);
        let folder = self.folder.display().to_string();
        let config = format!(
            "ClusterName=sshpool\nSlurmctldHost={host}(127.0.0.1)\n\
             SlurmctldPort={controller_port}\nSlurmdPort={node_port}\n\
             CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\n\
             SlurmUser={user}\nSlurmdUser={user}\nAuthInfo=socket={folder}/munge.socket\n\
             StateSaveLocation={folder}/state\nSlurmdSpoolDir={folder}/spool\n\
             SlurmctldPidFile={folder}/slurmctld.pid\nSlurmdPidFile={folder}/slurmd.pid\n\
             ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\n\
             SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides\n\
             SchedulerParameters=sched_interval=1\nKillWait=5\nReturnToService=2\n\
             NodeName={host} NodeAddr=127.0.0.1 CPUs=2\n\
             PartitionName=all Nodes=ALL Default=YES State=UP\n"
        );
        fs::write(self.folder.join("slurm.conf"), config)?;
        fs::create_dir(self.folder.join("state"))?;
        fs::create_dir(self.folder.join("spool"))?;

        // munged insists that anyone can reach its socket. Its key stays private.
        self.output("chmod", &["755", &folder])?;
        self.output("mungekey", &["--create", &format!("--keyfile={folder}/munge.key")])?;
        let files =
            [("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed")];
        let files = files.map(|(option, file)| format!("--{option}={folder}/munge.{file}"));
        self.spawn("munged", &[&["--foreground".into()], &files[..]].concat())?;
        self.wait_until_up("munged", |cluster| cluster.folder.join("munge.socket").exists())?;
        self.spawn("slurmctld", &["-D".into()])?;
        self.spawn("slurmd", &["-D".into(), "-N".into(), host.into()])?;
        self.wait_until_up("the node", |cluster| {
            cluster
                .output("sinfo", &["--noheader", "--format=%T"])
                .is_ok_and(|state| state == "idle")
        })
    }

    fn wait_until_up(&mut self, what: &str, ready: impl Fn(&Self) -> bool) -> Result<()> {
        wait(what, || {
            for daemon in &mut self.daemons {
                ensure!(daemon.try_wait()?.is_none(), "a daemon stopped while waiting for {what}");
            }
            Ok(ready(self))
        })
    }

    /// A command that sees this cluster, and no setting meant for another.
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            let prefixes = ["SLURM", "SBATCH_", "SCANCEL_", "SCONTROL_", "SINFO_", "SQUEUE_"];
            if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.current_dir(&self.folder).env("SLURM_CONF", self.folder.join("slurm.conf"));
        command
    }

    fn spawn(&mut self, program: &str, arguments: &[String]) -> Result<()> {
        let log = File::create(self.folder.join(format!("{program}.log")))?;
        let daemon = self
            .command(program.as_ref())
            .args(arguments)
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn();
        self.daemons.push(
            daemon
                .with_context(|| format!("cannot start {program}; install slurm-wlm and munge"))?,
        );
        Ok(())
    }

    fn output(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Result<String> {
        let name = program.as_ref().display();
        let output = self
            .command(program.as_ref())
            .args(arguments)
            .output()
            .with_context(|| format!("cannot run {name}"))?;
        ensure!(
            output.status.success(),
            "{name} {arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8(output.stdout)?.trim().into())
    }

    fn queue(&self) -> Result<String> {
        self.output("squeue", &["--noheader", "--array", "--format=%i"])
    }

    fn is_queued(&self, task: &str) -> Result<bool> {
        Ok(self.queue()?.lines().any(|queued| queued == task))
    }

    fn drain(&self) -> Result<()> {
        wait("the queue to empty", || Ok(self.queue()?.is_empty()))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Tasks would outlive their daemons, so they go first.
        if self.daemons.len() == 3 && self.output("scancel", &["--partition=all"]).is_ok() {
            self.drain().ok();
        }
        while let Some(mut daemon) = self.daemons.pop() {
            // On SIGTERM a daemon also stops its helper processes.
            if matches!(daemon.try_wait(), Ok(None)) {
                self.output("sh", &["-c", &format!("kill {}", daemon.id())]).ok();
                wait("a daemon to stop", || Ok(daemon.try_wait()?.is_some())).ok();
                daemon.kill().and_then(|()| daemon.wait()).ok();
            }
        }
    }
}
