//! The study's folder. Every file appears whole or not at all, and a fit's name is its identity,
//! so any number of processes can fill the same folder.

mod fit_file;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sshpool_data::{Split, write_atomically};

pub(crate) use self::fit_file::{FitFile, Stored};
use crate::error::if_present;
use crate::identity::{digest, json};
use crate::record::{DataRecord, ModelRecord};
use crate::spec::MOST_REPEATS;
use crate::{Error, Result};

/// The version of the folder, whose layout is the same in all. In 1, data was read and scaled by
/// other rules. Up to 2, `default` was the preset that is now `default-1`. Up to 3, it did not calibrate.
const FORMAT: u32 = 4;

#[derive(Serialize, Deserialize)]
struct Version {
    format: u32,
}

/// A record with its place in the tables: the order in which the study gained it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Listed<T> {
    pub order: usize,
    #[serde(flatten)]
    pub record: T,
}

/// How many repeats were last asked of one model on one data set.
#[derive(PartialEq, Serialize, Deserialize)]
struct CellRecord {
    repeats: usize,
}

#[derive(Clone)]
pub(crate) struct Store {
    pub root: PathBuf,
}

impl Store {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    /// The format of the study in the folder, if there is one; an error if it is unknown.
    pub fn format(&self) -> Result<Option<u32>> {
        let path = self.root.join("study.json");
        match read_json::<Version>(&path)?.map(|version| version.format) {
            Some(format) if !(1..=FORMAT).contains(&format) => {
                let known = format!("this sshpool reads up to {FORMAT}: install a newer one");
                Err(Error::file(&path, format!("the study has format {format}, and {known}")))
            }
            format => Ok(format),
        }
    }

    pub fn exists(&self) -> Result<bool> {
        Ok(self.format()?.is_some())
    }

    /// A study keeps the format that it began with.
    pub fn create(&self) -> Result<()> {
        let format = self.format()?.unwrap_or(FORMAT);
        write_if_changed(&self.root.join("study.json"), &json(&Version { format }))
    }

    /// Waits for other writers of the shared files, until the result is dropped. It is `None`
    /// where the file system has no locks; each write is atomic all the same.
    pub fn lock(&self) -> Result<Option<File>> {
        fs::create_dir_all(&self.root).map_err(|error| Error::file(&self.root, error))?;
        let path = self.root.join(".lock");
        // NFS gives an exclusive lock only on a file that is open for writing.
        let file = File::options().create(true).append(true).open(&path);
        let file = file.map_err(|error| Error::file(&path, error))?;
        Ok(file.lock().is_ok().then_some(file))
    }

    pub fn predictions_path(&self) -> PathBuf {
        self.root.join("predictions.csv")
    }

    pub fn data_path(&self, name: &str) -> PathBuf {
        self.root.join("datasets").join(format!("{}.json", file_name(name)))
    }

    pub fn model_path(&self, name: &str) -> PathBuf {
        self.root.join("configs").join(format!("{}.json", file_name(name)))
    }

    pub fn folds_path(&self, dataset: &str, repeat: usize) -> PathBuf {
        self.root.join("folds").join(format!("{}.{repeat}.json", file_name(dataset)))
    }

    pub fn cell_folder(&self, dataset: &str, model: &str) -> PathBuf {
        self.root.join("fits").join(file_name(dataset)).join(file_name(model))
    }

    /// [`Self::cell_folder`], to read from. NFS remembers that a file was missing until its folder
    /// is opened again, and so would hide what other machines have written since.
    pub fn open_cell_folder(&self, dataset: &str, model: &str) -> PathBuf {
        let folder = self.cell_folder(dataset, model);
        drop(fs::read_dir(&folder));
        folder
    }

    pub fn datasets(&self) -> Result<Vec<Listed<DataRecord>>> {
        let all: Vec<Listed<DataRecord>> = list(&self.root.join("datasets"))?;
        for Listed { record: data, .. } in &all {
            if !data.is_sound() {
                return Err(damaged(&self.data_path(&data.name), "its counts disagree"));
            }
        }
        Ok(all)
    }

