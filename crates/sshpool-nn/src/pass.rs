//! What one forward pass carries besides tensors.

use burn::tensor::Tensor;
use rand::RngExt;
use sshpool_ops::{Pattern, constant};

use crate::{GraphBatch, Random};

/// Tells layers whether they train, and collects their extra losses and their trace.
#[derive(Debug, Default)]
pub struct Pass<'a> {
    random: Option<&'a mut Random>,
    penalty: Option<Tensor<1>>,
    trace: Option<Trace>,
}

/// What a network did to a batch.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// The levels of the hierarchy, finest first.
    pub levels: Vec<LevelTrace>,
    /// Each input node's share of its graph's attention.
    pub attention: Option<Vec<f32>>,
}

/// What one pooling level did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LevelTrace {
    /// The graphs that it pooled.
    pub fine: GraphBatch,
    /// The graphs that it made.
    pub coarse: GraphBatch,
    /// The coarse node that each fine node belongs to most; `None` if it was dropped.
    pub coarse_of: Vec<Option<u32>>,
    /// Each fine node's weight in that coarse node.
    pub weights: Vec<f32>,
    /// The method's own number for each coarse node.
    pub cluster_ids: Vec<u32>,
}

impl<'a> Pass<'a> {
    /// A training pass: dropout draws from `random`, and batch normalisation learns.
    pub fn training(random: &'a mut Random) -> Self {
        Self { random: Some(random), ..Self::default() }
    }

    /// A pass whose result for each graph depends on that graph alone.
    pub fn evaluation() -> Self {
        Self::default()
    }

    /// An evaluation that also keeps a [`Trace`].
    pub fn tracing() -> Self {
        Self { trace: Some(Trace::default()), ..Self::default() }
    }

    /// Whether this is a training pass.
    pub fn is_training(&self) -> bool {
        self.random.is_some()
    }

    /// The generator of a training pass.
    pub fn random(&mut self) -> Option<&mut Random> {
        self.random.as_deref_mut()
    }

    /// The trace of a tracing pass.
    pub fn trace(&mut self) -> Option<&mut Trace> {
        self.trace.as_mut()
    }

    /// Records a level, if this pass traces.
    pub fn trace_level(&mut self, level: impl FnOnce() -> LevelTrace) {
        if let Some(trace) = self.trace() {
            trace.levels.push(level());
        }
    }

    /// In training, zeroes a share `rate` of the numbers and scales the others up to match.
    pub fn dropout(&mut self, x: Tensor<2>, rate: f64) -> Tensor<2> {
        let Some(random) = self.random().filter(|_| rate > 0.0) else { return x };
        let (rate, kept) = (rate as f32, 1.0 / (1.0 - rate) as f32);
        let draw = |_| if random.random::<f32>() < rate { 0.0 } else { kept };
        let mask = (0..x.shape().num_elements()).map(draw).collect();
        constant(mask, x.dims(), &x.device()) * x
    }

    /// Adds an auxiliary loss, as a mean over the graphs.
    pub fn penalise(&mut self, loss: Tensor<1>) {
        self.penalty = Some(self.with_penalties(loss));
    }

    /// `loss` plus the auxiliary losses so far.
    pub fn with_penalties(&mut self, loss: Tensor<1>) -> Tensor<1> {
        match self.penalty.take() {
            Some(penalty) => loss + penalty,
            None => loss,
        }
    }
}

impl LevelTrace {
    /// Gives each fine node to the coarse node in which it weighs most.
    ///
    /// Row j of `members` lists the members of coarse node j, and `weights` goes with its entries.
    pub fn strongest(
        fine: &GraphBatch,
        coarse: &GraphBatch,
        members: &Pattern,
        weights: &[f32],
        cluster_ids: Vec<u32>,
    ) -> Self {
        let (mut coarse_of, mut best) = (vec![None; members.width()], vec![0.0; members.width()]);
        for ((&row, &node), &weight) in
            members.entry_rows().iter().zip(members.columns()).zip(weights)
        {
            let node = node as usize;
            if coarse_of[node].is_none() || weight > best[node] {
                (coarse_of[node], best[node]) = (Some(row), weight);
            }
        }
        Self { fine: fine.clone(), coarse: coarse.clone(), coarse_of, weights: best, cluster_ids }
    }
}

/// Each node's number within its graph.
pub(crate) fn local_numbers(nodes: &[u32], graphs: &Pattern) -> Vec<u32> {
    nodes
        .iter()
        .map(|&node| node - graphs.offsets()[graphs.entry_rows()[node as usize] as usize])
        .collect()
}
