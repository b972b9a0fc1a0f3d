//! The reference's tables of flags and settings are made from the code. `SSHPOOL_REWRITE_MANUAL=1` writes them anew.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sshpool_fit::{Fit, METHODS};
use sshpool_study::StudySpec;

/// Each table of a config, the file of its struct, and the struct.
const TABLES: [[&str; 3]; 8] = [
    ["data", "data/src/config.rs", "DataConfig"],
    ["features", "data/src/features/config.rs", "FeatureConfig"],
    ["model", "nn/src/config.rs", "ModelConfig"],
    ["model.forest", "forest/src/config.rs", "ForestConfig"],
    ["model.sugar", "nn/src/config.rs", "SugarConfig"],
    ["model.wlsk", "nn/src/wlsk/mod.rs", "WlskConfig"],
    ["train", "fit/src/config/tables.rs", "TrainConfig"],
    ["study", "study/src/spec.rs", "StudySpec"],
];

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn assert_current(page: &str, mark: &str, tables: &str) {
    let path = in_checkout(&format!("docs/reference/{page}"));
    let (text, mark) = (fs::read_to_string(&path).unwrap(), format!("<!-- {mark} -->\n"));
    let (before, rest) = text.split_once(&mark).unwrap();
    let wanted = format!("{before}{mark}{tables}{}", &rest[rest.find("<!-- end -->").unwrap()..]);
    if std::env::var_os("SSHPOOL_REWRITE_MANUAL").is_some() {
        return fs::write(path, wanted).unwrap();
    }
    assert!(text == wanted, "{page} is outdated; run this test with SSHPOOL_REWRITE_MANUAL=1");
}

fn row(cells: &[&str]) -> String {
    format!(
        "| {} |\n",
        Vec::from_iter(cells.iter().map(|cell| cell.replace('|', "\\|"))).join(" | ")
    )
}

#[test]
fn the_manual_lists_every_flag() {
    let (mut definition, mut tables) = (crate::cli::definition(METHODS), String::new());
    definition.build();
    for command in definition.get_subcommands().filter(|command| command.get_name() != "help") {
        tables += &format!(
            "\n### `{command}`\n\n{}.\n\n| Flag | Meaning |\n|---|---|\n",
            command.get_about().unwrap()
        );
        for flag in
            command.get_arguments().filter(|flag| flag.get_id() != "help" && !flag.is_hide_set())
        {
            let mut meaning =
                flag.get_help().unwrap_or_else(|| panic!("{flag} has no help")).to_string();
            if let [default] = flag.get_default_values()
                && flag.get_action().takes_values()
                && !flag.is_hide_default_value_set()
            {
                meaning += &format!(" [default: {}]", default.display());
            }
            tables += &row(&[&format!("`{flag}`"), &meaning]);
        }
    }
    assert_current("commands.md", "flags", &tables);
}

/// The name and the doc comment of each field of a struct.
fn fields(source: &str, name: &str) -> Vec<(String, String)> {
    let body = source.split_once(&format!("pub struct {name} {{")).unwrap().1;
    let (mut fields, mut comment) = (Vec::new(), Vec::new());
    for line in body.lines().take_while(|line| *line != "}").map(str::trim) {
        if let Some(text) = line.strip_prefix("/// ") {
            comment.push(text);
        } else if let Some((field, _)) =
            line.strip_prefix("pub ").and_then(|line| line.split_once(':'))
        {
            fields.push((field.into(), std::mem::take(&mut comment).join(" ")));
        }
    }
    fields
}

#[test]
fn the_manual_lists_every_setting() {
    // A saved config leaves out what is off, which then has no value here.
    let mut saved = json!(Fit::new("sshpool").resolve("").unwrap());
    (saved["study"], saved["model"]["forest"]) =
        (json!(StudySpec::default()), json!(sshpool_nn::ForestConfig::default()));
    let preset: Value = toml::from_str(sshpool_fit::preset("default").unwrap()).unwrap();
    let mut tables = String::new();
    for [table, file, name] in TABLES {
        tables += &format!("\n### `[{table}]`\n\n| Key | Value | Meaning |\n|---|---|---|\n");
        let source = fs::read_to_string(in_checkout(&format!("crates/sshpool-{file}"))).unwrap();
        for (key, comment) in fields(&source, name) {
            assert!(
                !comment.contains("[`"),
                "the comment of {table}.{key} is shown where its link cannot work"
            );
            let pointer = format!("/{}/{key}", table.replace('.', "/"));
            let value = preset.pointer(&pointer).or(saved.pointer(&pointer));
            let value = value.filter(|value| !value.is_null() && !value.is_object());
            tables += &row(&[
                &format!("`{key}`"),
                &value.map(|value| format!("`{value}`")).unwrap_or_default(),
                &comment,
            ]);
        }
    }
    assert_current("settings.md", "settings", &tables);
}
