//! Choosing among several files that each hold a data set, or one part of its split.

use super::files::Entry;
use crate::{DatasetBuilder, Part, Result, error::ensure, text::listed};

/// The shallowest of `candidates`, each of which is a whole data set, unless there are several.
pub(super) fn only<'a>(
    candidates: &[&'a Entry],
    builder: &mut DatasetBuilder,
) -> Result<&'a Entry> {
    one_of(&shallowest(candidates, builder))
}

/// Like [`only`], but several files that are named after the parts of a split are one data set.
pub(super) fn only_or_parts<'a>(
    candidates: &[&'a Entry],
    builder: &mut DatasetBuilder,
) -> Result<Vec<(&'a Entry, Option<Part>)>> {
    let mut nearest = shallowest(candidates, builder);
    // Hugging Face cuts a part into `train-00000-of-00002` and so on. Any other second file for a
    // part is more likely another version of it.
    let is_alone_or_shard = |entry: &&Entry| {
        entry.name.contains("-of-")
            || nearest.iter().filter(|other| part_of(other) == part_of(entry)).count() == 1
    };
    if !are_parts(&nearest) || !nearest.iter().all(is_alone_or_shard) {
        return Ok(vec![(one_of(&nearest)?, None)]);
    }
    nearest.sort_by_key(|entry| part_of(entry).map(|part| part as usize));
    Ok(nearest.into_iter().map(|entry| (entry, part_of(entry))).collect())
}

/// Whether each file belongs to a part of a split, and not all to the same.
pub(super) fn are_parts(entries: &[&Entry]) -> bool {
    entries.iter().all(|entry| part_of(entry).is_some())
        && entries.iter().any(|entry| part_of(entry) != part_of(entries[0]))
}

/// The part that a word of a file's name, or else one of its folders, is named after.
pub(super) fn part_of(entry: &Entry) -> Option<Part> {
    let words = entry.stem().split(|letter: char| !letter.is_alphabetic());
    words.chain(entry.folder.rsplit('/')).find_map(Part::named)
}

fn shallowest<'a>(candidates: &[&'a Entry], builder: &mut DatasetBuilder) -> Vec<&'a Entry> {
    let (nearest, deeper): (Vec<_>, Vec<_>) =
        candidates.iter().partition(|entry| entry.depth() == candidates[0].depth());
    if !deeper.is_empty() {
        let names = listed(deeper.iter().map(|entry: &&Entry| entry.path()));
        builder.warn(format!("graphs in folders further down are not used: {names}"));
    }
    nearest
}

fn one_of<'a>(nearest: &[&'a Entry]) -> Result<&'a Entry> {
    ensure!(
        nearest.len() == 1,
        "there are several data sets here ({}); name one of them",
        listed(nearest.iter().map(|entry| entry.path()))
    );
    Ok(nearest[0])
}
