//! The manual's tables, as Markdown.

use anyhow::{Context, Result};
use serde_json::Value;
use sshpool_data::summary::{distinct, mean, ranks};

use super::paper::{ACCURACIES, DATASETS, SIZES};
use super::scores::{Cell, LEAK, Scores};

/// Every table that the scores alone decide, under the name of its mark.
pub fn from_scores(scores: &Scores) -> [(&'static str, String); 7] {
    let of = |studies| Grid::new(scores, studies, by_dataset);
    let by_depth: Place = |cell| {
        let levels = cell.key.settings.matches(',').count() + 1;
        (format!("`{}`", cell.key.model), format!("Depth {levels}"))
    };
    [
        ("table2", beside_the_paper(scores)),
        ("depth", Grid::new(scores, &["depth"], by_depth).plain()),
        ("readings", of(&["readings"]).plain()),
        ("defaults", of(&["controls", "rivals"]).ranked()),
        ("best", of(&["best", "contraction"]).plain()),
        ("far", of(&["far"]).plain()),
        ("ablation", of(&["ablation"]).plain()),
    ]
}

/// A cell's row and column.
type Place = fn(&Cell) -> (String, String);

fn by_dataset(Cell { key, .. }: &Cell) -> (String, String) {
    let leak = if key.scored_on == LEAK { ", best test epoch: **a leak**" } else { "" };
    (format!("`{}`{leak}", key.model), key.dataset.clone())
}

struct Grid<'a> {
    rows: Vec<String>,
    columns: Vec<String>,
    cells: Vec<((String, String), &'a Cell)>,
}

impl<'a> Grid<'a> {
    fn new(scores: &'a Scores, studies: &[&str], place: Place) -> Self {
        let of = |study| scores.0.iter().filter(move |cell| cell.key.study == study);
        let cells: Vec<_> = studies.iter().copied().flat_map(of).map(|c| (place(c), c)).collect();
        let rows = distinct(cells.iter().map(|((row, _), _)| row.clone()));
        let mut columns = distinct(cells.iter().map(|((_, column), _)| column.clone()));
        columns
            .sort_by_key(|name| DATASETS.iter().position(|set| set == name).unwrap_or(usize::MAX));
        Self { rows, columns, cells }
    }

    fn row(&self, row: &str) -> Vec<Option<&'a Cell>> {
        let at = |column| self.cells.iter().find(|((r, c), _)| r == row && c == column);
        self.columns.iter().map(|column| at(column).map(|(_, cell)| *cell)).collect()
    }

    /// Each cell's mean and error, then the repeats: one number, or one for each column.
    fn figures(&self, row: &str) -> Vec<String> {
        let cells = self.row(row);
        let figure = |cell: &Cell| format!("{:.1} ± {:.1}", cell.percent(), cell.std_error());
        let repeats: Vec<_> = cells.iter().flatten().map(|c| c.repeats().to_string()).collect();
        let repeats = if distinct(&repeats).len() == 1 { &repeats[..1] } else { &repeats };
        let figures = cells.iter().map(|cell| cell.map_or("not run".into(), figure));
        figures.chain([repeats.join(", ")]).collect()
    }

    fn plain(&self) -> String {
        if self.rows.is_empty() {
            return "Not run yet.\n".into();
        }
        let rows = self.rows.iter().map(|row| [vec![row.clone()], self.figures(row)].concat());
        markdown(&format!("Model | {} | Repeats", self.columns.join(" | ")), rows)
    }

    /// Best first, once no cell is missing.
    fn ranked(&self) -> String {
        let Some(ranks) = self.ranks(&self.rows).filter(|ranks| !ranks.is_empty()) else {
            return self.plain();
        };
        let mut order: Vec<_> = self.rows.iter().zip(ranks).collect();
        order.sort_by(|a, b| a.1.total_cmp(&b.1));
        let rows = order.into_iter().map(|(row, rank)| {
            [vec![row.clone()], self.figures(row), vec![format!("{rank:.1}")]].concat()
        });
        markdown(&format!("Model | {} | Repeats | Rank", self.columns.join(" | ")), rows)
    }

    /// The average rank of each of these rows among them, unless one lacks a cell.
    fn ranks(&self, rows: &[String]) -> Option<Vec<f64>> {
        let means = |row: &String| self.row(row).iter().map(|c| c.map(Cell::percent)).collect();
        let means: Vec<Vec<f64>> = rows.iter().map(means).collect::<Option<_>>()?;
        Some((0..rows.len()).map(|row| average_rank(&means, row)).collect())
    }
}

