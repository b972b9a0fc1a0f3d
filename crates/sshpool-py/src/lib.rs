//! `sshpool._native`: what the Python package needs of Rust. `python/sshpool/_native.pyi` has its types.

mod fit;
mod model;
mod source;
mod worker;

use std::ffi::OsString;
use std::panic::catch_unwind;
use std::path::PathBuf;
use std::process::ExitCode;

use pyo3::prelude::*;
use sshpool_fit::METHODS;

#[global_allocator]
static ALLOCATOR: sshpool_train::Allocator = sshpool_train::Allocator;

/// Runs the command line, and tells whether it succeeded.
#[pyfunction]
fn command_line(py: Python<'_>, script: PathBuf, arguments: Vec<OsString>) -> bool {
    let run = || sshpool_train::main_of_script(script, arguments, METHODS);
    py.detach(|| catch_unwind(run).is_ok_and(|status| status == ExitCode::SUCCESS))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("MODELS", Vec::from_iter(METHODS.iter().map(|method| method.name())))?;
    module.add_class::<model::Model>()?;
    module.add_function(wrap_pyfunction!(fit::fit, module)?)?;
    module.add_function(wrap_pyfunction!(fit::resolve, module)?)?;
    module.add_function(wrap_pyfunction!(command_line, module)?)
}
