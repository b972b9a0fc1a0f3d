//! SDF: for each molecule a molfile, then fields that begin with `> <name>`, then `$$$$`.

use super::record::{Each, Record, Structure};
use crate::{
    DatasetBuilder, Result, limits,
    read::files::{Entry, Files},
};

pub(super) fn is_sdf(entry: &Entry) -> bool {
    ["sdf", "sd", "mol"].iter().any(|extension| entry.extension().eq_ignore_ascii_case(extension))
}

pub(super) fn find(files: &Files) -> Result<Vec<&Entry>> {
    Ok(files.0.iter().filter(|entry| is_sdf(entry)).collect())
}

pub(super) fn visit(entry: &Entry, builder: &mut DatasetBuilder, each: Each) -> Result<()> {
    let (mut text, mut first_line) = (String::new(), 1);
    let mut hand_over = |builder: &mut DatasetBuilder, text: &str, first_line: usize| {
        if text.trim().is_empty() {
            return Ok(());
        }
        let current = std::mem::replace(&mut builder.place.line, first_line);
        each(builder, Ok(record(text)))?;
        builder.place.line = current;
        Ok(())
    };
    entry.untrimmed_lines(builder, |builder, line| {
        if line.trim() == "$$$$" {
            hand_over(builder, &text, first_line)?;
            text.clear();
            first_line = builder.place.line + 1;
            return Ok(());
        }
        text.extend([line, "\n"]);
        limits::ROW.check(text.len())
    })?;
    // The last record need not be closed.
    hand_over(builder, &text, first_line)
}

fn record(text: &str) -> Record<'_> {
    const END: &str = "\nM  END";
    let (molfile, fields) = text.split_at(text.find(END).map_or(text.len(), |at| at + END.len()));
    // Of a value with several lines the first counts; a target or an id has no more.
    let next_lines = fields.lines().skip(1).chain([""]);
    let cells = fields.lines().zip(next_lines).filter_map(|(line, next)| {
        let value = if field_name(next).is_some() { "" } else { next.trim() };
        Some((field_name(line)?, value))
    });
    Record {
        structure: Structure::Molfile(molfile),
        cells: cells.collect(),
        has_decimal_commas: false,
    }
}

fn field_name(line: &str) -> Option<&str> {
    Some(line.strip_prefix('>')?.split_once('<')?.1.rsplit_once('>')?.0.trim())
}