/// Table II. The paper's figures are in brackets, and ranks need all of its methods on all sets.
pub fn beside_the_paper(scores: &Scores) -> String {
    let mut grid = Grid::new(scores, &["table2"], by_dataset);
    let methods = ACCURACIES.map(|(model, _)| format!("`{model}`"));
    grid.rows = distinct(methods.iter().chain(&grid.rows).cloned());
    let ranks = grid.ranks(&methods).filter(|_| grid.columns == DATASETS);
    let rows = grid.rows.iter().enumerate().map(|(at, row)| {
        let mut figures = grid.figures(row);
        let Some((_, printed)) = ACCURACIES.get(at) else {
            return [vec![row.clone()], figures, vec![String::new()]].concat();
        };
        for (figure, column) in figures.iter_mut().zip(&grid.columns) {
            if let Some(set) = DATASETS.iter().position(|set| set == column) {
                *figure += &format!(" [{:.2}]", printed[set]);
            }
        }
        let rank = ranks.as_ref().map_or("–".into(), |ranks| format!("{:.1}", ranks[at]));
        [vec![row.clone()], figures, vec![format!("{rank} [{:.1}]", printed[5])]].concat()
    });
    markdown(&format!("Model | {} | Repeats | Rank", grid.columns.join(" | ")), rows)
}

/// 1 is best, and equals share the mean of their ranks.
fn average_rank(means: &[Vec<f64>], row: usize) -> f64 {
    // The committed scores are rounded, so means that were equal may differ by this much.
    const TIE: f64 = 1e-4;
    let rank_in =
        |column: usize| ranks(&Vec::from_iter(means.iter().map(|row| row[column])), TIE)[row];
    mean((0..means[row].len()).map(rank_in))
}

/// Table I, from `inspect`. The paper's figure is in brackets where it differs.
pub fn datasets(audits: &[Value]) -> Result<String> {
    let mut rows = Vec::new();
    for ((name, audit), printed) in DATASETS.into_iter().zip(audits).zip(SIZES) {
        let columns = list(&audit["node_columns"])?.iter();
        let found = [
            number(&audit["graphs"])?,
            list(&audit["classes"])?.len() as f64,
            number(&audit["nodes_per_graph"]["mean"])?,
            number(&audit["nodes_per_graph"]["max"])?,
            columns.filter_map(|column| column["distinct"].as_f64()).fold(0.0, |sum, n| sum + n),
        ];
        let figure = |(found, printed): (f64, f64)| {
            let [found, printed] = [found, printed].map(|x| (x * 10.0).round() / 10.0);
            if found == printed { found.to_string() } else { format!("{found} [{printed}]") }
        };
        rows.push(
            [name.into()].into_iter().chain(found.into_iter().zip(printed).map(figure)).collect(),
        );
    }
    Ok(markdown("Data set | Graphs | Classes | Mean nodes | Most nodes | Node labels", rows))
}

pub fn paired_tests(reports: &[Value]) -> Result<String> {
    let row = |test: &Value| {
        Ok(vec![
            text(&test["dataset"])?.into(),
            format!("`{}`", text(&test["other"])?),
            format!("{:+.1}", 100.0 * number(&test["difference"])?),
            p_value(number(&test["p"])?),
            p_value(number(&test["p_holm"])?),
        ])
    };
    let rows = list(&reports[0]["comparisons"])?.iter().map(row).collect::<Result<Vec<_>>>()?;
    Ok(markdown("Data set | Against | `sshpool` gains | p | p, corrected", rows))
}

