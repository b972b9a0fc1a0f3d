//! The comparison of poolers, from its report against each of two controls.

use anyhow::{Context, Result};
use serde_json::Value;
use sshpool_data::summary::{distinct, mean, ranks};

use super::tables::{list, markdown, number, text};

pub const CONTROLS: [&str; 2] = ["stack-none", "stack-random"];
/// For each control, the marks of being better and of being worse.
const MARKS: [[&str; 2]; 2] = [["N", "n"], ["R", "r"]];
const SIGNIFICANT: f64 = 0.05;

/// One pooler on one data set: a row of the CSV file.
struct Cell {
    dataset: String,
    model: String,
    metric: String,
    mean: f64,
    seconds: f64,
    /// Against each control, the pooler's score minus the control's, and its p.
    tests: [Option<(f64, f64)>; 2],
}

/// The rows of the CSV file `before`, with those of every data set of the reports replaced.
pub fn csv(before: &str, reports: &[Value]) -> Result<String> {
    let mut header = ["dataset", "model", "metric", "mean", "std_error", "seconds_per_fit"]
        .map(String::from)
        .to_vec();
    for control in CONTROLS {
        header.extend(["minus", "p", "p_holm"].map(|column| format!("{column}_{control}")));
    }
    let results = list(&reports[0]["results"])?.iter().filter(|result| result["complete"] == true);
    let new = results.map(|result| row(result, reports)).collect::<Result<Vec<_>>>()?;
    let mut rows: Vec<Vec<String>> =
        csv::Reader::from_reader(before.as_bytes()).deserialize().collect::<Result<_, _>>()?;
    rows.retain(|old| new.iter().all(|row| row[0] != old[0]));
    let mut table = csv::Writer::from_writer(Vec::new());
    [header].into_iter().chain(rows).chain(new).try_for_each(|row| table.write_record(row))?;
    Ok(String::from_utf8(table.into_inner()?)?)
}

fn row(result: &Value, reports: &[Value]) -> Result<Vec<String>> {
    let metric = text(&result["metric"])?;
    let mut row =
        [text(&result["dataset"])?, text(&result["model"])?, metric].map(String::from).to_vec();
    row.extend([
        format!("{:.4}", number(&result["means"][metric])?),
        format!("{:.4}", number(&result["std_errors"][metric])?),
        format!("{:.1}", number(&result["seconds_per_fit"])?),
    ]);
    // A report against a control has that first in each comparison.
    let is_its =
        |test: &&Value| test["dataset"] == result["dataset"] && test["other"] == result["model"];
    for report in reports {
        let figures = match list(&report["comparisons"])?.iter().find(is_its) {
            Some(test) => Some([
                -number(&test["difference"])?,
                number(&test["p"])?,
                number(&test["p_holm_dataset"])?,
            ]),
            None => None,
        };
        row.extend(figures.map(|all| all.map(|figure| format!("{figure:.4}"))).unwrap_or_default());
    }
    Ok(row)
}

impl Cell {
    fn parse(row: &csv::StringRecord) -> Result<Self> {
        let test = |at: usize| row[at].parse().ok().zip(row[at + 1].parse().ok());
        let [dataset, model, metric] = [0, 1, 2].map(|at| row[at].to_owned());
        Ok(Self {
            dataset,
            model,
            metric,
            mean: row[3].parse()?,
            seconds: row[5].parse()?,
            tests: [6, 9].map(test),
        })
    }

    /// Makes a greater score a better one.
    fn sign(&self) -> f64 {
        if self.metric == "rmse" { -1.0 } else { 1.0 }
    }

    fn figure(&self) -> String {
        let mark = |(test, [better, worse]): (&Option<(f64, f64)>, [&'static str; 2])| {
            let (difference, _) = test.filter(|&(_, p)| p < SIGNIFICANT)?;
            Some(if difference * self.sign() > 0.0 { better } else { worse })
        };
        let marks: String = self.tests.iter().zip(MARKS).filter_map(mark).collect();
        let score = if self.sign() < 0.0 {
            format!("{:.2}", self.mean)
        } else {
            format!("{:.1}", 100.0 * self.mean)
        };
        format!("{score} {marks}").trim_end().into()
    }
}

/// Of the CSV file. Times are relative to the first control's, as data sets may have run on different machines.
pub fn table(csv: &str) -> Result<String> {
    let records = csv::Reader::from_reader(csv.as_bytes()).into_records();
    let cells = records.map(|row| Cell::parse(&row?)).collect::<Result<Vec<_>>>()?;
    let datasets = distinct(cells.iter().map(|cell| &*cell.dataset));
    let models = distinct(cells.iter().map(|cell| &*cell.model));
    let cell = |dataset: &str, model: &str| {
        let found = cells.iter().find(|cell| cell.dataset == dataset && cell.model == model);
        found.with_context(|| format!("{model} has not been run on {dataset}"))
    };
    let mut rows = Vec::new();
    for (at, model) in models.iter().enumerate() {
        let (mut row, mut places, mut times) =
            (vec![format!("`{}`", model.trim_start_matches("stack-"))], Vec::new(), Vec::new());
        for dataset in &datasets {
            let all =
                models.iter().map(|model| cell(dataset, model)).collect::<Result<Vec<_>>>()?;
            row.push(all[at].figure());
            places.push(
                ranks(&Vec::from_iter(all.iter().map(|cell| cell.sign() * cell.mean)), 0.0)[at],
            );
            times.push(all[at].seconds / cell(dataset, CONTROLS[0])?.seconds);
        }
        let rank = mean(places);
        row.extend([format!("{rank:.1}"), format!("{:.1}", mean(times))]);
        rows.push((rank, row));
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let names = Vec::from_iter(datasets.iter().map(|name| name.trim_start_matches("builtin-")));
    Ok(markdown(
        &format!("Pooler | {} | Rank | Time", names.join(" | ")),
        rows.into_iter().map(|(_, row)| row),
    ))
}

#[test]
fn a_mark_says_which_way_a_significant_difference_goes() {
    let figure = |metric: &str, p| {
        let tests = [0.25, -0.25].map(|difference| Some((difference, p)));
        let (dataset, model) = (String::new(), String::new());
        Cell { dataset, model, metric: metric.into(), mean: 0.5, seconds: 0.0, tests }.figure()
    };
    assert_eq!(
        [figure("auc", 0.01), figure("rmse", 0.01), figure("auc", 0.2)],
        ["50.0 Nr", "0.50 nR", "50.0"]
    );
}
