//! Writing files so that a failure loses nothing, and CSV cells so that they stay text.

use std::{
    borrow::Cow,
    fs,
    io::{self, BufWriter, Write},
    path::Path,
};

use crate::{Error, Result, drafts, text::number};

/// Writes `path` completely or not at all, making its folder if need be.
///
/// An existing file is refused unless `overwrite` is set. A device or pipe, such as `/dev/null`,
/// is written to directly.
pub fn write_atomically(
    path: &Path,
    overwrite: bool,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let fill = |file: &fs::File| {
        let mut writer = BufWriter::new(file);
        fill(&mut writer).and_then(|()| writer.flush())
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        let device = fs::File::options().write(true).open(path);
        return device.and_then(|file| fill(&file)).map_err(Error::file(path));
    }
    if existing.is_some() && !overwrite {
        return Err(Error::Exists(path.into()));
    }
    // A link stays a link: the file behind it is replaced.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path));
    let target = target.map_err(Error::file(path))?;
    let folder = target.parent().unwrap_or(&target);
    let write = || {
        let draft = drafts::file_in(folder)?;
        if let Some(metadata) = existing {
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        fill(draft.as_file())?;
        draft.as_file().sync_all()?;
        Ok(draft)
    };
    let draft = write().map_err(Error::file(path))?;
    let saved = if overwrite { draft.persist(&target) } else { draft.persist_noclobber(&target) };
    saved.map(drop).map_err(|failure| match failure.error.kind() {
        io::ErrorKind::AlreadyExists => Error::Exists(path.into()),
        _ => Error::file(path)(failure.error),
    })
}

/// Puts `'` before a cell that a spreadsheet would run as a formula. Numbers such as -1 stay.
pub fn spreadsheet_safe(cell: &str) -> Cow<'_, str> {
    if needs_guard(cell) { format!("'{cell}").into() } else { cell.into() }
}

/// The inverse of [`spreadsheet_safe`].
pub fn spreadsheet_plain(cell: &str) -> Cow<'_, str> {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell).into()
}

/// Text that looks guarded already is guarded again, so that the guard can be undone.
fn needs_guard(cell: &str) -> bool {
    let bare = cell.trim_start_matches('\'');
    bare.starts_with(['\t', '\r', '\n'])
        || bare.trim_start().starts_with(['=', '+', '-', '@']) && number(bare).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_come_back() {
        let cases = [
            ("=1+1", "'=1+1"),
            ("-1", "-1"),
            ("-A1", "'-A1"),
            (" @x", "' @x"),
            ("'=a", "''=a"),
            ("'tis", "'tis"),
            ("-inf", "'-inf"),
        ];
        for (cell, safe) in cases {
            assert_eq!(spreadsheet_safe(cell), safe);
            assert_eq!(spreadsheet_plain(safe), cell);
        }
    }

    #[test]
    fn a_failed_or_refused_write_keeps_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/result");
        write_atomically(&path, false, |out| out.write_all(b"old")).unwrap();
        let refused = write_atomically(&path, false, |out| out.write_all(b"new"));
        assert!(matches!(refused, Err(Error::Exists(_))));
        assert!(write_atomically(&path, true, |_| Err(io::Error::other("disk full"))).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);

        let plain = folder.path().join("plain");
        fs::write(&plain, "").unwrap();
        assert_eq!(path.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
        write_atomically(&path, true, |out| out.write_all(b"new")).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
    }
}
