//! Resuming, growing, sharing and damaging a study's folder.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use sshpool_study::*;

use crate::fake::*;

const NESTED: &str =
    "models = ['sshpool', 'gin']\nfolds = 5\nrepeats = 2\ngrid.skill.valid = [0.6, 0.7]";

fn unbroken() -> String {
    let lab = Lab::new(NESTED);
    lab.run(1).check().unwrap();
    lab.numbers()
}

#[test]
fn jobs_and_interruptions_change_no_number() {
    let expected = unbroken();
    for (stop_after, jobs) in [(1, 3), (17, 2), (39, 1), (40, 4)] {
        let (lab, stop) = (Lab::new(NESTED), AtomicBool::new(false));
        let halt = |now: &Progress| stop.store(now.done >= stop_after, Ordering::Relaxed);
        let first = lab.study().unwrap().run(2, &stop, halt).unwrap();
        assert_eq!(first.check().is_err(), first.left > 0);
        // What a killed writer leaves behind.
        fs::write(lab.path("fits/toy/sshpool/.tmp1"), "{\"form").unwrap();
        assert_eq!(first.finished + lab.run(jobs).finished, 40);
        assert_eq!(lab.numbers(), expected);
    }
}

#[test]
fn shards_run_whole_outer_folds_side_by_side() {
    let lab = Lab::new(NESTED);
    let shard = |text: &str| {
        let options =
            StudyOptions { shard: Some(text.parse().unwrap()), ..StudyOptions::default() };
        let study =
            Study::new(&lab.spec, &lab.datasets, &lab.trainer, lab.folder.path(), options).unwrap();
        study.run(1, &AtomicBool::new(false), |_| {}).unwrap()
    };
    let first = shard("1/3");
    first.check().unwrap();
    let folds: usize =
        lab.report(ReportOptions::default()).results.iter().map(|cell| cell.fits).sum();
    assert_eq!((first.finished, folds), (14, 7));
    std::thread::scope(|scope| {
        ["0/3", "2/3"]
            .map(|text| scope.spawn(move || shard(text).finished))
            .map(|task| task.join().unwrap())
    });
    assert_eq!(lab.trainer.jobs.lock().unwrap().len(), 40);
    assert_eq!(lab.numbers(), unbroken());
}

#[test]
fn a_study_grows_by_models_repeats_and_data_sets() {
    let mut lab = Lab::new(NESTED);
    let whole = lab.spec.clone();
    (lab.spec.repeats, lab.spec.models) = (1, vec!["sshpool".into()]);
    assert_eq!(lab.run(1).finished, 10);
    lab.spec = whole;
    assert_eq!((lab.run(1).finished, lab.numbers()), (30, unbroken()));

    lab.spec.repeats = 1;
    let fewer = lab.run(1).report(&ReportOptions::default()).unwrap();
    assert_eq!((fewer.results[0].fits, lab.numbers()), (5, unbroken()));

    lab.datasets = vec![dataset("more", &["b", "c", "d"], 60)];
    assert_eq!(lab.run(1).finished, 20);
    let text = lab.predictions();
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!(lines[0], "dataset,model,repeat,fold,graph,prediction,p_a,p_b,p_c,p_d");
    assert!(lines[1].starts_with("toy,sshpool,0,0,") && lines[1].ends_with(",,"));
    let blanks: Vec<bool> = lines.last().unwrap().split(',').skip(6).map(str::is_empty).collect();
    assert_eq!(blanks, [true, false, false, false]);
}

#[test]
fn changes_are_refused_by_name_and_never_mixed_in() {
    type Change = fn(&mut Lab);
    let cases: [(Change, &str, usize); 6] = [
        (|lab| lab.spec.seed = 1, "gin: the seed was 0, now 1", 40),
        (|lab| lab.spec.fold_seed = 1, "fold seed 0, now 5 stratified folds with fold seed 1", 40),
        (|lab| lab.spec.folds = 4, "toy: was 5 stratified folds", 32),
        (|lab| lab.spec.metric = Metric::F1, "was accuracy, now f1", 0),
        (
            |lab| lab.spec.grid["skill"]["valid"][1] = 0.8.into(),
            "skill.valid was 0.6 or 0.7, now 0.6 or 0.8",
            20,
        ),
        (
            |lab| lab.datasets[0] = relabelled("toy", &["a", "b"], 200, &[3]),
            "toy: the data's content changed",
            40,
        ),
    ];
    for (change, difference, new_fits) in cases {
        let (mut lab, mut fresh) = (Lab::new(NESTED), Lab::new(NESTED));
        lab.run(2);
        change(&mut lab);
        assert_has(&lab.refusal(), difference);
        lab.options.force = true;
        assert_eq!(lab.run(2).finished, new_fits, "{difference}");
        change(&mut fresh);
        fresh.run(2);
        assert_eq!(lab.numbers(), fresh.numbers());
    }
}

