//! What every task must do. A new one adds a data set to [`cases`].

use super::{Loss, RegressionLoss, Target, Task};
use crate::{Dataset, DatasetBuilder, Folds, GraphArrays, Metric, NewGraph, TaskKind};

fn labelled(labels: impl IntoIterator<Item = Option<&'static str>>) -> Dataset {
    let mut builder = DatasetBuilder::new("dots");
    for label in labels {
        let label = label.map(String::from);
        builder.add(NewGraph { nodes: 1, label, ..NewGraph::default() }).unwrap();
    }
    builder.finish().unwrap()
}

fn measured(targets: impl Fn(f64) -> Vec<f64>) -> Dataset {
    let mut builder = DatasetBuilder::new("dots");
    for targets in [Vec::new()].into_iter().chain((0..50).map(|graph| targets(graph.into()))) {
        builder.add_arrays(&GraphArrays { targets: &targets, ..GraphArrays::new(1, &[]) }).unwrap();
    }
    builder.finish().unwrap()
}

/// Data sets of uneven strata, in which the first graph has no target.
fn cases() -> Vec<Dataset> {
    let classes = |names: &[&'static str]| {
        labelled([None].into_iter().chain(names.repeat(10).into_iter().map(Some)))
    };
    let some_blank = |at: f64, value: f64| if at % 10.0 == 3.0 { f64::NAN } else { value };
    vec![
        classes(&["0", "0", "0", "1"]),
        classes(&["ice", "tea", "tea", "1.5 l"]),
        measured(|at| vec![(at < 10.0).into(), some_blank(at, (at % 2.0 == 0.0).into())]),
        measured(|at| vec![at * at / 7.0]),
        measured(|at| vec![1e-3 * at, some_blank(at, 5e4 - 1e3 * at)]),
    ]
}

fn check(test: impl Fn(&Dataset, &dyn Task, &[Target])) {
    for dataset in cases() {
        let mut tasks = vec![dataset.task()];
        for loss in [RegressionLoss::Absolute, RegressionLoss::Huber] {
            let Some(mut task) = dataset.numeric_task(&dataset.usable()) else { continue };
            task.set_loss(loss);
            tasks.push(task.boxed());
        }
        for task in tasks {
            let targets = dataset.graphs().iter().filter_map(|graph| task.target(graph).unwrap());
            test(&dataset, &*task, &targets.collect::<Vec<_>>());
        }
    }
}

/// The loss as its documentation states it.
fn loss(task: &dyn Task, row: &[f32], outputs: &[f32]) -> f32 {
    let log_total = outputs.iter().map(|output| output.exp()).sum::<f32>().ln();
    let term = |(at, &x): (usize, &f32)| {
        let (weight, error) = (|| row[outputs.len() + at], x - row[at]);
        match task.loss() {
            Loss::CrossEntropy => row[at] * (log_total - x),
            Loss::BinaryCrossEntropy => weight() * (x.exp().ln_1p() - row[at] * x),
            Loss::Squared => weight() * error * error,
            Loss::Absolute => weight() * error.abs(),
            Loss::Huber if error.abs() <= 1.0 => weight() * error * error / 2.0,
            Loss::Huber => weight() * (error.abs() - 0.5),
        }
    };
    outputs.iter().enumerate().map(term).sum()
}

/// Raw outputs that minimise a target's loss, by descent on finite differences.
fn learned(task: &dyn Task, target: &Target) -> Vec<f32> {
    let (row, mut outputs) = (task.loss_row(target, 1.0, 0.0), vec![0.0; task.outputs()]);
    for at in (0..task.outputs()).cycle().take(600) {
        let before = loss(task, &row, &outputs);
        outputs[at] += 0.01;
        outputs[at] -= 0.01 + 0.1 * (loss(task, &row, &outputs) - before) / 0.01;
    }
    outputs
}

#[test]
fn exactly_the_usable_graphs_have_a_target() {
    check(|dataset, task, targets| {
        assert_eq!(task.target(&dataset.graphs()[0]).unwrap(), None);
        assert_eq!(targets.len(), dataset.usable().len());
    });
}

