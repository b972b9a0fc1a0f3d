//! The report in each format.

use std::str::FromStr;

use sshpool_data::spreadsheet_safe;

use super::figures::BY_LEVEL;
use super::page::page;
use super::sections::Section;
use super::table::{latex, markdown};
use super::{Report, by_setting, chart};
use crate::error::require;
use crate::keys::describe;
use crate::{Error, Metric, MetricValues, Result};

/// The metrics that every CSV report has columns for.
const ALWAYS: [Metric; 5] =
    [Metric::Accuracy, Metric::BalancedAccuracy, Metric::F1, Metric::Auc, Metric::Loss];

/// A way to write a [`Report`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Tables for a terminal.
    #[default]
    Text,
    /// The same tables in Markdown.
    Markdown,
    /// The same tables as a LaTeX document.
    Latex,
    /// One self-contained page, with plots and confusion matrices too.
    Html,
    /// CSV with a row for each model on each data set.
    Csv,
    /// CSV with a row for each outer fold, and for each value of a key that is plotted.
    Scores,
    /// The plot that [`ReportOptions::plot`](crate::ReportOptions::plot) names.
    Svg,
    /// One JSON object.
    Json,
}

impl Format {
    /// Every format, with the name that it is parsed from.
    pub const ALL: [(&str, Self); 8] = [
        ("text", Self::Text),
        ("markdown", Self::Markdown),
        ("latex", Self::Latex),
        ("html", Self::Html),
        ("csv", Self::Csv),
        ("scores", Self::Scores),
        ("svg", Self::Svg),
        ("json", Self::Json),
    ];

    /// The format that a file's extension stands for.
    pub fn of_file(path: &std::path::Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "md" => Some(Self::Markdown),
            "tex" => Some(Self::Latex),
            other => other.parse().ok(),
        }
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let found =
            Self::ALL.into_iter().find_map(|(name, format)| (name == text).then_some(format));
        found.ok_or_else(|| {
            format!(
                "unknown format `{text}`; choose from {}",
                Self::ALL.map(|(name, _)| name).join(", ")
            )
        })
    }
}

impl Report {
    /// The whole report, ending in a line break.
    pub fn render(&self, format: Format) -> Result<String> {
        let tables = |write: fn(&Section) -> String| {
            self.sections(self.options.plot.as_slice())
                .iter()
                .map(write)
                .collect::<Vec<_>>()
                .join("\n")
        };
        Ok(match format {
            Format::Text => {
                tables(|part| format!("{}\n{}\n\n{}", part.title, part.note, part.table.text()))
            }
            Format::Markdown => tables(|part| {
                format!(
                    "## {}\n\n{}\n\n{}",
                    markdown(&part.title),
                    markdown(&part.note),
                    part.table.markdown()
                )
            }),
            Format::Latex => include_str!("../../templates/report.tex").replace(
                "%tables\n",
                &tables(|part| {
                    format!(
                        "\\section*{{{}}}\n{}\n{}",
                        latex(&part.title),
                        latex(&part.note),
                        part.table.latex()
                    )
                }),
            ),
            Format::Html => self.html()?,
            Format::Csv => self.means_csv()?,
            Format::Scores => self.scores_csv()?,
            Format::Svg => self.svg()?,
            Format::Json => serde_json::to_string_pretty(self).map_err(unrenderable)? + "\n",
        })
    }

    fn html(&self) -> Result<String> {
        let keys = self
            .options
            .plot
            .clone()
            .map_or_else(|| by_setting::keys(&self.study), |key| vec![key]);
        let mut sections = self.sections(&keys);
        let note = "A dot is one fold. The bar beside them is their mean ± its standard error.";
        sections.insert(
            sections.len().min(1),
            Section::of_charts("Spread of the scores", note, self.spread_charts()),
        );
        for data in &self.study.datasets {
            sections.extend(self.closeups(&data.record)?);
        }
        sections.push(self.origin());
        page("Study report", sections)
    }

    fn svg(&self) -> Result<String> {
        let keys = by_setting::keys(&self.study);
        let key =
            match (&self.options.plot, &keys[..]) {
                (Some(key), _) | (None, [key]) => key,
                _ => return Err(Error::Invalid(
                    "say what to draw with --plot: a key of the grid, similarity or live-clusters"
                        .into(),
                )),
            };
        let charts = match BY_LEVEL.iter().find(|plot| plot.key == key) {
            Some(plot) => self.level_charts(plot),
            None => self.setting_charts(key),
        };
        require!(!charts.is_empty(), "no complete model has a result to plot for `{key}`");
        chart::svg(&charts)
    }

