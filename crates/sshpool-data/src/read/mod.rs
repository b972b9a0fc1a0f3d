//! Recognising a format and reading it. A new format is one file here and one entry in [`FORMATS`].

mod decimal;
mod dgcnn;
mod documents;
mod files;
mod graphml;
mod json;
pub(crate) mod jsonl;
pub(crate) mod lines;
mod matrices;
mod molecules;
mod named;
mod node_key;
mod node_link;
mod numbers;
mod ogb;
mod parts;
pub(crate) mod pipe;
mod sheet;
mod stream;
mod tables;
pub(crate) mod tu;
mod vector;

use std::{path::Path, sync::mpsc, thread};

use files::{Entry, Files};
use pipe::Pipe;

use crate::{
    Dataset, DatasetBuilder, Error, Result,
    error::{Place, ensure, invalid},
    text::listed,
};

/// Where an input holds several formats equally near its top, the first of these is read.
const FORMATS: [Format; 7] = [
    tu::FORMAT,
    ogb::FORMAT,
    graphml::FORMAT,
    node_link::FORMAT,
    jsonl::FORMAT,
    tables::FORMAT,
    dgcnn::FORMAT,
];

struct Format {
    name: &'static str,
    /// The files that show this format, the shallowest first; none if the input is not in it.
    find: fn(&Files) -> Result<Vec<&Entry>>,
    /// Feeds the builder, given what `find` found. Its errors get the builder's place.
    read: fn(&Files, &[&Entry], &mut DatasetBuilder) -> Result<()>,
}

pub(crate) fn read(path: &Path, builder: DatasetBuilder) -> Result<Dataset> {
    read_opened(path, pipe::open(path)?, builder)
}

/// `pipe` is what [`pipe::open`] made of the path.
fn read_opened(path: &Path, pipe: Option<Pipe>, mut builder: DatasetBuilder) -> Result<Dataset> {
    let whole = Place::file(pipe::shown(path));
    builder.place = whole.clone();
    let fed = match pipe {
        Some(pipe) => {
            pipe::spool(path, pipe).and_then(|(files, _folder)| feed(&files, &mut builder))
        }
        None => open(path).and_then(|files| feed(&files, &mut builder)),
    };
    fed.map_err(|error| error.at(&builder.place))?;
    builder.finish().map_err(|error| error.at(&whole))
}

/// Reads on a thread of its own, at most one chunk ahead of the caller.
pub(crate) fn read_in_chunks(
    path: &Path,
    pipe: Option<Pipe>,
    mut builder: DatasetBuilder,
) -> Result<impl Iterator<Item = Result<Dataset>> + use<>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    builder.sink = Some(Box::new(move |chunk| sender.send(chunk).is_ok()));
    let owned = path.to_owned();
    let reader = thread::Builder::new().spawn(move || read_opened(&owned, pipe, builder));
    let reader = reader.map_err(Error::file(path))?;
    let last = move || reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    let mut chunks = receiver.into_iter().map(Ok).chain(std::iter::once_with(last));
    // An input that cannot be read at all fails here, before the caller writes anything.
    let first = chunks.next().transpose()?;
    Ok(first.map(Ok).into_iter().chain(chunks))
}

fn feed(files: &Files, builder: &mut DatasetBuilder) -> Result<()> {
    let whole = builder.place.clone();
    // A SMILES may begin like JSON, and a molfile's title like anything.
    let is_molecules = matches!(&files.0[..], [only] if molecules::has_own_extension(only));
    let mut present = if is_molecules { Vec::new() } else { formats_in(files, &FORMATS)? };
    // Molecules beside graphs only say where those came from, as in OGB's `mapping/`.
    if present.is_empty() {
        present = formats_in(files, &molecules::FORMATS)?;
    }
    // Many a file of another format is a grid of numbers too.
    if present.is_empty() {
        present = formats_in(files, &matrices::FORMATS)?;
    }
    present.sort_by_key(|(_, found)| found[0].depth());
    let Some(((format, found), others)) = present.split_first() else {
        return Err(unrecognised(files));
    };
    if let Some((_, rival)) = others.first().filter(|(_, rival)| rival[0].shown != found[0].shown) {
        let (ours, theirs) = (found[0], rival[0]);
        ensure!(
            ours.folder == theirs.folder || ours.depth() < theirs.depth(),
            "there are several data sets here ({}); name one of them",
            listed([&ours.folder, &theirs.folder])
        );
        builder.warn(format!("read as {}; {} is not used", format.name, theirs.shown));
    }
    builder.format = format.name;
    (format.read)(files, found, builder)?;
    builder.place = whole;
    ensure!(!builder.heads.is_empty(), "there are no graphs here");
    Ok(())
}

