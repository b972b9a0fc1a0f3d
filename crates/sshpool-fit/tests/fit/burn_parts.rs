//! Burn's metrics, renderers, stopping rules, optimisers and schedules take part in a fit.

use std::sync::{Arc, Mutex};

use burn::optim::SgdConfig;
use burn::train::logger::{EvaluationProgressLogger, TrainingProgressLogger};
use burn::train::metric::store::{Aggregate, Direction, EventStoreClient, Split};
use burn::train::metric::{AccuracyMetric, AurocMetric, LossMetric, MetricDefinition};
use burn::train::renderer::*;
use burn::train::{
    EarlyStoppingStrategy, Interrupter, MetricEarlyStoppingStrategy, StoppingCondition,
};
use sshpool_fit::Fit;

use crate::support::{quick, toy};

/// Never stops, and keeps what Burn has stored of each epoch.
#[derive(Clone, Default)]
struct Reader(Arc<Mutex<Vec<[f64; 3]>>>);

impl EarlyStoppingStrategy for Reader {
    fn should_stop(&mut self, epoch: usize, store: &EventStoreClient) -> bool {
        let wanted = [("Loss", Split::Train), ("Loss", Split::Valid), ("Accuracy", Split::Valid)];
        let find = |(name, split)| store.find_metric(name, epoch, Aggregate::Mean, &split).unwrap();
        self.0.lock().unwrap().push(wanted.map(find));
        false
    }
}

#[test]
fn burns_metrics_agree_with_our_scores_and_change_nothing() {
    // 48 steps an epoch, which reach Burn as runs of 32 and 16.
    let (fit, reader) = (quick("topk").epochs(3).set("train.batch_size", 1), Reader::default());
    let fit = fit.set("train.burn_in", 0).set("train.learning_rate", 1e-3);
    let measured = fit
        .clone()
        .metric(LossMetric::new())
        .metric(AccuracyMetric::new())
        .metric(AurocMetric::binary());
    let fitted = measured.early_stopping(reader.clone()).run(&toy(0..60)).unwrap();
    let theirs = reader.0.lock().unwrap();
    assert_eq!(theirs.len(), 3);
    for (epoch, theirs) in fitted.epochs.iter().zip(&*theirs) {
        let ours = [epoch.train_loss, epoch.valid_loss, 100.0 * epoch.valid_accuracy];
        assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-4), "{ours:?}, {theirs:?}");
    }
    assert!(
        fitted.model.to_bytes().unwrap() == fit.run(&toy(0..60)).unwrap().model.to_bytes().unwrap()
    );
}

#[test]
fn a_stopping_rule_ends_the_fit_and_the_best_epoch_is_kept() {
    // The loss falls, so a rule that wants it to rise gives up at once.
    let (loss, patience) =
        (LossMetric::new(), StoppingCondition::NoImprovementSince { n_epochs: 2 });
    let rule = MetricEarlyStoppingStrategy::new(
        &loss,
        Aggregate::Mean,
        Direction::Highest,
        Split::Train,
        patience,
    );
    let fit = quick("gin").set("train.metric", "loss").metric(loss).early_stopping(rule);
    let fitted = fit.run(&toy(0..60)).unwrap();
    assert_eq!((fitted.epochs.len(), fitted.interrupted), (3, false));
    assert!(fitted.epochs.iter().all(|epoch| epoch.valid_loss >= fitted.valid.loss));
}

#[test]
fn the_optimiser_and_the_schedule_are_the_users() {
    let losses = |fit: Fit| {
        let fitted = fit.config("paper").unwrap().epochs(2).run(&toy(0..60)).unwrap();
        [0, 1].map(|epoch| fitted.epochs[epoch].valid_loss)
    };
    let usual = losses(quick("sshpool"));
    assert_eq!(losses(quick("sshpool").schedule(|_| 0.01)), usual);
    let still = losses(quick("sshpool").schedule(|steps| {
        assert_eq!(steps, 2 * 48 / 8);
        0.0
    }));
    assert_eq!(still[0], still[1]);
    let by_sgd = losses(quick("sshpool").optimiser(|| SgdConfig::new().init()));
    assert!(by_sgd != usual && by_sgd[1] < still[1]);
}

/// Stops the fit when it is first shown a validation metric.
struct Impatient(Interrupter);

impl MetricsRendererTraining for Impatient {
    fn update_train(&mut self, _: MetricState) {}

    fn update_valid(&mut self, _: MetricState) {
        self.0.stop(None);
    }
}

impl MetricsRenderer for Impatient {
    fn manual_close(&mut self) {}
    fn register_metric(&mut self, _: MetricDefinition) {}
}

impl MetricsRendererEvaluation for Impatient {
    fn update_test(&mut self, _: EvaluationName, _: MetricState) {}
}

impl TrainingProgressLogger for Impatient {
    fn start(&mut self, _: usize, _: usize, _: Option<usize>, _: Option<&str>) {}
    fn update_epoch(&mut self, _: usize) {}
    fn start_split(&mut self, _: &str, _: usize) {}
    fn update_split(&mut self, _: usize) {}
    fn end_split(&mut self) {}
    fn end(&mut self) {}
    fn log_event_training(&mut self, _: String) {}
}

impl EvaluationProgressLogger for Impatient {
    fn start_global_progress(&mut self, _: usize) {}
    fn start_test(&mut self, _: &str, _: usize) {}
    fn update_test_progress(&mut self, _: usize) {}
    fn end_test(&mut self) {}
    fn end_global_progress(&mut self) {}
    fn log_event_evaluation(&mut self, _: String) {}
}

#[test]
fn a_renderer_is_shown_the_metrics_and_can_stop_the_fit() {
    let fitted =
        quick("gin").metric(LossMetric::new()).renderer(Impatient).run(&toy(0..60)).unwrap();
    assert_eq!((fitted.interrupted, fitted.epochs.len()), (true, 1));
}
