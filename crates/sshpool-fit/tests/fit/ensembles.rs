//! Ensembles and `auto`.

use std::sync::{Arc, Mutex};

use sshpool_fit::{Event, Fit, Observer, Stop};
use sshpool_ops::testing::assert_close;

use crate::support::{probabilities, quick, toy, trees};

#[test]
fn an_ensemble_is_the_mean_of_differing_members_the_first_of_which_is_the_single_fit() {
    let graphs = toy(0..60);
    for method in ["sshpool", "forest"] {
        let fit = quick(method).set("train.calibrate", false);
        let single = probabilities(&fit.run(&graphs).unwrap().model, &graphs);
        let all = fit.ensemble(3).run(&graphs).unwrap().model.predict(&graphs).unwrap().graphs;
        for (found, single) in all.iter().flatten().zip(single) {
            assert_close(method, &found.members[0], &single, 1e-6);
            let mean = found.members.iter().map(|own| own[0] / 3.0).sum();
            assert_close(method, &found.values()[..1], &[mean], 1e-6);
        }
        assert!(all.iter().flatten().any(|found| found.spread()[0] > 1e-5), "{method}");
    }
}

#[test]
fn auto_has_three_methods_and_depends_on_no_number_of_threads() {
    let [one, three] =
        [1, 3].map(|threads| quick("auto").threads(threads).run(&toy(0..60)).unwrap());
    let methods = Vec::from_iter(one.members.iter().map(|member| &*member.model));
    assert_eq!(methods, ["forest", "sshpool", "wlsk", "sshpool", "sshpool"]);
    assert_close("weights", &[one.members.iter().map(|member| member.weight).sum()], &[1.0], 1e-5);
    assert!(one.model.to_bytes().unwrap() == three.model.to_bytes().unwrap());
}

/// Stops the fit in the first epoch from this member on.
struct StopAt {
    member: usize,
    has_begun: Stop,
    stop: Stop,
}

impl Observer for StopAt {
    fn hear(&self, event: &Event) {
        match event {
            Event::Member { member, .. } if *member == self.member => self.has_begun.stop(),
            Event::Epoch { .. } if self.has_begun.should_stop() => self.stop.stop(),
            _ => {}
        }
    }

    fn should_stop(&self) -> bool {
        self.stop.should_stop()
    }
}

#[test]
fn auto_that_is_stopped_keeps_its_members_so_far_and_resumes_to_the_unbroken_model() {
    let graphs = trees(60, 0, false, |labels, _, _| labels.iter().sum::<i64>() as f64);
    let folder = tempfile::tempdir().unwrap();
    let fit = || quick("auto").checkpoint(folder.path().join("checkpoint"));
    // The second network is not kept half trained beside the first.
    for (member, kept) in [(2, 2), (4, 3)] {
        let observer = StopAt { member, has_begun: Stop::default(), stop: Stop::default() };
        let stopped = fit().observer(observer).run(&graphs).unwrap();
        assert!(stopped.interrupted && stopped.members.len() == kept, "{:?}", stopped.members);
    }
    let [resumed, unbroken] =
        [fit(), quick("auto")].map(|fit| fit.run(&graphs).unwrap().model.to_bytes().unwrap());
    assert!(resumed == unbroken);
}

#[test]
fn a_spent_time_budget_still_gives_a_model_and_says_what_it_lacks() {
    for (method, lack) in [("auto", "left out"), ("gin", "time budget")] {
        let fit = Fit::new(method).epochs(100_000).set("train.time_budget", 1e-3);
        let fitted = fit.run(&toy(0..60)).unwrap();
        assert!(
            !fitted.interrupted && fitted.warnings.iter().any(|warning| warning.contains(lack)),
            "{:?}",
            fitted.warnings
        );
        assert_eq!(probabilities(&fitted.model, &toy(0..2)).len(), 2);
    }
}

#[derive(Clone, Default)]
struct Warnings(Arc<Mutex<Vec<String>>>);

impl Observer for Warnings {
    fn hear(&self, event: &Event) {
        if let Event::Warning(warning) = event {
            self.0.lock().unwrap().push(warning.to_string());
        }
    }
}

#[test]
fn a_refit_that_runs_out_of_time_says_so() {
    let (graphs, heard) = (toy(0..60), Warnings::default());
    let mut job = quick("gin").ensemble(2).observer(heard.clone()).plan(&graphs).unwrap();
    let chosen = job.run().unwrap();
    job.config.train.time_budget = 1e-6;
    job.refit(&chosen).unwrap();
    let heard = heard.0.lock().unwrap();
    assert!(heard.iter().any(|said| said.starts_with("in the refit, member 2 of 2")), "{heard:?}");
}

#[test]
fn a_model_trains_on_with_more_members_or_fewer() {
    let graphs = toy(0..60);
    for (method, before, after) in [("gin", 2, 3), ("gin", 2, 1), ("gin", 1, 2), ("auto", 1, 2)] {
        let start = quick(method).ensemble(before).run(&graphs).unwrap().model;
        let barely = quick(method).epochs(1).set("train.learning_rate", 1e-9);
        let fitted = barely.start_from(start).ensemble(after).run(&graphs).unwrap();
        let mut scores = fitted.members.iter().map(|member| &member.valid).chain([&fitted.valid]);
        assert!(scores.all(|scores| scores.accuracy == 1.0), "{method}, {before} to {after}");
    }
}

#[test]
fn no_members_test_epochs_pass_for_those_of_the_whole() {
    let graphs = toy(0..60);
    for (members, is_watched) in [(1, true), (2, false)] {
        let mut job = quick("gin").epochs(1).ensemble(members).plan(&graphs).unwrap();
        job.watch_test = true;
        assert_eq!(job.run().unwrap().epochs[0].test_accuracy.is_some(), is_watched);
    }
}