    pub fn models(&self) -> Result<Vec<Listed<ModelRecord>>> {
        list(&self.root.join("configs"))
    }

    /// The stored folds of one repeat.
    pub fn splits(&self, data: &DataRecord, repeat: usize) -> Result<Option<Vec<Split>>> {
        #[derive(Deserialize)]
        struct Outer {
            test: Vec<usize>,
            model_selection: [Inner; 1],
        }
        #[derive(Deserialize)]
        struct Inner {
            train: Vec<usize>,
            validation: Vec<usize>,
        }
        let path = self.folds_path(&data.name, repeat);
        let Some(folds) = read_json::<Vec<Outer>>(&path)? else { return Ok(None) };
        let labelled = |&graph: &usize| data.target(graph).is_some();
        let mut graphs =
            folds.iter().flat_map(|fold| fold.test.iter().chain(&fold.model_selection[0].train));
        if folds.len() != data.folds || !graphs.all(labelled) {
            return Err(damaged(&path, "its folds do not fit the data set"));
        }
        let split = |Outer { test, model_selection: [inner] }| Split {
            train: inner.train,
            valid: inner.validation,
            test,
        };
        Ok(Some(folds.into_iter().map(split).collect()))
    }

    /// The repeats last asked of a cell, or `None` if it is no part of the study.
    pub fn repeats(&self, dataset: &str, model: &str) -> Result<Option<usize>> {
        let path = self.cell_folder(dataset, model).join("repeats.json");
        match read_json::<CellRecord>(&path)? {
            Some(cell) if !(1..=MOST_REPEATS).contains(&cell.repeats) => {
                Err(damaged(&path, "out of range"))
            }
            cell => Ok(cell.map(|cell| cell.repeats)),
        }
    }

    pub fn set_repeats(&self, dataset: &str, model: &str, repeats: usize) -> Result<()> {
        let path = self.cell_folder(dataset, model).join("repeats.json");
        write_if_changed(&path, &json(&CellRecord { repeats }))
    }
}

pub(crate) fn write(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    Ok(write_atomically(path, true, fill)?)
}

pub(crate) fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    let text = format!("{}\n", text.trim_end());
    if fs::read(path).is_ok_and(|stored| stored == text.as_bytes()) {
        return Ok(());
    }
    write(path, |file| file.write_all(text.as_bytes()))
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    if_present(path, fs::remove_file(path)).map(drop)
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::file(path, format!("damaged ({cause}); delete this file and run `cv` again"))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = if_present(path, fs::read(path))?;
    bytes
        .map(|bytes| serde_json::from_slice(&bytes).map_err(|error| damaged(path, error)))
        .transpose()
}

fn list<T: DeserializeOwned>(folder: &Path) -> Result<Vec<Listed<T>>> {
    let mut paths = Vec::new();
    for entry in if_present(folder, fs::read_dir(folder))?.into_iter().flatten() {
        let entry = entry.map_err(|error| Error::file(folder, error))?;
        let name = entry.file_name().to_string_lossy().into_owned();
        // Hidden files are unfinished writes, or what macOS leaves beside a copy.
        if name.ends_with(".json") && !name.starts_with('.') {
            paths.push(entry.path());
        }
    }
    paths.sort();
    let records = paths.iter().filter_map(|path| read_json(path).transpose());
    let mut records = records.collect::<Result<Vec<Listed<T>>>>()?;
    records.sort_by_key(|listed| listed.order);
    Ok(records)
}

/// `name` itself if it is a plain file name, or else its plain characters and a hash.
fn file_name(name: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if name.len() <= 100
        && name.chars().all(plain)
        && !name.starts_with('.')
        && !name.ends_with('.')
    {
        return name.into();
    }
    let kept: String =
        name.chars().take(60).map(|c| if plain(c) && c != '.' { c } else { '_' }).collect();
    format!("{kept}~{}", &digest(&name)[..12])
}
