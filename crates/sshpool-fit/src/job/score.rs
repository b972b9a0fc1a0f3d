//! Calibrates a trained model on the validation graphs, and then scores it.

use sshpool_data::summary::mean;
use sshpool_data::{Conformal, EncodedGraph, Reliability, Sharpness, Target, Task, Thresholds};
use sshpool_nn::{Classifier, Prediction, Trace};

use super::Job;
use super::learn::Learned;
use crate::hierarchy::Hierarchy;
use crate::neglect::{neglected_classes, rounded_targets, unlearned_targets, unscored_targets};
use crate::training::check_finite;
use crate::{Coverage, Event, Fitted, MemberReport, Observer, Result, Trust};

const LEVELS: [f64; 4] = [0.5, 0.8, 0.9, 0.95];

impl Job<'_> {
    pub(super) fn score(&self, learned: Learned) -> Result<Fitted> {
        let Learned {
            mut description,
            model,
            confidence,
            course,
            metric,
            train_targets,
            valid,
            test,
            ..
        } = learned;
        let (task, mut hierarchy) = (description.task(), Hierarchy::default());
        let predict =
            |graphs: Vec<EncodedGraph>, observe: Option<&mut dyn FnMut(Trace)>| -> Result<_> {
                let found = model.predictor().predict(graphs, &*task, &self.device, observe)?;
                let values: Vec<_> = found.iter().map(|found| found.values().to_vec()).collect();
                check_finite(&values, course.best_epoch)?;
                Ok((found, values))
            };
        let (valid_found, raw) = predict(valid.graphs, Some(&mut |trace| hierarchy.add(&trace)))?;
        let sharpness = match self.config.train.calibrate {
            true => Sharpness::fit(&*task, &valid.targets, &raw),
            false => Sharpness::default(),
        };
        let calibrated = |raw: Vec<Vec<f32>>| {
            Vec::from_iter(raw.iter().map(|row| sharpness.apply(task.kind(), row)))
        };
        let valid_probabilities = calibrated(raw);
        let choose = |by| Thresholds::fit(&*task, by, &valid.targets, &valid_probabilities);
        let thresholds = self.config.train.threshold.map(choose).unwrap_or_default();
        let all = valid.targets.iter().cloned().zip(valid_probabilities.iter().cloned());
        let fresh = all.zip(&learned.are_fresh).filter(|(_, is_fresh)| **is_fresh);
        let (fresh_targets, fresh_rows): (Vec<_>, Vec<_>) = fresh.map(|(graph, _)| graph).unzip();
        let conformal = Conformal::fit(&*task, &fresh_targets, &fresh_rows);

        // All is chosen, and only now do the test graphs come in.
        let layout = description.encoder.layout();
        let unfamiliar = confidence.as_ref().map(|own| {
            mean(
                test.graphs
                    .iter()
                    .map(|graph| f64::from(own.compare(graph, &layout, 0).is_unfamiliar())),
            )
        });
        let (test_found, raw) = predict(test.graphs, None)?;
        let (test_probabilities, has_test) = (calibrated(raw), !test.targets.is_empty());
        let valid_scores = thresholds.scores(&*task, &valid.targets, &valid_probabilities);
        let test_scores =
            has_test.then(|| thresholds.scores(&*task, &test.targets, &test_probabilities));
        let trust = has_test.then(|| Trust {
            unfamiliar,
            ..trust(&*task, &conformal, &thresholds, &test.targets, &test_probabilities)
        });

        let mut members = Vec::new();
        for (at, (seat, finished)) in description.members.iter().zip(&learned.members).enumerate() {
            let scores = |targets: &[Target], found: &[Prediction]| {
                task.scores(
                    targets,
                    &Vec::from_iter(found.iter().map(|found| found.members[at].clone())),
                )
            };
            members.push(MemberReport {
                model: seat.method.clone(),
                weight: seat.weight,
                valid: scores(&valid.targets, &valid_found),
                test: has_test.then(|| scores(&test.targets, &test_found)),
                best_epoch: finished.course.best_epoch,
                seconds: finished.seconds,
            });
        }

        let asked = self.config.train.metric;
        let decided = Vec::from_iter(valid_probabilities.iter().map(|row| thresholds.class(row)));
        let found = [
            (metric != asked).then(|| {
                format!("{asked} needs validation graphs that differ in their target, so the loss chooses")
            }),
            course.is_cut_short.then(|| "the time budget ended training early; another run may get further, or less far".into()),
            neglected_classes(self, &description.classes, &decided),
            rounded_targets(&description),
            unlearned_targets(&*task, &train_targets),
            unscored_targets(&*task, &valid_scores, "validation"),
            test_scores.as_ref().and_then(|scores| unscored_targets(&*task, scores, "test")),
        ];
        let mut warnings = self.warnings.clone();
        for warning in learned.warnings.into_iter().chain(found.into_iter().flatten()) {
            self.audience.hear(&Event::Warning(&warning));
            warnings.push(warning);
        }
        (description.sharpness, description.thresholds, description.refitted) =
            (sharpness, thresholds, false);
        let confidence = confidence.map(|own| own.with_errors(conformal));
        Ok(Fitted {
            model: Classifier::new(description, model, &self.device)
                .with_confidence(confidence)
                .into(),
            split: self.split.clone(),
            valid: valid_scores,
            test: test_scores,
            valid_baseline: task.baseline(&train_targets, &valid.targets),
            test_baseline: has_test.then(|| task.baseline(&train_targets, &test.targets)),
            metric,
            valid_probabilities,
            test_probabilities,
            best_epoch: course.best_epoch,
            epochs: course.epochs,
            live_clusters: hierarchy.live_clusters(),
            similarity: hierarchy.similarity(),
            interrupted: course.interrupted,
            warnings,
            members,
            trust,
        })
    }
}

fn trust(
    task: &dyn Task,
    conformal: &Conformal,
    thresholds: &Thresholds,
    targets: &[Target],
    predictions: &[Vec<f32>],
) -> Trust {
    let levels =
        LEVELS.into_iter().filter(|&level| Conformal::graphs_needed(level) <= conformal.graphs());
    let coverage = |level| Coverage {
        level,
        covered: conformal.coverage(targets, predictions, thresholds, level),
    };
    Trust {
        calibration_error: Reliability::of(task.kind(), targets, predictions)
            .map(|found| found.error),
        coverage: levels.map(coverage).collect(),
        unfamiliar: None,
    }
}
