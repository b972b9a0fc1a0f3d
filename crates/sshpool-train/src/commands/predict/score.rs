//! The score of predictions on graphs that came with labels, in bounded memory.

use std::collections::BTreeSet;

use sshpool_fit::{Prediction, Scores};

use crate::commands::train::in_words;

/// AUC needs every probability; past this many only the accuracy is kept.
const MOST_KEPT: usize = 50_000;
const MOST_NAMED: usize = 50;

pub struct RunningScore<'a> {
    classes: &'a [String],
    /// The first distinct labels of the data.
    seen: BTreeSet<String>,
    has_unknown: bool,
    graphs: usize,
    correct: usize,
    kept: (Vec<usize>, Vec<Vec<f32>>),
}

impl<'a> RunningScore<'a> {
    pub fn new(classes: &'a [String]) -> Self {
        Self {
            classes,
            seen: BTreeSet::new(),
            has_unknown: false,
            graphs: 0,
            correct: 0,
            kept: Default::default(),
        }
    }

    pub fn add(&mut self, label: Option<&str>, prediction: Option<&Prediction>) {
        let Some((label, prediction)) = label.zip(prediction) else { return };
        let class = self.classes.iter().position(|class| class == label);
        if self.seen.len() < MOST_NAMED || (class.is_none() && !self.has_unknown) {
            self.seen.insert(label.into());
        }
        let Some(class) = class else { return self.has_unknown = true };
        self.graphs += 1;
        self.correct += usize::from(prediction.class() == class);
        if self.graphs <= MOST_KEPT {
            self.kept.0.push(class);
            self.kept.1.push(prediction.probabilities.clone());
        }
    }

    /// `None` if no graph had a label.
    pub fn in_words(&self) -> Option<String> {
        if self.has_unknown {
            let more = if self.classes.len() > MOST_NAMED { " and more" } else { "" };
            let ours = self.classes[..self.classes.len().min(MOST_NAMED)].join(", ") + more;
            let theirs = Vec::from_iter(self.seen.clone()).join(", ");
            return Some(format!(
                "warning: no score, as the model's classes are {ours}, and the data has {theirs}"
            ));
        }
        let score = match self.graphs {
            0 => return None,
            1..=MOST_KEPT => in_words(&Scores::new(self.classes.len(), &self.kept.0, &self.kept.1)),
            _ => format!("accuracy {:.1}%", 100.0 * self.correct as f64 / self.graphs as f64),
        };
        Some(format!("Score on {} labelled graphs: {score}", self.graphs))
    }
}
