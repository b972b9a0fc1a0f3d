//! A fit's progress: Burn's live display on a terminal, plain lines elsewhere, or nothing.

use std::io::{IsTerminal, stderr, stdin, stdout};
use std::sync::atomic::Ordering::Relaxed;

use burn::train::Interrupter;
use burn::train::logger::TrainingProgressLogger;
use burn::train::metric::{
    MetricDefinition, MetricEntry, MetricId, NumericAttributes, NumericEntry, SerializedEntry,
};
use burn::train::renderer::tui::TuiMetricsRendererWrapper as Screen;
use burn::train::renderer::{MetricState, MetricsRenderer, MetricsRendererTraining};
use sshpool_data::{Dataset, FeatureEncoder};
use sshpool_study::Scores;

use super::epochs::Tally;
use super::{STOP, terminal};
use crate::output::note;

const LOSS: &str = "Loss";
const ACCURACY: &str = "Accuracy";

#[derive(Default)]
pub struct Display {
    speaks: bool,
    may_take_screen: bool,
    screen: Option<Screen>,
    interrupter: Interrupter,
    epochs: usize,
}

impl Display {
    /// For a study's fits, which neither speak nor stop half-way.
    pub fn silent() -> Self {
        Self::default()
    }

    /// Burn's display draws on stdout, so it never runs when that carries JSON.
    pub fn for_user(json: bool) -> Self {
        let is_terminal = stdout().is_terminal() && stdin().is_terminal() && stderr().is_terminal();
        Self { speaks: true, may_take_screen: is_terminal && !json, ..Self::default() }
    }

    pub fn features(&self, encoder: &FeatureEncoder, dataset: &Dataset) {
        if self.speaks {
            encoder.notes(dataset).iter().for_each(note);
        }
    }

    pub fn should_stop(&self) -> bool {
        self.speaks && (STOP.load(Relaxed) || self.interrupter.should_stop())
    }

    pub fn start(&mut self, epochs: usize) {
        self.epochs = epochs;
        if !self.may_take_screen {
            return;
        }
        terminal::remember();
        let screen = self.screen.insert(Screen::new(self.interrupter.clone(), None));
        for (name, higher_is_better) in [(LOSS, false), (ACCURACY, true)] {
            screen.register_metric(MetricDefinition {
                metric_id: MetricId::new(name.to_owned().into()),
                name: name.to_owned().into(),
                description: None,
                attributes: NumericAttributes { unit: None, higher_is_better }.into(),
            });
        }
        screen.start(epochs, 1, None, None);
    }

    pub fn steps(&mut self, tally: &Tally, graphs: usize) {
        let Some(screen) = &mut self.screen else { return };
        screen.start_split("train", graphs);
        screen.update_split(tally.graphs);
        screen.update_train(state(LOSS, tally.loss()));
        screen.update_train(state(ACCURACY, tally.accuracy()));
        terminal::let_ctrl_c_through();
    }

    pub fn epoch(&mut self, epoch: usize, tally: &Tally, valid: Option<&Scores>) {
        if let Some(screen) = &mut self.screen {
            screen.end_split();
            if let Some(scores) = valid {
                screen.update_valid(state(LOSS, scores.loss));
                screen.update_valid(state(ACCURACY, scores.accuracy));
            }
            screen.update_epoch(epoch);
        } else if self.speaks {
            let valid = valid.map(|s| {
                format!("  valid loss {:.4}  accuracy {:.1}%", s.loss, 100.0 * s.accuracy)
            });
            note(format_args!(
                "epoch {epoch}/{}  train loss {:.4}{}",
                self.epochs,
                tally.loss(),
                valid.unwrap_or_default()
            ));
        }
    }
}

fn state(name: &str, value: f64) -> MetricState {
    let text = SerializedEntry::new(format!("{value:.4}"), value.to_string());
    let entry = MetricEntry::new(MetricId::new(name.to_owned().into()), text);
    MetricState::Numeric(entry, Some(NumericEntry::Value(value)))
}
