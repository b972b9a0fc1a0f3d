//! Which cells of a text file are a matrix's names, and which its numbers.

use std::collections::BTreeSet;

use super::matrix::Matrix;
use crate::{
    Result,
    build::is_unmeasured,
    error::{Place, ensure, invalid},
    text::{counted, counts_up, is_digits, is_fraction, quoted, same_id, seems_numeric},
    token::truth,
};

/// The cells of one line, and its number.
pub(super) struct Line {
    pub number: usize,
    pub cells: Vec<String>,
}

impl Line {
    fn is_blank(&self) -> bool {
        self.cells.iter().all(String::is_empty)
    }

    /// Without the blanks that a stray delimiter leaves at its end.
    fn trimmed(&self) -> &[String] {
        &self.cells
            [..self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)]
    }
}

/// A cell's number; NaN for a blank, and `None` for a word.
pub(super) fn value_of(cell: &str) -> Option<f64> {
    if is_unmeasured(cell) {
        Some(f64::NAN)
    } else {
        cell.parse().ok().or(truth(cell).map(f64::from))
    }
}

fn are_mostly_words(cells: &[String]) -> bool {
    2 * cells.iter().filter(|cell| value_of(cell).is_none()).count() > cells.len()
}

/// Whether these could be the numbers of regions: whole, and all different.
fn are_codes(cells: &[String]) -> bool {
    let distinct = BTreeSet::from_iter(cells.iter().map(|cell| same_id(cell)));
    cells.len() > 1 && distinct.len() == cells.len() && distinct.into_iter().all(is_digits)
}

/// Whether the first of these lines names the columns, and whether the others begin with names.
fn find_names(lines: &[&Line]) -> [bool; 2] {
    let [first, second, ..] = lines else { return [false; 2] };
    let (top, corner) = (first.trimmed(), &first.cells[0]);
    let side: Vec<_> = lines[1..].iter().map(|line| line.cells[0].clone()).collect();
    // Whole numbers may also be weights. They are names if they count up, or stand above fractions.
    let has_fractions =
        || lines[1..].iter().flat_map(|line| &line.cells).any(|cell| is_fraction(cell));
    let are_names = |cells: &[String]| are_codes(cells) && (counts_up(cells) || has_fractions());

    // R leaves the corner out, and the first cell of a blank diagonal looks like one.
    let is_short = first.cells.len() + 1 == second.cells.len();
    let is_word = value_of(corner).is_none() && !seems_numeric(corner);
    let is_corner =
        is_word || corner.is_empty() && (!second.cells[1].is_empty() || are_names(&top[1..]));
    if are_mostly_words(&top[1..]) {
        let has_spare_column = top.len() > side.len() && are_codes(&side);
        [true, is_short || corner.is_empty() || are_mostly_words(&side) || has_spare_column]
    } else if are_codes(&side) && (is_short && are_codes(top) || is_corner && are_codes(&top[1..]))
    {
        [true, true]
    } else if lines.len() == top.len() + 1 && are_names(top) {
        [true, false]
    } else {
        let side = [&[corner.clone()][..], &side].concat();
        [false, are_mostly_words(&side) || top.len() == lines.len() + 1 && are_names(&side)]
    }
}

/// `place` follows the lines, so that an error has the right one.
pub(super) fn into_matrix(mut lines: Vec<Line>, place: &mut Place) -> Result<Matrix> {
    if let Some(short) = lines.iter().find(|line| line.cells.len() < 2) {
        place.line = short.number;
        return Err(invalid!("this row has only one cell, {}", quoted(&short.cells[0])));
    }
    let [has_header, has_row_names] =
        find_names(&Vec::from_iter(lines.iter().filter(|line| !line.is_blank())));
    let mut column_names = Vec::new();
    if has_header {
        let position = lines.iter().position(|line| !line.is_blank()).unwrap_or(0);
        column_names =
            lines.drain(..=position).next_back().iter().flat_map(Line::trimmed).cloned().collect();
    }
    let mut row_names = Vec::new();
    if has_row_names {
        lines.retain(|line| !line.is_blank());
        row_names = lines.iter_mut().map(|line| line.cells.remove(0)).collect();
        column_names.drain(..usize::from(column_names.len() > row_names.len()));
    }
    let width = lines[0].cells.len();
    for line in &lines {
        place.line = line.number;
        let found = counted(line.cells.len(), "cell");
        ensure!(
            line.cells.len() == width || line.is_blank(),
            "this row has {found}, but the first has {width}"
        );
    }
    // A blank row or column is a node without edges, unless the matrix is square only without it.
    let filled_rows = lines.iter().filter(|line| !line.is_blank()).count();
    let filled_width = lines.iter().map(|line| line.trimmed().len()).max().unwrap_or(0);
    let size = [column_names.len(), row_names.len(), lines.len().min(width)]
        .into_iter()
        .find(|&n| n > 0)
        .unwrap_or(0);
    if lines.len() > size && filled_rows == size {
        lines.retain(|line| !line.is_blank());
    }
    while lines.len() > size && lines.pop_if(|line| line.is_blank()).is_some() {}

    let mut cells = Vec::new();
    for line in &lines {
        place.line = line.number;
        for cell in
            line.cells.iter().map(String::as_str).chain(std::iter::repeat("")).take(size.min(width))
        {
            cells.push(value_of(cell).ok_or_else(|| invalid!("{} is not a number", quoted(cell)))?);
        }
    }
    place.line = 0;
    ensure!(
        lines.len() == size && (filled_width..=width).contains(&size),
        "the matrix has {} of {}{}, but must be square",
        counted(lines.len(), "row"),
        counted(width, "cell"),
        if has_header { format!(" under {}", counted(size, "name")) } else { String::new() }
    );
    Ok(Matrix { size, cells, names: agreed_names(&row_names, &column_names)? })
}

/// The names of the rows, unless those only count up: R changes the columns' to suit itself.
fn agreed_names(rows: &[String], columns: &[String]) -> Result<Vec<String>> {
    let [rows, columns] = [rows, columns].map(|names| {
        // What R and MATLAB call unnamed columns.
        let numbers = names
            .iter()
            .map(|name| name.trim_start_matches("Var").trim_start_matches(['V', 'X']).to_owned());
        let numbers = Some(Vec::from_iter(numbers)).filter(|numbers| counts_up(numbers));
        Vec::from_iter(
            numbers.as_deref().unwrap_or(names).iter().map(|name| same_id(name).to_owned()),
        )
    });
    ensure!(
        rows == columns || BTreeSet::from_iter(&rows) != BTreeSet::from_iter(&columns),
        "the rows and the columns name the nodes in different orders"
    );
    let names = if counts_up(&rows) && !columns.is_empty() { columns } else { rows };
    ensure!(names.iter().all(|name| !name.is_empty()), "the name of a node is blank");
    Ok(names)
}
