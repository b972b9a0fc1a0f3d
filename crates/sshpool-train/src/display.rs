//! A fit's progress: Burn's live display on a terminal, and plain lines elsewhere.

use std::io::{IsTerminal, stderr, stdin, stdout};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use burn::train::metric::{AccuracyMetric, LossMetric};
use burn::train::renderer::tui::TuiMetricsRendererWrapper as Screen;
use sshpool_data::{Download, TaskKind};
use sshpool_fit::{Event, Fit, Observer};

use crate::epoch_axis::EpochAxis;
use crate::output::{note, warn_all};
use crate::scores::in_brief;
use crate::{signals, terminal};

/// The fit, made to show its progress and to stop on a signal. Burn's display draws on stdout, so
/// never with JSON.
pub fn shown(fit: Fit, task: TaskKind, json: bool) -> Fit {
    let has_screen = !json && stdout().is_terminal() && stdin().is_terminal() && can_redraw();
    let fit = fit.observer(Lines { has_screen, last_line: Mutex::new(Instant::now()) });
    if !has_screen {
        return fit;
    }
    let mut fit = fit.metric(LossMetric::new());
    if task == TaskKind::Multiclass {
        fit = fit.metric(AccuracyMetric::new());
    }
    fit.renderer(|interrupter| {
        terminal::remember();
        EpochAxis::new(Screen::new(interrupter, None))
    })
}

/// Whether stderr is a terminal that can redraw a line.
pub fn can_redraw() -> bool {
    stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// Says what is being downloaded, and then how far that has come.
pub fn show_download(download: &Download) {
    let megabytes = |bytes: u64| format!("{:.1} MB", bytes as f64 / 1e6);
    match (download.received, download.length) {
        (0, _) => {
            note(format_args!("downloading {} to {}", download.url, download.target.display()))
        }
        (done, Some(all)) => note(format_args!("  {} of {}", megabytes(done), megabytes(all))),
        (done, None) => note(format_args!("  {}", megabytes(done))),
    }
}

/// A model without epochs tells of its progress no more often than this.
const QUIET: Duration = Duration::from_secs(3);

struct Lines {
    has_screen: bool,
    last_line: Mutex<Instant>,
}

impl Observer for Lines {
    fn hear(&self, event: &Event) {
        if matches!(
            event,
            Event::Epoch { .. } | Event::Resumed { .. } | Event::Member { member: 2.., .. }
        ) {
            signals::wait_to_save("the best model so far");
        }
        match *event {
            Event::Resumed { epoch, .. } => note(format_args!("resuming after epoch {epoch}")),
            Event::Member { method, member, members, .. } => {
                note(format_args!("member {member}/{members}: {method}"))
            }
            Event::Rounds { done, all, .. } => {
                let mut last_line = self.last_line.lock().expect("nothing panics with it");
                if last_line.elapsed() >= QUIET {
                    note(format_args!("{}% done", 100 * done / all));
                    *last_line = Instant::now();
                }
            }
            Event::Note(text) => note(text),
            Event::Warning(text) => warn_all([text]),
            Event::Steps { .. } if self.has_screen => terminal::let_ctrl_c_through(),
            Event::Epoch { epoch, epochs, train_loss, valid, .. } if !self.has_screen => {
                let valid = valid.map(|s| format!("  valid loss {:.4}  {}", s.loss, in_brief(s)));
                let valid = valid.unwrap_or_default();
                note(format_args!("epoch {epoch}/{epochs}  train loss {train_loss:.4}{valid}"));
            }
            _ => {}
        }
    }

    fn should_stop(&self) -> bool {
        signals::STOP.should_stop()
    }
}
