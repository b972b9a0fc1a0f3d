//! Split conformal prediction (Papadopoulos, Proedrou, Vovk and Gammerman 2002).
//!
//! A new graph's error is as likely to take any rank among those of n graphs like it. So it is at
//! most the ⌈(n + 1) · level⌉-th smallest of them, with a probability of `level` at least.

use super::pairs_of;
use crate::{Target, Task, TaskKind, Thresholds};

/// A model's errors on graphs that its weights never saw.
#[derive(Clone, Debug, PartialEq)]
pub struct Conformal {
    task: TaskKind,
    /// Ascending. Classes have one list, of 1 − the true class's probability. Each target has its
    /// own, of the distances between prediction and truth.
    errors: Vec<Vec<f32>>,
}

/// Where the truth about one graph lies, at some level of confidence.
#[derive(Clone, Debug, PartialEq)]
pub enum Region {
    /// These classes, ascending. The predicted one is always among them.
    Classes(Vec<usize>),
    /// For each target, whether it may be 0 and whether it may be 1.
    Labels(Vec<[bool; 2]>),
    /// For each target, its least and its greatest value.
    Intervals(Vec<[f32; 2]>),
}

impl Conformal {
    /// From a prediction for each target.
    pub fn fit(task: &dyn Task, targets: &[Target], predictions: &[Vec<f32>]) -> Self {
        let errors_of = |output: usize| {
            let pairs = pairs_of(output, targets, predictions).into_iter();
            let counts =
                |&(truth, _): &(f64, f32)| task.kind() != TaskKind::Multiclass || truth == 1.0;
            let distance = |(truth, found): (f64, f32)| (truth as f32 - found).abs().min(f32::MAX);
            Vec::from_iter(pairs.filter(counts).map(distance))
        };
        let mut errors: Vec<_> = (0..task.outputs()).map(errors_of).collect();
        if task.kind() == TaskKind::Multiclass {
            errors = vec![errors.concat()];
        }
        errors.iter_mut().for_each(|list| list.sort_by(f32::total_cmp));
        Self { task: task.kind(), errors }
    }

    /// From what [`Self::errors`] gave; `None` unless that suits the task.
    pub fn from_errors(task: &dyn Task, errors: Vec<Vec<f32>>) -> Option<Self> {
        let lists = if task.kind() == TaskKind::Multiclass { 1 } else { task.outputs() };
        let is_sound = errors.len() == lists && errors.iter().all(|list| list.is_sorted());
        is_sound.then(|| Self { task: task.kind(), errors })
    }

    /// The ascending errors of the classes, or of each target.
    pub fn errors(&self) -> &[Vec<f32>] {
        &self.errors
    }

    /// The fewest graphs that any target has here.
    pub fn graphs(&self) -> usize {
        self.errors.iter().map(Vec::len).min().unwrap_or(0)
    }

    /// With fewer graphs than this, a region of this level rules nothing out.
    pub fn graphs_needed(level: f64) -> usize {
        (level / (1.0 - level) - 1e-9).ceil().max(1.0) as usize
    }

    /// The region around one prediction, which holds what `thresholds` decide. `level` lies between 0
    /// and 1.
    pub fn region(&self, prediction: &[f32], thresholds: &Thresholds, level: f64) -> Region {
        let bound = |errors: &Vec<f32>| {
            // 0.9 · 10 must not round up to 10.
            let rank = ((errors.len() + 1) as f64 * level - 1e-9).ceil().max(1.0) as usize;
            errors.get(rank - 1).copied().unwrap_or(f32::INFINITY)
        };
        let each = prediction.iter().copied().zip(self.errors.iter().map(bound));
        match self.task {
            TaskKind::Multiclass => {
                let (bound, decided) = (bound(&self.errors[0]), thresholds.class(prediction));
                let is_in = |&class: &usize| class == decided || 1.0 - prediction[class] <= bound;
                Region::Classes((0..prediction.len()).filter(is_in).collect())
            }
            TaskKind::Multilabel => {
                let may_be = |(target, (p, bound)): (usize, (f32, f32))| {
                    let is_one = thresholds.is_one(target, prediction);
                    [!is_one || p <= bound, is_one || 1.0 - p <= bound]
                };
                Region::Labels(each.enumerate().map(may_be).collect())
            }
            TaskKind::Regression => Region::Intervals(
                each.map(|(value, bound)| [value - bound, value + bound]).collect(),
            ),
        }
    }

    /// The share of these targets that lie in the regions of their predictions; NaN of none.
    pub fn coverage(
        &self,
        targets: &[Target],
        predictions: &[Vec<f32>],
        thresholds: &Thresholds,
        level: f64,
    ) -> f64 {
        let all = targets.iter().zip(predictions);
        let hits = all.flat_map(|(target, row)| self.region(row, thresholds, level).hits(target));
        crate::summary::mean(hits.map(f64::from))
    }
}

impl Region {
    /// Whether it holds the class, or each target that is measured.
    pub fn hits(&self, target: &Target) -> Vec<bool> {
        let measured = |count| (0..count).filter(|&at| !target.value_of(at).is_nan());
        match self {
            Self::Classes(classes) => vec![classes.iter().any(|&at| target.value_of(at) == 1.0)],
            Self::Labels(may_be) => measured(may_be.len())
                .map(|at| may_be[at][usize::from(target.value_of(at) == 1.0)])
                .collect(),
            Self::Intervals(ends) => {
                let holds =
                    |at: usize| (ends[at][0]..=ends[at][1]).contains(&(target.value_of(at) as f32));
                measured(ends.len()).map(holds).collect()
            }
        }
    }
}
