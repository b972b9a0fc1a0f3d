//! The `sshpool-train` command line, as a function. To fit a model in your own program, use
//! `sshpool-fit`.
//!
//! To run a method of your own through every command, studies included, call [`main`] from your
//! own binary with [`sshpool_nn::METHODS`] and your [`Method`].
#![warn(missing_docs)]

mod cli;
mod commands;
mod display;
mod epoch_axis;
mod explain;
mod harmless;
mod invocation;
#[cfg(test)]
mod manual;
mod options;
mod output;
mod scores;
mod signals;
mod terminal;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

#[doc(hidden)]
pub use explain::{explanation, render};
/// The allocator of the `sshpool-train` binary. The system's returns large blocks to the kernel,
/// and training then faults them back in at every step.
pub use mimalloc::MiMalloc as Allocator;
use sshpool_nn::Method;

/// Like [`main`], once, for the words of a script that an interpreter runs.
pub fn main_of_script(script: PathBuf, arguments: Vec<OsString>, methods: &[Method]) -> ExitCode {
    invocation::set(script, arguments);
    main(methods)
}

/// Runs the command that this process was given, with these methods behind `--model`.
pub fn main(methods: &[Method]) -> ExitCode {
    let Err(error) = cli::run(methods) else { return ExitCode::SUCCESS };
    // `| head` closes the pipe on purpose.
    if error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let mut message = String::new();
    for cause in error.chain().map(ToString::to_string) {
        // Library errors often quote their own source.
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    output::note(format_args!("error{}", message.trim_end()));
    ExitCode::FAILURE
}
