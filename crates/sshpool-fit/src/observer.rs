//! How a fit tells of its progress, and how it is stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sshpool_data::Scores;

/// Hears what one fit does, on the thread that runs it, and may say stop.
///
/// ```
/// use sshpool_fit::{Dataset, Event, Fit, Observer};
///
/// struct Printer;
///
/// impl Observer for Printer {
///     fn hear(&self, event: &Event) {
///         if let Event::Epoch { epoch, train_loss, .. } = event {
///             println!("epoch {epoch}: loss {train_loss:.3}");
///         }
///     }
/// }
///
/// Fit::new("gin").epochs(2).observer(Printer).run(&Dataset::read("builtin")?)?;
/// # Ok::<(), sshpool_fit::Error>(())
/// ```
pub trait Observer: Send + Sync {
    /// Something has happened.
    fn hear(&self, _event: &Event) {}

    /// Asked before each optimiser step. A fit that is stopped keeps its best epoch so far.
    fn should_stop(&self) -> bool {
        false
    }
}

/// News of a fit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something worth knowing, such as which features the model gets.
    Note(&'a str),
    /// Something that may not be what the user meant.
    Warning(&'a str),
    /// Some optimiser steps are done.
    #[non_exhaustive]
    Steps {
        /// The training graphs that this epoch has seen.
        done: usize,
        /// All training graphs.
        graphs: usize,
    },
    /// A model without epochs has come this far, in trees or in rounds.
    #[non_exhaustive]
    Rounds {
        /// Those that are finished.
        done: usize,
        /// All of them.
        all: usize,
    },
    /// The fit of an ensemble's member begins.
    #[non_exhaustive]
    Member {
        /// Its method.
        method: &'a str,
        /// Its number, from 1.
        member: usize,
        /// The number of members.
        members: usize,
    },
    /// The fit goes on from a checkpoint.
    #[non_exhaustive]
    Resumed {
        /// The last epoch that the checkpoint holds.
        epoch: usize,
    },
    /// An epoch has ended.
    #[non_exhaustive]
    Epoch {
        /// Its number, from 1.
        epoch: usize,
        /// The most epochs that there will be.
        epochs: usize,
        /// The mean loss on the training graphs.
        train_loss: f64,
        /// The scores on the validation graphs; a refit has none.
        valid: Option<&'a Scores>,
    },
}

impl<T: Observer + ?Sized> Observer for Arc<T> {
    fn hear(&self, event: &Event) {
        T::hear(self, event);
    }

    fn should_stop(&self) -> bool {
        T::should_stop(self)
    }
}

/// Stops the fits that it observes, from any thread. Its clones are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Asks them to stop.
    pub fn stop(&self) {
        self.0.store(true, Relaxed);
    }

    /// The switch itself, for work that watches a flag.
    pub fn flag(&self) -> &AtomicBool {
        &self.0
    }
}

impl Observer for Stop {
    fn should_stop(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// All the observers of one fit.
#[derive(Clone, Default)]
pub(crate) struct Audience(pub Vec<Arc<dyn Observer>>);

impl Observer for Audience {
    fn hear(&self, event: &Event) {
        self.0.iter().for_each(|observer| observer.hear(event));
    }

    fn should_stop(&self) -> bool {
        self.0.iter().any(|observer| observer.should_stop())
    }
}
