//! From columns and structure to the numbers that a model takes, fitted on training graphs alone.

mod config;
mod encode;
mod matching;
mod notes;
mod rows;
mod scale;
mod structure;

use std::{collections::BTreeSet, path::Path};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use config::{DegreeOneHot, FeatureConfig, Scaling};
pub use rows::{Encoded, EncodedGraph, FeatureRows, Unseen};
use scale::Scale;
pub use structure::Structural;

use crate::{
    DataConfig, Dataset, DatasetBuilder, Graph, Kind, Result, TaskKind,
    build::Trained,
    column::{Column, Side, Values, present},
    error::{ensure, invalid},
    limits, read,
    text::{exact_number, number_label, quoted, sort_labels},
};

/// Encodes any graphs as the training graphs were. It is saved with the model.
///
/// A node's features are its one-hot labels, its one-hot degree, its attributes and its structural
/// numbers, in that order. If there are none, it has the one feature 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeatureEncoder {
    /// How the training data was read.
    data: DataConfig,
    /// Every column of the training data, used or not; the categorical ones first.
    nodes: Vec<Input>,
    edges: Vec<Input>,
    /// The ascending degrees seen in training, if they are one-hot features.
    degrees: Vec<u32>,
    structure: Vec<(Structural, Vec<Scale>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Input {
    name: String,
    named: bool,
    coding: Coding,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Coding {
    OneHot(Vec<String>),
    Scaled(Scale),
    Unused(Kind),
}

/// How a data set was read, with what its values decided: new graphs must not decide it again.
fn config_for_new_graphs(dataset: &Dataset) -> DataConfig {
    let task = Some(dataset.task).filter(|&task| task != TaskKind::Multiclass);
    let mut config = DataConfig { task, skip_bad: false, ..dataset.config.clone() };
    config.pick_targets(&dataset.picked);
    config
}

impl FeatureEncoder {
    /// Fits labels, degrees and scales on the graphs at the positions `train`.
    pub fn fit(dataset: &Dataset, train: &[usize], config: &FeatureConfig) -> Result<Self> {
        let graph = |&at: &usize| {
            dataset.graphs().get(at).ok_or_else(|| invalid!("there is no graph {at}"))
        };
        let graphs = train.iter().map(graph).collect::<Result<Vec<_>>>()?;
        ensure!(
            graphs.iter().any(|graph| graph.node_count() > 0),
            "the training graphs have no nodes"
        );
        let [nodes, edges] = Side::BOTH.map(|side| {
            let fit = |column| Input::fit(column, side, &graphs, config);
            dataset.columns(side).iter().map(fit).collect::<Vec<_>>()
        });
        // Some formats must label every node, and give all the same label where there are none.
        let labelled = nodes.iter().any(|input| input.width() > 1);
        let mut degrees = BTreeSet::new();
        if config.degree == DegreeOneHot::Always || config.degree == DegreeOneHot::Auto && !labelled
        {
            for graph in &graphs {
                degrees.extend(graph.adjacency.offsets().windows(2).map(|row| row[1] - row[0]));
            }
        }
        let encoder = Self {
            data: config_for_new_graphs(dataset),
            nodes,
            edges,
            degrees: degrees.into_iter().collect(),
            structure: config.structure.iter().map(|&made| (made, made.fit(&graphs))).collect(),
        };
        encoder.check_widths()?;
        Ok(encoder)
    }

    /// Makes [`Self::read`] look for the targets of this data set, in place of those of training.
    pub fn take_targets_of(&mut self, dataset: &Dataset) {
        self.data.pick_targets(&dataset.picked);
    }

    /// Checks an encoder that came from a file, so that using it cannot panic.
    pub fn validate(&self) -> Result<()> {
        self.check_widths()?;
        let inputs = |inputs: &[Input]| {
            inputs.is_sorted_by_key(Input::kind)
                && inputs.iter().all(|input| match &input.coding {
                    Coding::OneHot(levels) => !levels.is_empty(),
                    Coding::Scaled(scale) => scale.is_sound(),
                    Coding::Unused(_) => true,
                })
        };
        ensure!(
            inputs(&self.nodes)
                && inputs(&self.edges)
                && self.degrees.is_sorted_by(|a, b| a < b)
                && self.structure.iter().all(|(made, all)| all.len() == made.width() && all.iter().all(Scale::is_sound)),
            "the feature encoder is damaged"
        );
        Ok(())
    }

    fn check_widths(&self) -> Result<()> {
        limits::COLUMNS.check(self.structure.len())?;
        limits::ONE_HOT.check(self.degrees.len())?;
        for side in Side::BOTH {
            let inputs = self.inputs(side);
            limits::COLUMNS.check(inputs.len())?;
            let one_hot = inputs.iter().filter(|input| input.kind() == Kind::Categorical);
            let Some(widest) = one_hot.clone().max_by_key(|input| input.width()) else { continue };
            limits::ONE_HOT.check(one_hot.map(Input::width).sum()).map_err(|error| {
                invalid!(
                    "{error}: the {side} column {} has {} distinct values; name it in data.ignore or data.numeric",
                    quoted(&widest.name),
                    widest.width()
                )
            })?;
        }
        Ok(())
    }

    /// The number of features of a node; at least 1.
    pub fn node_width(&self) -> usize {
        self.made_width().max(1)
    }

    /// The number of features of an edge; 0 if edges have none.
    pub fn edge_width(&self) -> usize {
        self.edges.iter().map(Input::width).sum()
    }

    /// Reads graphs to predict on, with the kinds of the training columns.
    ///
    /// JSON Lines and molecules come in chunks of bounded size; any other format as one data set.
    pub fn read(
        &self,
        path: &Path,
        config: &DataConfig,
    ) -> Result<impl Iterator<Item = Result<Dataset>> + use<>> {
        // The training data's own overrides act when columns are matched: in another file, a
        // name such as `node_feat.0` may well mean another column.
        let new = |given: &[String], trained: &[String]| {
            given.iter().filter(|name| !trained.contains(name)).cloned().collect()
        };
        let picks = [config, &self.data].map(DataConfig::picked_targets);
        let mut config = DataConfig {
            categorical: new(&config.categorical, &self.data.categorical),
            numeric: new(&config.numeric, &self.data.numeric),
            ignore: new(&config.ignore, &self.data.ignore),
            task: Some(self.data.task.unwrap_or_default()),
            reading: self.data.reading,
            ..config.clone()
        };
        config.pick_targets(if picks[0].is_empty() { picks[1] } else { picks[0] });
        let mut builder = DatasetBuilder::with_config(read::name_of(path), &config);
        builder.predicting = true;
        for side in Side::BOTH {
            let named = self.inputs(side).iter().filter(|input| input.named);
            builder.tables[side as usize].trained = Some(Trained {
                kinds: named.map(|input| (input.name.to_lowercase(), input.kind())).collect(),
                ignored: self.data.ignore.clone(),
                spellings: self.spellings(side).into(),
            });
        }
        read::read_in_chunks(path, builder)
    }

    /// The labels that are numbers, but not in their plain spelling.
    fn spellings(&self, side: Side) -> FxHashSet<String> {
        let levels = self.inputs(side).iter().flat_map(|input| match &input.coding {
            Coding::OneHot(levels) => &levels[..],
            _ => &[],
        });
        let is_own = |level: &&String| {
            exact_number(level).is_some_and(|value| number_label(value) != **level)
        };
        levels.filter(is_own).cloned().collect()
    }

    fn inputs(&self, side: Side) -> &[Input] {
        [&self.nodes, &self.edges][side as usize]
    }

    fn made_width(&self) -> usize {
        let structure: usize = self.structure.iter().map(|(_, scales)| scales.len()).sum();
        self.nodes.iter().map(Input::width).sum::<usize>() + self.degrees.len() + structure
    }
}

impl Input {
    fn fit(column: &Column, side: Side, graphs: &[&Graph], config: &FeatureConfig) -> Self {
        let rows = graphs.iter().flat_map(|graph| graph.rows(side));
        let used = config.uses(side, column.kind()) && rows.clone().next().is_some();
        let coding = match &column.values {
            _ if !used => Coding::Unused(column.kind()),
            Values::Labels(labels) => {
                let mut levels = present(&labels.levels, rows.map(|row| labels.codes[row]));
                sort_labels(&mut levels);
                Coding::OneHot(levels)
            }
            Values::Numbers(numbers) => {
                Coding::Scaled(Scale::fit(rows.map(|row| numbers[row]), config.scaling))
            }
        };
        Self { name: column.name.clone(), named: column.named, coding }
    }

    fn kind(&self) -> Kind {
        match self.coding {
            Coding::OneHot(_) => Kind::Categorical,
            Coding::Scaled(_) => Kind::Numeric,
            Coding::Unused(kind) => kind,
        }
    }

    fn width(&self) -> usize {
        match &self.coding {
            Coding::OneHot(levels) => levels.len(),
            Coding::Scaled(_) => 1,
            Coding::Unused(_) => 0,
        }
    }
}
