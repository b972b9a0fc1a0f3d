//! The members of an ensemble in turn, under one checkpoint and one time budget.

use std::time::Instant;

use burn::module::Module;
use serde::{Deserialize, Serialize};
use sshpool_nn::{Lesson, Model, Turn, tensors_from_bytes, tensors_to_bytes};

use super::checkpoint::{CheckpointFile, MEMBER, Parts};
use super::strategy::Course;
use super::trainer::Trainer;
use crate::{Error, Event, MemberReport, Observer, Result};

/// The members so far.
#[derive(Default)]
pub struct Roll<'a> {
    /// Those that are kept.
    pub finished: Vec<Finished>,
    /// Why others are not.
    pub warnings: Vec<String>,
    /// In a refit, the members of the model before.
    pub chosen: &'a [MemberReport],
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub method: String,
    pub course: Course,
    pub seconds: f64,
}

impl Trainer<'_> {
    /// Returns whether the member is kept.
    pub(super) fn take_turn(
        &mut self,
        turn: Turn,
        model: &mut Model,
        lesson: Lesson,
    ) -> Result<bool> {
        let Turn { method, position, count, .. } = turn;
        let name = format!("member {} of {count}, {method},", position + 1);
        if self.course.interrupted {
            return Ok(false);
        }
        if let Some(finished) = self.restore(position, model)? {
            self.audience.hear(&Event::Note(&format!("resuming: {name} is finished")));
            return Ok(self.keep(finished));
        }
        let late = format!("{name} is left out, as the time budget is spent");
        if self.is_late() && !self.roll.finished.is_empty() {
            self.roll.warnings.push(late);
            return Ok(false);
        }
        self.audience.hear(&Event::Member { method, member: position + 1, members: count });
        let began = Instant::now();
        let mut own = self.for_member(turn, began);
        let outcome = model.predictor_mut().fit(lesson, &mut own).map_err(Error::from);
        let seconds = began.elapsed().as_secs_f64();
        let finished = Finished { method: method.into(), course: own.course, seconds };
        // Fits of one method weigh the same, so a half-trained one would spoil a finished one.
        let has_elder = self.roll.finished.iter().any(|elder| elder.method == method);
        match outcome {
            Err(Error::Stopped) => self.course.interrupted = true,
            Err(cause) if turn.is_spare => {
                self.roll.warnings.push(format!("{name} is left out: {cause}"))
            }
            Err(cause) => return Err(cause),
            // A network that is stopped keeps its best epoch, and has its own checkpoint.
            Ok(()) if finished.course.interrupted => {
                self.course.interrupted = true;
                return Ok(!has_elder && finished.course.best_epoch > 0 && self.keep(finished));
            }
            Ok(()) if finished.course.is_cut_short && has_elder => self.roll.warnings.push(late),
            Ok(()) => {
                self.save(turn, model, &finished);
                return Ok(self.keep(finished));
            }
        }
        Ok(false)
    }

    fn for_member(&self, turn: Turn, now: Instant) -> Self {
        let share = |deadline: Instant| {
            now + deadline.saturating_duration_since(now).mul_f64(turn.share_of_time)
        };
        let checkpoint = self.checkpoint.clone().map(|mut file| {
            file.keeps_the_end = false;
            file
        });
        Self {
            task: self.task.clone(),
            // One member's best test epoch says nothing about the whole.
            watch_test: false,
            stop_after: self.roll.chosen.get(turn.position).map(|member| member.best_epoch),
            checkpoint,
            deadline: self.deadline.map(share),
            roll: Roll::default(),
            course: Course::default(),
            ..*self
        }
    }

    /// The ensemble's own curve is that of its first network.
    fn keep(&mut self, finished: Finished) -> bool {
        if self.course.best_epoch == 0 {
            self.course.best_epoch = finished.course.best_epoch;
            self.course.epochs.clone_from(&finished.course.epochs);
        }
        self.course.is_cut_short |= finished.course.is_cut_short;
        self.roll.finished.push(finished);
        true
    }

    fn restore(&self, position: usize, model: &mut Model) -> Result<Option<Finished>> {
        let Some(file @ CheckpointFile { members: Some(parts), .. }) = &self.checkpoint else {
            return Ok(None);
        };
        let [Some(course), Some(tensors)] = part_names(position).map(|name| parts.get(&name))
        else {
            return Ok(None);
        };
        let loaded = tensors_from_bytes(tensors)
            .and_then(|tensors| model.predictor_mut().load_tensors(tensors));
        loaded.map_err(|cause| file.fault(cause))?;
        // As training would have left it. Under autodiff its last digits differ.
        if let Model::Network(network) = model {
            *network = network.valid();
        }
        serde_json::from_slice(course).map_err(|cause| file.fault(cause))
    }

    /// This also drops the state of the member's own epochs from the file.
    fn save(&mut self, turn: Turn, model: &Model, finished: &Finished) {
        let is_last = turn.position + 1 == turn.count;
        let Some(file) = self.checkpoint.as_mut().filter(|file| !is_last || file.keeps_the_end)
        else {
            return;
        };
        let course = serde_json::to_vec(finished).expect("numbers serialise");
        let saved = tensors_to_bytes(&model.predictor().to_tensors())
            .map_err(Error::from)
            .and_then(|tensors| {
                file.members
                    .get_or_insert_default()
                    .extend(part_names(turn.position).into_iter().zip([course, tensors]));
                file.write(Parts::new())
            });
        if let Err(cause) = saved {
            self.audience.hear(&Event::Warning(&format!("no checkpoint: {cause}")));
            // What the file holds of this member's epochs must not pass for the next one's.
            self.checkpoint = None;
        }
    }
}

fn part_names(position: usize) -> [String; 2] {
    ["course", "tensors"].map(|part| format!("{MEMBER}{position} {part}"))
}
