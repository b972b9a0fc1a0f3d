//! All that a fit needs to go on from the end of an epoch, to and from a checkpoint's parts.

use std::error::Error;
use std::sync::mpsc;

use burn::module::Module;
use burn::tensor::Bytes;
use burn::train::checkpoint::{
    AsyncCheckpointer, Checkpoint, Checkpointer, CheckpointerError, KeepLastNCheckpoints,
};
use burn::train::metric::store::EventStoreClient;
use burn::train::{Learner, LearningCheckpointer};
use serde::{Deserialize, Serialize};
use sshpool_data::Epoch;

use super::checkpoint::Parts;
use super::choice::Choice;
use super::loader::SharedRandom;
use super::step::Trainee;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// What has happened in the epochs that are complete.
#[derive(Serialize, Deserialize)]
pub struct History {
    pub passes: Vec<TrainingPass>,
    /// Empty in a refit, which has no validation graphs.
    pub epochs: Vec<Epoch>,
    pub choice: Choice,
    /// No more epochs are to come.
    pub is_over: bool,
}

/// One pass over the training graphs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TrainingPass {
    pub accuracy: f64,
    /// Where it left the fit's generator.
    pub random: u64,
}

/// The weights at the end of an epoch. It shares its tensors with the fit, and so costs little.
pub struct Snapshot {
    /// For its optimiser and schedule. Its model's running statistics move on with the fit's.
    pub learner: Learner<Trainee>,
    /// Outside autodiff, with running statistics of their own.
    pub latest: Trainee,
    pub best: Trainee,
}

impl Snapshot {
    pub fn to_parts(&self, history: &History, store: &EventStoreClient) -> Outcome<Parts> {
        // A learner gives its records only to a checkpointer.
        let ((to_model, _model), (to_optimiser, optimiser), (to_schedule, schedule)) =
            (handover(), handover(), handover());
        let only_the_last = Box::new(KeepLastNCheckpoints::new(1));
        LearningCheckpointer::new(to_model, to_optimiser, to_schedule, only_the_last).checkpoint(
            &self.learner,
            1,
            store,
        );
        let parts = [
            ("history", serde_json::to_vec(history)?),
            ("latest", bytes_of(self.latest.clone().train().into_record())?),
            ("best", bytes_of(self.best.clone().into_record())?),
            ("optimiser", bytes_of(optimiser.recv()?)?),
            ("schedule", bytes_of(schedule.recv()?)?),
        ];
        Ok(parts.map(|(name, bytes)| (name.to_owned(), bytes)).into())
    }

    /// Brings a learner and a generator that have not yet trained to where the checkpoint was made.
    pub fn restore(
        mut parts: Parts,
        mut learner: Learner<Trainee>,
        random: &SharedRandom,
    ) -> Outcome<(Self, History)> {
        let mut take = |name: &str| parts.remove(name).ok_or(format!("it lacks the {name}"));
        let history: History = serde_json::from_slice(&take("history")?)?;
        // A network may keep state outside its record, as SUGAR does its agent. Starting each epoch
        // again, with what it got then, rebuilds that.
        let mut last_accuracy = None;
        for pass in &history.passes {
            learner.model().network.start_epoch(last_accuracy, &mut random.lock());
            random.lock().set_word_pos(pass.random.into());
            last_accuracy = Some(pass.accuracy);
        }
        learner.load_model(record_in(take("latest")?)?);
        learner.load_optim(record_in(take("optimiser")?)?);
        learner.load_scheduler(record_in(take("schedule")?)?);
        let latest = learner.model().valid();
        // A clone would share its running statistics with `latest`, and overwrite them.
        let best = latest.valid().load_record(record_in(take("best")?)?);
        Ok((Self { learner, latest, best }, history))
    }
}

fn bytes_of(record: impl Checkpoint) -> Outcome<Vec<u8>> {
    Ok(record.checkpoint_into_bytes()?.to_vec())
}

fn record_in<R: Checkpoint>(bytes: Vec<u8>) -> Outcome<R> {
    Ok(R::checkpoint_from_bytes(Bytes::from_bytes_vec(bytes))?)
}

/// A checkpointer that passes its record on, and where that arrives.
fn handover<R: Checkpoint>() -> (AsyncCheckpointer<R>, mpsc::Receiver<R>) {
    let (sender, receiver) = mpsc::channel();
    (AsyncCheckpointer::new(Handover(sender)), receiver)
}

struct Handover<R>(mpsc::Sender<R>);

impl<R: Checkpoint> Checkpointer<R> for Handover<R> {
    fn save(&self, _: usize, record: R) -> Result<(), CheckpointerError> {
        self.0.send(record).map_err(|cause| CheckpointerError::Unknown(cause.to_string()))
    }

    fn delete(&self, _: usize) -> Result<(), CheckpointerError> {
        Ok(())
    }

    fn restore(&self, _: usize) -> Result<R, CheckpointerError> {
        Err(CheckpointerError::Unknown("a handover keeps no record".into()))
    }
}
