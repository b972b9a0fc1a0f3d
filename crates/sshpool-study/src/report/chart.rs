//! Charts as SVG.

use std::ops::Range;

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
    pub style: Style,
    pub series: Vec<Series>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// Lines over whole steps, with error bars where the steps have names.
    Steps,
    /// Lines in the square from 0 to 1.
    Shares,
    /// Dots, on two equal axes with their diagonal.
    Pairs,
    /// A dot for each point without an error, and a bar for each with one, over named steps.
    Spread,
}

#[derive(Clone)]
pub(super) struct Series {
    pub name: String,
    pub colour: usize,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
    pub error: f64,
}

impl Point {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, error: 0.0 }
    }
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
    let names = || charts.iter().flat_map(Chart::in_legend).map(|series| &series.name);
    let legend_width = 40 + (widest(names()) * LETTER_WIDTH) as u32;
    let height = charts
        .iter()
        .map(|chart| 50 + 18 * chart.in_legend().count() as u32)
        .fold(HEIGHT, u32::max);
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
            style: Style::Steps,
            series: Vec::new(),
        }
    }

    pub fn has_points(&self) -> bool {
        self.drawn().next().is_some()
    }

    fn drawn(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| !series.points.is_empty())
    }

    fn in_legend(&self) -> impl Iterator<Item = &Series> {
        self.drawn().filter(|series| !series.name.is_empty())
    }

    /// The ranges of the two axes.
    fn ranges(&self) -> [Range<f64>; 2] {
        let points = || self.drawn().flat_map(|series| &series.points);
        let ys = || points().flat_map(|point| [point.y - point.error, point.y + point.error]);
        let xs = || points().map(|point| point.x);
        match (self.style, self.ticks.len()) {
            (Style::Shares, _) => [-0.01..1.01, -0.01..1.01],
            (Style::Pairs, _) => [around(xs().chain(ys())), around(xs().chain(ys()))],
            (_, 0) => [0.0..xs().fold(1.0, f64::max), around(ys())],
            (_, ticks) => [-0.5..ticks as f64 - 0.5, around(ys())],
        }
    }

    fn tick(&self, x: f64) -> String {
        match (self.style, self.ticks.get(x.round() as usize)) {
            (Style::Shares | Style::Pairs, _) => short(x),
            _ if (x - x.round()).abs() > 1e-6 => String::new(),
            (_, Some(name)) => one_line(name),
            (_, None) => format!("{x:.0}"),
        }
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
        let [xs, ys] = self.ranges();
        let x_labels = if self.ticks.is_empty() { 6 } else { self.ticks.len() + 1 };
        let font = ("sans-serif", 15);
        let mut chart = ChartBuilder::on(plot)
            .caption(one_line(&self.title), ("sans-serif", 18))
            .margin(10)
            .x_label_area_size(42)
            .y_label_area_size(60)
            .build_cartesian_2d(xs.clone(), ys)?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(font)
            .x_labels(x_labels)
            .x_label_formatter(&|&x| self.tick(x))
            .y_label_formatter(&|&y| short(y))
            .y_labels(7)
            .x_desc(one_line(&self.x_label))
            .y_desc(&self.y_label)
            .draw()?;
        if self.style == Style::Pairs {
            chart.draw_series(LineSeries::new(
                [(xs.start, xs.start), (xs.end, xs.end)],
                BLACK.mix(0.3),
            ))?;
        }
        for series in self.drawn() {
            let (colour, points) = (series.colour(), series.points.iter());
            let bar = |&Point { x, y, error }| {
                ErrorBar::new_vertical(x, y - error, y, y + error, colour.filled(), 7)
            };
            let dot = |point: &Point| Circle::new((point.x, point.y), 3, colour.mix(0.45).filled());
            if matches!(self.style, Style::Pairs | Style::Spread) {
                chart.draw_series(points.clone().filter(|point| point.error == 0.0).map(dot))?;
                chart.draw_series(points.filter(|point| point.error != 0.0).map(bar))?;
                continue;
            }
            let places = points.clone().map(|point| (point.x, point.y));
            chart.draw_series(LineSeries::new(places, colour.stroke_width(2)))?;
            if !self.ticks.is_empty() || series.points.len() == 1 {
                chart.draw_series(points.map(bar))?;
            }
        }
        for (row, series) in (0..).zip(self.in_legend()) {
            let y = 44 + 18 * row;
            legend.draw(&PathElement::new([(0, y), (18, y)], series.colour().stroke_width(3)))?;
            legend.draw(&Text::new(one_line(&series.name), (24, y - 5), font))?;
        }
        Ok(())
    }
}

impl Series {
    fn colour(&self) -> RGBColor {
        let [_, red, green, blue] = COLOURS[self.colour % COLOURS.len()].to_be_bytes();
        RGBColor(red, green, blue)
    }
}

/// A range that holds these values, with a margin.
fn around(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
    let margin = if high > low {
        (0.05 * (high - low)).max(1e-9 * high.abs())
    } else {
        (0.001 * high.abs()).max(0.001)
    };
    low - margin..high + margin
}

/// A number on an axis, without the noise in its last digits.
fn short(value: f64) -> String {
    let value: f64 = format!("{value:.9e}").parse().unwrap_or(value);
    match value.abs() {
        0.0 => "0".into(),
        1e-4..1e6 => value.to_string(),
        _ => format!("{value:e}"),
    }
}