fn p_value(p: f64) -> String {
    if p < 0.001 { "< 0.001".into() } else { format!("{p:.3}") }
}

pub fn similarity(reports: &[Value]) -> Result<String> {
    let levels = |values: &Value, decimals: usize| -> Result<String> {
        let figures = list(values)?.iter().map(|x| Ok(format!("{:.decimals$}", number(x)?)));
        Ok(figures.collect::<Result<Vec<_>>>()?.join(" → "))
    };
    let row = |cell: &Value| {
        Ok(vec![
            text(&cell["dataset"])?.into(),
            format!("`{}`", text(&cell["model"])?),
            levels(&cell["similarity"], 2)?,
            levels(&cell["live_clusters"], 1)?,
        ])
    };
    let rows = list(&reports[0]["results"])?.iter().map(row).collect::<Result<Vec<_>>>()?;
    Ok(markdown("Data set | Model | Similarity, from the input on | Live clusters", rows))
}

pub fn markdown(header: &str, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {header} |\n|{}\n{rows}", "---|".repeat(header.split('|').count()))
}

pub fn list(value: &Value) -> Result<&Vec<Value>> {
    value.as_array().with_context(|| format!("{value} is no list"))
}

pub fn number(value: &Value) -> Result<f64> {
    value.as_f64().with_context(|| format!("{value} is no number"))
}

pub fn text(value: &Value) -> Result<&str> {
    value.as_str().with_context(|| format!("{value} is no text"))
}

#[test]
fn equals_share_their_ranks() {
    let means = [vec![70.0, 1.0], vec![90.0, 2.0], vec![70.0, 3.0]];
    assert_eq!([0, 1, 2].map(|row| average_rank(&means, row)), [2.75, 1.5, 1.75]);
}

#[test]
fn models_are_ranked_only_once_every_cell_is_there() {
    let table = |cells: &[(&str, &str, f64)]| {
        let mut csv = String::from("study,dataset,model,settings,scored_on,repeat,fold,accuracy\n");
        for (fold, (dataset, model, accuracy)) in
            [0, 1].iter().flat_map(|f| std::iter::repeat(f).zip(cells))
        {
            csv += &format!("rivals,{dataset},{model},,test,0,{fold},{accuracy}\n");
        }
        Grid::new(&Scores::parse(&csv).unwrap(), &["rivals"], by_dataset).ranked()
    };
    let cells = [("DD", "a", 0.25), ("DD", "b", 0.5), ("X", "a", 0.5), ("X", "b", 0.5)];
    let rows = [
        "| `b` | 50.0 ± 0.0 | 50.0 ± 0.0 | 1 | 1.2 |",
        "| `a` | 25.0 ± 0.0 | 50.0 ± 0.0 | 1 | 1.8 |",
    ];
    assert_eq!(table(&cells).lines().skip(2).collect::<Vec<_>>(), rows);
    assert!(table(&cells[..3]).contains("not run") && !table(&cells[..3]).contains("Rank"));
}

#[test]
fn a_part_of_table_ii_stands_beside_the_same_part_of_the_paper() {
    let csv = "study,dataset,model,settings,scored_on,repeat,fold,accuracy
table2,ENZYMES,wlsk,,test,0,0,0.5
table2,ENZYMES,wlsk,,test,0,1,0.5";
    let table = beside_the_paper(&Scores::parse(csv).unwrap());
    let lines: Vec<_> = table.lines().collect();
    assert_eq!(lines[0], "| Model | ENZYMES | Repeats | Rank |");
    assert_eq!(lines[2], "| `wlsk` | 50.0 ± 0.0 [25.23] | 1 | – [9.8] |");
}
