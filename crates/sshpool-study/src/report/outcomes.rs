//! Predictions against their targets: ROC and precision-recall curves, or predicted against true.

use sshpool_data::{Reliability, Target, TaskKind};

use super::chart::{Chart, Point, Series, Style};

/// A curve or a cloud is thinned to about this many points.
const MOST_POINTS: usize = 500;
/// One chart shows this many classes or targets, and regression has this many charts.
pub(super) const MOST_OUTPUTS: usize = 12;

/// How to read a [`calibration_chart`], as the end of a note.
pub(super) const CALIBRATION: &str = " Under calibration, each point stands for graphs that got about the \
    same probability. It lies on the diagonal if things happen as often as the model says.";

/// The targets of some graphs, and a model's predictions for them.
#[derive(Default)]
pub(super) struct Outcomes {
    pub targets: Vec<Target>,
    pub predictions: Vec<Vec<f32>>,
}

/// Outcomes as one series of a chart: of one output, or of several pooled.
pub(super) struct View<'a> {
    pub name: String,
    pub colour: usize,
    pub outcomes: &'a Outcomes,
    pub outputs: std::ops::Range<usize>,
}

impl View<'_> {
    /// Each true value with its prediction. A class is 1 for its own output, and 0 for the others.
    fn pairs(&self) -> Vec<(f64, f64)> {
        let mut pairs = Vec::new();
        for (target, prediction) in self.outcomes.targets.iter().zip(&self.outcomes.predictions) {
            pairs.extend(
                self.outputs.clone().map(|at| (target.value_of(at), f64::from(prediction[at]))),
            );
        }
        pairs.retain(|(truth, _)| !truth.is_nan());
        pairs
    }

    fn series(&self, points: Vec<Point>) -> Series {
        Series { name: self.name.clone(), colour: self.colour, points: thinned(points) }
    }

    /// At each threshold from the top, how many positives and how many negatives pass it.
    fn passing(&self) -> Vec<(f64, f64)> {
        let mut pairs = self.pairs();
        pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (mut positives, mut negatives, mut counts) = (0.0, 0.0, Vec::new());
        for tied in pairs.chunk_by(|a, b| a.1 == b.1) {
            let hits: f64 = tied.iter().map(|(truth, _)| truth).sum();
            (positives, negatives) = (positives + hits, negatives + tied.len() as f64 - hits);
            counts.push((positives, negatives));
        }
        if positives * negatives > 0.0 { counts } else { Vec::new() }
    }

    fn roc(&self) -> Series {
        let counts = self.passing();
        let Some(&(positives, negatives)) = counts.last() else { return self.series(Vec::new()) };
        let rates =
            counts.iter().map(|(hits, misses)| Point::at(misses / negatives, hits / positives));
        self.series([Point::at(0.0, 0.0)].into_iter().chain(rates).collect())
    }

    /// In steps, so that the area beneath is the average precision.
    fn precision_and_recall(&self) -> Series {
        let counts = self.passing();
        let positives = counts.last().map_or(0.0, |&(positives, _)| positives);
        let (mut points, mut before) = (Vec::new(), 0.0);
        for (hits, misses) in counts {
            let (recall, precision) = (hits / positives, hits / (hits + misses));
            if recall > before {
                points.extend([Point::at(before, precision), Point::at(recall, precision)]);
            }
            before = recall;
        }
        self.series(points)
    }
}

/// The outputs that have curves of their own. Of two classes, the second stands for both.
pub(super) fn outputs_to_show(task: TaskKind, count: usize) -> std::ops::Range<usize> {
    if (task, count) == (TaskKind::Multiclass, 2) { 1..2 } else { 0..count }
}

pub(super) fn ranking_charts(views: &[View]) -> [Chart; 2] {
    let chart = |title: &str, [x, y]: [&str; 2], series: Vec<Series>| Chart {
        title: title.into(),
        style: Style::Shares,
        series,
        ..Chart::new(x, y, Vec::new())
    };
    [
        chart(
            "ROC",
            ["False positive rate", "True positive rate"],
            views.iter().map(View::roc).collect(),
        ),
        chart(
            "Precision and recall",
            ["Recall", "Precision"],
            views.iter().map(View::precision_and_recall).collect(),
        ),
    ]
}

pub(super) fn calibration_chart(task: TaskKind, views: &[View]) -> Chart {
    let series = |view: &View| {
        let found = Reliability::of(task, &view.outcomes.targets, &view.outcomes.predictions);
        let bins = found.map(|found| found.bins).unwrap_or_default();
        view.series(bins.into_iter().map(|[said, happened]| Point::at(said, happened)).collect())
    };
    Chart {
        title: "Calibration".into(),
        style: Style::Pairs,
        series: views.iter().map(series).collect(),
        ..Chart::new("Probability", "Share that came true", Vec::new())
    }
}

pub(super) fn predicted_against_true(title: &str, views: &[View]) -> Chart {
    let cloud =
        |view: &View| view.series(view.pairs().into_iter().map(|(x, y)| Point::at(x, y)).collect());
    Chart {
        title: title.into(),
        style: Style::Pairs,
        series: views.iter().map(cloud).collect(),
        ..Chart::new("True", "Predicted", Vec::new())
    }
}

/// The first point and the last stay.
pub(super) fn thinned(points: Vec<Point>) -> Vec<Point> {
    let (step, count) = (points.len().div_ceil(MOST_POINTS), points.len());
    let kept = points.into_iter().enumerate().filter(|(at, _)| at % step == 0 || at + 1 == count);
    kept.map(|(_, point)| point).collect()
}

#[test]
fn the_areas_beneath_the_curves_are_the_scores() {
    let classes = [0, 1, 1, 0, 1, 0, 0];
    let predictions: Vec<_> = [0.1, 0.9, 0.4, 0.4, 0.3, 0.8, 0.2].map(|p| vec![1.0 - p, p]).into();
    let scores = sshpool_data::Scores::new(2, &classes, &predictions);
    let outcomes = Outcomes { targets: classes.map(Target::Class).into(), predictions };
    let view = View { name: String::new(), colour: 0, outcomes: &outcomes, outputs: 1..2 };
    let area = |Series { points, .. }: Series| -> f64 {
        points.windows(2).map(|ends| (ends[1].x - ends[0].x) * (ends[0].y + ends[1].y) / 2.0).sum()
    };
    assert!((area(view.roc()) - scores.auc.unwrap()).abs() < 1e-12);
    assert!((area(view.precision_and_recall()) - scores.ap.unwrap()).abs() < 1e-12);
}
