//! From columns and structure to the numbers that a model takes, fitted on training graphs alone.

mod config;
mod encode;
mod layout;
mod matching;
mod names;
mod notes;
mod reading;
mod removal;
mod rows;
mod scale;
mod structure;
mod weighting;

use std::{collections::BTreeSet, ops::Not};

use serde::{Deserialize, Serialize};

pub use config::{DegreeOneHot, FeatureConfig, Scaling};
pub use layout::Layout;
use names::NodeNames;
pub use rows::{Encoded, EncodedGraph, FeatureRows, Unseen};
use scale::Scale;
pub use structure::Structural;
use weighting::Weighting;

use crate::{
    DataConfig, Dataset, Graph, Kind, Result, TaskKind,
    column::{Column, Side, Values, present},
    error::{ensure, invalid},
    limits,
    text::{quoted, sort_labels},
};

/// Encodes any graphs as the training graphs were. It is saved with the model.
///
/// A node's features are its one-hot labels, its one-hot degree, its attributes, its structural
/// numbers, its name, its profile and its graph's columns, in that order. If there are none, it has
/// the one feature 1.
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    graphs: Vec<Input>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    names: Option<NodeNames>,
    /// Each node has its weight to every one of `names`.
    #[serde(default, skip_serializing_if = "Not::not")]
    profiles: bool,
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
    Weight(Weighting),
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
        let [nodes, mut edges, own] = Side::ALL.map(|side| {
            let fit = |column| Input::fit(column, side, &graphs, config);
            dataset.columns(side).iter().map(fit).collect::<Vec<_>>()
        });
        let mut numeric = edges
            .iter_mut()
            .zip(dataset.columns(Side::Edge))
            .filter(|(input, _)| input.kind() == Kind::Numeric);
        let weighted = numeric.next().filter(|_| config.weighted);
        let profiles = config.profiles && config.node_names && weighted.is_some();
        if let Some((input, column)) = weighted {
            input.coding =
                Coding::Weight(Weighting::fit(&column.numbers()?, &graphs, config.scaling));
        }
        // Some formats must label every node, and give all the same label where there are none.
        let labelled = config.node_names || nodes.iter().any(|input| input.width() > 1);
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
            structure: Structural::all_for(&config.structure, &dataset.config)
                .map(|made| (made, made.fit(&graphs)))
                .collect(),
            graphs: own,
            names: config.node_names.then(|| NodeNames::fit(&graphs)),
            profiles,
        };
        encoder.check_widths()?;
        Ok(encoder)
    }

    /// Leaves the columns of whole graphs unused, for a model that cannot take them.
    pub fn without_graph_columns(mut self) -> Self {
        self.graphs.iter_mut().for_each(|input| input.coding = Coding::Unused(input.kind()));
        self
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
                    Coding::Weight(weighting) => weighting.is_sound(),
                    Coding::Unused(_) => true,
                })
        };
        ensure!(
            Side::ALL.iter().all(|&side| inputs(self.inputs(side)))
                && self.names.as_ref().map_or(!self.profiles, |own| !own.names.is_empty())
                && self.degrees.is_sorted_by(|a, b| a < b)
                && self.structure.iter().all(|(made, all)| all.len() == made.width() && all.iter().all(Scale::is_sound)),
            "the feature encoder is damaged"
        );
        Ok(())
    }

    fn check_widths(&self) -> Result<()> {
        limits::COLUMNS.check(self.structure.len())?;
        limits::ONE_HOT.check(self.degrees.len())?;
        let most_names = if self.profiles { limits::COLUMNS } else { limits::ONE_HOT };
        most_names.check(self.name_count()).map_err(|error| {
            invalid!(
                "{error}: the nodes have {} names; turn features.node_names off",
                self.name_count()
            )
        })?;
        for side in Side::ALL {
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
        self.width_of(Side::Edge) + usize::from(self.marks_loops())
    }

    /// How many of a node's features, the last ones, are columns of its whole graph.
    pub fn graph_width(&self) -> usize {
        self.width_of(Side::Graph)
    }

    /// Whether edges have directions.
    pub fn is_directed(&self) -> bool {
        self.data.directed
    }

    /// Whether edges have weights.
    pub fn is_weighted(&self) -> bool {
        self.edges.iter().any(|input| matches!(input.coding, Coding::Weight(_)))
    }

    /// What the input calls each node of a graph; or if it gives no names, what training did.
    pub fn node_names(&self, graph: &Graph) -> Vec<String> {
        match self.names.as_ref().and_then(|names| names.lent_to(graph)) {
            Some(names) => names.to_vec(),
            None => (0..graph.node_count()).map(|node| graph.node_id(node)).collect(),
        }
    }

    fn inputs(&self, side: Side) -> &[Input] {
        [&self.nodes, &self.edges, &self.graphs][side as usize]
    }

    fn width_of(&self, side: Side) -> usize {
        self.inputs(side).iter().map(Input::width).sum()
    }

    fn name_count(&self) -> usize {
        self.names.as_ref().map_or(0, |own| own.names.len())
    }

    /// Where edges have features, the last one tells loops from the others.
    fn marks_loops(&self) -> bool {
        self.data.self_loops && self.width_of(Side::Edge) > 0
    }

    /// The node features that are made from the edges and the graph's size, such as degrees.
    pub fn structural_features(&self) -> Vec<std::ops::Range<usize>> {
        let one_hot = self.nodes.iter().filter(|input| matches!(input.coding, Coding::OneHot(_)));
        let first_degree: usize = one_hot.map(Input::width).sum();
        let first_number = self.width_of(Side::Node) + self.degrees.len();
        let runs = [(first_degree, self.degrees.len()), (first_number, self.structure_width())];
        runs.into_iter()
            .filter(|run| run.1 > 0)
            .map(|(first, count)| first..first + count)
            .collect()
    }

    fn structure_width(&self) -> usize {
        self.structure.iter().map(|(_, scales)| scales.len()).sum()
    }

    fn made_width(&self) -> usize {
        let structure = self.structure_width();
        let named = self.name_count() * (1 + usize::from(self.profiles));
        self.width_of(Side::Node) + self.degrees.len() + structure + named + self.graph_width()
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
            Coding::Scaled(_) | Coding::Weight(_) => Kind::Numeric,
            Coding::Unused(kind) => kind,
        }
    }

    fn width(&self) -> usize {
        match &self.coding {
            Coding::OneHot(levels) => levels.len(),
            Coding::Scaled(_) => 1,
            Coding::Weight(_) | Coding::Unused(_) => 0,
        }
    }

    fn is_used(&self) -> bool {
        !matches!(self.coding, Coding::Unused(_))
    }
}
