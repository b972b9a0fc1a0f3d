//! The text of a file, within the limits: whole, by lines, or as a stream.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::files::{Entry, Origin};
use crate::{
    DatasetBuilder, Error, Result,
    error::{Place, invalid},
    limits::{self, Limit},
};

impl Entry {
    /// Calls `read` with the file's text: unpacked, in UTF-8, without a byte-order mark.
    pub fn with_text<T>(&self, read: impl FnOnce(&mut dyn BufRead) -> Result<T>) -> Result<T> {
        self.with_bytes(|bytes| {
            let text =
                DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
            read(&mut BufReader::with_capacity(1 << 16, text))
        })
    }

    /// Calls `read` with the file's bytes, unpacked.
    pub fn with_bytes<T>(&self, read: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        let decode = |bytes: &mut dyn Read| {
            let mut bytes = BufReader::new(bytes);
            let gzipped = bytes.fill_buf().map_err(unreadable)?.starts_with(&[0x1f, 0x8b]);
            let bytes: Box<dyn Read> =
                if gzipped { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
            read(&mut Bounded::new(bytes, &limits::UNPACKED))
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
        self.untrimmed_lines(builder, |builder, line| each(builder, line.trim()))
    }

    /// Like [`Self::lines`], for a format in which the spaces count.
    pub fn untrimmed_lines(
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
                    return if line.is_empty() { Ok(()) } else { each(builder, utf8(&line)?) };
                }
                let mut start = 0;
                for end in memchr::memchr2_iter(b'\n', b'\r', buffer) {
                    line.extend_from_slice(&buffer[start..end]);
                    start = end + 1;
                    if !(after_return && line.is_empty() && buffer[end] == b'\n') {
                        each(builder, utf8(&line)?)?;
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
struct Bounded<R> {
    inner: R,
    limit: &'static Limit,
    given: u64,
}

impl<R> Bounded<R> {
    fn new(inner: R, limit: &'static Limit) -> Self {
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

/// Text for a parser that counts only line feeds and puts no bound on the items it buffers.
pub(super) struct LineFeeds<R> {
    inner: Bounded<R>,
    after_return: bool,
    /// Whether the parser has asked for more than there is.
    pub ended: bool,
}

impl<R> LineFeeds<R> {
    pub fn new(inner: R) -> Self {
        Self { inner: Bounded::new(inner, &limits::ROW), after_return: false, ended: false }
    }

    /// The limit is on each row or tag, not on their sum.
    pub fn start_item(&mut self) {
        self.inner.given = 0;
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut kept = 0;
        while kept == 0 && !self.ended && !buffer.is_empty() {
            let count = self.inner.read(buffer)?;
            self.ended = count == 0;
            for index in 0..count {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
        }
        Ok(kept)
    }
}
