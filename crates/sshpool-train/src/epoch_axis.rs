//! Makes Burn's live display count epochs along its horizontal axis.
//!
//! On its own it moves one step for each value that it gets, of training or of validation. So here each
//! of the two has a plot of its own, which gets one value for each epoch.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;

use burn::train::LearnerSummary;
use burn::train::logger::{EvaluationProgressLogger, TrainingProgressLogger};
use burn::train::metric::{MetricDefinition, MetricEntry, MetricId, NumericEntry};
use burn::train::renderer::{
    EvaluationName, MetricState, MetricsRenderer, MetricsRendererEvaluation,
    MetricsRendererTraining,
};

const PARTS: [&str; 2] = ["Training", "Validation"];
const TRAINING: usize = 0;
const VALIDATION: usize = 1;

pub struct EpochAxis<R> {
    screen: R,
    /// For each metric, its plot of each of the [`PARTS`].
    plots: HashMap<MetricId, [MetricId; 2]>,
    /// The means of the epoch under way, each with its part.
    means: Vec<(usize, MetricEntry, f64)>,
    /// Where the axis puts its next value. It starts at 0, and epochs at 1.
    next_place: usize,
}

impl<R: MetricsRenderer> EpochAxis<R> {
    pub fn new(screen: R) -> Self {
        Self { screen, plots: HashMap::new(), means: Vec::new(), next_place: 0 }
    }

    /// Shows a value as text, and keeps it for the plot if it is an epoch's last.
    fn update(&mut self, part: usize, state: MetricState) {
        let (mut entry, value) = match state {
            MetricState::Generic(entry) => (entry, None),
            MetricState::Numeric(entry, value) => (entry, value),
        };
        entry.metric_id = self.plots[&entry.metric_id][part].clone();
        if let Some(NumericEntry::Final(mean)) = value {
            self.means.push((part, entry.clone(), mean));
        }
        self.send(part, MetricState::Generic(entry));
    }

    fn send(&mut self, part: usize, state: MetricState) {
        if part == TRAINING {
            self.screen.update_train(state)
        } else {
            self.screen.update_valid(state)
        }
    }
}

impl<R: MetricsRenderer> MetricsRenderer for EpochAxis<R> {
    fn manual_close(&mut self) {
        self.screen.manual_close();
    }

    fn register_metric(&mut self, definition: MetricDefinition) {
        let ids = PARTS.map(|part| {
            let name = Arc::new(format!("{part} {} by epoch", definition.name.to_lowercase()));
            let metric_id = MetricId::new(name.clone());
            let own = MetricDefinition { metric_id: metric_id.clone(), name, ..definition.clone() };
            self.screen.register_metric(own);
            metric_id
        });
        self.plots.insert(definition.metric_id, ids);
    }
}

impl<R: MetricsRenderer> MetricsRendererTraining for EpochAxis<R> {
    fn update_train(&mut self, state: MetricState) {
        self.update(TRAINING, state);
    }

    fn update_valid(&mut self, state: MetricState) {
        self.update(VALIDATION, state);
    }

    fn on_train_end(&mut self, summary: Option<LearnerSummary>) -> Result<(), Box<dyn Error>> {
        self.screen.on_train_end(summary)
    }
}

impl<R: MetricsRenderer> TrainingProgressLogger for EpochAxis<R> {
    /// Burn calls this when `epoch` has ended.
    fn update_epoch(&mut self, epoch: usize) {
        for (part, entry, mean) in std::mem::take(&mut self.means) {
            // Empty steps lead up to the first epoch, which is a later one in a resumed run.
            let gaps = (self.next_place..epoch).map(|_| None);
            for value in gaps.chain([Some(NumericEntry::Value(mean))]) {
                self.send(part, MetricState::Numeric(entry.clone(), value));
            }
        }
        self.next_place = epoch + 1;
        self.screen.update_epoch(epoch);
    }

    fn start(&mut self, epochs: usize, first: usize, items: Option<usize>, label: Option<&str>) {
        self.screen.start(epochs, first, items, label);
    }

    fn start_split(&mut self, split: &str, items: usize) {
        self.screen.start_split(split, items);
    }

    fn update_split(&mut self, items: usize) {
        self.screen.update_split(items);
    }

    fn end_split(&mut self) {
        self.screen.end_split();
    }

    fn end(&mut self) {
        self.screen.end();
    }

    fn log_event_training(&mut self, event: String) {
        self.screen.log_event_training(event);
    }
}

// A fit never has Burn evaluate.
impl<R: MetricsRenderer> MetricsRendererEvaluation for EpochAxis<R> {
    fn update_test(&mut self, _: EvaluationName, _: MetricState) {}
}

impl<R: MetricsRenderer> EvaluationProgressLogger for EpochAxis<R> {
    fn start_global_progress(&mut self, _: usize) {}
    fn start_test(&mut self, _: &str, _: usize) {}
    fn update_test_progress(&mut self, _: usize) {}
    fn end_test(&mut self) {}
    fn end_global_progress(&mut self) {}
    fn log_event_evaluation(&mut self, _: String) {}
}
