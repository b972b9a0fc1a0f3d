//! Line charts as SVG.

use plotters::coord::Shift;
use plotters::prelude::*;
use serde::Serialize;

use super::table::one_line;
use crate::{BoxError, Error, Result};

const HEIGHT: u32 = 320;
const LETTER_WIDTH: usize = 8;

/// Paul Tol's muted scheme and some of his vibrant one, which colour-blind readers can tell apart.
const COLOURS: [u32; 13] = [
    0x0077bb, 0xee7733, 0x117733, 0xcc3311, 0xaa4499, 0x999933, 0x44aa99, 0x332288, 0x882255,
    0x88ccee, 0xcc6677, 0xddcc77, 0x555555,
];

#[derive(Clone)]
pub(super) struct Chart {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    /// The names of the places 0, 1, ... on the x axis; empty for an axis of numbers.
    pub ticks: Vec<String>,
    pub series: Vec<Series>,
}

#[derive(Clone)]
pub(super) struct Series {
    pub name: String,
    pub colour: usize,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub x: usize,
    pub y: f64,
    pub error: f64,
}

/// A template sees a chart as its SVG.
impl Serialize for Chart {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer
            .serialize_str(&svg(std::slice::from_ref(self)).map_err(serde::ser::Error::custom)?)
    }
}

/// The charts, one under another, in one image.
pub(super) fn svg(charts: &[Chart]) -> Result<String> {
    let plot_width = charts.iter().map(Chart::plot_width).max().unwrap_or(0);
    let names = || charts.iter().flat_map(Chart::drawn).map(|series| &series.name);
    let legend_width = 40 + (widest(names()) * LETTER_WIDTH) as u32;
    let height =
        charts.iter().map(|chart| 50 + 18 * chart.drawn().count() as u32).fold(HEIGHT, u32::max);
    let mut text = String::new();
    let mut draw = || -> std::result::Result<(), BoxError> {
        let size = (plot_width + legend_width, height * charts.len() as u32);
        let root = SVGBackend::with_string(&mut text, size).into_drawing_area();
        root.fill(&WHITE)?;
        for (chart, area) in charts.iter().zip(root.split_evenly((charts.len(), 1))) {
            let (plot, legend) = area.split_horizontally(plot_width);
            chart.draw(&plot, &legend)?;
        }
        Ok(root.present()?)
    };
    draw().map_err(|error| Error::Invalid(format!("cannot draw the plot: {error}")))?;
    Ok(text)
}

fn widest<'a>(words: impl Iterator<Item = &'a String>) -> usize {
    words.map(|word| word.chars().count()).max().unwrap_or(0)
}

impl Chart {
    pub fn new(x_label: &str, y_label: &str, ticks: Vec<String>) -> Self {
        Self {
            title: String::new(),
            x_label: x_label.into(),
            y_label: y_label.into(),
            ticks,
            series: Vec::new(),
        }
    }

    pub fn has_points(&self) -> bool {
        self.drawn().next().is_some()
    }

    fn drawn(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| !series.points.is_empty())
    }

    fn plot_width(&self) -> u32 {
        (80 + self.ticks.len() * (widest(self.ticks.iter()) + 1) * LETTER_WIDTH).clamp(400, 4000)
            as u32
    }

    fn draw(
        &self,
        plot: &DrawingArea<SVGBackend, Shift>,
        legend: &DrawingArea<SVGBackend, Shift>,
    ) -> std::result::Result<(), BoxError> {
        let points = || self.drawn().flat_map(|series| &series.points);
        let low = points().map(|point| point.y - point.error).fold(f64::INFINITY, f64::min);
        let high = points().map(|point| point.y + point.error).fold(f64::NEG_INFINITY, f64::max);
        let margin = (0.05 * (high - low)).max(0.001 * high.abs()).max(0.001);
        let (xs, x_labels) = match self.ticks.len() {
            0 => (0.0..points().map(|point| point.x).max().unwrap_or(1) as f64, 6),
            ticks => (-0.5..ticks as f64 - 0.5, ticks + 1),
        };
        let tick = |&x: &f64| match self.ticks.get(x.round() as usize) {
            _ if (x - x.round()).abs() > 1e-6 => String::new(),
            Some(name) => one_line(name),
            None => format!("{x:.0}"),
        };
        let font = ("sans-serif", 15);
        let mut chart = ChartBuilder::on(plot)
            .caption(one_line(&self.title), ("sans-serif", 18))
            .margin(10)
            .x_label_area_size(42)
            .y_label_area_size(60)
            .build_cartesian_2d(xs, low - margin..high + margin)?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(font)
            .x_labels(x_labels)
            .x_label_formatter(&tick)
            .y_labels(7)
            .x_desc(one_line(&self.x_label))
            .y_desc(&self.y_label)
            .draw()?;
        for (row, series) in (0..).zip(self.drawn()) {
            let [_, red, green, blue] = COLOURS[series.colour % COLOURS.len()].to_be_bytes();
            let colour = RGBColor(red, green, blue);
            let places = series.points.iter().map(|point| (point.x as f64, point.y));
            chart.draw_series(LineSeries::new(places, colour.stroke_width(2)))?;
            if !self.ticks.is_empty() || series.points.len() == 1 {
                let bar = |&Point { x, y, error }| {
                    ErrorBar::new_vertical(x as f64, y - error, y, y + error, colour.filled(), 7)
                };
                chart.draw_series(series.points.iter().map(bar))?;
            }
            let y = 44 + 18 * row;
            legend.draw(&PathElement::new([(0, y), (18, y)], colour.stroke_width(3)))?;
            legend.draw(&Text::new(one_line(&series.name), (24, y - 5), font))?;
        }
        Ok(())
    }
}
