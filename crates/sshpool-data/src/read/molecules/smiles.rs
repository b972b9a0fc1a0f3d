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
        each(builder, row.map(record_of))
    })
}

pub(super) fn record_of(row: sheet::Row<'_, 1>) -> Record<'_> {
    Record {
        structure: Structure::Smiles(row.keys[0]),
        has_decimal_commas: row.has_semicolons(),
        cells: row.others,
    }
}

/// What follows a SMILES is its name, unless a header such as `smiles id logS` makes it columns.
fn visit_lines(entry: &Entry, builder: &mut DatasetBuilder, each: Each) -> Result<()> {
    let mut header: Vec<String> = Vec::new();
    entry.lines(builder, |builder, line| {
        limits::ROW.check(line.len())?;
        if let Some(names) = header_in(line) {
            header = names;
            return limits::COLUMNS.check(header.len());
        }
        record_in(line, &header).map_or(Ok(()), |record| each(builder, record))
    })
}

/// Files that were joined keep a byte-order mark where each began.
fn words_of(line: &str) -> std::str::SplitWhitespace<'_> {
    line.trim_start_matches('\u{feff}').split_whitespace()
}

/// The columns after the SMILES, if the line is a header.
pub(super) fn header_in(line: &str) -> Option<Vec<String>> {
    let mut words = words_of(line);
    words.next()?.eq_ignore_ascii_case(SMILES).then(|| words.map(String::from).collect())
}

/// `None` for a blank line or a comment.
pub(super) fn record_in<'a>(line: &'a str, header: &'a [String]) -> Option<Result<Record<'a>>> {
    let mut words = words_of(line);
    let structure = Structure::Smiles(words.next().filter(|first| !first.starts_with('#'))?);
    Some(named_cells(header, words.collect()).map(|cells| Record {
        structure,
        cells,
        has_decimal_commas: false,
    }))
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
