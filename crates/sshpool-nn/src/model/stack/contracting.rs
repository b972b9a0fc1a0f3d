//! The `default` SSHPool: the common backbone, on hierarchies that are fixed before training.

use std::sync::Arc;

use burn::module::{Flag, Module, Param};
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use sshpool_data::EncodedGraph;

use super::{Backbone, StackSettings};
use crate::graph::runs;
use crate::layer::{Attention, is_frozen};
use crate::pool::{Assignment, ContractionPool, Plan, Planner};
use crate::{
    AnyNetwork, Architecture, Batch, DataShape, Edges, GraphBatch, Init, ModelConfig, Network,
    Output, Pass, Prepared, Result,
};

/// The settings of `stack-sshpool`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StackSshPoolSettings {
    /// The backbone.
    #[serde(flatten)]
    pub stack: StackSettings,
    /// How many hierarchies each graph gets.
    pub hierarchies: usize,
}

impl Default for StackSshPoolSettings {
    fn default() -> Self {
        Self { stack: StackSettings::default(), hierarchies: ModelConfig::default().hierarchies }
    }
}

impl Architecture for StackSshPoolSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        Contracting::new(self.stack.clone(), self.hierarchies).build(shape, init)
    }
}

/// The parts that one such network has.
pub(crate) struct Contracting {
    stack: StackSettings,
    hierarchies: usize,
    pub attends: bool,
    pub at_random: bool,
    pub blind: bool,
}

impl Contracting {
    pub fn new(stack: StackSettings, hierarchies: usize) -> Self {
        Self { stack, hierarchies, attends: false, at_random: false, blind: false }
    }

    pub fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let Self { ref stack, hierarchies, attends, at_random, blind } = *self;
        let levels = stack.levels(shape);
        let (width, ratio, ignored) = (levels[0].width, stack.ratio, shape.impersonal_features());
        AnyNetwork::new(ContractingNetwork {
            backbone: Backbone::new(stack, &levels, if attends { width } else { 0 }, shape, init),
            pools: levels.iter().map(|_| ContractionPool::new(width, ratio, init)).collect(),
            attention: attends.then(|| Attention::new(width, init)),
            planner: Planner {
                levels: levels.len(),
                ratio,
                hierarchies,
                ignored,
                at_random,
                blind,
            },
            draws: Param::from_bool(true),
        })
    }
}

/// Training draws one of a graph's hierarchies at each step. Evaluation takes the mean over them all.
#[derive(Module, Debug)]
struct ContractingNetwork {
    backbone: Backbone,
    pools: Vec<ContractionPool>,
    attention: Option<Attention>,
    #[module(skip)]
    planner: Planner,
    /// Freezing turns it off, and training then does as evaluation does.
    draws: Param<Flag>,
}

impl ContractingNetwork {
    /// The output under one hierarchy, given what the backbone has encoded.
    fn follow(
        &self,
        plan: &Plan,
        batch: &Batch,
        (nodes, readouts): &(GraphBatch, Vec<Tensor<2>>),
        pass: &mut Pass,
    ) -> Output {
        let (mut readouts, mut sizes) = (readouts.clone(), vec![1; nodes.node_count()]);
        let top = self.backbone.climb(
            (nodes.clone(), batch),
            &mut readouts,
            pass,
            |level, graphs, pass| {
                let clusters = Assignment::new(&plan.clusters(level), &graphs.graphs);
                sizes = clusters.totals(&sizes);
                Some(self.pools[level].pool(graphs, &clusters, &sizes, pass))
            },
        );
        if let Some(attention) = &self.attention {
            // One query for each graph keeps the cost linear, however many parts the graph has.
            let count = top.graphs.rows();
            let queries = GraphBatch {
                features: top.mean(),
                edges: Edges::none(count),
                graphs: runs(vec![1; count]),
            };
            readouts.push(attention.forward(&queries, nodes, pass));
        }
        self.backbone.decide(readouts, pass)
    }
}

impl Network for ContractingNetwork {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let blinded = self.planner.blind.then(|| batch.without_edges());
        let batch = blinded.as_ref().unwrap_or(batch);
        let encoded = self.backbone.encode(batch, pass);
        let plans = match pass.random().filter(|_| !is_frozen(&self.draws)) {
            Some(random) => vec![Plan::drawn(batch, random)],
            None => Plan::all(batch),
        };
        // A trace shows the first hierarchy.
        let first = self.follow(&plans[0], batch, &encoded, pass);
        if plans.len() == 1 {
            return first;
        }
        let others = plans[1..]
            .iter()
            .map(|plan| self.follow(plan, batch, &encoded, &mut Pass::evaluation()));
        let sum = others.fold(first, |sum, next| {
            Output::new(sum.logits + next.logits, sum.embedding + next.embedding)
        });
        Output::new(sum.logits / plans.len() as f32, sum.embedding / plans.len() as f32)
    }

    fn prepare(&self, graph: &EncodedGraph) -> Result<Option<Prepared>> {
        Ok(Some(Arc::new(self.planner.prepare(graph))))
    }
}
