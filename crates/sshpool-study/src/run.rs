//! Runs a study's missing fits.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use sshpool_data::TaskKind;

use crate::StudyOptions;
use crate::record::{DataRecord, FitBody, FitHead, MetricValues};
use crate::results::Results;
use crate::study::Pending;
use crate::{
    Epoch, Error, Failure, FitJob, FitName, FitOutcome, Report, ReportOptions, Result, Study,
    predictions,
};

/// Backward passes recurse, and a spawned thread's default stack is only 2 MiB.
const STACK_BYTES: usize = 64 << 20;

/// The news that a fit has ended.
#[derive(Clone, Debug)]
pub struct Progress {
    /// Fits that have ended in this run, with this one.
    pub done: usize,
    /// Fits that this run set out to do: [`Plan::to_run`](crate::Plan::to_run).
    pub total: usize,
    /// The fit.
    pub fit: FitName,
    /// Its validation accuracy, which is NaN without classes, or why it failed.
    pub outcome: std::result::Result<f64, String>,
}

/// What a run did, and the study's results after it.
pub struct Run {
    /// Fits that this run finished.
    pub finished: usize,
    /// Fits that failed in this run.
    pub failures: Vec<Failure>,
    /// Fits that it left undone because it was stopped.
    pub left: usize,
    results: Results,
}

impl Run {
    /// The report on the data sets, models and repeats that were asked for. The folder may hold more.
    pub fn report(&self, options: &ReportOptions) -> Result<Report> {
        Report::new(self.results.clone(), options)
    }

    /// An error if a fit failed or the run was stopped.
    pub fn check(&self) -> Result<()> {
        let mut problems = Vec::new();
        if let Some(first) = self.failures.first() {
            problems
                .push(format!("{} of the fits failed; the first was {first}", self.failures.len()));
        }
        if self.left > 0 {
            problems.push(format!("stopped with {} of the fits still to run", self.left));
        }
        if problems.is_empty() { Ok(()) } else { Err(unfinished(&problems.join("\n"))) }
    }
}

fn unfinished(cause: &str) -> Error {
    Error::Unfinished(format!(
        "{cause}\nThe finished fits are kept, and running again into the same folder does the rest."
    ))
}

/// How a fit ended: with its validation accuracy or an error; `None` if it was stopped.
type Ending = Option<std::result::Result<f64, String>>;

