//! What the plots and confusion matrices show.

use serde::Serialize;

use super::chart::{Chart, Point, Series};
use super::summary::means_by_place;
use super::table::one_line;
use super::{CellResult, Report, by_setting, scale};
use crate::keys::show;
use crate::record::FitBody;
use crate::results::{Cell, Source};
use crate::{Result, most_probable};

/// Longer curves are thinned to about this many points.
const MOST_POINTS: usize = 200;
/// Nobody can read a larger confusion matrix.
const MOST_CLASSES: usize = 100;

/// A measure with a value at each level of the hierarchy.
pub(super) struct LevelPlot {
    pub key: &'static str,
    pub title: &'static str,
    pub note: &'static str,
    pub first_level: usize,
    pub decimals: usize,
    pub values: fn(&CellResult) -> &[f64],
}

pub(super) const BY_LEVEL: [LevelPlot; 2] = [
    LevelPlot {
        key: "live-clusters",
        title: "Live clusters",
        note: "The mean number of a graph's clusters that hold a node.",
        first_level: 1,
        decimals: 1,
        values: |cell| &cell.live_clusters,
    },
    LevelPlot {
        key: "similarity",
        title: "Similarity",
        note: "The mean cosine similarity of a graph's node features. Level 0 is before pooling.",
        first_level: 0,
        decimals: 3,
        values: |cell| &cell.similarity,
    },
];

/// A data set's learning curves and confusion matrices.
#[derive(Serialize)]
pub(super) struct Closeup {
    dataset: String,
    classes: Vec<String>,
    curves: Vec<Chart>,
    confusions: Vec<Confusion>,
}

#[derive(Serialize)]
struct Confusion {
    model: String,
    counts: Vec<Vec<usize>>,
}

impl Report {
    /// A chart for each data set with something to draw.
    fn charts(&self, template: &Chart, points: impl Fn(&CellResult) -> Vec<Point>) -> Vec<Chart> {
        let chart = |cells: &[CellResult]| Chart {
            title: cells[0].dataset.clone(),
            series: cells.iter().map(|cell| self.series(cell, points(cell))).collect(),
            ..template.clone()
        };
        self.results
            .chunk_by(|a, b| a.dataset == b.dataset)
            .map(chart)
            .filter(Chart::has_points)
            .collect()
    }

    /// A model has the same colour in every chart.
    fn series(&self, cell: &CellResult, points: Vec<Point>) -> Series {
        let colour = self.study.models.iter().position(|model| *model == cell.model).unwrap_or(0);
        Series { name: cell.label(), colour, points }
    }

    /// The values stand at equal steps, so that lists and words can be plotted like numbers.
    pub(super) fn setting_charts(&self, key: &str) -> Vec<Chart> {
        let scores: Vec<_> = self.by_setting.iter().filter(|point| point.key == key).collect();
        let values = by_setting::in_order(scores.iter().map(|point| &point.value));
        let template =
            Chart::new(key, &self.score_name(), values.iter().map(|value| show(value)).collect());
        let mut charts = self.charts(&template, |cell| {
            let point = |(x, &value)| {
                let own = |point: &&&by_setting::SettingScore| {
                    (&point.dataset, &point.model, &point.value)
                        == (&cell.dataset, &cell.model, value)
                };
                let score = scores.iter().find(own)?.score;
                Some(Point {
                    x,
                    y: score.mean? * scale(cell.metric),
                    error: score.std_error.unwrap_or(0.0) * scale(cell.metric),
                })
            };
            values.iter().enumerate().filter_map(point).collect()
        });
        charts.iter_mut().for_each(|chart| chart.title = self.dataset_name(&chart.title));
        charts
    }

    pub(super) fn level_charts(&self, plot: &LevelPlot) -> Vec<Chart> {
        let depth = self.results.iter().map(|cell| (plot.values)(cell).len()).max().unwrap_or(0);
        let levels = (0..depth).map(|place| (plot.first_level + place).to_string()).collect();
        self.charts(&Chart::new("Level", plot.title, levels), |cell| {
            (plot.values)(cell)
                .iter()
                .enumerate()
                .map(|(x, &y)| Point { x, y, error: 0.0 })
                .collect()
        })
    }

    /// Reads the chosen fits in full, one cell at a time.
    pub(super) fn closeups(&self) -> Result<Vec<Closeup>> {
        type Curve = fn(&FitBody) -> &[f32];
        let measures: [(&str, Curve, f64); 3] = [
            ("Training loss", |body| &body.train_loss, 1.0),
            ("Validation loss", |body| &body.valid_loss, 1.0),
            ("Validation accuracy (%)", |body| &body.valid_accuracy, 100.0),
        ];
        let mut closeups = Vec::new();
        for data in self.study.datasets.iter().map(|data| &data.record) {
            let mut curves = measures.map(|(name, ..)| Chart {
                title: data.name.clone(),
                ..Chart::new("Epoch", name, Vec::new())
            });
            let mut confusions = Vec::new();
            let cells = self.results.iter().zip(&self.study.cells);
            for (result, cell) in
                cells.filter(|(result, _)| result.dataset == data.name && result.fits > 0)
            {
                let bodies = cell.finished.iter().filter_map(|outer| outer.body(data).transpose());
                let bodies: Vec<FitBody> = bodies.collect::<Result<_>>()?;
                for (chart, (_, curve, scale)) in curves.iter_mut().zip(measures) {
                    let rows: Vec<&[f32]> = bodies.iter().map(curve).collect();
                    chart.series.push(self.series(result, mean_curve(&rows, scale)));
                }
                if !self.options.validation && (1..=MOST_CLASSES).contains(&data.classes.len()) {
                    confusions.push(Confusion {
                        model: one_line(&result.label()),
                        counts: confusion(cell, &bodies),
                    });
                }
            }
            let curves = curves.into_iter().filter(Chart::has_points).collect();
            closeups.push(Closeup {
                dataset: one_line(&data.name),
                classes: data.classes.clone(),
                curves,
                confusions,
            });
        }
        Ok(closeups)
    }
}

/// It ends where most fits have stopped, since a mean of the last few would mislead.
fn mean_curve(curves: &[&[f32]], scale: f64) -> Vec<Point> {
    let mut lengths: Vec<usize> = curves.iter().map(|curve| curve.len()).collect();
    lengths.sort_unstable();
    let length = lengths.get(lengths.len() / 2).copied().unwrap_or(0);
    let means = means_by_place(curves).into_iter().enumerate().take(length);
    let thinned = means.step_by(length.div_ceil(MOST_POINTS).max(1));
    thinned.map(|(epoch, y)| Point { x: epoch + 1, y: y * scale, error: 0.0 }).collect()
}

/// Summed over all outer folds.
fn confusion(cell: &Cell, bodies: &[FitBody]) -> Vec<Vec<usize>> {
    let data = &cell.data.record;
    let mut counts = vec![vec![0; data.classes.len()]; data.classes.len()];
    for (index, outer) in cell.finished.iter().enumerate() {
        let predictions = match &outer.source {
            Source::External(predictions) => predictions.clone(),
            Source::File(_) => {
                bodies[index].test_probabilities.iter().map(|row| most_probable(row)).collect()
            }
        };
        for (label, prediction) in
            data.labels_of(&outer.fold.split.test).into_iter().zip(predictions)
        {
            counts[label][prediction] += 1;
        }
    }
    counts
}
