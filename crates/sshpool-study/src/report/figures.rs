//! The plots of scores, and of the levels of the hierarchy.

use super::chart::{Chart, Point, Series, Style};
use super::{CellResult, Report, by_setting, scale};
use crate::keys::show;
use crate::results::Cell;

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
    pub(super) fn series(&self, cell: &CellResult, points: Vec<Point>) -> Series {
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
            let point = |(x, &value): (usize, _)| {
                let own = |point: &&&by_setting::SettingScore| {
                    (&point.dataset, &point.model, &point.value)
                        == (&cell.dataset, &cell.model, value)
                };
                let score = scores.iter().find(own)?.score;
                Some(Point {
                    x: x as f64,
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
            (plot.values)(cell).iter().enumerate().map(|(x, &y)| Point::at(x as f64, y)).collect()
        })
    }

    /// Each model's score in every fold, beside its mean and standard error.
    pub(super) fn spread_charts(&self) -> Vec<Chart> {
        let cells: Vec<_> = self.results.iter().zip(&self.study.cells).collect();
        let chart = |cells: &[(&CellResult, &Cell)]| {
            let series = |(place, &(result, cell)): (usize, &(&CellResult, &Cell))| {
                let (x, unit) = (place as f64, scale(result.metric));
                let scores = cell
                    .finished
                    .iter()
                    .filter_map(|outer| self.options.score(cell, outer.winner()));
                let mut points: Vec<_> =
                    scores.map(|score| Point::at(x - 0.12, score * unit)).collect();
                let estimate =
                    result.means.get(result.metric).zip(result.std_errors.get(result.metric));
                points.extend(estimate.map(|(y, error)| Point {
                    x: x + 0.12,
                    y: y * unit,
                    error: error * unit,
                }));
                Series { name: String::new(), ..self.series(result, points) }
            };
            Chart {
                title: self.dataset_name(&cells[0].0.dataset),
                style: Style::Spread,
                series: cells.iter().enumerate().map(series).collect(),
                ..Chart::new(
                    "",
                    &self.score_name(),
                    cells.iter().map(|(result, _)| result.label()).collect(),
                )
            }
        };
        cells
            .chunk_by(|a, b| a.0.dataset == b.0.dataset)
            .map(chart)
            .filter(Chart::has_points)
            .collect()
    }
}