impl Study<'_> {
    /// Runs the missing fits, `jobs` at a time, and then writes `predictions.csv`.
    ///
    /// A fit that fails or panics is recorded and the rest go on: see [`Run::check`]. Once `stop`
    /// is set no fit begins, and a fit that returns an error counts as not run.
    pub fn run(
        self,
        jobs: usize,
        stop: &AtomicBool,
        mut progress: impl FnMut(&Progress),
    ) -> Result<Run> {
        self.prepare()?;
        let total = self.pending.len();
        let (next, mut done, mut failures, mut fatal) = (AtomicUsize::new(0), 0, Vec::new(), None);
        thread::scope(|scope| {
            let (sender, endings) = mpsc::channel();
            for _ in 0..jobs.max(1).min(total) {
                let (study, next, sender) = (&self, &next, sender.clone());
                let work = move || {
                    while !stop.load(Ordering::Relaxed)
                        && let Some(fit) = study.pending.get(next.fetch_add(1, Ordering::Relaxed))
                    {
                        let ending = study.fit_and_save(fit, stop);
                        if ending.is_err() {
                            // What cannot be saved is not worth computing.
                            next.store(total, Ordering::Relaxed);
                        }
                        if sender.send((fit, ending)).is_err() {
                            break;
                        }
                    }
                };
                if let Err(error) =
                    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)
                {
                    next.store(total, Ordering::Relaxed);
                    fatal = Some(format!("cannot start {jobs} jobs: {error}"));
                    break;
                }
            }
            drop(sender);
            for (fit, ending) in endings {
                let fit = self.name_of(fit);
                match ending {
                    Ok(Some(outcome)) => {
                        done += 1;
                        failures.extend(
                            outcome.clone().err().map(|error| Failure { fit: fit.clone(), error }),
                        );
                        progress(&Progress { done, total, fit, outcome });
                    }
                    Ok(None) => {}
                    Err(error) => fatal = Some(format!("cannot save {fit}: {error}")),
                }
            }
        });
        if let Some(cause) = fatal {
            return Err(unfinished(&cause));
        }
        failures.sort_by(|a, b| a.fit.cmp(&b.fit));
        Ok(Run {
            finished: done - failures.len(),
            failures,
            left: total - done,
            results: self.collect()?,
        })
    }

    /// Reads the folder and writes its predictions. The lock makes the last writer also the last reader.
    fn collect(&self) -> Result<Results> {
        let lock = self.store.lock()?;
        let finished = |results: &Results| -> usize {
            results.cells.iter().map(|cell| cell.finished.len()).sum()
        };
        let mut results = Results::read(&self.store)?;
        loop {
            predictions::write(&results, &self.store.predictions_path())
                .map_err(|error| unfinished(&error.to_string()))?;
            if lock.is_some() {
                break;
            }
            // Without one, this may just have replaced the fuller table of a shard that ended later.
            let written = std::mem::replace(&mut results, Results::read(&self.store)?);
            if finished(&written) == finished(&results) {
                break;
            }
        }
        let datasets: Vec<_> = self.data.iter().map(|data| data.record.name.as_str()).collect();
        let models: Vec<_> = self.models.iter().map(|model| model.name.as_str()).collect();
        results.restrict(&datasets, &models, self.repeats);
        Ok(results)
    }

    fn fit_and_save(&self, fit: &Pending, stop: &AtomicBool) -> Result<Ending> {
        let data = &self.data[fit.data];
        let (model, fold) = (&data.models[fit.model], &data.folds[fit.fold]);
        let job = FitJob {
            dataset: data.dataset,
            model: &model.model,
            config: &model.candidates[fit.candidate].config,
            split: &fold.split,
            seed: fold.fit_seed(model.seed),
        };
        let start = Instant::now();
        let run = || self.trainer.fit_with_checkpoint(&job, &fit.file.checkpoint_path());
        let outcome = match fit.file.attempt(|| catch_unwind(AssertUnwindSafe(run)))? {
            Ok(outcome) => outcome.map_err(|error| format!("{error:#}")),
            Err(panic) => Err(format!("panicked: {}", panic_message(panic.as_ref()))),
        };
        let seconds = start.elapsed().as_secs_f64();
        match outcome.and_then(|outcome| record(outcome, &job, &data.record)) {
            Ok((head, body)) => {
                let accuracy = head.valid.accuracy.unwrap_or(f64::NAN);
                let StudyOptions { build, command, device, .. } = self.options.clone();
                let id = fit.file.id.clone();
                fit.file.write(FitHead { id, build, command, device, seconds, ..head }, &body)?;
                Ok(Some(Ok(accuracy)))
            }
            Err(_) if stop.load(Ordering::Relaxed) => Ok(None),
            Err(error) => fit.file.write_failure(&error).map(|()| Some(Err(error))),
        }
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

/// Scores an outcome. Nothing that is not a number gets into the store, and so into a mean.
fn record(
    outcome: FitOutcome,
    job: &FitJob,
    data: &DataRecord,
) -> std::result::Result<(FitHead, FitBody), String> {
    let (outputs, task) = (data.outputs(), data.task_on(&job.split.train));
    let score = |part: &str, graphs: &[usize], rows: &[Vec<f32>]| {
        if rows.len() != graphs.len() || rows.iter().any(|row| row.len() != outputs) {
            Err(format!(
                "expected {outputs} probabilities for each of {} {part} graphs",
                graphs.len()
            ))
        } else if !rows.iter().flatten().all(|probability| probability.is_finite()) {
            Err(format!("a {part} probability is not a finite number"))
        } else {
            Ok(outcome.thresholds.scores(&*task, &data.targets_of(graphs), rows))
        }
    };
    let curve = |name: &str, value: fn(&Epoch) -> f64| {
        let values: Vec<f32> = outcome.epochs.iter().map(|epoch| value(epoch) as f32).collect();
        match values.iter().position(|value| !value.is_finite()) {
            Some(epoch) => {
                Err(format!("the {name} became {} in epoch {}", values[epoch], epoch + 1))
            }
            None => Ok(values),
        }
    };
    let train_loss = curve("training loss", |epoch| epoch.train_loss)?;
    let valid_loss = curve("validation loss", |epoch| epoch.valid_loss)?;
    let valid_accuracy = match data.task {
        TaskKind::Multiclass => curve("validation accuracy", |epoch| epoch.valid_accuracy)?,
        _ => Vec::new(),
    };
    if !outcome.live_clusters.iter().chain(&outcome.similarity).all(|value| value.is_finite()) {
        return Err("a level's live clusters or similarity is not a finite number".into());
    }
    let valid = score("validation", &job.split.valid, &outcome.valid_probabilities)?;
    let test = score("test", &job.split.test, &outcome.test_probabilities)?;
    let head = FitHead {
        valid: MetricValues::of(&valid),
        test: MetricValues::of(&test),
        valid_targets: valid.targets,
        test_targets: test.targets,
        best_test_accuracy: outcome
            .epochs
            .iter()
            .filter_map(|epoch| epoch.test_accuracy)
            .reduce(f64::max),
        backend: outcome.backend,
        best_epoch: outcome.best_epoch,
        live_clusters: outcome.live_clusters,
        similarity: outcome.similarity,
        ..FitHead::default()
    };
    Ok((
        head,
        FitBody {
            train_loss,
            valid_loss,
            valid_accuracy,
            test_probabilities: outcome.test_probabilities,
            thresholds: outcome.thresholds,
        },
    ))
}
