//! One molecule as a file has it, in whichever format.

use crate::{DatasetBuilder, Result, read::files::Entry};

/// A molecule and its columns. The builder's place is its first line.
pub(super) struct Record<'a> {
    pub structure: Structure<'a>,
    /// Each with the name of its column.
    pub cells: Vec<(&'a str, &'a str)>,
    pub has_decimal_commas: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Structure<'a> {
    Smiles(&'a str),
    Molfile(&'a str),
}

/// Takes a record, or the error of a row that makes none.
pub(super) type Each<'a> = &'a mut dyn FnMut(&mut DatasetBuilder, Result<Record>) -> Result<()>;

/// Goes through the records of a file.
pub(super) type Visit = fn(&Entry, &mut DatasetBuilder, Each) -> Result<()>;

impl<'a> Record<'a> {
    /// The cell of this column, in any letter case.
    pub fn cell(&self, column: &str) -> Option<&'a str> {
        let found = self.cells.iter().find(|(name, _)| name.eq_ignore_ascii_case(column));
        found.map(|&(_, cell)| cell)
    }
}
