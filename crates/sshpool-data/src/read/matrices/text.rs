//! A matrix as text or CSV, as NumPy, MATLAB, pandas, R and spreadsheets save it.

use super::matrix::Matrix;
use crate::{
    DatasetBuilder, Result,
    build::is_unmeasured,
    error::{ensure, invalid},
    limits,
    read::{decimal::with_point, files::Entry, stream::unreadable},
    text::{counted, is_digits, quoted, same_id},
};

/// The cells of one line, and its number.
struct Line {
    number: usize,
    cells: Vec<String>,
}

/// A cell's number; NaN for a blank, and `None` for a word.
fn value_of(cell: &str) -> Option<f64> {
    if is_unmeasured(cell) { Some(f64::NAN) } else { with_point(cell).parse().ok() }
}

fn is_content(line: &&str) -> bool {
    !line.starts_with('#') && !line.starts_with("sep=") && line.contains(char::is_alphanumeric)
}

fn contents(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(['\n', '\r']).map(str::trim_start).filter(is_content)
}

/// A header may hold anything, so the line after it shows what parts the cells.
fn delimiter(head: &str) -> u8 {
    let line = contents(head).nth(1).unwrap_or_default().trim();
    let unquoted: String = line.split('"').step_by(2).collect();
    b"\t;,".iter().copied().find(|&mark| unquoted.contains(char::from(mark))).unwrap_or(b' ')
}

fn cells(line: &str, delimiter: u8) -> Result<Vec<String>> {
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(delimiter).has_headers(false).trim(csv::Trim::All).buffer_capacity(1 << 12);
    let record = format.from_reader(line.as_bytes()).records().next().transpose();
    let record = record.map_err(unreadable)?.unwrap_or_default();
    limits::COLUMNS.check(record.iter().filter(|cell| !cell.is_empty()).count())?;
    let cells = record.iter().filter(|cell| delimiter != b' ' || !cell.is_empty());
    Ok(cells.map(String::from).collect())
}

/// Whether the second line of a file is numbers, perhaps after a name.
pub(super) fn begins_like_one(head: &str) -> bool {
    let second = contents(head).nth(1).and_then(|line| cells(line, delimiter(head)).ok());
    second.is_some_and(|cells| {
        let is_number = |cell: &&String| value_of(cell).is_some();
        cells.len() > 1 && 2 * cells[1..].iter().filter(is_number).count() >= cells.len()
    })
}

/// Whether a file has as many lines as its second has cells, give or take the names.
pub(super) fn is_about_square(entry: &Entry) -> Result<bool> {
    let text = entry.document()?;
    let width = cells(contents(&text).nth(1).unwrap_or_default(), delimiter(&text))?.len();
    Ok(contents(&text).count().abs_diff(width) <= 1)
}

pub(super) fn read(entry: &Entry, builder: &mut DatasetBuilder) -> Result<Matrix> {
    let delimiter = delimiter(&entry.head()?);
    let (mut lines, mut comment, mut count) = (Vec::new(), Vec::new(), 0);
    entry.untrimmed_lines(builder, |builder, line| {
        limits::ROW.check(line.len())?;
        // Files that were joined keep a byte-order mark where each began.
        let line = line.trim_start_matches(['\u{feff}', ' ']);
        if let Some(words) = line.strip_prefix('#').filter(|_| lines.is_empty()) {
            comment = cells(words, delimiter)?;
        } else if is_content(&line) {
            let cells = cells(line, delimiter)?;
            count += cells.len();
            limits::CELLS.check(count)?;
            lines.push(Line { number: builder.place.line, cells });
        }
        Ok(())
    })?;
    ensure!(lines.len() > 1, "a matrix needs two rows or more");
    drop_stray_delimiters(&mut lines);
    let mut matrix = from_lines(lines, builder)?;
    // NumPy writes a header as a comment.
    if matrix.names.is_empty() && comment.len() == matrix.size && delimiter != b' ' {
        matrix.names = comment;
    }
    Ok(matrix)
}

