//! Writes `predictions.csv`: every out-of-fold prediction of the chosen configs.

use std::fmt::Write as _;
use std::io;
use std::path::Path;

use sshpool_data::summary::distinct;
use sshpool_data::{TaskKind, spreadsheet_safe};

use crate::results::{Cell, Results};
use crate::{Result, store};

/// The first columns. The last holds the class, or the only target of a regression.
pub(crate) const COLUMNS: [&str; 6] = ["dataset", "model", "repeat", "fold", "graph", PREDICTION];
pub(crate) const PREDICTION: &str = "prediction";

pub(crate) fn write(results: &Results, path: &Path) -> Result<()> {
    // Data sets share a column of the same name, and leave those of others blank.
    let mut columns = distinct(results.datasets.iter().flat_map(|data| data.record.columns()));
    columns.retain(|name| name != PREDICTION);
    store::write(path, |file| {
        let mut table = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(file);
        table.write_record(COLUMNS.into_iter().chain(columns.iter().map(String::as_str)))?;
        results.cells.iter().try_for_each(|cell| write_cell(&mut table, cell, &columns))?;
        table.flush()
    })
}

fn write_cell(
    table: &mut csv::Writer<impl io::Write>,
    cell: &Cell,
    columns: &[String],
) -> io::Result<()> {
    let data = &cell.data.record;
    let names = data.columns();
    let own: Vec<_> = columns.iter().map(|name| names.iter().position(|own| own == name)).collect();
    let (dataset, model) = (spreadsheet_safe(&data.name), spreadsheet_safe(&cell.model.name));
    let mut number = String::new();
    for outer in &cell.finished {
        let Some(body) = outer.body(data).map_err(io::Error::other)? else { continue };
        let (repeat, fold) = (outer.fold.repeat.to_string(), outer.fold.index.to_string());
        for (&graph, row) in outer.fold.split.test.iter().zip(&body.test_probabilities) {
            let id = spreadsheet_safe(&data.ids[graph]);
            let prediction = match data.task {
                TaskKind::Multiclass => spreadsheet_safe(&data.classes[body.thresholds.class(row)]),
                _ if names == [PREDICTION] => row[0].to_string().into(),
                _ => "".into(),
            };
            for field in [&*dataset, &model, &repeat, &fold, &id, &prediction] {
                table.write_field(field)?;
            }
            for class in &own {
                number.clear();
                if let Some(class) = *class {
                    write!(number, "{}", row[class]).map_err(io::Error::other)?;
                }
                table.write_field(&number)?;
            }
            table.write_record(None::<&[u8]>)?;
        }
    }
    Ok(())
}
