//! A fit's progress: Burn's live display on a terminal, and plain lines elsewhere.

use std::io::{IsTerminal, stderr, stdin, stdout};

use anyhow::Result;
use burn::train::metric::{AccuracyMetric, LossMetric};
use burn::train::renderer::tui::TuiMetricsRendererWrapper as Screen;
use sshpool_fit::{Event, Fit, Observer, Stop};

use crate::output::{note, warn_all};
use crate::terminal;

/// The fit, made to show its progress. Burn's display draws on stdout, so never with JSON.
pub fn shown(fit: Fit, json: bool) -> Fit {
    let has_screen =
        !json && stdout().is_terminal() && stdin().is_terminal() && stderr().is_terminal();
    let fit = fit.observer(Lines { has_screen });
    if !has_screen {
        return fit;
    }
    fit.metric(LossMetric::new()).metric(AccuracyMetric::new()).renderer(|interrupter| {
        terminal::remember();
        Screen::new(interrupter, None)
    })
}

/// The first Ctrl-C asks the work to stop, and the second ends the process.
pub fn stop_on_ctrl_c(stop: &Stop) -> Result<()> {
    let stop = stop.clone();
    Ok(ctrlc::set_handler(move || {
        if stop.should_stop() {
            terminal::restore();
            std::process::exit(130);
        }
        stop.stop();
    })?)
}

struct Lines {
    has_screen: bool,
}

impl Observer for Lines {
    fn hear(&self, event: &Event) {
        match *event {
            Event::Note(text) => note(text),
            Event::Warning(text) => warn_all([text]),
            Event::Steps { .. } if self.has_screen => terminal::let_ctrl_c_through(),
            Event::Epoch { epoch, epochs, train_loss, valid, .. } if !self.has_screen => {
                let valid = valid.map(|s| {
                    format!("  valid loss {:.4}  accuracy {:.1}%", s.loss, 100.0 * s.accuracy)
                });
                let valid = valid.unwrap_or_default();
                note(format_args!("epoch {epoch}/{epochs}  train loss {train_loss:.4}{valid}"));
            }
            _ => {}
        }
    }
}
