//! A CSV file with a header, as spreadsheets, databases and pandas save it.

use std::{borrow::Cow, io::Read};

use super::{
    decimal::with_point,
    files::Entry,
    numbers::unquoted,
    stream::{LineFeeds, unreadable, utf8},
};
use crate::{
    DatasetBuilder, Result,
    error::{Place, ensure, invalid},
    limits,
    text::{counted, listed, quoted},
};

/// A title may stand above the header, but no more than this many lines.
const TITLE_LINES: usize = 10;

/// The column that makes a table one of molecules.
pub(super) const SMILES: &str = "smiles";

/// One row, with the cells that were asked for by name apart from the others.
pub(super) struct Row<'a, const KEYS: usize> {
    pub keys: [&'a str; KEYS],
    /// Each with its header.
    pub others: Vec<(&'a str, &'a str)>,
    /// How many rows of blank cells stand between this row and the one before.
    pub blanks_above: usize,
    delimiter: u8,
}

impl<const KEYS: usize> Row<'_, KEYS> {
    pub fn has_semicolons(&self) -> bool {
        self.delimiter == b';'
    }

    /// Where semicolons part the cells, a comma between digits is the decimal mark.
    pub fn decimal<'a>(&self, cell: &'a str) -> Cow<'a, str> {
        if self.has_semicolons() { with_point(cell) } else { cell.into() }
    }
}

/// The delimiter of the first line in `head` that names all of `keys`.
pub(super) fn delimiter(head: &str, keys: &[&str]) -> Option<u8> {
    let lines = head.split(['\n', '\r']).filter(|line| !line.is_empty()).take(TITLE_LINES + 1);
    lines.into_iter().find_map(|line| {
        let cells = |delimiter: u8| line.split(char::from(delimiter)).map(unquoted);
        let fits =
            |&d: &u8| keys.iter().all(|key| cells(d).any(|cell| cell.eq_ignore_ascii_case(key)));
        // The last of equals is taken, so a header of one column has commas.
        b"\t;,".iter().copied().filter(fits).max_by_key(|&delimiter| cells(delimiter).count())
    })
}

/// Calls `each` with every row below the header, which must name all of `keys`.
pub(super) fn rows<const KEYS: usize>(
    entry: &Entry,
    builder: &mut DatasetBuilder,
    keys: [&str; KEYS],
    mut each: impl FnMut(&mut DatasetBuilder, Row<KEYS>) -> Result<()>,
) -> Result<()> {
    rows_and_faults(entry, builder, keys, |builder, row| {
        let row = row?;
        for (key, cell) in keys.iter().zip(row.keys) {
            ensure!(!cell.is_empty(), "the cell under {} is blank", quoted(key));
        }
        each(builder, row)
    })
}

/// Like [`rows`], but `each` also gets the rows of a wrong length, as errors, and keys may be blank.
pub(super) fn rows_and_faults<const KEYS: usize>(
    entry: &Entry,
    builder: &mut DatasetBuilder,
    keys: [&str; KEYS],
    mut each: impl FnMut(&mut DatasetBuilder, Result<Row<KEYS>>) -> Result<()>,
) -> Result<()> {
    builder.place = Place::file(&entry.shown);
    let head = entry.head()?;
    ensure!(!head.contains('\0'), "the text is not UTF-8; save the file as UTF-8");
    let no_header = || {
        let found = quoted(head.split(['\n', '\r']).next().unwrap_or_default());
        invalid!(
            "the header must name {}, parted by commas, semicolons or tabs, but the file starts with {found}; a table of molecules names `{SMILES}` instead",
            listed(keys)
        )
    };
    let delimiter = delimiter(&head, &keys).ok_or_else(no_header)?;
    let mut header: Option<Header<KEYS>> = None;
    let mut blanks = 0;
    entry.with_text(|text| {
        let mut format = csv::ReaderBuilder::new();
        format.delimiter(delimiter).has_headers(false).flexible(true);
        let mut reader = format.from_reader(LineFeeds::new(text.chain(&b"\n"[..])));
        let mut record = csv::ByteRecord::new();
        while reader.read_byte_record(&mut record).map_err(unreadable)? {
            reader.get_mut().start_item();
            // The record's own position would be that of any blank lines before it.
            let (inner, open) =
                (memchr::memchr_iter(b'\n', record.as_slice()).count(), reader.get_ref().ended);
            builder.place.line = reader.position().line() as usize - inner - usize::from(!open);
            ensure!(!open, "a quotation mark opens here and never closes");
            limits::COLUMNS.check(record.len())?;
            let cells =
                record.iter().map(|cell| utf8(cell).map(clean)).collect::<Result<Vec<_>>>()?;
            match &header {
                _ if cells.iter().all(|cell| cell.is_empty()) => {
                    blanks += usize::from(header.is_some())
                }
                None => {
                    header = Header::new(&cells, keys)?;
                    if header.is_none() && !cells[0].starts_with("sep=") {
                        builder.warn(format!(
                            "{}: skipped, since it stands above the header",
                            builder.place
                        ));
                    }
                }
                // Joined files repeat their header.
                Some(header) if header.names == cells => {}
                Some(header) => {
                    let row = header.row(&cells, delimiter, builder);
                    let blanks_above = std::mem::take(&mut blanks);
                    each(builder, row.map(|row| Row { blanks_above, ..row }))?;
                }
            }
        }
        Ok(())
    })?;
    builder.place.line = 0;
    header.map(drop).ok_or_else(no_header)
}

