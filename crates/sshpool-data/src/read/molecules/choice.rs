//! Which columns of a table of molecules are its targets.

use rustc_hash::FxHashMap;

use super::record::Visit;
use crate::{
    DatasetBuilder, Result,
    build::{is_unmeasured, target_number},
    error::{Place, ensure},
    limits,
    read::{decimal::with_point, files::Entry},
    text::{listed, names_column, quoted},
};

/// Columns that are no target unless they are picked.
const RESERVED: [&str; 5] = ["smiles", "id", "name", "split", "group"];
/// An error lists this many columns.
const MOST_LISTED: usize = 60;

/// What a column holds. Each kind includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Nothing,
    ZerosAndOnes,
    Numbers,
    Words,
}

/// The columns that the config picks, as the file spells them, or else those that can only be targets.
pub(super) fn targets(
    entries: &[&Entry],
    visit: Visit,
    builder: &mut DatasetBuilder,
) -> Result<Vec<String>> {
    let columns = survey(entries, visit, builder)?;
    builder.place = Place::file(&entries[0].shown);
    let config = builder.config.clone();
    let is_ignored = |name: &str| config.ignore.iter().any(|pattern| names_column(pattern, name));
    let names = || columns.iter().map(|(name, _)| name);
    builder.ignored_targets = names().filter(|name| is_ignored(name)).cloned().collect();
    let is_open = |name: &str| {
        let mut taken = RESERVED.into_iter().chain([config.group_column()]);
        !is_ignored(name)
            && !config.is_graph_feature(name)
            && !taken.any(|taken| name.eq_ignore_ascii_case(taken))
    };

    for pattern in &config.graph_features {
        let is_there = names().any(|name| names_column(pattern.trim(), name));
        ensure!(is_there, "there is no column {}, only {}", quoted(pattern), in_full(names()));
    }

    let mut picked = Vec::new();
    for pick in config.picked_targets() {
        let found = names().find(|name| name.eq_ignore_ascii_case(pick.trim()));
        ensure!(found.is_some(), "there is no column {}, only {}", quoted(pick), in_full(names()));
        picked.extend(found.cloned());
    }
    if picked.is_empty() {
        let open =
            columns.iter().filter(|(name, content)| is_open(name) && *content != Content::Nothing);
        let all_hold = |wanted| open.clone().all(|(_, content)| *content == wanted);
        picked = open.clone().map(|(name, _)| name.clone()).collect();
        ensure!(
            picked.len() < 2 || all_hold(Content::ZerosAndOnes) || all_hold(Content::Numbers),
            "it is not clear which columns to learn; name each with --target, or the others in \
             data.ignore. They are {}",
            in_full(picked.iter())
        );
    }
    let unused: Vec<_> = names().filter(|name| is_open(name) && !picked.contains(name)).collect();
    if !unused.is_empty() {
        builder.warn(format!(
            "columns that are not used: {} (to keep: data.graph_features)",
            listed(unused)
        ));
    }
    if picked.is_empty() {
        builder.class_hint = Some("it needs a column to learn, named in a header".into());
    }
    Ok(picked)
}

/// Every column with its content, in the order of first mention.
fn survey(
    entries: &[&Entry],
    visit: Visit,
    builder: &mut DatasetBuilder,
) -> Result<Vec<(String, Content)>> {
    let (mut columns, mut positions) = (Vec::new(), FxHashMap::default());
    for entry in entries {
        visit(entry, builder, &mut |builder, record| {
            // A bad row gets its warning when the molecules are read.
            let record = match record {
                Err(_) if builder.config.skip_bad => return Ok(()),
                record => record?,
            };
            for &(name, cell) in &record.cells {
                let position = *positions.entry(name.to_ascii_lowercase()).or_insert(columns.len());
                if position == columns.len() {
                    limits::COLUMNS.check(position + 1)?;
                    columns.push((name.to_owned(), Content::Nothing));
                }
                let cell = if record.has_decimal_commas { with_point(cell) } else { cell.into() };
                columns[position].1 = content_of(&cell).max(columns[position].1);
            }
            Ok(())
        })?;
    }
    Ok(columns)
}

fn content_of(cell: &str) -> Content {
    match target_number(cell) {
        Some(0.0 | 1.0) => Content::ZerosAndOnes,
        Some(_) => Content::Numbers,
        None if is_unmeasured(cell) => Content::Nothing,
        None => Content::Words,
    }
}

/// More names than [`listed`] shows, since the user must choose among them.
fn in_full<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let more = names.len().saturating_sub(MOST_LISTED);
    let shown: Vec<_> = names.take(MOST_LISTED).map(|name| quoted(name)).collect();
    match more {
        _ if shown.is_empty() => "the molecules".into(),
        0 => shown.join(", "),
        _ => format!("{} and {more} more", shown.join(", ")),
    }
}
