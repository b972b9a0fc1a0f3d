//! The page of one training run.

use sshpool_data::{Reliability, Target, Task, TaskKind, Thresholds, figure};

use super::chart::{Chart, Point, Series};
use super::outcomes::{
    CALIBRATION, MOST_OUTPUTS, Outcomes, View, calibration_chart, outputs_to_show,
    predicted_against_true, ranking_charts, thinned,
};
use super::page::{Confusion, page};
use super::sections::{Section, score};
use super::{Table, metric_heading};
use crate::{Epoch, Metric, Result, Scores};

const MOST_MISTAKES: usize = 20;

/// What the page of one fit shows.
pub struct RunReport<'a> {
    /// Its heading.
    pub title: String,
    /// What the model predicts.
    pub task: &'a dyn Task,
    /// Rows of scores under their names.
    pub scores: Vec<(String, &'a Scores)>,
    /// A sentence or two about them.
    pub note: String,
    /// What was odd.
    pub warnings: Vec<String>,
    /// The learning curve.
    pub epochs: &'a [Epoch],
    /// `test`, or `validation` where there are no test graphs.
    pub part: &'a str,
    /// The id, target and prediction of each graph of that part.
    pub graphs: Vec<(&'a str, Target, &'a [f32])>,
    /// What turns those predictions into decisions.
    pub thresholds: &'a Thresholds,
    /// Levels of confidence, each with the share of those graphs that it covered.
    pub coverage: Vec<[f64; 2]>,
    /// Each member of an ensemble: its method, its weight, and its scores on those graphs.
    pub members: Vec<(&'a str, f32, &'a Scores)>,
    /// The command, the version and the like, under their names.
    pub origin: Vec<(&'a str, String)>,
}

impl RunReport<'_> {
    /// One self-contained HTML page, without scripts.
    pub fn html(&self) -> Result<String> {
        let mut warnings = Table::new(&["Warning"], [""; 0]);
        self.warnings.iter().for_each(|warning| warnings.row([warning], [""; 0]));
        let mut origin = Table::new(&["What", "Value"], [""; 0]);
        self.origin.iter().for_each(|(name, value)| origin.row([*name, value], [""; 0]));
        let sections = vec![
            self.headline(),
            Section::new("Warnings", "", warnings),
            self.members(),
            self.by_target(),
            self.learning_curves(),
            self.predictions(),
            self.calibration(),
            self.confusion(),
            self.worst_mistakes(),
            Section::new("What made it", "", origin),
        ];
        page(&self.title, sections)
    }

    fn headline(&self) -> Section {
        let metrics = Metric::of_task(self.task.kind());
        let mut table =
            Table::new(&["Graphs"], metrics.iter().map(|&metric| metric_heading(metric)));
        for (name, scores) in &self.scores {
            table.row([name], metrics.iter().map(|&metric| score(metric, scores.value(metric))));
        }
        Section::new("Scores", &self.note, table)
    }

    fn members(&self) -> Section {
        let metrics = Metric::of_task(self.task.kind());
        let headings = metrics.iter().map(|&metric| metric_heading(metric));
        let mut table = Table::new(&["Member"], ["Weight"].into_iter().chain(headings));
        for (method, weight, scores) in &self.members {
            let scores = metrics.iter().map(|&metric| score(metric, scores.value(metric)));
            table.row([method], [format!("{weight:.2}")].into_iter().chain(scores));
        }
        let note = format!(
            "Each on its own, on the {} graphs. The validation graphs set the weights.",
            self.part
        );
        Section::new("Members", &note, table)
    }

    fn calibration(&self) -> Section {
        let (outcomes, kind) = (self.outcomes(), self.task.kind());
        let mut table = Table::new(&["Confidence"], ["Covered (%)"]);
        for [level, covered] in &self.coverage {
            table.row([level.to_string()], [format!("{:.1}", 100.0 * covered)]);
        }
        let mut note = format!("On the {} graphs.", self.part);
        if !table.is_empty() {
            note += " The table says how often the truth lay in the interval or set of `predict --confidence`.";
        }
        if let Some(found) = Reliability::of(kind, &outcomes.targets, &outcomes.predictions) {
            note += &format!("{CALIBRATION} The mean gap is {:.3}.", found.error);
        }
        let view = View { name: String::new(), colour: 0, outcomes: &outcomes, outputs: 0..0 };
        Section {
            table,
            ..Section::of_charts(
                "Calibration and coverage",
                &note,
                [calibration_chart(kind, &[view])],
            )
        }
    }

    fn outcomes(&self) -> Outcomes {
        let all = self.graphs.iter().map(|(_, target, found)| (target.clone(), found.to_vec()));
        let (targets, predictions) = all.unzip();
        Outcomes { targets, predictions }
    }

    fn by_target(&self) -> Section {
        let Outcomes { targets, predictions } = self.outcomes();
        let each = self.task.scores(&targets, &predictions).targets;
        let metrics =
            || Metric::of_task(self.task.kind()).iter().filter(|&&metric| metric != Metric::Loss);
        let headings = metrics().map(|&metric| metric_heading(metric));
        let mut table = Table::new(&["Target"], ["Graphs"].into_iter().chain(headings));
        for target in each.iter().filter(|_| each.len() > 1) {
            let scores = metrics().map(|&metric| score(metric, target.value(metric)));
            table.row([&target.name], [target.graphs.to_string()].into_iter().chain(scores));
        }
        Section::new(
            "By target",
            &format!("On the {} graphs where it is measured.", self.part),
            table,
        )
    }

    fn learning_curves(&self) -> Section {
        let series = |name: &str, colour: usize, value: fn(&Epoch) -> f64| {
            let points =
                (1..).zip(self.epochs).map(|(at, epoch)| Point::at(f64::from(at), value(epoch)));
            Series {
                name: name.into(),
                colour,
                points: thinned(points.filter(|point| point.y.is_finite()).collect()),
            }
        };
        let chart = |name: &str, series| Chart {
            title: name.into(),
            series,
            ..Chart::new("Epoch", "", Vec::new())
        };
        let losses = vec![
            series("Training", 0, |epoch| epoch.train_loss),
            series("Validation", 1, |epoch| epoch.valid_loss),
        ];
        let accuracy = vec![series("Validation", 1, |epoch| 100.0 * epoch.valid_accuracy)];
        let note = "A validation loss that rises while the training loss falls means that the model is \
                    learning its training graphs by heart.";
        Section::of_charts(
            "Learning curves",
            note,
            [chart("Loss", losses), chart("Accuracy (%)", accuracy)],
        )
    }

    fn predictions(&self) -> Section {
        let (outcomes, names, kind) = (self.outcomes(), self.task.names(), self.task.kind());
        let view = |at: usize, name: &str| View {
            name: name.into(),
            colour: at,
            outcomes: &outcomes,
            outputs: at..at + 1,
        };
        let shown = outputs_to_show(kind, names.len()).take(MOST_OUTPUTS);
        let mut note = format!("On the {} graphs.", self.part);
        if names.len() > MOST_OUTPUTS {
            note += &format!(" These are the first {MOST_OUTPUTS} of {}.", names.len());
        }
        if kind == TaskKind::Regression {
            note += " A perfect prediction lies on the diagonal. A chart shows up to 500 graphs.";
            let charts = shown.map(|at| predicted_against_true(&names[at], &[view(at, "")]));
            return Section::of_charts("Predicted against true", &note, charts);
        }
        note +=
            " Each point of a curve is one threshold on the probability; higher curves are better.";
        let views: Vec<_> = shown.map(|at| view(at, &names[at])).collect();
        Section::of_charts("ROC and precision-recall curves", &note, ranking_charts(&views))
    }

    fn confusion(&self) -> Section {
        let mut confusions = Vec::new();
        match self.task.kind() {
            TaskKind::Multiclass => confusions.extend(Confusion::new("", self.task.names())),
            TaskKind::Multilabel => {
                let names = self.task.names().iter().take(MOST_OUTPUTS);
                confusions.extend(
                    names.filter_map(|name| Confusion::new(name, &["0".into(), "1".into()])),
                );
            }
            TaskKind::Regression => {}
        }
        for (_, target, found) in &self.graphs {
            for (at, confusion) in confusions.iter_mut().enumerate() {
                match target {
                    Target::Class(class) => {
                        confusion.counts[*class][self.thresholds.class(found)] += 1
                    }
                    Target::Values(values) if !values[at].is_nan() => {
                        confusion.counts[values[at] as usize]
                            [usize::from(self.thresholds.is_one(at, found))] += 1;
                    }
                    _ => {}
                }
            }
        }
        let note = format!(
            "On the {} graphs. A row is a true class, and a column the predicted one.",
            self.part
        );
        Section { confusions, ..Section::of_charts("Confusion matrix", &note, []) }
    }

    fn worst_mistakes(&self) -> Section {
        let mut mistakes: Vec<_> =
            self.graphs.iter().filter_map(|graph| self.mistake(graph)).collect();
        mistakes.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (header, order) = match self.task.kind() {
            TaskKind::Multiclass => {
                (["True", "Predicted", "Probability of the true class"], "surest")
            }
            TaskKind::Multilabel => (["Target", "True", "Probability of a 1"], "surest"),
            TaskKind::Regression => (["Target", "True", "Predicted"], "largest"),
        };
        let mut table = Table::new(&["Graph", header[0]], &header[1..]);
        for (_, [id, first, second, third]) in mistakes.into_iter().take(MOST_MISTAKES) {
            table.row([id, first], [second, third]);
        }
        let note = format!(
            "Among the {} graphs, the {order} first. Check their targets: some may be wrong.",
            self.part
        );
        Section::new("Worst mistakes", &note, table)
    }

    /// How bad a graph's worst prediction is, and its row; `None` if its classes are all right.
    fn mistake(&self, (id, target, found): &(&str, Target, &[f32])) -> Option<(f64, [String; 4])> {
        let names = self.task.names();
        let values = match target {
            Target::Values(values) => values,
            &Target::Class(class) => {
                let (chosen, share) = (self.thresholds.class(found), f64::from(found[class]));
                let row =
                    [id.to_string(), names[class].clone(), names[chosen].clone(), figure(share)];
                return (chosen != class).then_some((-share, row));
            }
            _ => return None,
        };
        // In the units that the loss sees, so that targets of any size compare.
        let wanted = self.task.loss_row(target, 1.0, 0.0);
        let guessed = Target::Values(found.iter().map(|&value| value.into()).collect());
        let guessed = self.task.loss_row(&guessed, 1.0, 0.0);
        let measured = (0..names.len()).filter(|&at| !values[at].is_nan());
        let errors = measured.map(|at| (f64::from((wanted[at] - guessed[at]).abs()), at));
        let (error, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let row = [
            id.to_string(),
            names[at].clone(),
            (values[at] as f32).to_string(),
            figure(found[at].into()),
        ];
        (self.task.kind() == TaskKind::Regression || error > 0.5).then_some((error, row))
    }
}