/// A table whose rows come one at a time, each on one line.
pub(super) struct LineTable {
    header: Header<1>,
    delimiter: u8,
}

impl LineTable {
    /// `None` unless the line is a header that names `key`.
    pub fn under(line: &str, key: &str) -> Result<Option<Self>> {
        let Some(delimiter) = delimiter(line, &[key]) else { return Ok(None) };
        let cells = cells_of(line, delimiter)?;
        let header = Header::new(&Vec::from_iter(cells.iter().map(clean)), [key])?;
        Ok(header.map(|header| Self { header, delimiter }))
    }

    /// Calls `each` with the line's row; with `None` if all its cells are blank.
    pub fn with_row(
        &self,
        line: &str,
        builder: &mut DatasetBuilder,
        each: impl FnOnce(&mut DatasetBuilder, Option<Row<1>>) -> Result<()>,
    ) -> Result<()> {
        limits::ROW.check(line.len())?;
        let record = cells_of(line, self.delimiter)?;
        let cells = Vec::from_iter(record.iter().map(clean));
        let is_blank = cells.iter().all(|cell| cell.is_empty());
        let row =
            (!is_blank).then(|| self.header.row(&cells, self.delimiter, builder)).transpose()?;
        each(builder, row)
    }
}

fn cells_of(line: &str, delimiter: u8) -> Result<csv::StringRecord> {
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(delimiter).has_headers(false).buffer_capacity(line.len() + 1);
    Ok(format
        .from_reader(line.as_bytes())
        .into_records()
        .next()
        .transpose()
        .map_err(unreadable)?
        .unwrap_or_default())
}

/// Quotation marks after a space are not seen as such by the parser.
fn clean(cell: &str) -> &str {
    if cell.starts_with(' ') { unquoted(cell) } else { cell.trim().trim_start_matches('\u{feff}') }
}

struct Header<const KEYS: usize> {
    names: Vec<String>,
    keys: [usize; KEYS],
}

impl<const KEYS: usize> Header<KEYS> {
    fn new(cells: &[&str], keys: [&str; KEYS]) -> Result<Option<Self>> {
        let keys = keys.map(|key| cells.iter().position(|cell| cell.eq_ignore_ascii_case(key)));
        if keys.contains(&None) {
            return Ok(None);
        }
        let mut sorted: Vec<_> =
            cells.iter().filter(|c| !c.is_empty()).map(|c| c.to_lowercase()).collect();
        sorted.sort_unstable();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(invalid!("the header names {} twice", quoted(&pair[0])));
        }
        let names = cells.iter().map(|&cell| cell.to_owned()).collect();
        Ok(Some(Self { names, keys: keys.map(Option::unwrap_or_default) }))
    }

    fn row<'a>(
        &'a self,
        cells: &[&'a str],
        delimiter: u8,
        builder: &mut DatasetBuilder,
    ) -> Result<Row<'a, KEYS>> {
        let width = self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        ensure!(
            cells.len() >= width && cells[width..].iter().all(|cell| cell.is_empty()),
            "the row has {}, but the header has {width}",
            counted(cells.len(), "cell")
        );
        let mut others = Vec::new();
        for (column, (name, &cell)) in self.names.iter().zip(cells).enumerate() {
            if self.keys.contains(&column) {
                continue;
            }
            if !name.is_empty() && !name.starts_with("Unnamed: ") {
                others.push((name.as_str(), cell));
            } else if name.is_empty() && column > 0 && !cell.is_empty() {
                // Only the first column is the index of pandas.
                builder.warn(format!(
                    "{}: column {} has no name and is not used",
                    builder.place.file,
                    column + 1
                ));
            }
        }
        Ok(Row { keys: self.keys.map(|column| cells[column]), others, blanks_above: 0, delimiter })
    }
}
