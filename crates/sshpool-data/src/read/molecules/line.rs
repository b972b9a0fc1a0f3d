//! Molecules that come one line at a time: as in a `.smi` file, or as the rows of a table.

use super::record::Record;
use super::{add, smiles};
use crate::read::decimal::Marks;
use crate::read::sheet::{LineTable, SMILES};
use crate::{DatasetBuilder, Result};

pub(in crate::read) struct LineForm(Layout);

enum Layout {
    /// With the names of the words after the SMILES.
    Words(Vec<String>),
    /// With its header as it was written.
    Table(LineTable, String),
}

impl LineForm {
    /// The form that an input's first line shows.
    pub fn beginning_with(line: &str) -> Result<Self> {
        Ok(Self(match LineTable::under(line, SMILES)? {
            Some(table) => Layout::Table(table, line.into()),
            None => Layout::Words(smiles::header_in(line).unwrap_or_default()),
        }))
    }

    /// A header, also a repeated one, and a comment do not.
    pub fn holds_a_molecule(&self, line: &str) -> bool {
        match &self.0 {
            Layout::Words(header) => {
                smiles::header_in(line).is_none() && smiles::record_in(line, header).is_some()
            }
            Layout::Table(_, header) => line != header,
        }
    }
}

/// Adds one graph, for a line that holds a molecule.
pub(in crate::read) fn add_line(
    form: &LineForm,
    line: &str,
    builder: &mut DatasetBuilder,
) -> Result<()> {
    match &form.0 {
        Layout::Words(header) => add_any(builder, smiles::record_in(line, header).transpose()?),
        Layout::Table(table, _) => table
            .with_row(line, builder, |builder, row| add_any(builder, row.map(smiles::record_of))),
    }
}

/// A blank row stays one.
fn add_any(builder: &mut DatasetBuilder, record: Option<Record>) -> Result<()> {
    match record {
        Some(record) => add(&record, None, &mut Marks::default(), builder),
        None => builder.add_graph(None).map(drop),
    }
}
