//! Tests of the crate as a whole, on small inputs written here and on the example files.

mod audit;
mod cases;
mod catalog;
mod features;
mod folds;
mod formats;
mod graph_columns;
mod links;
mod matrices;
mod memory;
mod molecules;
mod properties;
mod reading;
mod targets;

use std::{
    fs,
    io::{Cursor, Write},
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use crate::{column::Side, *};

type Texts<'a> = [(&'a str, &'a str)];
type Contents = Vec<(String, Vec<u8>)>;

const EXAMPLES: [&str; 7] =
    ["tu", "rings.jsonl", "tables", "dgcnn.txt", "ogb", "graphml", "node-link"];

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/examples").join(name)
}

/// Each file of an example, by its path among the examples.
fn example_files(name: &str) -> Contents {
    let Ok(children) = fs::read_dir(example(name)) else {
        return vec![(name.to_owned(), fs::read(example(name)).unwrap())];
    };
    let mut children: Vec<_> = children.map(|child| child.unwrap().file_name()).collect();
    children.sort();
    children
        .iter()
        .flat_map(|child| example_files(&format!("{name}/{}", child.display())))
        .collect()
}

fn folder(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name.as_ref());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn zipped(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(name.as_ref(), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Opens the only file, or else the folder of them all.
fn open_with(
    files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    config: &DataConfig,
) -> Result<Dataset> {
    let folder = folder(files);
    let only = if let [(name, _)] = files { name.as_ref() } else { "" };
    Dataset::open(&folder.path().join(only), config)
}

#[track_caller]
fn open(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Dataset {
    open_with(files, &DataConfig::default()).unwrap()
}

#[track_caller]
fn jsonl(lines: &str) -> Dataset {
    open(&[("g.jsonl", lines)])
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("no error with {parts:?}") };
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}\nlacks {parts:?}");
}

#[track_caller]
fn assert_refused(files: &Texts, parts: &[&str]) {
    assert_fails(open_with(files, &DataConfig::default()), parts);
}

#[track_caller]
fn assert_says(lines: &[String], part: &str) {
    assert!(lines.iter().any(|line| line.contains(part)), "{lines:?} lacks {part:?}");
}

fn ids(dataset: &Dataset) -> Vec<&str> {
    dataset.graphs().iter().map(Graph::id).collect()
}

fn edges(dataset: &Dataset, graph: usize) -> Vec<(u32, u32)> {
    dataset.graphs()[graph].adjacency().edges().collect()
}

fn kept_edges(dataset: &Dataset, graph: usize) -> Vec<(u32, u32)> {
    dataset.graphs()[graph].adjacency().kept_edges()
}

/// Each column as `name kind: value|value`.
fn columns(dataset: &Dataset, side: Side) -> Vec<String> {
    let describe = |column: &column::Column| {
        let values: Vec<_> = (0..dataset.row_count(side)).map(|row| column.text(row)).collect();
        format!("{} {}: {}", column.name, column.kind(), values.join("|"))
    };
    dataset.columns(side).iter().map(describe).collect()
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

/// A config from its table in JSON.
fn config(table: serde_json::Value) -> DataConfig {
    serde_json::from_value(table).unwrap()
}

/// The task, the targets' names, and each graph's numbers with `_` for a blank.
fn task_of(dataset: &Dataset) -> String {
    let spell = |value: &f64| if value.is_nan() { "_".into() } else { value.to_string() };
    let row = |graph: &Graph| Vec::from_iter(graph.targets().iter().map(spell)).join(" ");
    let rows = Vec::from_iter(dataset.graphs().iter().map(row)).join("|");
    format!("{} {}: {rows}", dataset.task_kind(), dataset.target_names().join(" "))
}

fn built(graphs: impl IntoIterator<Item = NewGraph>) -> Dataset {
    let mut builder = DatasetBuilder::new("test");
    graphs.into_iter().for_each(|graph| builder.add(graph).unwrap());
    builder.finish().unwrap()
}

fn graph(label: impl ToString, nodes: usize, edges: &[(u32, u32)]) -> NewGraph {
    NewGraph { label: Some(label.to_string()), nodes, edges: edges.to_vec(), ..NewGraph::default() }
}
