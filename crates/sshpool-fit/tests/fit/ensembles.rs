//! Ensembles and `auto`.

use sshpool_fit::{Event, Fit, Observer, Stop};
use sshpool_ops::testing::assert_close;

use crate::support::{probabilities, quick, toy};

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
    let (graphs, folder) = (toy(0..60), tempfile::tempdir().unwrap());
    let fit = || quick("auto").checkpoint(folder.path().join("checkpoint"));
    for member in [2, 4] {
        let observer = StopAt { member, has_begun: Stop::default(), stop: Stop::default() };
        let stopped = fit().observer(observer).run(&graphs).unwrap();
        assert!(stopped.interrupted && stopped.members.len() == member, "{:?}", stopped.members);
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