#[test]
fn minimising_the_loss_improves_every_score() {
    check(|_, task, targets| {
        let outputs: Vec<_> = targets.iter().map(|target| learned(task, target)).collect();
        assert!(targets.iter().zip(&outputs).all(|(target, row)| task.is_hit(target, row)));
        let predictions: Vec<_> = outputs.iter().map(|row| task.decode(row)).collect();
        let guesses = vec![task.decode(&vec![0.0; task.outputs()]); targets.len()];
        let (good, blind) = (task.scores(targets, &predictions), task.scores(targets, &guesses));
        for &metric in Metric::of_task(task.kind()) {
            assert!(good.merit(metric).unwrap() > blind.merit(metric).unwrap(), "{metric}");
        }
    });
}

#[test]
fn the_scored_loss_is_the_one_that_training_minimises() {
    check(|_, task, targets| {
        let outputs: Vec<f32> = (0..task.outputs()).map(|at| at as f32 - 0.7).collect();
        let weight = 1.0 / targets.len() as f32;
        let each = |target| loss(task, &task.loss_row(target, weight, 0.0), &outputs);
        let scored = task.scores(targets, &vec![task.decode(&outputs); targets.len()]).loss;
        assert!((scored as f32 - targets.iter().map(each).sum::<f32>()).abs() < 1e-5);
    });
}

#[test]
fn huge_outputs_decode_to_finite_numbers() {
    check(|_, task, _| {
        let outputs: Vec<f32> = [1e30, -1e30].into_iter().cycle().take(task.outputs()).collect();
        let prediction = task.decode(&outputs);
        assert!(prediction.len() == task.outputs() && prediction.iter().all(|x| x.is_finite()));
    });
}

#[test]
fn balancing_weights_give_each_stratum_the_same_total() {
    check(|_, task, targets| {
        if task.kind() == TaskKind::Regression {
            return assert!(task.balancing_weights(targets).iter().all(|&weight| weight == 1.0));
        }
        let (weights, mut totals) = (task.balancing_weights(targets), vec![0.0; task.strata()]);
        for stratum in targets.iter().map(|target| task.stratum(target)) {
            totals[stratum] += weights[stratum];
        }
        let fair = targets.len() as f32 / task.strata() as f32;
        assert!(totals.iter().all(|total| (total - fair).abs() < 1e-4), "{totals:?}");
    });
}

#[test]
fn every_fold_has_its_share_of_each_stratum() {
    check(|dataset, task, _| {
        let counts = |graphs: &[usize]| {
            let mut counts = vec![0; task.strata()];
            for &graph in graphs {
                counts[task.stratum(&task.target(&dataset.graphs()[graph]).unwrap().unwrap())] += 1;
            }
            counts
        };
        let fifths: Vec<usize> = counts(&dataset.usable()).iter().map(|all| all / 5).collect();
        for split in Folds::stratified(dataset, 5, 0).unwrap().splits {
            assert_eq!(counts(&split.test), fifths);
        }
    });
}

#[test]
fn a_foreign_label_is_named() {
    let stranger = labelled([Some("coffee")]);
    check(|_, task, _| {
        assert!(task.target(&stranger.graphs()[0]).unwrap_err().to_string().contains("coffee"));
    });
}

#[test]
fn no_other_constant_has_a_lower_loss_than_the_baseline() {
    check(|_, task, targets| {
        if matches!(task.loss(), Loss::Absolute | Loss::Huber) {
            return;
        }
        let baseline = task.baseline(targets, targets).loss;
        for shift in [-0.1, 0.1] {
            let mut other = task.guess(targets);
            other[0] *= 1.0 + shift;
            if task.kind() == TaskKind::Multiclass {
                let total: f32 = other.iter().sum();
                other.iter_mut().for_each(|share| *share /= total);
            }
            assert!(task.scores(targets, &vec![other; targets.len()]).loss > baseline);
        }
    });
}
