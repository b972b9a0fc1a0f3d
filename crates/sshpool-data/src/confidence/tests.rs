use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::*;
use crate::{Metric, Multiclass, NumericTask, Task, TaskKind};

type Graphs = (Vec<Target>, Vec<Vec<f32>>);

fn two_classes() -> Multiclass {
    Multiclass::new(&["no".into(), "yes".into()])
}

fn numeric(kind: TaskKind) -> Box<dyn Task> {
    NumericTask::fit(kind, &["y".into()], &[&[0.0], &[1.0]]).unwrap().boxed()
}

/// Events with a random chance, and a model whose log odds are `exaggeration` times the true ones.
fn events(count: usize, exaggeration: f32, seed: u64) -> Graphs {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let chance = |log_odds: f32| 1.0 / (1.0 + (-log_odds).exp());
    let event = |_| {
        let log_odds = random.random_range(-3.0..3.0);
        let said = chance(exaggeration * log_odds);
        (Target::Class(random.random_bool(chance(log_odds).into()).into()), vec![1.0 - said, said])
    };
    (0..count).map(event).unzip()
}

fn as_labels((targets, predictions): Graphs) -> Graphs {
    let targets = targets.iter().map(|target| Target::Values(vec![target.value_of(1)]));
    (targets.collect(), predictions.iter().map(|row| vec![row[1]]).collect())
}

#[test]
fn an_overconfident_model_is_calibrated() {
    type Convert = fn(Graphs) -> Graphs;
    let cases: [(Box<dyn Task>, Convert); 2] =
        [(Box::new(two_classes()), |graphs| graphs), (numeric(TaskKind::Multilabel), as_labels)];
    for (task, convert) in cases {
        let [(targets, said), (fresh, raw)] = [0, 1].map(|seed| convert(events(4000, 3.0, seed)));
        let sharpness = Sharpness::fit(&*task, &targets, &said);
        let calibrated = Vec::from_iter(raw.iter().map(|row| sharpness.apply(task.kind(), row)));
        let error = |rows| Reliability::of(task.kind(), &fresh, rows).unwrap().error;
        assert!(error(&raw) > 0.1 && error(&calibrated) < 0.03, "{sharpness:?}");
    }
}

#[test]
fn a_few_right_answers_make_no_certainty() {
    let sharpness =
        Sharpness::fit(&two_classes(), &vec![Target::Class(1); 10], &vec![vec![0.2, 0.8]; 10]);
    assert!((0.85..0.98).contains(&sharpness.apply(TaskKind::Multiclass, &[0.2, 0.8])[1]));
}

#[test]
fn an_interval_reaches_to_the_error_of_the_right_rank() {
    let targets = Vec::from_iter((1..=9).map(|error| Target::Values(vec![f64::from(error)])));
    let conformal = Conformal::fit(&*numeric(TaskKind::Regression), &targets, &vec![vec![0.0]; 9]);
    let around = |level| conformal.region(&[100.0], &Thresholds::default(), level);
    assert_eq!(around(0.5), Region::Intervals(vec![[95.0, 105.0]]));
    assert_eq!(around(0.9), Region::Intervals(vec![[91.0, 109.0]]));
    assert_eq!(around(0.91), Region::Intervals(vec![[f32::NEG_INFINITY, f32::INFINITY]]));
    assert_eq!([0.9, 0.91, 0.99].map(Conformal::graphs_needed), [9, 11, 99]);
}

#[test]
fn sets_cover_their_level_however_the_model_exaggerates() {
    for exaggeration in [0.3, 3.0] {
        let [known, fresh] = [0, 1].map(|seed| events(3000, exaggeration, seed));
        let of_classes = Conformal::fit(&two_classes(), &known.0, &known.1).coverage(
            &fresh.0,
            &fresh.1,
            &Thresholds::default(),
            0.9,
        );
        let [known, fresh] = [known, fresh].map(as_labels);
        let of_labels = Conformal::fit(&*numeric(TaskKind::Multilabel), &known.0, &known.1)
            .coverage(&fresh.0, &fresh.1, &Thresholds::default(), 0.9);
        assert!(
            (of_classes - 0.9).abs() < 0.02 && (of_labels - 0.9).abs() < 0.02,
            "{of_classes}, {of_labels}"
        );
    }
}

#[test]
fn a_threshold_finds_a_rare_class_that_is_never_the_likeliest() {
    let rows: Vec<_> = [0.4, 0.3, 0.2, 0.1, 0.1, 0.05].map(|p| vec![1.0 - p, p]).into();
    let (task, targets) = (two_classes(), [1, 1, 0, 0, 0, 0].map(Target::Class));
    for metric in [Metric::F1, Metric::BalancedAccuracy] {
        let thresholds = Thresholds::fit(&task, metric, &targets, &rows);
        assert_eq!(thresholds.values(), [0.25]);
        assert_eq!(thresholds.scores(&task, &targets, &rows).f1, 1.0);
    }
    assert_eq!(Thresholds::fit(&task, Metric::F1, &targets[2..], &rows[2..]).values(), [0.5]);
}

#[test]
fn weights_stay_near_equal_on_few_graphs_and_follow_many() {
    let weights = |graphs: usize| {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut noisy =
            |size: f32| Vec::from_iter((0..graphs).map(|_| vec![random.random_range(-size..size)]));
        let targets = vec![Target::Values(vec![0.0]); graphs];
        blend_weights(&*numeric(TaskKind::Regression), &targets, &[noisy(1.0), noisy(3.0)])
    };
    // Independent errors are best weighted by their inverse variances.
    assert!((weights(5000)[0] - 0.9).abs() < 0.02);
    assert!((0.5..0.7).contains(&weights(2)[0]));
    assert_eq!(weights(0), [0.5, 0.5]);
}