fn drop_stray_delimiters(lines: &mut [Line]) {
    while lines
        .iter()
        .all(|line| line.cells.len() > 1 && line.cells.last().is_some_and(String::is_empty))
    {
        lines.iter_mut().for_each(|line| drop(line.cells.pop()));
    }
}

/// Whether the first line names the columns. Its words show that, or else the matrix's shape.
fn has_header(lines: &[Line]) -> bool {
    let (first, second) = (&lines[0].cells, &lines[1].cells);
    let is_word = |cell: &String| value_of(cell).is_none();
    let are_codes = first.iter().skip(1).all(|cell| is_digits(cell));
    // A blank corner may also be the first cell of a blank diagonal.
    let has_corner = first[0].is_empty()
        && are_codes
        && (counts_up(&first[1..]) || second.get(1).is_some_and(|cell| !cell.is_empty()));
    let has_spare_line = lines.len() == second.len() + 1 && counts_up(first);
    let words = first.iter().skip(1).filter(|cell| is_word(cell)).count();
    2 * words >= first.len() || has_corner || has_spare_line
}

/// Whether names are only the positions, from 0 or from 1, that pandas and R make up.
fn counts_up(names: &[String]) -> bool {
    let counts_from =
        |first: usize| (first..).zip(names).all(|(at, name)| same_id(name) == at.to_string());
    counts_from(0) || counts_from(1)
}

fn from_lines(mut lines: Vec<Line>, builder: &mut DatasetBuilder) -> Result<Matrix> {
    let header = has_header(&lines).then(|| lines.remove(0));
    let (size, width) = (lines.len(), lines[0].cells.len());
    let mut row_names: Vec<_> = lines.iter().map(|line| line.cells[0].clone()).collect();
    let are_names = row_names.iter().any(|name| value_of(name).is_none())
        || row_names.iter().all(|name| is_digits(name))
            && (header.is_some() || counts_up(&row_names));
    let has_row_names = width == size + 1 && are_names;
    if !has_row_names {
        row_names.clear();
    }
    let mut cells = Vec::new();
    for line in &lines {
        builder.place.line = line.number;
        let found = counted(line.cells.len(), "cell");
        ensure!(line.cells.len() == width, "this row has {found}, but the first has {width}");
        for cell in &line.cells[usize::from(has_row_names)..] {
            cells.push(value_of(cell).ok_or_else(|| invalid!("{} is not a number", quoted(cell)))?);
        }
    }
    builder.place.line = 0;
    ensure!(
        width == size || has_row_names,
        "the matrix has {} of {}, but must be square",
        counted(size, "row"),
        counted(width, "cell")
    );
    let column_names = match header {
        Some(Line { cells, .. }) if cells.len() == size || cells.len() == width => {
            cells[cells.len() - size..].to_vec()
        }
        Some(Line { cells, .. }) => {
            return Err(invalid!(
                "the header has {} for {size} columns",
                counted(cells.len(), "name")
            ));
        }
        None => Vec::new(),
    };
    Ok(Matrix { size, cells, names: agreed_names(row_names, column_names)? })
}

/// The names of the rows, if they have any: R changes those of the columns to suit itself.
fn agreed_names(rows: Vec<String>, columns: Vec<String>) -> Result<Vec<String>> {
    let [rows, columns] = [rows, columns].map(|names| {
        let numbers: Vec<_> =
            names.iter().map(|name| name.trim_start_matches('V').to_owned()).collect();
        if counts_up(&numbers) { Vec::new() } else { names }
    });
    let sorted =
        |names: &[String]| names.iter().cloned().collect::<std::collections::BTreeSet<_>>();
    ensure!(
        rows == columns || sorted(&rows) != sorted(&columns),
        "the rows and the columns name the nodes in different orders"
    );
    let names = if rows.is_empty() { columns } else { rows };
    ensure!(names.iter().all(|name| !name.is_empty()), "the name of a node is blank");
    Ok(names)
}
