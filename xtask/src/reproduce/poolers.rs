//! The comparison of poolers, from its report against each of two controls.

use anyhow::{Context, Result};
use serde_json::Value;
use sshpool_data::summary::{distinct, mean};

use super::tables::{list, markdown, number, text};

pub const CONTROLS: [&str; 2] = ["stack-none", "stack-random"];
/// For each control, the marks of being better and of being worse.
const MARKS: [[&str; 2]; 2] = [["N", "n"], ["R", "r"]];
const SIGNIFICANT: f64 = 0.05;

/// One pooler on one data set.
struct Cell<'a> {
    dataset: &'a str,
    model: &'a str,
    metric: &'a str,
    mean: f64,
    std_error: f64,
    seconds: f64,
    tests: Vec<Option<Test>>,
}

/// Against one control.
struct Test {
    /// The pooler's score minus the control's.
    difference: f64,
    p: f64,
    /// Corrected for the tests against this control on this data set.
    p_holm: f64,
}

fn cells(reports: &[Value]) -> Result<Vec<Cell<'_>>> {
    let mut cells = Vec::new();
    for result in list(&reports[0]["results"])?.iter().filter(|result| result["complete"] == true) {
        let metric = text(&result["metric"])?;
        cells.push(Cell {
            dataset: text(&result["dataset"])?,
            model: text(&result["model"])?,
            metric,
            mean: number(&result["means"][metric])?,
            std_error: number(&result["std_errors"][metric])?,
            seconds: number(&result["seconds_per_fit"])?,
            tests: reports.iter().map(|report| test_of(result, report)).collect::<Result<_>>()?,
        });
    }
    Ok(cells)
}

/// A report against a control has that first in each comparison.
fn test_of(result: &Value, report: &Value) -> Result<Option<Test>> {
    let is_its =
        |test: &&Value| test["dataset"] == result["dataset"] && test["other"] == result["model"];
    let Some(test) = list(&report["comparisons"])?.iter().find(is_its) else { return Ok(None) };
    let (difference, p) = (-number(&test["difference"])?, number(&test["p"])?);
    Ok(Some(Test { difference, p, p_holm: number(&test["p_holm_dataset"])? }))
}

impl Cell<'_> {
    fn figure(&self) -> String {
        let is_error = self.metric == "rmse";
        let mark = |(test, [better, worse]): (&Option<Test>, [&'static str; 2])| {
            let test = test.as_ref().filter(|test| test.p < SIGNIFICANT)?;
            Some(if (test.difference > 0.0) != is_error { better } else { worse })
        };
        let marks: String = self.tests.iter().zip(MARKS).filter_map(mark).collect();
        let score = if is_error {
            format!("{:.2}", self.mean)
        } else {
            format!("{:.1}", 100.0 * self.mean)
        };
        format!("{score} {marks}").trim_end().into()
    }
}

pub fn table(reports: &[Value]) -> Result<String> {
    let cells = cells(reports)?;
    let datasets = distinct(cells.iter().map(|cell| cell.dataset));
    let row = |rank: &Value| {
        let model = text(&rank["model"])?;
        let own = || cells.iter().filter(|cell| cell.model == model);
        let figure = |dataset: &&str| {
            own().find(|cell| cell.dataset == *dataset).map_or("not run".into(), Cell::figure)
        };
        let mut row = vec![format!("`{}`", model.trim_start_matches("stack-"))];
        row.extend(datasets.iter().map(figure));
        row.push(format!("{:.1}", number(&rank["average_rank"])?));
        row.push(format!("{:.0} s", mean(own().map(|cell| cell.seconds))));
        Ok(row)
    };
    let mut ranks: Vec<_> = list(&reports[0]["ranks"]).context("no ranks")?.iter().collect();
    let place = |rank: &Value| rank["average_rank"].as_f64().unwrap_or(f64::NAN);
    ranks.sort_by(|a, b| place(a).total_cmp(&place(b)));
    let names = Vec::from_iter(datasets.iter().map(|name| name.trim_start_matches("builtin-")));
    let rows = ranks.into_iter().map(row).collect::<Result<Vec<_>>>()?;
    Ok(markdown(&format!("Pooler | {} | Rank | Time", names.join(" | ")), rows))
}

pub fn csv(reports: &[Value]) -> Result<String> {
    let mut table = csv::Writer::from_writer(Vec::new());
    let mut header = ["dataset", "model", "metric", "mean", "std_error", "seconds_per_fit"]
        .map(String::from)
        .to_vec();
    for control in CONTROLS {
        header.extend(["minus", "p", "p_holm"].map(|column| format!("{column}_{control}")));
    }
    table.write_record(header)?;
    for cell in cells(reports)? {
        let mut row = [cell.dataset, cell.model, cell.metric].map(String::from).to_vec();
        row.extend([
            format!("{:.4}", cell.mean),
            format!("{:.4}", cell.std_error),
            format!("{:.1}", cell.seconds),
        ]);
        for test in &cell.tests {
            let figures = test.as_ref().map(|test| [test.difference, test.p, test.p_holm]);
            row.extend(
                figures.map(|all| all.map(|figure| format!("{figure:.4}"))).unwrap_or_default(),
            );
        }
        table.write_record(row)?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}

#[test]
fn a_mark_says_which_way_a_significant_difference_goes() {
    let figure = |metric, p| {
        let tests =
            [0.25, -0.25].map(|difference| Some(Test { difference, p, p_holm: 1.0 })).into();
        Cell { dataset: "", model: "", metric, mean: 0.5, std_error: 0.0, seconds: 0.0, tests }
            .figure()
    };
    assert_eq!(
        [figure("auc", 0.01), figure("rmse", 0.01), figure("auc", 0.2)],
        ["50.0 Nr", "0.50 nR", "50.0"]
    );
}
