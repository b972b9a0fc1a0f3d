//! Hands a study's shards to Slurm as a job array.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use serde::Serialize;

use crate::error::require;
use crate::identity::digest;
use crate::{Error, Result, Study, store};

/// Options that the submitting command has dealt with, and whether each takes a value. A task
/// that is submitted again must not redo or replace anything a second time.
const SETTLED: [(&str, bool); 6] = [
    ("--slurm", true),
    ("--sbatch", true),
    ("--out", true),
    ("--redo", true),
    ("--force", false),
    ("--json", false),
];

/// Besides our own, the variables that say where the cache and libtorch are.
const INHERITED: [&str; 3] = ["HOME", "XDG_CACHE_HOME", "LD_LIBRARY_PATH"];

/// What to submit.
#[derive(Clone, Debug)]
pub struct SlurmJob {
    /// The program that every task runs.
    pub program: PathBuf,
    /// The user's arguments, without the program's name. `--slurm`, `--sbatch`, `--out`, `--redo`,
    /// `--force` and `--json` are taken out; the study's `--out` and `--shard I/N` are added.
    pub arguments: Vec<OsString>,
    /// The number of tasks.
    pub shards: usize,
    /// The user's own options for `sbatch`, one argument each. They override the defaults.
    pub sbatch: Vec<String>,
}

/// A job array that Slurm has accepted.
#[derive(Clone, Debug, Serialize)]
pub struct Submission {
    /// Slurm's id of the array.
    pub job_id: String,
    /// The number of tasks.
    pub shards: usize,
    /// The script, with the tasks' logs beside it.
    pub script: String,
}

impl std::fmt::Display for Submission {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { job_id, shards, script } = self;
        write!(f, "Submitted job {job_id} with {shards} tasks. Their logs go beside {script}")
    }
}

impl Study<'_> {
    /// Sets up the folder and submits a job array that fills it. It does not wait for the tasks.
    pub fn submit(self, job: &SlurmJob) -> Result<Submission> {
        Ok(self.submit_with_warnings(job)?.0)
    }

    /// Like [`Self::submit`], and also returns each line that `sbatch` wrote to stderr.
    pub fn submit_with_warnings(self, job: &SlurmJob) -> Result<(Submission, Vec<String>)> {
        require!(job.shards > 0, "--slurm needs at least one task");
        require!(self.options.shard.is_none(), "--slurm makes its own shards; leave out --shard");
        let root = &self.store.root;
        let folder = path::absolute(root).map_err(|error| Error::file(root, error))?;
        let here = std::env::current_dir().map_err(|error| Error::file(Path::new("."), error))?;
        let text = script(job, &here, &folder, std::env::vars_os())?;
        // Slurm expands `%` in a log's path, and stops expanding anything at a backslash.
        let logs = utf8(folder.join("slurm").as_os_str())?.replace('%', "%%");
        require!(
            !logs.contains('\\'),
            "Slurm cannot write logs to a path with a backslash: {logs}"
        );

        self.prepare()?;
        let script = folder.join("slurm").join(format!("{}.sh", &digest(&text)[..12]));
        store::write_if_changed(&script, &text)?;
        let output = Command::new("sbatch")
            .args(["--parsable", "--job-name=sshpool"])
            .args([format!("--array=0-{}", job.shards - 1), format!("--output={logs}/%A_%a.log")])
            .args(&job.sbatch)
            .arg(&script)
            .output()
            .map_err(|error| {
                Error::Invalid(format!("cannot run sbatch, which --slurm needs: {error}"))
            })?;
        let [reply, said] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        require!(output.status.success(), "sbatch failed: {}", said.trim());
        let job_id = reply.trim().split(';').next().unwrap_or_default().into();
        let warnings = said.lines().filter(|line| !line.trim().is_empty()).map(String::from);
        let script = script.display().to_string();
        Ok((Submission { job_id, shards: job.shards, script }, warnings.collect()))
    }
}

fn utf8(word: &std::ffi::OsStr) -> Result<&str> {
    word.to_str().ok_or_else(|| {
        Error::Invalid(format!("a job script cannot hold {word:?}, which is not UTF-8"))
    })
}

/// The script has no `#SBATCH` line, and Slurm looks for none after the first command.
///
/// It sets the variables that tasks need itself, since a site may pass on none (`--export=NONE`).
fn script(
    job: &SlurmJob,
    here: &Path,
    folder: &Path,
    environment: impl IntoIterator<Item = (OsString, OsString)>,
) -> Result<String> {
    let mut words = vec![utf8(job.program.as_os_str())?];
    let mut arguments = job.arguments.iter();
    while let Some(argument) = arguments.next() {
        let argument = utf8(argument)?;
        let name = argument.split('=').next();
        match SETTLED.iter().find(|(option, _)| Some(*option) == name) {
            Some((_, true)) if !argument.contains('=') => drop(arguments.next()),
            Some(_) => {}
            None => words.push(argument),
        }
    }
    words.extend(["--out", utf8(folder.as_os_str())?]);
    let quote = |words: Vec<&str>| {
        shlex::try_join(words).map_err(|error| Error::Invalid(error.to_string()))
    };
    let mut exports = Vec::new();
    for (name, value) in environment {
        if let Some(name) = name.to_str().filter(|name| is_inherited(name)) {
            exports.push(format!("export {name}={}\n", quote(vec![utf8(&value)?])?));
        }
    }
    exports.sort();
    Ok(format!(
        "#!/bin/sh\nset -eu\n{}cd {}\nexec {} --shard \"$SLURM_ARRAY_TASK_ID/{}\"\n",
        exports.concat(),
        quote(vec![utf8(here.as_os_str())?])?,
        quote(words)?,
        job.shards
    ))
}

fn is_inherited(name: &str) -> bool {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    INHERITED.contains(&name) || name.starts_with("SSHPOOL_") && is_plain
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_task_gets_the_users_words_exactly() {
        let folder = tempfile::tempdir().unwrap();
        let here = folder.path().join("it's here");
        std::fs::create_dir(&here).unwrap();
        let names = [
            "<b>",
            "a_b%",
            "=1+1",
            "x; y",
            "$(echo a)",
            "`echo b`",
            "'\"",
            "a\n#SBATCH -J b",
            "",
            "*",
        ];
        let settled = [
            "--slurm",
            "3",
            "--sbatch=--mem=1G",
            "--sbatch",
            "--time=5",
            "--force",
            "--redo",
            "gin",
            "--out=a",
        ];
        let arguments = ["[%s]"].iter().chain(&settled).chain(&names).map(OsString::from).collect();
        let job = SlurmJob { program: "printf".into(), arguments, shards: 3, sbatch: Vec::new() };
        let text = script(&job, &here, Path::new("/runs/x; y"), []).unwrap();
        let output = Command::new("sh")
            .args(["-c", &text])
            .env("SLURM_ARRAY_TASK_ID", "2")
            .output()
            .unwrap();
        let expected = format!("[{}][--out][/runs/x; y][--shard][2/3]", names.join("]["));
        assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
    }
}
