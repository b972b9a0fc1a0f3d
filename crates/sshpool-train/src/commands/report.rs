//! `report`: tables and plots from a study's folder.

use std::path::PathBuf;

use anyhow::Result;
use sshpool_data::summary::distinct;
use sshpool_study::{CellResult, Format, Metric, Report, ReportOptions};

use crate::output::{Destination, note};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// The folder of a `cv` run
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// text, markdown, csv, latex, html, scores (a row per fold) or svg (with --plot)
    /// [default: by the ending of --out, else text]
    #[arg(long, conflicts_with = "json")]
    format: Option<Format>,
    /// The score to tabulate and compare [default: accuracy; for molecules and numbers, the study's]
    #[arg(long)]
    metric: Option<Metric>,
    /// Add another tool's predictions on the same folds
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// Compare every model with this one, instead of all pairs
    #[arg(long, value_name = "MODEL")]
    against: Option<String>,
    /// Plot the score against a setting, such as model.width
    #[arg(long, value_name = "KEY")]
    plot: Option<String>,
    /// Show what choosing each fold's best test epoch would add: a leak, and labelled so
    #[arg(long)]
    test_epoch_leak: bool,
    /// Show validation scores only
    #[arg(long)]
    validation: bool,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(options: Options) -> Result<()> {
    let Options {
        folder,
        format,
        metric,
        with,
        against,
        plot,
        test_epoch_leak,
        validation,
        destination,
    } = options;
    let by_ending = destination.out.as_deref().and_then(Format::of_file);
    let format =
        if destination.json { Format::Json } else { format.or(by_ending).unwrap_or(Format::Text) };
    let report = Report::open(
        &folder,
        &ReportOptions {
            metric: metric.unwrap_or_default(),
            by_own_metrics: metric.is_none(),
            with,
            against,
            plot,
            test_epoch_leak,
            validation,
        },
    )?;
    let lacks = |cell: &&CellResult| metric.is_some_and(|asked| asked != cell.metric);
    let others =
        report.results.iter().filter(lacks).map(|cell| (&cell.dataset, cell.task, cell.metric));
    for (dataset, task, shown) in distinct(others) {
        note(format_args!(
            "{dataset} shows {shown}, as {task} has no {}",
            metric.unwrap_or_default()
        ));
    }
    let text = report.render(format)?;
    destination.write(|out| Ok(writeln!(out, "{}", text.trim_end())?))
}
