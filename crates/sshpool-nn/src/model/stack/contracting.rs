//! The `default` SSHPool: the common backbone, on hierarchies that are fixed before training.

use std::sync::Arc;

use burn::module::{Flag, Module, Param};
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use sshpool_data::EncodedGraph;
use sshpool_ops::{Pattern, propagate};

use super::{Backbone, StackSettings};
use crate::graph::runs;
use crate::layer::{Attention, is_frozen};
use crate::pool::{Assignment, ContractionPool, Plan, Planner};
use crate::{
    AnyNetwork, Architecture, Batch, DataShape, Edges, GraphBatch, Init, ModelConfig, Network,
    Output, Pass, Prepared, Result,
};

/// On a batch this small, calling an operation costs more than its arithmetic.
const FEW_NODES: usize = 128;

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

    /// The mean output under all hierarchies, from one batch that has a copy of the graphs for each.
    fn follow_at_once(
        &self,
        plans: Vec<Plan>,
        batch: &Batch,
        (nodes, readouts): &(GraphBatch, Vec<Tensor<2>>),
    ) -> Output {
        let (count, graphs) = (plans.len(), nodes.graphs.rows());
        let copies_of = |graph: usize| (0..count).map(move |copy| (copy * graphs + graph) as u32);
        let copies = Pattern::from_rows((0..graphs).map(copies_of), count * graphs);
        let repeated = |rows: &Tensor<2>| Tensor::cat(vec![rows.clone(); count], 0);
        let all = GraphBatch {
            features: repeated(&nodes.features),
            edges: Edges::new(side_by_side(nodes.edges.pattern(), count), None),
            graphs: runs((0..count * graphs).map(|at| nodes.graphs.span(at % graphs).len())),
        };
        let encoded = (all, readouts.iter().map(repeated).collect());
        let each = self.follow(&Plan::joined(plans), batch, &encoded, &mut Pass::evaluation());
        let mean = |rows: &Tensor<2>| propagate(&copies, None, rows) / count as f32;
        Output::new(mean(&each.logits), mean(&each.embedding))
    }
}

fn side_by_side(edges: &Pattern, count: usize) -> Pattern {
    let nodes = edges.rows();
    let row =
        |at: usize| edges.row(at % nodes).iter().map(move |node| node + (at - at % nodes) as u32);
    Pattern::from_rows((0..count * nodes).map(row), count * nodes)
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
        let is_plain = batch.messages.against.is_none() && batch.edges.weights().is_none();
        let is_only_asked = !pass.is_training() && pass.trace().is_none();
        if batch.graphs.width() <= FEW_NODES && is_plain && is_only_asked {
            return self.follow_at_once(plans, batch, &encoded);
        }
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
