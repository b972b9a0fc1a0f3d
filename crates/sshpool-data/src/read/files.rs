//! A file, folder or zip as one list of files, each of which may be gzipped.

use std::{
    cell::RefCell,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    rc::Rc,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use zip::ZipArchive;

use crate::{
    DatasetBuilder, Error, Result,
    error::{Place, ensure, invalid},
    limits::{self, Limit},
    text::{listed, whole},
};

/// Enough for a wrapping folder around OGB's `split/scaffold/`; it also ends loops of links.
const DEEPEST: usize = 5;

/// The files of an input: the shallowest first, then by name, with `2` before `10`.
pub(super) struct Files(pub Vec<Entry>);

pub(super) struct Entry {
    /// The folders between the input and this file, each followed by `/`.
    pub folder: String,
    /// The file's name, without `.gz`.
    pub name: String,
    /// What messages call it.
    pub shown: String,
    origin: Origin,
}

enum Origin {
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
                "this is not a file or a folder; save the graphs to a file first"
            );
            let mut file = BufReader::new(File::open(path).map_err(Error::file(path))?);
            if file.fill_buf().map_err(Error::file(path))?.starts_with(b"PK") {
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

/// The shallowest of `candidates`, each of which is a whole data set, unless there are several.
pub(super) fn only<'a>(candidates: &[&'a Entry]) -> Result<&'a Entry> {
    let nearest = || candidates.iter().filter(|entry| entry.depth() == candidates[0].depth());
    ensure!(
        nearest().count() == 1,
        "there are several data sets here ({}); name one of them",
        listed(nearest().map(|entry| format!("{}{}", entry.folder, entry.name)))
    );
    Ok(candidates[0])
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
        Self { folder, name: name.strip_suffix(".gz").unwrap_or(name).to_owned(), shown, origin }
    }

    pub fn on_disk(folder: &str, path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::new(folder.to_owned(), &name, path.display().to_string(), Origin::Disk(path.into()))
    }

    pub fn depth(&self) -> usize {
        self.folder.matches('/').count()
    }

    pub fn stem(&self) -> &str {
        self.name.rsplit_once('.').map_or(&self.name, |(stem, _)| stem)
    }

    fn extension(&self) -> &str {
        self.name.rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    /// Calls `read` with the file's text: unpacked, in UTF-8, without a byte-order mark.
    pub fn with_text<T>(&self, read: impl FnOnce(&mut dyn BufRead) -> Result<T>) -> Result<T> {
        let decode = |bytes: &mut dyn Read| {
            let mut bytes = BufReader::new(bytes);
            let gzipped = bytes.fill_buf().map_err(unreadable)?.starts_with(&[0x1f, 0x8b]);
            let bytes: Box<dyn Read> =
                if gzipped { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
            let bytes = Bounded::new(bytes, &limits::UNPACKED);
            let text =
                DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
            read(&mut BufReader::with_capacity(1 << 16, text))
        };
        match &self.origin {
            Origin::Disk(path) => decode(&mut File::open(path).map_err(Error::file(path))?),
            Origin::Zip(archive, index) => {
                let mut archive = archive.borrow_mut();
                let mut file = archive.by_index(*index).map_err(unreadable)?;
                limits::UNPACKED.check(file.size().try_into().unwrap_or(usize::MAX))?;
                decode(&mut file)
            }
        }
    }

    /// The start of the text, to recognise a format by.
    pub fn head(&self) -> Result<String> {
        let mut head = Vec::new();
        self.with_text(|text| text.take(1 << 16).read_to_end(&mut head).map_err(unreadable))
            .map_err(|error| error.at(&Place::file(&self.shown)))?;
        Ok(String::from_utf8_lossy(&head).trim_start().to_owned())
    }

    /// The whole text.
    pub fn document(&self) -> Result<String> {
        let mut text = String::new();
        self.with_text(|from| {
            Bounded::new(from, &limits::LINE).read_to_string(&mut text).map_err(unreadable)
        })?;
        Ok(text)
    }

    /// Calls `each` with every line, trimmed, and keeps the builder's place up to date.
    pub fn lines(
        &self,
        builder: &mut DatasetBuilder,
        mut each: impl FnMut(&mut DatasetBuilder, &str) -> Result<()>,
    ) -> Result<()> {
        builder.place = Place::file(&self.shown);
        self.with_text(|text| {
            let (mut line, mut after_return) = (Vec::new(), false);
            builder.place.line = 1;
            loop {
                let buffer = text.fill_buf().map_err(unreadable)?;
                if buffer.is_empty() {
                    return if line.is_empty() {
                        Ok(())
                    } else {
                        each(builder, utf8(&line)?.trim())
                    };
                }
                let mut start = 0;
                for end in memchr::memchr2_iter(b'\n', b'\r', buffer) {
                    line.extend_from_slice(&buffer[start..end]);
                    start = end + 1;
                    if !(after_return && line.is_empty() && buffer[end] == b'\n') {
                        each(builder, utf8(&line)?.trim())?;
                        builder.place.line += 1;
                    }
                    after_return = buffer[end] == b'\r';
                    line.clear();
                }
                limits::LINE.check(line.len() + buffer.len() - start)?;
                line.extend_from_slice(&buffer[start..]);
                let used = buffer.len();
                text.consume(used);
            }
        })?;
        builder.place.line = 0;
        Ok(())
    }
}

pub(super) fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| invalid!("the text is not UTF-8; save the file as UTF-8"))
}

pub(super) fn unreadable(cause: impl std::fmt::Display) -> Error {
    invalid!("cannot be read ({cause})")
}

/// A reader that fails once it has given more bytes than a limit allows.
pub(super) struct Bounded<R> {
    inner: R,
    limit: &'static Limit,
    pub given: u64,
}

impl<R> Bounded<R> {
    pub fn new(inner: R, limit: &'static Limit) -> Self {
        Self { inner, limit, given: 0 }
    }
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.given += count as u64;
        if self.given > self.limit.most {
            return Err(io::Error::other(self.limit.message()));
        }
        Ok(count)
    }
}
