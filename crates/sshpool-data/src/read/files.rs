//! A file, folder or zip as one list of files, each of which may be gzipped.

use std::{
    cell::RefCell,
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    rc::Rc,
};

use zip::ZipArchive;

use crate::{
    Error, Result,
    error::{ensure, invalid},
    limits,
    text::whole,
};

/// Enough for a wrapping folder around OGB's `split/scaffold/`; it also ends loops of links.
const DEEPEST: usize = 5;

/// The files of an input: the shallowest first, then by name, with `2` before `10`.
pub(super) struct Files(pub Vec<Entry>);

pub(super) struct Entry {
    /// The folders between the input and this file, each followed by `/`.
    pub folder: String,
    /// The file's name, as it would be if it were not gzipped.
    pub name: String,
    /// What messages call it.
    pub shown: String,
    pub origin: Origin,
}

pub(super) enum Origin {
    Disk(PathBuf),
    Zip(Rc<RefCell<ZipArchive<BufReader<File>>>>, usize),
}

impl Files {
    pub fn open(path: &Path) -> Result<Self> {
        let mut entries = Vec::new();
        let metadata = fs::metadata(path).map_err(Error::file(path))?;
        if metadata.is_dir() {
            walk(path, "", &mut entries)?;
        } else {
            ensure!(
                metadata.is_file(),
                "this is not a file, a folder or a pipe; save the graphs to a file first"
            );
            let mut file = BufReader::new(File::open(path).map_err(Error::file(path))?);
            // No text goes on from `PK` as a zip does.
            if matches!(
                file.fill_buf().map_err(Error::file(path))?,
                b"PK" | [b'P', b'K', 0..=7, ..]
            ) {
                entries = list_zip(path, file)?;
            } else {
                entries.push(Entry::on_disk("", path));
            }
        }
        Ok(Self::sorted(entries))
    }

    /// The files in the folder of `path` whose names, in lower case, are `wanted`.
    pub fn beside(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let children = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let children = children.map_err(Error::file(folder))?;
        let entries = children.iter().map(|child| Entry::on_disk("", &child.path()));
        Ok(Self::sorted(entries.filter(|entry| wanted(&entry.name.to_lowercase())).collect()))
    }

    fn sorted(mut entries: Vec<Entry>) -> Self {
        entries.sort_by_cached_key(|entry| {
            let prefix = entry.stem().trim_end_matches(|c: char| c.is_ascii_digit());
            let number = whole(&entry.stem()[prefix.len()..]);
            (entry.depth(), entry.folder.clone(), prefix.to_owned(), number, entry.shown.clone())
        });
        // A file unpacked beside its `.gz` is one file.
        entries.dedup_by(|a, b| (&a.folder, &a.name) == (&b.folder, &b.name));
        Self(entries)
    }

    /// The file of this name, in any letter case, in `folder`.
    pub fn get(&self, folder: &str, name: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.folder == folder && entry.name.eq_ignore_ascii_case(name))
    }

    pub fn require(&self, folder: &str, name: &str) -> Result<&Entry> {
        self.get(folder, name).ok_or_else(|| invalid!("the file {folder}{name} is missing"))
    }

    /// The files with one of these extensions, or the only file whatever its name.
    pub fn with_extension(&self, extensions: &[&str]) -> impl Iterator<Item = &Entry> {
        let fits =
            |entry: &Entry| extensions.iter().any(|e| entry.extension().eq_ignore_ascii_case(e));
        self.0.iter().filter(move |entry| self.0.len() == 1 || fits(entry))
    }
}

/// Those of `entries` whose text starts in a way that `fits`.
pub(super) fn starting<'a>(
    entries: impl Iterator<Item = &'a Entry>,
    fits: impl Fn(&str) -> bool,
) -> Result<Vec<&'a Entry>> {
    entries
        .filter_map(|entry| entry.head().map(|head| fits(&head).then_some(entry)).transpose())
        .collect()
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

fn walk(path: &Path, folder: &str, entries: &mut Vec<Entry>) -> Result<()> {
    for child in fs::read_dir(path).map_err(Error::file(path))? {
        let child = child.map_err(Error::file(path))?;
        let (path, name) = (child.path(), child.file_name());
        let name = name.to_string_lossy();
        if is_hidden(&name) {
            continue;
        }
        if path.is_dir() {
            if folder.matches('/').count() < DEEPEST {
                walk(&path, &format!("{folder}{name}/"), entries)?;
            }
        } else if path.is_file() || !path.exists() {
            // A broken link is listed, so that reading it fails aloud.
            limits::FILES.check(entries.len() + 1)?;
            entries.push(Entry::on_disk(folder, &path));
        }
    }
    Ok(())
}

fn list_zip(path: &Path, file: BufReader<File>) -> Result<Vec<Entry>> {
    let archive =
        ZipArchive::new(file).map_err(|e| invalid!("the zip is cut off or damaged ({e})"))?;
    limits::FILES.check(archive.len())?;
    let archive = Rc::new(RefCell::new(archive));
    let listing = archive.borrow();
    let entry = |index| {
        let full = listing.name_for_index(index).filter(|name| !name.ends_with(['/', '\\']))?;
        let parts: Vec<_> = full.split(['/', '\\']).filter(|p| !matches!(*p, "" | ".")).collect();
        let (name, folders) = parts.split_last().filter(|_| !parts.iter().any(|p| is_hidden(p)))?;
        let folder: String = folders.iter().flat_map(|folder| [folder, "/"]).collect();
        let shown = format!("{}/{folder}{name}", path.display());
        Some(Entry::new(folder, name, shown, Origin::Zip(archive.clone(), index)))
    };
    Ok((0..listing.len()).filter_map(entry).collect())
}

impl Entry {
    fn new(folder: String, name: &str, shown: String, origin: Origin) -> Self {
        let name = match name.strip_suffix(".graphmlz") {
            Some(stem) => format!("{stem}.graphml"),
            None => name.strip_suffix(".gz").unwrap_or(name).to_owned(),
        };
        Self { folder, name, shown, origin }
    }

    pub fn on_disk(folder: &str, path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::new(folder.to_owned(), &name, path.display().to_string(), Origin::Disk(path.into()))
    }

    /// Its folders and its name.
    pub fn path(&self) -> String {
        format!("{}{}", self.folder, self.name)
    }

    pub fn depth(&self) -> usize {
        self.folder.matches('/').count()
    }

    pub fn stem(&self) -> &str {
        self.name.rsplit_once('.').map_or(&self.name, |(stem, _)| stem)
    }

    pub fn extension(&self) -> &str {
        self.name.rsplit_once('.').map_or("", |(_, extension)| extension)
    }
}
