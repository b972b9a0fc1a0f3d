//! SMILES in a table, or one on each line.

use super::record::{Each, Record, Structure};
use crate::{
    DatasetBuilder, Result,
    error::ensure,
    limits,
    read::{
        files::{Entry, Files},
        sheet::{self, SMILES},
        tables::is_csv,
    },
    text::counted,
};

pub(super) fn is_smi(entry: &Entry) -> bool {
    ["smi", "smiles"].iter().any(|extension| entry.extension().eq_ignore_ascii_case(extension))
}

fn is_table(entry: &Entry) -> Result<bool> {
    Ok(sheet::delimiter(&entry.head()?, &[SMILES]).is_some())
}

pub(super) fn find(files: &Files) -> Result<Vec<&Entry>> {
    let mut found = Vec::new();
    for entry in &files.0 {
        // An SDF may have a field whose name or value is the word.
        let may_be_table = is_csv(entry) || files.0.len() == 1 && !super::sdf::is_sdf(entry);
        if is_smi(entry) || may_be_table && is_table(entry)? {
            found.push(entry);
        }
    }
    Ok(found)
}

pub(super) fn visit(entry: &Entry, builder: &mut DatasetBuilder, each: Each) -> Result<()> {
    if !is_table(entry)? {
        return visit_lines(entry, builder, each);
    }
    sheet::rows_and_faults(entry, builder, [SMILES], |builder, row| {
        // Predictions get pasted beside their input, so they keep its blank rows.
        if builder.predicting
            && let Ok(row) = &row
        {
            (0..row.blanks_above).try_for_each(|_| builder.add_graph(None).map(drop))?;
        }
        let record = row.map(|row| Record {
            structure: Structure::Smiles(row.keys[0]),
            has_decimal_commas: row.has_semicolons(),
            cells: row.others,
        });
        each(builder, record)
    })
}

/// What follows a SMILES is its name, unless a header such as `smiles id logS` makes it columns.
fn visit_lines(entry: &Entry, builder: &mut DatasetBuilder, each: Each) -> Result<()> {
    let mut header: Vec<String> = Vec::new();
    entry.lines(builder, |builder, line| {
        limits::ROW.check(line.len())?;
        // Files that were joined keep a byte-order mark where each began.
        let mut words = line.trim_start_matches('\u{feff}').split_whitespace();
        let Some(smiles) = words.next().filter(|first| !first.starts_with('#')) else {
            return Ok(());
        };
        if smiles.eq_ignore_ascii_case(SMILES) {
            header = words.map(String::from).collect();
            return limits::COLUMNS.check(header.len());
        }
        let record = named_cells(&header, words.collect()).map(|cells| Record {
            structure: Structure::Smiles(smiles),
            cells,
            has_decimal_commas: false,
        });
        each(builder, record)
    })
}

fn named_cells<'a>(header: &'a [String], cells: Vec<&'a str>) -> Result<Vec<(&'a str, &'a str)>> {
    let has_only_names = header.iter().all(|name| name.eq_ignore_ascii_case("name"));
    ensure!(
        has_only_names || cells.is_empty() || cells.len() == header.len(),
        "the SMILES is followed by {}, but the header names {}; part them with tabs if one is \
         blank or holds a space",
        counted(cells.len(), "value"),
        header.len()
    );
    Ok(header.iter().map(String::as_str).zip(cells).collect())
}
