//! What the user asks for.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sshpool_data::{BUILT_IN, Dataset, Folds};

use crate::error::require;
use crate::identity::derive_seed;
use crate::{Metric, Result};

pub(crate) const MOST_REPEATS: usize = 1000;

/// The `[study]` table of a config file; command-line flags overwrite its fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StudySpec {
    /// Names or paths of data sets.
    pub datasets: Vec<String>,
    /// Names of models, or of `variants`.
    pub models: Vec<String>,
    /// Outer folds per repeat, unless `splits` fixes them.
    pub folds: usize,
    /// How often the cross-validation runs, each time with new weights and, unless they are
    /// fixed, new folds.
    pub repeats: usize,
    /// The seed of the weights.
    pub seed: u64,
    /// The seed of the folds.
    pub fold_seed: u64,
    /// A file of fixed folds, or a folder with `DATASET.json` for each data set.
    pub splits: Option<PathBuf>,
    /// Repeats the data's own split with other seeds, in place of folds.
    pub own_split: bool,
    /// The validation score that chooses among a model's candidates.
    pub metric: Metric,
    /// The values to try for each dotted config key, for every model.
    pub grid: Map<String, Value>,
    /// Further keys for single models. They replace the same keys of `grid`.
    pub model_grid: BTreeMap<String, Map<String, Value>>,
    /// Tries at most this many candidates per model, drawn at random from its grid.
    pub sample: Option<usize>,
    /// The seed of that draw.
    pub sample_seed: u64,
    /// Models with changed settings, under names of their own.
    pub variants: BTreeMap<String, Variant>,
}

/// A model with changed settings, which gets its own row in the tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    /// The model that it changes.
    pub model: String,
    /// Dotted config keys and their values.
    #[serde(default)]
    pub set: Map<String, Value>,
}

impl Default for StudySpec {
    fn default() -> Self {
        Self {
            datasets: vec![BUILT_IN.into()],
            models: vec!["sshpool".into()],
            folds: 10,
            repeats: 1,
            seed: 0,
            fold_seed: 0,
            splits: None,
            own_split: false,
            metric: Metric::default(),
            grid: Map::new(),
            model_grid: BTreeMap::new(),
            sample: None,
            sample_seed: 0,
            variants: BTreeMap::new(),
        }
    }
}

impl StudySpec {
    pub(crate) fn check(&self, datasets: &[Dataset]) -> Result<()> {
        check_names("data set", datasets.iter().map(Dataset::name))?;
        check_names("model", self.models.iter().map(String::as_str))?;
        require!(
            (1..=MOST_REPEATS).contains(&self.repeats),
            "repeats must be from 1 to {MOST_REPEATS}, not {}",
            self.repeats
        );
        require!(self.sample != Some(0), "sample must be at least 1");
        datasets.iter().try_for_each(|dataset| Ok(dataset.check_trainable()?))
    }

    /// Checks the folds of one data set, given how the study holds for those before it.
    pub(crate) fn check_folds(&self, earlier: &[Self]) -> Result<()> {
        require!(self.folds >= 2, "folds must be at least 2, not {}", self.folds);
        require!(
            !self.own_split || self.splits.is_none(),
            "--own-split and --splits both fix the folds; give one of them"
        );
        if let Some(file) = self.splits.as_ref().filter(|path| path.is_file()) {
            require!(
                earlier.iter().all(|other| other.splits != self.splits),
                "{} holds the folds of one data set; for several, give a folder with DATASET.json for each",
                file.display()
            );
        }
        Ok(())
    }

    /// Whether every repeat has the same folds.
    pub(crate) fn has_fixed_folds(&self) -> bool {
        self.own_split || self.splits.is_some()
    }

    /// The folds of one repeat.
    pub(crate) fn folds_of(&self, dataset: &Dataset, repeat: usize) -> Result<Folds> {
        let folds = match &self.splits {
            Some(folder) if folder.is_dir() => {
                Folds::read(&folder.join(format!("{}.json", dataset.name())), dataset)?
            }
            Some(file) => Folds::read(file, dataset)?,
            None if self.own_split => Folds::own(dataset, self.fold_seed)?,
            None => Folds::stratified(
                dataset,
                self.folds,
                derive_seed(&("folds", self.fold_seed, repeat)),
            )?,
        };
        require!(!folds.splits.is_empty(), "{} has no folds", dataset.name());
        for (fold, split) in folds.splits.iter().enumerate() {
            for (part, graphs) in
                [("training", &split.train), ("validation", &split.valid), ("test", &split.test)]
            {
                require!(
                    !graphs.is_empty() && graphs.iter().all(|&graph| dataset.is_usable(graph)),
                    "fold {fold} of {} needs {part} graphs, each with a label",
                    dataset.name()
                );
            }
        }
        Ok(folds)
    }
}

/// Names become file names, and some file systems ignore letter case.
fn check_names<'a>(kind: &str, names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashSet::new();
    for name in names {
        require!(!name.is_empty(), "a {kind} has an empty name");
        require!(seen.insert(name.to_lowercase()), "the study has two {kind}s named `{name}`");
    }
    require!(!seen.is_empty(), "the study has no {kind}");
    Ok(())
}

/// One of several shares of a study, written `I/N` with `I` from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Whether it holds the outer fold at this place in the plan.
    pub(crate) fn holds(self, place: usize) -> bool {
        place % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        text.split_once('/')
            .and_then(|(index, count)| {
                Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
            })
            .filter(|shard| shard.index < shard.count)
            .ok_or_else(|| format!("`{text}` is not I/N with I from 0 to N - 1, such as 0/4"))
    }
}
