//! The command line as users drive it: a real process, real files.

mod backends;
mod bad_input;
mod cases;
mod commands;
mod every_model;
mod graphs;
#[cfg(target_os = "linux")]
mod limits;
mod model_file;
mod molecules;
#[cfg(target_os = "linux")]
mod outside;
mod prediction;
mod reach;
mod released;
mod run_folder;
mod settings;
#[cfg(unix)]
mod streams;
mod studies;
mod support;
#[cfg(unix)]
mod survival;
mod tasks;
mod training;
mod trust;
mod tutorials;