/// Each of `formats` that some of the files show, with those files.
fn formats_in<'a>(
    files: &'a Files,
    formats: &'a [Format],
) -> Result<Vec<(&'a Format, Vec<&'a Entry>)>> {
    let mut present = Vec::new();
    for format in formats {
        let found = (format.find)(files)?;
        if !found.is_empty() {
            present.push((format, found));
        }
    }
    Ok(present)
}

/// One file of a format that has several stands for them all.
fn open(path: &Path) -> Result<Files> {
    let name = Entry::on_disk("", path).name.to_lowercase();
    if name == "raw"
        && ["", ".gz"].iter().any(|gz| path.join(format!("{}{gz}", ogb::SIZES)).exists())
    {
        return Files::open(&path.join(".."));
    }
    let is_table = |name: &str| {
        tables::NAMES.contains(&name.trim_end_matches(".csv").trim_end_matches(".tsv"))
            && name.contains('.')
    };
    if path.is_file() && matrices::is_stack(&Entry::on_disk("", path)) {
        return Files::beside(path, |other| {
            other == name || is_table(other) && !other.starts_with("edges")
        });
    }
    let tu_prefix = name.strip_suffix("_a.txt");
    if !path.is_file() || tu_prefix.is_none() && !is_table(&name) {
        return Files::open(path);
    }
    let files = Files::beside(path, |other| match tu_prefix {
        Some(prefix) => other == name || other.starts_with(prefix) && !other.ends_with("_a.txt"),
        None => is_table(other),
    })?;
    // Without a table of edges, `graphs.csv` lists the files around it, unless it holds graphs itself.
    let lists_files = name.starts_with("graphs.")
        && formats_in(&files, &FORMATS)?.iter().all(|(_, found)| !tables::has_edges(found[0]))
        && formats_in(&files, &molecules::FORMATS)?.is_empty();
    if lists_files {
        Files::open(&std::path::absolute(path).map_err(Error::file(path))?.with_file_name(""))
    } else {
        Ok(files)
    }
}

fn unrecognised(files: &Files) -> Error {
    let formats = FORMATS
        .iter()
        .chain(&molecules::FORMATS)
        .chain(&matrices::FORMATS)
        .map(|format| format.name);
    let formats = Vec::from_iter(formats).join(", ");
    match &files.0[..] {
        [] => invalid!("there are no files here"),
        [only] if only.head().is_ok_and(|head| head.is_empty()) => invalid!("the file is empty"),
        [only] if only.head().is_ok_and(|head| head.contains('\0')) => {
            invalid!("this is not UTF-8 text, a zip or gzipped text; the formats are {formats}")
        }
        [only] => invalid!(
            "no known format ({formats}) starts with {}",
            listed(only.head().unwrap_or_default().lines().next())
        ),
        all => invalid!(
            "no known format ({formats}) is among the files {}",
            listed(all.iter().map(|entry| &entry.name))
        ),
    }
}

/// A data set's name: that of its file without extensions, or that of its folder.
pub(crate) fn name_of(path: &Path) -> String {
    if path == pipe::STDIN {
        return pipe::shown(path);
    }
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let name = |path: &Path| {
        let entry = Entry::on_disk("", path);
        let stem = if path.is_dir() { &entry.name } else { entry.stem() };
        let stem = [".jsonl", ".json", ".graphml"]
            .iter()
            .find_map(|e| stem.strip_suffix(e))
            .unwrap_or(stem);
        stem.strip_suffix("_A").filter(|_| entry.name.ends_with(".txt")).unwrap_or(stem).to_owned()
    };
    let own = name(&path);
    let is_part = own == "raw"
        || tables::NAMES.contains(&own.as_str()) && path.to_string_lossy().contains(".csv");
    path.parent().filter(|_| is_part).map(name).filter(|name| !name.is_empty()).unwrap_or(own)
}

/// The whole text of a file that is one document.
pub(crate) fn document(path: &Path) -> Result<String> {
    Entry::on_disk("", path).document()
}
