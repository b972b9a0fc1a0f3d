//! The command line as users drive it: a real process, real files.

mod backends;
mod bad_input;
mod commands;
mod every_model;
mod model_file;
mod prediction;
mod released;
mod settings;
mod studies;
mod support;
mod training;
