//! Reading new graphs as a model's own were read.

use std::io::{BufReader, Read};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::{Coding, FeatureEncoder};
use crate::read::{self, lines::Lines, pipe};
use crate::text::{exact_number, number_label};
use crate::{DataConfig, Dataset, DatasetBuilder, Result, build::Trained, column::Side};

impl FeatureEncoder {
    /// Reads graphs to predict on, with the kinds of the training columns. The path `-` is stdin.
    ///
    /// JSON Lines and molecules come in chunks of bounded size, and from a pipe as they arrive. Any
    /// other format comes as one data set.
    pub fn read(
        &self,
        path: &Path,
        config: &DataConfig,
    ) -> Result<impl Iterator<Item = Result<Dataset>> + use<>> {
        let (builder, mut pipe) = (self.builder(&read::name_of(path), config), pipe::open(path)?);
        let has_lines =
            pipe.as_mut().map(|pipe| pipe::has_lines(path, pipe, self.takes_molecules()));
        let chunks: Box<dyn Iterator<Item = Result<Dataset>> + Send> =
            match (has_lines.transpose()?, pipe) {
                (Some(true), Some(pipe)) => {
                    Box::new(Lines::new(pipe, pipe::shown(path), builder, self.clone()))
                }
                (_, pipe) => Box::new(read::read_in_chunks(path, pipe, builder)?),
            };
        Ok(chunks)
    }

    /// Like [`Self::read`], for JSON Lines or SMILES from anywhere. Messages call the input `name`.
    ///
    /// Each chunk has the lines that had arrived, so none waits for a later one.
    pub fn read_lines<R: Read>(
        &self,
        input: R,
        name: &str,
        config: &DataConfig,
    ) -> impl Iterator<Item = Result<Dataset>> + use<R> {
        Lines::new(BufReader::new(input), name.into(), self.builder(name, config), self.clone())
    }

    /// Whether it was fitted on atoms that were read from SMILES or SDF.
    pub fn takes_molecules(&self) -> bool {
        ["element", "hybridisation"]
            .iter()
            .all(|name| self.nodes.iter().any(|input| input.name == *name))
    }

    /// A builder for graphs to predict on, with the kinds of the training columns.
    pub fn builder(&self, name: &str, config: &DataConfig) -> DatasetBuilder {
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
            directed: self.data.directed,
            self_loops: self.data.self_loops,
            parallel_edges: self.data.parallel_edges,
            keep_edges: self.data.keep_edges,
            graph_features: if self.graph_width() > 0 {
                self.data.graph_features.clone()
            } else {
                Vec::new()
            },
            ..config.clone()
        };
        config.pick_targets(if picks[0].is_empty() { picks[1] } else { picks[0] });
        let mut builder = DatasetBuilder::with_config(name, &config);
        builder.predicting = true;
        for side in Side::ALL {
            let named = self.inputs(side).iter().filter(|input| input.named);
            builder.tables[side as usize].trained = Some(Trained {
                kinds: named.map(|input| (input.name.to_lowercase(), input.kind())).collect(),
                ignored: self.data.ignore.clone(),
                spellings: self.spellings(side).into(),
            });
        }
        builder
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
}
