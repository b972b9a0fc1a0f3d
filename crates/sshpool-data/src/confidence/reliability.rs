//! Whether things happen as often as a model says.

use super::pairs_of;
use crate::summary::mean;
use crate::{Target, TaskKind, most_probable};

const MOST_BINS: usize = 10;
const LEAST_IN_A_BIN: usize = 20;

/// Probabilities in bins of equal size, beside what came true.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reliability {
    /// For each bin, the mean probability and the share of its events that happened.
    pub bins: Vec<[f64; 2]>,
    /// The calibration error: the mean gap between those two.
    pub error: f64,
}

impl Reliability {
    /// The event is the second of two classes, the likeliest of more, or a 1 of any target.
    /// `None` for regression, and without graphs.
    pub fn of(task: TaskKind, targets: &[Target], predictions: &[Vec<f32>]) -> Option<Self> {
        let outputs = predictions.first()?.len();
        let mut events: Vec<(f64, f32)> = match task {
            TaskKind::Regression => return None,
            TaskKind::Multilabel => {
                (0..outputs).flat_map(|at| pairs_of(at, targets, predictions)).collect()
            }
            TaskKind::Multiclass if outputs == 2 => pairs_of(1, targets, predictions),
            TaskKind::Multiclass => {
                let likeliest = |(target, row): (&Target, &Vec<f32>)| {
                    let class = most_probable(row);
                    (target.value_of(class), row[class])
                };
                targets.iter().zip(predictions).map(likeliest).collect()
            }
        };
        events.sort_by(|a, b| a.1.total_cmp(&b.1));
        let count = (events.len() / LEAST_IN_A_BIN).clamp(2, MOST_BINS).min(events.len());
        let (mut bins, mut error, mut start) = (Vec::new(), 0.0, 0);
        for bin in 1..=count {
            // Equal probabilities stay together, or the order of the graphs would decide the bins.
            let last = events[bin * events.len() / count - 1].1;
            let end = events.partition_point(|event| event.1 <= last);
            let members = &events[std::mem::replace(&mut start, end)..end];
            if !members.is_empty() {
                let said = mean(members.iter().map(|event| f64::from(event.1)));
                let happened = mean(members.iter().map(|event| event.0));
                error += (said - happened).abs() * members.len() as f64 / events.len() as f64;
                bins.push([said, happened]);
            }
        }
        (!bins.is_empty()).then_some(Self { bins, error })
    }
}
