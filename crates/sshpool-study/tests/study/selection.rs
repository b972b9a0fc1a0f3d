//! Plans, folds, seeds and the choice of a config.

use std::collections::HashSet;

use serde_json::{Value, json};
use sshpool_study::*;

use crate::fake::*;

#[test]
fn validation_alone_chooses_the_config() {
    // The best on test is (0, 1), and the validation tie goes to the first.
    let lab = Lab::new("grid.skill = { valid = [0.0, 1.0], test = [0.0, 1.0] }");
    lab.run(2);
    let cell = &lab.report(ReportOptions::default()).results[0];
    assert_eq!((cell.accuracy, cell.validation.accuracy, cell.fits), (Some(0.0), Some(1.0), 10));
    assert_eq!(
        json!(cell.chosen),
        json!([{"settings": {"skill.test": 0.0, "skill.valid": 1.0}, "folds": 10}])
    );
}

#[test]
fn the_metric_decides_between_candidates() {
    for (metric, note) in [("accuracy", "timid"), ("loss", "bold")] {
        let mut lab = Lab::new(&format!("metric = '{metric}'\ngrid.note = ['bold', 'timid']"));
        // Always right but barely, against sure of itself with one near miss.
        lab.trainer.fault = Some(|job, outcome| {
            for (place, (row, &graph)) in
                outcome.valid_probabilities.iter_mut().zip(&job.split.valid).enumerate()
            {
                let right = if job.config["note"] == "timid" {
                    0.51
                } else if place == 0 {
                    0.49
                } else {
                    0.99
                };
                row.fill(1.0 - right);
                row[job.dataset.class_of(graph).unwrap()] = right;
            }
            Ok(())
        });
        let report = lab.run(1).report(&ReportOptions::default()).unwrap();
        assert_eq!(
            json!(report.results[0].chosen),
            json!([{"settings": {"note": note}, "folds": 10}])
        );
    }
}

#[test]
fn test_labels_change_neither_the_seed_nor_the_choice() {
    let source = Lab::new("");
    source.run(1);
    let mut first = splits(&folds_of(&source), &source.datasets[0]);
    first.truncate(1);
    let changed = first[0].test.clone();
    let file = source.path("first.json");
    std::fs::write(&file, sshpool_data::Folds { splits: first, warnings: vec![] }.to_json())
        .unwrap();

    let [before, after] = [&[][..], &changed].map(|wrong| {
        let mut lab = Lab::new("repeats = 4\ngrid.skill.valid = [0.6, 0.65, 0.7]");
        lab.spec.splits = Some(file.clone());
        lab.datasets = vec![relabelled("toy", &["a", "b"], 200, wrong)];
        let cell = lab.run(1).report(&ReportOptions::default()).unwrap().results.remove(0);
        (
            cell.accuracy.unwrap(),
            (cell.chosen, lab.predictions(), lab.trainer.jobs.into_inner().unwrap()),
        )
    });
    assert_eq!(before.1, after.1);
    assert!((before.0 + after.0 - 1.0).abs() < 1e-9);
}

#[test]
fn sorted_graphs_get_stratified_folds_that_all_models_share() {
    let lab = Lab::new("models = ['one', 'other']\nfolds = 5\nrepeats = 2");
    lab.run(2);
    let repeats = [0, 1]
        .map(|repeat| splits(&lab.path(&format!("folds/toy.{repeat}.json")), &lab.datasets[0]));
    assert_ne!(repeats[0], repeats[1]);
    for split in repeats.iter().flatten() {
        assert_eq!(
            (split.test.len(), split.test.iter().filter(|&&graph| graph < 100).count()),
            (40, 20)
        );
        assert_eq!(
            lab.trainer.jobs.lock().unwrap().iter().filter(|job| job.1 == *split).count(),
            2
        );
    }
    let text = lab.predictions();
    let rows: Vec<Vec<&str>> = text.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let tested: HashSet<_> = rows.iter().map(|row| (row[1], row[2], row[4])).collect();
    assert_eq!((rows.len(), tested.len()), (800, 800));
}

#[test]
fn folds_and_weights_have_their_own_seeds() {
    let first_job = |table| {
        let lab = Lab::new(table);
        lab.run(1);
        lab.trainer.jobs.into_inner().unwrap().remove(0)
    };
    let (usual, weights, folds) =
        (first_job(""), first_job("seed = 1"), first_job("fold_seed = 1"));
    assert!(usual.1 == weights.1 && usual.2 != weights.2);
    assert!(usual.1 != folds.1 && usual.2 == folds.2);
}

