//! A fit that goes on from a checkpoint cannot be told from an unbroken one.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use sshpool_fit::{Error, Fit, Fitted, METHODS, Observer, Result};

use crate::support::{AfterEpoch, quick, toy};

/// Allows this many steps. An epoch of [`quick`] on 60 graphs has six.
struct Steps(AtomicUsize);

impl Observer for Steps {
    fn should_stop(&self) -> bool {
        self.0.fetch_sub(1, Relaxed) == 0
    }
}

fn run_for(steps: usize, fit: &Fit, file: &Path) -> Result<Fitted> {
    fit.clone().checkpoint(file).observer(Steps(steps.into())).run(&toy(0..60))
}

#[track_caller]
fn assert_resumes_exactly(fit: Fit) {
    let folder = tempfile::tempdir().unwrap();
    let (file, whole) = (folder.path().join("fit"), fit.run(&toy(0..60)).unwrap());
    // Each stop comes in the middle of an epoch, whose steps must be forgotten.
    for epochs in [2, 4] {
        let stopped = run_for(15, &fit, &file).unwrap();
        assert_eq!((stopped.interrupted, stopped.epochs.len()), (true, epochs));
    }
    let resumed = run_for(usize::MAX, &fit, &file).unwrap();
    assert_eq!((resumed.best_epoch, &resumed.epochs), (whole.best_epoch, &whole.epochs));
    assert!(resumed.model.to_bytes().unwrap() == whole.model.to_bytes().unwrap());
}

#[test]
fn every_network_resumes_exactly() {
    // `auto` has a test of its own.
    for method in
        METHODS.iter().filter(|method| method.reads("train.epochs") && method.name() != "auto")
    {
        println!("{}", method.name());
        assert_resumes_exactly(quick(method.name()).epochs(8));
    }
}

#[test]
fn a_best_epoch_from_before_the_checkpoint_is_kept_and_patience_runs_on() {
    // No later epoch has so low a loss with this rate as one of the first.
    let fit =
        quick("sshpool").epochs(40).set("train.learning_rate", 1.0).set("train.metric", "loss");
    let fit = fit.set("train.patience", 5).set("train.schedule", "constant");
    assert!(fit.run(&toy(0..60)).unwrap().epochs.len() < 40);
    assert_resumes_exactly(fit);
}

#[cfg(feature = "ndarray")]
#[test]
fn a_fit_resumes_on_another_backend_than_the_cpu() {
    assert_resumes_exactly(quick("gin").epochs(6).backend("ndarray").unwrap());
}

#[test]
fn a_refit_resumes_without_running_the_first_fit_again() {
    let (graphs, folder) = (toy(0..60), tempfile::tempdir().unwrap());
    let fit = quick("gin").epochs(4).set("train.burn_in", 1);
    let job = fit.plan(&graphs).unwrap();
    let whole = job.refit(&job.run().unwrap()).unwrap();

    let mut job = fit.checkpoint(folder.path().join("fit")).plan(&graphs).unwrap();
    job.will_refit = true;
    let fitted = job.run().unwrap();
    assert!(job.clone().observer(Steps(20.into())).refit(&fitted).unwrap().interrupted);
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let job = job.observer(AfterEpoch(move |epoch| log.lock().unwrap().push(epoch)));
    let resumed = job.refit(&job.run().unwrap()).unwrap();
    assert_eq!(*heard.lock().unwrap(), [3, 4]);
    assert!(resumed.model.to_bytes().unwrap() == whole.model.to_bytes().unwrap());
}

#[test]
fn a_checkpoint_of_another_fit_or_a_damaged_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (file, fit) = (folder.path().join("fit"), quick("gin"));
    run_for(8, &fit, &file).unwrap();
    let refusal = |result: Result<Fitted>| match result {
        Err(Error::Checkpoint { cause, .. }) => cause,
        other => panic!("{other:?}"),
    };
    assert!(refusal(run_for(8, &fit.clone().seed(1), &file)).ends_with("differs in its seed"));
    assert!(refusal(run_for(8, &fit.clone().epochs(9), &file)).ends_with("in train.epochs"));
    assert!(refusal(fit.clone().checkpoint(&file).run(&toy(1..61))).contains("its data"));
    run_for(8, &fit.clone().set("train.checkpoint_seconds", 0), &file).unwrap();

    let mut bytes = std::fs::read(&file).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    for damaged in [&bytes[..], &bytes[..bytes.len() / 2], &[]] {
        std::fs::write(&file, damaged).unwrap();
        assert!(refusal(run_for(8, &fit, &file)).contains("damaged"));
    }
}
