//! The score of knowing nothing of a graph: always guessing the training graphs' mean or shares.

use std::collections::BTreeMap;

use super::ReportOptions;
use crate::Scores;
use crate::results::Data;

/// By repeat and fold.
pub(super) type Baseline = BTreeMap<(usize, usize), Scores>;

pub(super) fn of_each_fold(data: &Data, options: &ReportOptions) -> Baseline {
    let (record, mut baseline) = (&data.record, Baseline::new());
    for fold in &data.folds {
        let scored = if options.validation { &fold.split.valid } else { &fold.split.test };
        let (train, scored) = (record.targets_of(&fold.split.train), record.targets_of(scored));
        let mut scores = record.task_on(&fold.split.train).baseline(&train, &scored);
        scores.confusion.clear();
        baseline.insert((fold.repeat, fold.index), scores);
    }
    baseline
}
