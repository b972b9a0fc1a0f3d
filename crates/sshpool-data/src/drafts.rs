//! Files and folders that are not yet complete, and the removal of those that a kill left behind.
//!
//! A draft is named `.sshpool-draft.MACHINE.PROCESS.RANDOM`. Other machines may write to the same
//! folder, so only the name can tell whether its writer is still alive.

use std::{
    collections::BTreeSet,
    fs::{self, DirEntry},
    io,
    path::{Path, PathBuf},
    process,
    sync::{LazyLock, Mutex, MutexGuard},
    time::Duration,
};

use sha2::{Digest, Sha256};
use tempfile::{Builder, NamedTempFile, TempDir};

const MARK: &str = ".sshpool-draft.";
/// After this long without a write, any machine's draft counts as abandoned.
const PATIENCE: Duration = Duration::from_secs(24 * 3600);

/// Where this process has made drafts.
static FOLDERS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Names the set of processes that this one can see in `/proc`. Only Linux has one.
static MACHINE: LazyLock<Option<String>> = LazyLock::new(|| {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").ok()?;
    let container = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    let digest = Sha256::digest(format!("{host}{}", container.display()));
    Some(format!("{digest:x}")[..12].to_owned())
});

/// A file in `folder` that is removed when it is dropped, unless it is persisted.
pub(crate) fn file_in(folder: &Path) -> io::Result<NamedTempFile> {
    // Opened by hand, since a temporary file would otherwise be private to its owner.
    Builder::new().prefix(&prepare(folder)?).make_in(folder, |path| fs::File::create_new(path))
}

/// A folder in `folder` that is removed when it is dropped.
pub(crate) fn folder_in(folder: &Path) -> io::Result<TempDir> {
    Builder::new().prefix(&prepare(folder)?).tempdir_in(folder)
}

/// Makes the folder, tidies it on the first visit, and returns how this process's drafts begin.
fn prepare(folder: &Path) -> io::Result<String> {
    fs::create_dir_all(folder)?;
    if folders().insert(folder.to_owned()) {
        remove_abandoned(folder);
    }
    Ok(own_prefix())
}

fn folders() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    FOLDERS.lock().expect("nothing panics while it holds the list")
}

fn own_prefix() -> String {
    format!("{MARK}{}.{}.", MACHINE.as_deref().unwrap_or("unknown"), process::id())
}

/// Removes the drafts in `folder` whose writer has ended.
pub fn remove_abandoned(folder: &Path) {
    remove_where(folder, |name, entry| {
        let [_, _, machine, process, _] = name.split('.').collect::<Vec<_>>()[..] else {
            return false;
        };
        let has_ended =
            MACHINE.as_deref() == Some(machine) && !Path::new("/proc").join(process).exists();
        let written = entry.metadata().and_then(|metadata| metadata.modified());
        has_ended || written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > PATIENCE))
    });
}

/// Removes this process's drafts, and ends it without waiting for its other threads.
pub fn exit_without_drafts(status: i32) -> ! {
    // Held to the end, so that no other thread begins another draft.
    let folders = folders();
    for folder in folders.iter() {
        remove_where(folder, |name, _| name.starts_with(&own_prefix()));
    }
    process::exit(status)
}

/// A draft that cannot be removed harms no result, so failures pass.
fn remove_where(folder: &Path, is_chosen: impl Fn(&str, &DirEntry) -> bool) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        if name.to_str().is_some_and(|name| name.starts_with(MARK) && is_chosen(name, &entry)) {
            let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn only_the_drafts_of_ended_writers_are_removed() {
    let (folder, here) = (tempfile::tempdir().unwrap(), MACHINE.as_deref().unwrap());
    let (now, long_ago) = (Duration::ZERO, 2 * PATIENCE);
    // No process has so high a number.
    let files = [
        (format!("{MARK}{here}.99999999.a"), now, false),
        (format!("{}b", own_prefix()), now, true),
        (format!("{MARK}elsewhere.99999999.c"), now, true),
        (format!("{MARK}elsewhere.99999999.d"), long_ago, false),
        (".notes.of.the.user".into(), long_ago, true),
    ];
    for (name, age, _) in &files {
        let file = fs::File::create(folder.path().join(name)).unwrap();
        file.set_modified(std::time::SystemTime::now() - *age).unwrap();
    }
    drop(file_in(folder.path()).unwrap());
    for (name, _, stays) in files {
        assert_eq!(folder.path().join(&name).exists(), stays, "{name}");
    }
}
