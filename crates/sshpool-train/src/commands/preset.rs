//! `preset`: the configs to start from, and which of their keys each method reads.

use anyhow::Result;
use serde_json::{Value, json};
use sshpool_fit::{Config, Method, PRESETS, Settings, preset};
use sshpool_study::StudySpec;

use crate::output::Destination;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Without a name, list the presets
    name: Option<String>,
    /// Print only the model and training keys that this method reads, with its values
    #[arg(long)]
    model: Option<String>,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(options: &Options, methods: &[Method]) -> Result<()> {
    let text = match (options.name.as_deref(), &options.model) {
        (None, None) => return list_presets(&options.destination),
        (Some(name), None) => whole(name)?,
        (name, Some(model)) => for_one_method(name.unwrap_or("default"), model, methods)?,
    };
    options.destination.show(&toml::from_str::<Value>(&text)?, || Ok(text.clone()))
}

/// A file builds on `default` unless it says otherwise, so a printed preset names itself.
fn whole(name: &str) -> Result<String> {
    let lines = preset(name)?.lines().filter(|line| !line.starts_with("preset ="));
    Ok(format!("preset = \"{name}\"\n{}", Vec::from_iter(lines).join("\n")))
}

fn for_one_method(name: &str, model: &str, methods: &[Method]) -> Result<String> {
    preset(name)?;
    let (method, config) =
        Settings::open_for_study::<StudySpec>(name, methods)?.resolve(model, &[])?;
    Ok(format!("preset = \"{name}\"\n\n{}", toml::to_string(&read_by(&method, &config))?))
}

/// The part of `[model]` and `[train]` that a method reads.
fn read_by(method: &Method, config: &Config) -> Value {
    let (mut model, mut train) = (method.settings(), json!(config.train));
    let given = config.model.in_full();
    if let Some(model) = model.as_object_mut() {
        model.retain(|key, _| {
            key == "extra" || method.reads_under(&config.model, &format!("model.{key}"))
        });
    }
    for (key, value) in
        model.as_object_mut().into_iter().flatten().filter(|(key, _)| *key != "extra")
    {
        *value = given[key].clone();
    }
    if let Some(train) = train.as_object_mut() {
        train.retain(|key, _| method.reads(&format!("train.{key}")));
    }
    json!({ "model": model, "train": train })
}

/// For `--help`: the keys of `[model]` that each method reads, and of `[train]` unless all.
pub fn keys_by_method(methods: &[Method]) -> String {
    let mut text = String::from(
        "The keys of [model] that each reads (`preset --model NAME` gives the values):\n",
    );
    for method in methods {
        let mut keys = Vec::new();
        for (key, value) in method.settings().as_object().into_iter().flatten() {
            match value.as_object() {
                Some(inner) => keys.extend(inner.keys().map(|inner| format!("{key}.{inner}"))),
                None => keys.push(key.clone()),
            }
        }
        let train =
            method.train_keys().map(|keys| format!("; of [train] only {}", keys.join(", ")));
        text +=
            &format!("  {:18} {}{}\n", method.name(), keys.join(", "), train.unwrap_or_default());
    }
    text
}

fn list_presets(destination: &Destination) -> Result<()> {
    let purpose =
        |text: &'static str| text.lines().next().unwrap_or_default().trim_start_matches("# ");
    let names: Vec<_> = PRESETS.iter().map(|(name, _)| name).collect();
    let lines = PRESETS.iter().map(|(name, text)| format!("{name:12}{}\n", purpose(text)));
    destination.show(&json!({ "presets": names }), || Ok(lines.collect()))
}
