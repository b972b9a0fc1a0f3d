//! Work on a thread of its own, so that Python's goes on hearing signals and showing progress.

use std::io;
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use sshpool_fit::{Error, Event, Observer, Stop, data};

/// Python's own threads may have far less, and a deep graph of operations is dropped recursively.
const STACK_BYTES: usize = 64 << 20;
const TIME_BETWEEN_SIGNALS: Duration = Duration::from_millis(50);

/// The worker's line to Python.
#[derive(Clone)]
pub struct Line {
    news: Sender<(&'static str, String)>,
    stop: Stop,
}

impl Line {
    pub fn warn_all(&self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.hear(&Event::Warning(warning)));
    }
}

impl Observer for Line {
    fn hear(&self, event: &Event) {
        let news = match *event {
            Event::Warning(text) => ("warning", text.to_owned()),
            Event::Note(text) => ("note", text.to_owned()),
            Event::Member { method, member, members, .. } => {
                ("member", format!("{method} ({member}/{members})"))
            }
            Event::Rounds { done, all, .. } => ("progress", format!("{}% done", 100 * done / all)),
            Event::Epoch { epoch, epochs, train_loss, valid, .. } => {
                let valid = valid
                    .map(|scores| format!("  valid loss {:.4}", scores.loss))
                    .unwrap_or_default();
                ("progress", format!("epoch {epoch}/{epochs}  train loss {train_loss:.4}{valid}"))
            }
            _ => return,
        };
        // Nobody listens any more after Ctrl-C.
        let _ = self.news.send(news);
    }

    fn should_stop(&self) -> bool {
        self.stop.should_stop()
    }
}

/// Waits for `work` without the GIL, and passes its news to `listener`, as a kind and a text.
///
/// An exception, such as that of Ctrl-C, is raised at once, and the work ends at its next step.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    listener: Option<&Bound<'_, PyAny>>,
    work: impl FnOnce(Line) -> anyhow::Result<T> + Send + 'static,
) -> PyResult<T> {
    let ((news, inbox), stop) = (channel(), Stop::default());
    let line = Line { news, stop: stop.clone() };
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| work(line))?;
    let inbox = Mutex::new(inbox);
    let next = || inbox.lock().expect("one thread has it").recv_timeout(TIME_BETWEEN_SIGNALS);
    loop {
        let heard = match (py.detach(next), listener) {
            (Ok(news), Some(listener)) => listener.call1(news).map(drop),
            (Err(RecvTimeoutError::Disconnected), _) => break,
            (Err(_), _) if worker.is_finished() => break,
            _ => Ok(()),
        };
        heard.and_then(|()| py.check_signals()).inspect_err(|_| stop.stop())?;
    }
    match py.detach(|| worker.join()) {
        Ok(result) => result.map_err(exception),
        Err(panic) => {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref().copied());
            Err(PyRuntimeError::new_err(format!(
                "sshpool has a fault of its own: {}",
                text.unwrap_or("a panic")
            )))
        }
    }
}

/// A refusal by the system is an `OSError`, a failure of training a `RuntimeError`, and bad input a `ValueError`.
fn exception(error: anyhow::Error) -> PyErr {
    let mut causes = Vec::from_iter(error.chain().map(ToString::to_string));
    causes.dedup_by(|cause, before| before.contains(cause.as_str()));
    let (text, of_fit) = (causes.join(": "), error.downcast_ref::<Error>());
    let of_data = match of_fit {
        Some(Error::Data(error)) => Some(error),
        _ => error.downcast_ref::<data::Error>(),
    };
    match (of_fit, of_data) {
        (_, Some(data::Error::File { cause, .. })) => io::Error::new(cause.kind(), text).into(),
        (_, Some(data::Error::Download { .. })) => io::Error::other(text).into(),
        (Some(Error::Diverged { .. } | Error::Device(_) | Error::Trainer(_)), _) => {
            PyRuntimeError::new_err(text)
        }
        _ => PyValueError::new_err(text),
    }
}