#[test]
fn repeats_of_fixed_folds_change_only_the_weights_and_add_no_pairs() {
    let source = Lab::new("folds = 4");
    source.run(1);
    std::fs::copy(folds_of(&source), source.path("toy.json")).unwrap();
    let mut lab = Lab::new("models = ['one', 'other']\nrepeats = 3");
    lab.spec.splits = Some(source.path(""));
    let report = lab.run(1).report(&ReportOptions::default()).unwrap();
    let jobs = lab.trainer.jobs.lock().unwrap();
    assert!(jobs[0].1 == jobs[8].1 && jobs[0].2 != jobs[8].2);
    assert_eq!(report.results[0].std_error_over, "4 fixed folds, each the mean of 3 seeds");
    assert_eq!((report.results[0].fits, report.comparisons[0].pairs), (12, 4));
}

fn plan(table: &str) -> Value {
    let lab = Lab::new(table);
    let plan = json!(lab.study().unwrap().plan());
    assert_eq!(std::fs::read_dir(lab.path("")).unwrap().count(), 0, "planning writes nothing");
    plan
}

#[test]
fn a_grid_gives_each_model_its_distinct_candidates() {
    let plan = plan(
        "models = ['plain', 'net', 'own', 'short']
        grid = { 'skill.valid' = [0.1, 0.2], epochs = [1, 2, 3] }
        model_grid.own = { epochs = [5], clusters = [[4], [4, 2]] }
        variants.short = { model = 'net', set.epochs = 1 }",
    );
    let fits: Vec<_> = plan["cells"].as_array().unwrap().iter().map(|cell| &cell["fits"]).collect();
    assert_eq!(fits, [10, 60, 40, 20]);
    assert_eq!(plan["models"][0]["candidates"], json!([{}]));
    assert_eq!(
        plan["models"][2]["candidates"][2],
        json!({"clusters": [4, 2], "epochs": 5, "skill.valid": 0.1})
    );
}

#[test]
fn one_candidate_is_no_choice() {
    let lab = Lab::new("models = ['plain']\ngrid = { epochs = [5], note = ['a', 'b'] }");
    let run = lab.run(1);
    let report = json!(run.report(&ReportOptions::default()).unwrap());
    assert_eq!(run.finished, 10);
    assert_eq!([&report["results"][0]["chosen"], &report["by_setting"]], [&json!([]); 2]);
}

#[test]
fn a_sample_is_seeded_and_grows_by_keeping_its_points() {
    let sample = |size: usize, seed: u64| {
        let values: Vec<usize> = (0..1000).collect();
        let table = format!(
            "sample = {size}\nsample_seed = {seed}\ngrid = {{ epochs = {values:?}, note = {values:?} }}"
        );
        plan(&table)["models"][0]["candidates"]
            .as_array()
            .unwrap()
            .iter()
            .cloned()
            .collect::<HashSet<_>>()
    };
    assert_eq!(sample(5, 0).len(), 5);
    assert!(sample(5, 0).is_subset(&sample(9, 0)));
    assert!(sample(5, 0).is_disjoint(&sample(5, 1)));
}

#[test]
fn bad_requests_name_their_cause() {
    let values: Vec<usize> = (0..200).collect();
    for (table, cause) in [
        ("grid.epochs = 3", "`epochs` must be a list"),
        ("grid.epochs = []", "one or more values"),
        ("grid.epoch = [3]", "sshpool with epoch=3: unknown key"),
        ("model_grid.typo.epochs = [3]", "model_grid.typo: unknown model"),
        ("models = ['gin', 'GIN']", "two models named `GIN`"),
        ("models = []", "no model"),
        ("repeats = 0", "repeats must be from 1"),
        ("folds = 1", "at least 2"),
        ("sample = 0", "at least 1"),
        (&format!("grid = {{ epochs = {values:?}, note = {values:?} }}"), "40000 grid points"),
    ] {
        assert_has(&Lab::new(table).refusal(), cause);
    }
    assert!(["3/3", "1", "a/b", "0/0"].iter().all(|text| text.parse::<Shard>().is_err()));
}
