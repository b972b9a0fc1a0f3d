//! The words that began this run. Inside Python they are not those of the process.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

static GIVEN: OnceLock<(PathBuf, Vec<OsString>)> = OnceLock::new();

pub fn set(program: PathBuf, arguments: Vec<OsString>) {
    GIVEN.get_or_init(|| (program, arguments));
}

/// What a job script must run to get this command line.
pub fn program() -> io::Result<PathBuf> {
    GIVEN.get().map_or_else(std::env::current_exe, |(program, _)| std::path::absolute(program))
}

/// Without the program's own name.
pub fn arguments() -> Vec<OsString> {
    GIVEN
        .get()
        .map_or_else(|| std::env::args_os().skip(1).collect(), |(_, arguments)| arguments.clone())
}
