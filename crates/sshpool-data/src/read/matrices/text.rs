//! A matrix as text or CSV, as NumPy, MATLAB, pandas, R and spreadsheets save it.

use super::{
    layout::{Line, into_matrix, value_of},
    matrix::Matrix,
};
use crate::{
    DatasetBuilder, Result,
    error::ensure,
    limits,
    read::{
        decimal::{Marks, with_point},
        files::Entry,
        stream::unreadable,
    },
    text::{means_missing, seems_numeric},
};

/// A title and a header may stand above the first numbers, which come within so many lines.
const FIRST_LINES: usize = 4;

/// A spreadsheet's `#N/A` or `#DIV/0!` may begin a row.
fn is_comment(line: &str) -> bool {
    let first = line.split([',', ';', '\t', ' ']).next().unwrap_or_default();
    line.starts_with('#') && !means_missing(first) && !seems_numeric(first)
        || line.starts_with("sep=")
}

/// The lines that hold a number or a name.
fn filled(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(['\n', '\r']).map(str::trim_start);
    lines.filter(|line| !is_comment(line) && line.contains(char::is_alphanumeric))
}

/// A header may hold anything, so a later line shows what parts the cells.
fn delimiter(head: &str) -> u8 {
    let line = filled(head).take(FIRST_LINES).last().unwrap_or_default().trim();
    let unquoted: String = line.split('"').step_by(2).collect();
    b"\t;,".iter().copied().find(|&mark| unquoted.contains(char::from(mark))).unwrap_or(b' ')
}

fn cells(line: &str, delimiter: u8) -> Result<Vec<String>> {
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(delimiter).has_headers(false).trim(csv::Trim::All).buffer_capacity(1 << 12);
    let record = format.from_reader(line.as_bytes()).records().next().transpose();
    let record = record.map_err(unreadable)?.unwrap_or_default();
    let cells = record.iter().filter(|cell| delimiter != b' ' || !cell.is_empty());
    limits::COLUMNS.check(cells.clone().count())?;
    Ok(cells
        .map(|cell| if delimiter == b',' { cell.into() } else { with_point(cell).into() })
        .collect())
}

/// The number of cells in the first line after the top one that is numbers, perhaps after a name.
fn width_of_numbers(text: &str) -> Option<usize> {
    let delimiter = delimiter(text);
    let mut lines =
        filled(text).take(FIRST_LINES).skip(1).filter_map(|line| cells(line, delimiter).ok());
    let numbers = |cells: &[String]| cells.iter().skip(1).filter_map(|cell| value_of(cell)).count();
    lines
        .find(|cells| cells.len() > 1 && 2 * numbers(cells) >= cells.len())
        .map(|cells| cells.len())
}

pub(super) fn begins_like_one(head: &str) -> bool {
    width_of_numbers(head).is_some()
}

/// Whether a file has as many lines as cells in a line, give or take the names and a blank row.
pub(super) fn is_about_square(entry: &Entry) -> Result<bool> {
    let text = entry.document()?;
    Ok(width_of_numbers(&text).is_some_and(|width| filled(&text).count().abs_diff(width) <= 1))
}

pub(super) fn read(entry: &Entry, builder: &mut DatasetBuilder) -> Result<Matrix> {
    let (delimiter, mut marks) = (delimiter(&entry.head()?), Marks::default());
    let (mut lines, mut comment, mut count) = (Vec::new(), Vec::new(), 0);
    entry.untrimmed_lines(builder, |builder, line| {
        limits::ROW.check(line.len())?;
        // Files that were joined keep a byte-order mark where each began.
        let line = line.trim_start_matches(['\u{feff}', ' ']);
        let cells =
            cells(line.strip_prefix('#').filter(|_| is_comment(line)).unwrap_or(line), delimiter)?;
        if is_comment(line) {
            comment = if lines.is_empty() { cells } else { std::mem::take(&mut comment) };
            return Ok(());
        }
        if delimiter != b',' {
            let mut unchanged = line.split(char::from(delimiter));
            unchanged.try_for_each(|cell| marks.note(cell.trim(), &builder.place))?;
        }
        count += cells.len();
        limits::CELLS.check(count)?;
        match cells.len() {
            0 => {}
            1 if lines.is_empty() => builder.warn("a title above a matrix is skipped".into()),
            _ => lines.push(Line { number: builder.place.line, cells }),
        }
        Ok(())
    })?;
    ensure!(lines.len() > 1, "this is no matrix: one has two rows of numbers or more");
    let mut matrix = into_matrix(lines, &mut builder.place)?;
    // NumPy writes a header as a comment.
    if matrix.names.is_empty() && comment.len() == matrix.size {
        matrix.names = comment;
    }
    Ok(matrix)
}
