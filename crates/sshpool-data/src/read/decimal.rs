//! Decimal marks in tables whose cells are parted by semicolons.

use std::borrow::Cow;

use crate::{
    DatasetBuilder, Result,
    error::{Place, invalid},
    text::{is_digits, quoted},
};

const MARKS: [char; 2] = ['.', ','];

/// The cell with a point for its decimal comma, if it is such a number.
pub(super) fn with_point(cell: &str) -> Cow<'_, str> {
    if is_decimal(cell, ',') { cell.replace(',', ".").into() } else { cell.into() }
}

fn is_decimal(cell: &str, mark: char) -> bool {
    cell.split_once(mark).is_some_and(|(whole, rest)| {
        is_digits(whole.trim_start_matches(['-', '+']))
            && is_digits(rest.split(['e', 'E']).next().unwrap_or_default())
    })
}

/// Whether `mark` may part thousands here, as in `1.200`, but not in `0.200` or `1.20`.
fn may_be_grouped(cell: &str, mark: char) -> bool {
    let Some((first, rest)) = cell.trim_start_matches(['-', '+']).split_once(mark) else {
        return false;
    };
    is_digits(first)
        && first.len() <= 3
        && !first.starts_with('0')
        && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
}

/// How the cells so far have used each of the [`MARKS`].
#[derive(Default)]
pub(super) struct Marks {
    /// The first cell in which it may part thousands, with its place.
    doubtful: [Option<(String, Place)>; 2],
    /// The first in which it is surely the decimal mark.
    decimal: [Option<String>; 2],
}

impl Marks {
    /// Notes a cell. One mark may not seem to part thousands where the other is in use too.
    pub fn note(&mut self, cell: &str, place: &Place) -> Result<()> {
        for (index, mark) in MARKS.into_iter().enumerate() {
            if may_be_grouped(cell, mark) {
                self.doubtful[index].get_or_insert_with(|| (cell.into(), place.clone()));
            } else if is_decimal(cell, mark) {
                self.decimal[index].get_or_insert_with(|| cell.into());
            }
        }
        for (own, other) in [(0, 1), (1, 0)] {
            let rival = self.doubtful[other].as_ref().map(|(cell, _)| cell);
            if let Some((cell, place)) = &self.doubtful[own]
                && let Some(rival) = self.decimal[other].as_ref().or(rival)
            {
                let error = invalid!(
                    "{} may be {}, since {} has another decimal mark; save the numbers with one \
                     decimal mark and no thousands separator, or name the column in \
                     data.categorical or data.ignore",
                    quoted(cell),
                    cell.replace(MARKS[own], ""),
                    quoted(rival)
                );
                return Err(error.at(place));
            }
        }
        Ok(())
    }

    /// Semicolons come with decimal commas, so points that never prove to be decimal are suspect.
    pub fn warn_of_points(&self, builder: &mut DatasetBuilder) {
        if let (Some((cell, place)), None) = (&self.doubtful[0], &self.decimal[0]) {
            let (whole, cell) = (cell.replace('.', ""), quoted(cell));
            builder.warn(format!(
                "{place}: {cell} is not read as {whole}; if its point parts thousands, save the \
                 numbers without"
            ));
        }
    }
}
