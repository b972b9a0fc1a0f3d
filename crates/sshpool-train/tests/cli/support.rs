//! A scratch folder to run the binary in, and small graphs to give it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

/// The model of [`Lab::trained`].
pub const MODEL: &str = "run/model.safetensors";

/// A folder that holds `toy.jsonl`: 60 graphs of [`toy`].
pub struct Lab(TempDir);

/// What a process said. It did not panic.
pub struct Said {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Lab {
    pub fn new() -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        lab.write_graphs("toy.jsonl", &toy(60));
        lab
    }

    /// Also holds [`MODEL`], trained on `toy.jsonl`.
    pub fn trained() -> Self {
        let lab = Self::new();
        lab.ok("train --dataset toy.jsonl --epochs 2 --out run");
        lab
    }

    /// Also holds a copy of `datasets/examples` as `examples`.
    pub fn with_examples() -> Self {
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/examples");
        Self::with_copy(&examples, "examples")
    }

    pub fn with_copy(folder: &Path, name: &str) -> Self {
        let lab = Self::new();
        for file in files_under(folder) {
            let name = Path::new(name).join(file.strip_prefix(folder).unwrap());
            lab.write(name, fs::read(&file).unwrap());
        }
        lab
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn write_graphs(&self, name: &str, graphs: &[Value]) {
        self.write(name, graphs.iter().map(|graph| format!("{graph}\n")).collect::<String>());
    }

    /// Writes one fold for `--splits`.
    pub fn write_fold(&self, name: &str, parts: [std::ops::Range<usize>; 3]) {
        let [train, valid, test] = parts.map(Vec::from_iter);
        let selection = json!({ "train": train, "validation": valid });
        self.write(name, json!([{ "test": test, "model_selection": [selection] }]).to_string());
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The binary with these words. It sees no data folder or cache of the developer's.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sshpool-train"));
        command.current_dir(&self.0).args(words.split_whitespace());
        command.env_remove("SSHPOOL_DATA_DIR").env("SSHPOOL_CACHE_DIR", self.path("cache"));
        // A mistyped name must not become a download.
        command.env("SSHPOOL_TU_URL", "no-download-in-tests");
        command
    }

    /// Runs a line of `sh`, in which `"$0"` is the binary.
    pub fn shell(&self, line: &str) -> Command {
        let (ours, mut shell) = (self.command(""), Command::new("sh"));
        shell.current_dir(&self.0).args(["-c", line]).arg(ours.get_program());
        for (name, value) in ours.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        shell
    }

    #[track_caller]
    pub fn run(&self, words: &str) -> Said {
        Said::of(words, self.command(words).output().unwrap())
    }

    #[track_caller]
    pub fn ok(&self, words: &str) -> Said {
        let said = self.run(words);
        assert!(said.success, "`{words}` failed:\n{}", said.stderr);
        said
    }

    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        self.ok(&format!("{words} --json")).json()
    }

    /// The command fails with a message that holds all of `causes`.
    #[track_caller]
    pub fn fails(&self, words: &str, causes: &[&str]) -> Said {
        let said = self.run(words);
        assert!(!said.success, "`{words}` succeeded:\n{}", said.stderr);
        let message = said.stderr.find("error: ").map_or("", |at| &said.stderr[at..]);
        let names_cause = !message.is_empty() && causes.iter().all(|cause| message.contains(cause));
        assert!(names_cause, "`{words}` does not name {causes:?}:\n{}", said.stderr);
        said
    }

    /// Each graph's probabilities.
    #[track_caller]
    pub fn probabilities(&self, model: &str, dataset: &str) -> Vec<Vec<f64>> {
        let found = self.json(&format!("predict {model} --dataset {dataset}"));
        list(&found["predictions"]).iter().map(|row| numbers(&row["probabilities"])).collect()
    }
}

impl Said {
    #[track_caller]
    pub fn of(words: &str, output: Output) -> Self {
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let is_orderly =
            matches!(output.status.code(), Some(0..=2)) && !stderr.contains("panicked");
        assert!(is_orderly, "`{words}` crashed with {}:\n{stderr}", output.status);
        let stdout = String::from_utf8(output.stdout).unwrap();
        Self { success: output.status.success(), stdout, stderr }
    }

    /// Stdout, which must be exactly one object.
    #[track_caller]
    pub fn json(&self) -> Value {
        let object = serde_json::from_str(&self.stdout).ok().filter(Value::is_object);
        object.unwrap_or_else(|| panic!("stdout is not one JSON object:\n{}", self.stdout))
    }

    #[track_caller]
    pub fn mentions(&self, parts: &[&str]) {
        assert_holds(&self.stderr, parts);
    }
}

/// Paths of 4 to 10 nodes, alternately of the classes `ice` and `tea`, which node labels give away.
pub fn toy(count: usize) -> Vec<Value> {
    let graph = |position: usize| {
        let (class, nodes) = (position % 2, 4 + position / 2 % 7);
        let label = |node: usize| if node == position % 3 { 2 } else { class };
        json!({
            "id": format!("g{position}"),
            "y": (["ice", "tea"][class]),
            "edges": Vec::from_iter((1..nodes).map(|node| [node - 1, node])),
            "node_labels": Vec::from_iter((0..nodes).map(label)),
            "node_feat": Vec::from_iter((0..nodes).map(|node| [(node * 5 + position / 2) % 11])),
        })
    };
    (0..count).map(graph).collect()
}

pub fn flip_class(graph: &mut Value) {
    graph["y"] = if graph["y"] == "ice" { "tea" } else { "ice" }.into();
}

/// Every file at any depth, sorted. A missing folder has none.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect();
    files.sort();
    files
}

/// CSV's cells, the header first.
pub fn rows(text: &str) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn numbers(value: &Value) -> Vec<f64> {
    list(value).iter().map(number).collect()
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[track_caller]
pub fn assert_close(found: &[Vec<f64>], expected: &[Vec<f64>]) {
    assert!(!found.is_empty() && found.iter().map(Vec::len).eq(expected.iter().map(Vec::len)));
    for (graph, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4);
        assert!(is_close, "graph {graph} has {found:?}, not {expected:?}");
    }
}