    /// The score columns; in a validation report their names say so.
    fn score_columns(&self, metrics: &[Metric], ending: &str) -> Vec<String> {
        let prefix = if self.options.validation { "valid_" } else { "" };
        let name = |metric: &Metric| format!("{prefix}{}{ending}", metric.name().replace('-', "_"));
        metrics.iter().map(name).collect()
    }

    /// These come last in a row, and only if some fit has them.
    fn further_metrics(&self) -> Vec<Metric> {
        self.metrics_present().into_iter().filter(|metric| !ALWAYS.contains(metric)).collect()
    }

    fn means_csv(&self) -> Result<String> {
        let further = self.further_metrics();
        let mut header =
            ["dataset", "model", "fits", "expected_fits", "std_error_over", "seconds_per_fit"]
                .map(String::from)
                .to_vec();
        let columns =
            |metrics| ["", "_std_error"].map(|end| self.score_columns(metrics, end)).concat();
        header.extend(columns(&ALWAYS));
        header.extend(self.options.test_epoch_leak.then(|| "leak_added_by_best_test_epoch".into()));
        header.extend(columns(&further));
        let rows = self.results.iter().map(|cell| {
            let mut row = vec![
                cell.dataset.clone(),
                cell.model.clone(),
                cell.fits.to_string(),
                cell.expected_fits.to_string(),
            ];
            let scores =
                |metrics| [cell.means, cell.std_errors].map(|all| fields(all, metrics)).concat();
            row.extend([cell.std_error_over.clone(), rounded(cell.seconds_per_fit)]);
            row.extend(scores(&ALWAYS));
            row.extend(self.options.test_epoch_leak.then(|| rounded(cell.test_epoch_leak)));
            row.extend(scores(&further));
            row
        });
        csv(header, rows)
    }

    fn scores_csv(&self) -> Result<String> {
        let mut header = ["dataset", "model", "repeat", "fold", "settings", "best_epoch"]
            .map(String::from)
            .to_vec();
        let further = self.further_metrics();
        header.extend(self.score_columns(&ALWAYS, ""));
        header.extend(self.options.test_epoch_leak.then(|| "leak_best_test_epoch_accuracy".into()));
        header.extend(self.score_columns(&further, ""));
        let mut fits = Vec::new();
        for cell in &self.study.cells {
            let key = self.options.plot.as_deref().unwrap_or_default();
            let groups = by_setting::candidates_by_value(cell, key);
            if groups.is_empty() {
                fits.extend(cell.finished.iter().map(|outer| (cell, outer, outer.chosen)));
            }
            for (_, among) in groups {
                fits.extend(cell.finished.iter().filter_map(|outer| {
                    let best = outer.best_of(&among, cell.model.metric)?;
                    Some((cell, outer, best))
                }));
            }
        }
        let rows = fits.into_iter().map(|(cell, outer, chosen)| {
            let (fold, fit) = (&outer.fold, &outer.fits[chosen]);
            let settings =
                cell.model.candidates.get(chosen).map(|candidate| describe(&candidate.settings));
            let mut row = vec![cell.data.record.name.clone(), cell.model.name.clone()];
            row.extend([
                fold.repeat.to_string(),
                fold.index.to_string(),
                settings.unwrap_or_default(),
                fit.best_epoch.to_string(),
            ]);
            row.extend(fields(self.options.values(fit), &ALWAYS));
            row.extend(self.options.test_epoch_leak.then(|| rounded(fit.best_test_accuracy)));
            row.extend(fields(self.options.values(fit), &further));
            row
        });
        csv(header, rows)
    }
}

fn rounded(value: Option<f64>) -> String {
    value.map(|value| ((value * 1e6).round() / 1e6).to_string()).unwrap_or_default()
}

fn fields(values: MetricValues, metrics: &[Metric]) -> Vec<String> {
    let field = |&metric: &Metric| match (metric, values.get(metric)) {
        // These have the target's units, so any digit may matter.
        (Metric::Rmse | Metric::Mae, Some(value)) => (value as f32).to_string(),
        (_, value) => rounded(value),
    };
    metrics.iter().map(field).collect()
}

fn csv(header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> Result<String> {
    let mut table = csv::Writer::from_writer(Vec::new());
    for row in std::iter::once(header).chain(rows) {
        table
            .write_record(row.iter().map(|cell| spreadsheet_safe(cell).into_owned()))
            .map_err(unrenderable)?;
    }
    String::from_utf8(table.into_inner().map_err(unrenderable)?).map_err(unrenderable)
}

pub(super) fn unrenderable(error: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("cannot render the report: {error}"))
}
