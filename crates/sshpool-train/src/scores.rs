//! Scores in words.

use std::fmt::{self, Formatter};

use sshpool_data::{Metric, Scores, TargetScores, figure};

/// The metrics of numeric targets, as they are shown.
const OF_TARGETS: [(Metric, &str); 5] = [
    (Metric::Rmse, "RMSE"),
    (Metric::Mae, "MAE"),
    (Metric::R2, "R²"),
    (Metric::Auc, "AUC"),
    (Metric::Ap, "average precision"),
];
/// Longer tables are left to `--json`.
const MOST_ROWS: usize = 40;

pub fn in_words(scores: &Scores) -> String {
    let Scores { accuracy, balanced_accuracy, f1, loss, .. } = scores;
    let mut words = Vec::new();
    if !accuracy.is_nan() {
        let [accuracy, balanced] = [accuracy, balanced_accuracy].map(|share| 100.0 * share);
        words.push(format!("accuracy {accuracy:.1}%, balanced {balanced:.1}%, macro F1 {f1:.3}"));
    }
    words.extend(named(|metric| scores.value(metric)));
    words.push(format!("loss {loss:.3}"));
    words.join(", ")
}

/// The one score for an epoch's line.
pub fn in_brief(scores: &Scores) -> String {
    match scores.value(Metric::Accuracy) {
        Some(accuracy) => format!("accuracy {:.1}%", 100.0 * accuracy),
        None => {
            // Several targets may differ in their units, and R² has none.
            let is_alone =
                |metric| scores.targets.len() < 2 || ![Metric::Rmse, Metric::Mae].contains(&metric);
            named(|metric| scores.value(metric).filter(|_| is_alone(metric)))
                .next()
                .unwrap_or_default()
        }
    }
}

fn named(value: impl Fn(Metric) -> Option<f64>) -> impl Iterator<Item = String> {
    OF_TARGETS
        .into_iter()
        .filter_map(move |(metric, name)| Some(format!("{name} {}", shown(metric, value(metric)?))))
}

fn shown(metric: Metric, value: f64) -> String {
    if matches!(metric, Metric::Rmse | Metric::Mae) { figure(value) } else { format!("{value:.3}") }
}

/// A line for each of several targets.
pub fn write_targets(
    f: &mut Formatter,
    own: &[TargetScores],
    baseline: &[TargetScores],
) -> fmt::Result {
    if own.len() > MOST_ROWS {
        return writeln!(f, "--json has the scores of each of the {} targets", own.len());
    }
    writeln!(f, "Test scores by target, with the baseline's in brackets:")?;
    let (names, width) = aligned(own.iter().map(|target| &target.name));
    for ((name, own), baseline) in names.iter().zip(own).zip(baseline) {
        write!(f, "  {name:width$}  {:5} graphs", own.graphs)?;
        for (metric, heading) in OF_TARGETS {
            if let Some((own, baseline)) = own.value(metric).zip(baseline.value(metric)) {
                write!(f, ", {heading} {} ({})", shown(metric, own), shown(metric, baseline))?;
            }
        }
        writeln!(f)?;
    }
    Ok(())
}

pub fn write_confusion(f: &mut Formatter, classes: &[String], rows: &[Vec<usize>]) -> fmt::Result {
    if classes.len() > MOST_ROWS {
        return writeln!(f, "The {} classes are too many for a confusion matrix", classes.len());
    }
    writeln!(f, "Test graphs by class (rows) and prediction (columns, in the same order):")?;
    let (names, width) = aligned(classes.iter());
    for (name, row) in names.iter().zip(rows) {
        let counts: String = row.iter().map(|count| format!(" {count:4}")).collect();
        writeln!(f, "  {name:width$}{counts}")?;
    }
    Ok(())
}

/// Names that each keep to one line, and the width of their column.
fn aligned<'a>(names: impl Iterator<Item = &'a String>) -> (Vec<String>, usize) {
    let names = Vec::from_iter(names.map(|name| name.replace(char::is_control, " ")));
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).min(40);
    (names, width)
}