#[test]
fn foreign_files_and_formats_are_left_alone() {
    let lab = Lab::new("");
    fs::write(lab.path("predictions.csv"), "mine").unwrap();
    assert_has(&lab.refusal(), "predictions.csv, which no study wrote");
    fs::write(lab.path("study.json"), r#"{"format": 99}"#).unwrap();
    assert_has(&lab.refusal(), "has format 99");
}

#[test]
fn another_build_warns_until_the_model_is_redone() {
    let mut lab = Lab::new(NESTED);
    lab.run(2);
    lab.options.build = "newer".into();
    assert_has(&lab.study().unwrap().warnings().join("\n"), "`--redo gin`");
    lab.options.redo = vec!["gin".into()];
    assert_eq!(lab.run(2).finished, 20);
    lab.options.redo.clear();
    let warnings = lab.study().unwrap().warnings().join("\n");
    assert!(warnings.contains("sshpool") && !warnings.contains("gin"));
}

#[test]
fn a_failed_fit_is_named_kept_out_of_means_and_retried() {
    let faults: [(Fault, &str); 5] = [
        (|job, _| if doomed(job) { Err("out of memory".into()) } else { Ok(()) }, "out of memory"),
        (
            |job, _| if doomed(job) { panic!("index {} too big", 7) } else { Ok(()) },
            "panicked: index 7 too big",
        ),
        (
            |job, fit| spoil(job, || fit.epochs[1].train_loss = f64::NAN),
            "training loss became NaN in epoch 2",
        ),
        (|job, fit| spoil(job, || fit.test_probabilities[0][0] = f32::NAN), "not a finite number"),
        (|job, fit| spoil(job, || fit.test_probabilities.truncate(39)), "each of 40 test graphs"),
    ];
    fn doomed(job: &FitJob) -> bool {
        job.model == "gin" && job.split.test.contains(&0) && job.config["skill"]["valid"] == 0.6
    }
    fn spoil(job: &FitJob, damage: impl FnOnce()) -> std::result::Result<(), BoxError> {
        doomed(job).then(damage);
        Ok(())
    }
    for (fault, message) in faults {
        let mut lab = Lab::new(NESTED);
        lab.trainer.fault = Some(fault);
        let run = lab.run(2);
        assert_eq!((run.finished, run.failures.len()), (38, 2));
        assert_has(&run.check().unwrap_err().to_string(), message);

        let report = lab.report(ReportOptions::default());
        assert_eq!(report.failures, run.failures);
        let gin = &report.results[1];
        assert_eq!((gin.accuracy, gin.std_error, gin.fits, gin.complete), (None, None, 8, false));
        assert!(
            report.results[0].complete && report.comparisons.is_empty() && report.ranks.is_empty()
        );
        for format in [Format::Text, Format::Markdown, Format::Latex, Format::Html] {
            assert_has(&lab.render(format), " on 8 of 10 folds");
            assert_has(&lab.render(format), "gin on toy, repeat 1, fold ");
        }
        assert!(lab.render(Format::Csv).ends_with(",,,,,,,,,,\n"));

        lab.trainer.fault = None;
        assert_eq!((lab.run(1).finished, lab.numbers()), (2, unbroken()));
        assert_eq!(lab.report(ReportOptions::default()).failures, []);
    }
}

#[test]
fn a_cut_off_record_costs_only_itself() {
    let lab = Lab::new(NESTED);
    lab.run(2);
    let (expected, path) = (lab.numbers(), lab.fit_files().remove(3));
    for kept in [0, 30, 1000] {
        fs::write(&path, &fs::read(&path).unwrap()[..kept]).unwrap();
        let report = lab.report(ReportOptions::default());
        assert_eq!(report.results[0].accuracy, None);
        assert_has(&report.failures[0].error, "is cut off or damaged");
        assert_has(&lab.study().unwrap().warnings()[0], path.to_str().unwrap());
        assert_eq!((lab.run(1).finished, lab.numbers()), (1, expected.clone()));
    }
    for file in ["study.json", "datasets/toy.json", "configs/gin.json", "folds/toy.1.json"] {
        fs::write(lab.path(file), "[{\"te").unwrap();
        assert_has(&lab.refusal(), "delete this file and run `cv` again");
        fs::remove_file(lab.path(file)).unwrap();
        assert_eq!((lab.run(1).finished, lab.numbers()), (0, expected.clone()), "{file}");
    }
}

#[test]
fn a_fit_that_cannot_be_saved_stops_the_run_and_loses_no_other() {
    let lab = Lab::new(NESTED);
    lab.run(2);
    let files = lab.fit_files();
    files[6..].iter().for_each(|path| fs::remove_file(path).unwrap());
    let study = lab.study().unwrap();
    fs::create_dir(&files[8]).unwrap();
    let error = study.run(1, &AtomicBool::new(false), |_| {}).err().unwrap().to_string();
    assert_has(&error, "cannot save sshpool on toy, repeat 0, fold 4");
    fs::remove_dir(&files[8]).unwrap();
    assert!((8..=9).contains(&lab.fit_files().len()));
    lab.run(1);
    assert_eq!(lab.numbers(), unbroken());
}

/// `cargo test -p sshpool-study -- --ignored --nocapture`
#[test]
#[ignore = "a measurement that writes about 1 GB"]
fn measure_100_000_fits() {
    let models = "models = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j']\nrepeats = 10\ngrid.epochs = [100]";
    let mut lab = Lab::new(&format!("{models}\ngrid.note = {:?}", (0..20).collect::<Vec<_>>()));
    lab.datasets = ["v", "w", "x", "y", "z"].map(|name| dataset(name, &["a", "b"], 1000)).into();
    let timed = |what: &str, work: &dyn Fn()| {
        let start = Instant::now();
        work();
        println!("{what}: {:.1?}", start.elapsed());
    };
    timed("fill", &|| assert_eq!(lab.run(8).finished, 100_000));
    timed("plan", &|| assert_eq!(lab.study().unwrap().plan().to_run, 0));
    timed("resume, with predictions.csv", &|| assert_eq!(lab.run(1).finished, 0));
    timed("text report", &|| drop(lab.render(Format::Text)));
    timed("HTML report", &|| drop(lab.render(Format::Html)));
}
