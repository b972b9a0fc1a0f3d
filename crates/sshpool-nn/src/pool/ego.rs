use burn::module::Module;
use burn::tensor::Tensor;
use sshpool_ops::{
    Pattern, attend, column, gather, propagate, propagate_back, segment_softmax, unit_rows, values,
};

use super::{Membership, Pool, Pooled};
use crate::graph::runs;
use crate::layer::{Dropout, PairScore};
use crate::pass::local_numbers;
use crate::{Edges, GraphBatch, Init, LevelTrace, Pass};

/// AdamGNN's pooling of ego networks (Zhong, Li and Pang 2022): [n, d] → [n', d].
///
/// With u = unit(h), and each softmax over the neighbours i of j:
/// - f_ji = softmax(softmax(u_j·u_i) · [`PairScore`]), and φ_i is the mean of f_ji over j;
/// - a node whose φ no neighbour exceeds is an ego, with S_ii = 1 and S_ji = f_ji;
/// - a node that no ego covers stays by itself;
/// - x'_i = unit(Σ_j α_ji S_ji h_j) for a second [`PairScore`] α, and A' = Sᵀ A S.
#[derive(Module, Debug)]
pub struct EgoPool {
    fitness: PairScore,
    attention: PairScore,
    dropout: Dropout,
}

/// The result of [`EgoPool::forward`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EgoPooled {
    /// The coarse graphs.
    pub coarse: GraphBatch,
    /// Sᵀ: row i lists the members of coarse node i.
    members: Pattern,
    strengths: Tensor<2>,
}

impl EgoPooled {
    /// S̄ x, where S̄ is S with each row divided by its number of entries: [n', d] → [n, d].
    pub fn unpool(&self, x: &Tensor<2>) -> Tensor<2> {
        let mut counts = vec![0.0; self.members.width()];
        self.members.columns().iter().for_each(|&node| counts[node as usize] += 1.0);
        let shares = self.members.columns().iter().map(|&node| 1.0 / counts[node as usize]);
        let weights = self.strengths.clone() * column(shares.collect(), &x.device());
        propagate_back(&self.members, Some(&weights), x)
    }
}

impl EgoPool {
    /// Nodes that differ only by rounding must tie.
    const TOLERANCE: f32 = 1e-6;

    /// `dropout` applies to α.
    pub fn new(width: usize, dropout: f64, init: &mut Init) -> Self {
        let [fitness, attention] = [(); 2].map(|()| PairScore::new(width, 0.01, init));
        Self { fitness, attention, dropout: Dropout::new(dropout) }
    }

    /// No gradient passes through A'.
    pub fn forward(&self, batch: &GraphBatch, pass: &mut Pass) -> EgoPooled {
        let (h, nodes, device) = (&batch.features, batch.node_count(), batch.device());
        let neighbours = Edges::new(batch.edges.pattern().clone(), None).filtered(|j, i| j != i);
        let neighbours = neighbours.pattern();
        let one = column(vec![1.0], &device);
        // f, followed by the 1 of every S_ii.
        let fits = match neighbours.entries() {
            0 => one,
            _ => Tensor::cat(vec![self.fits(neighbours, h), one], 0),
        };
        let fit_values = values(&fits);
        let (by_ego, order) = neighbours.transposed();
        let heads = Self::heads(&by_ego, &order, &fit_values);

        let (mut offsets, mut columns, mut entries) = (vec![0], Vec::new(), Vec::new());
        for &(head, is_ego) in &heads {
            columns.push(head);
            entries.push(neighbours.entries() as u32);
            if is_ego {
                columns.extend(by_ego.row(head as usize));
                entries.extend(&order[by_ego.span(head as usize)]);
            }
            offsets.push(columns.len() as u32);
        }
        let (members, strengths) = (Pattern::new(offsets, columns, nodes), gather(&fits, &entries));
        let heads: Vec<u32> = heads.into_iter().map(|(head, _)| head).collect();
        let shares =
            self.dropout.forward(self.attention.forward(&members, &gather(h, &heads), h), pass);
        let features = unit_rows(&propagate(&members, Some(&(shares * strengths.clone())), h));

        let joined = Membership::overlapping(members.clone(), strengths.clone())
            .connect(&batch.edges, &device);
        let edges = Edges::from_host(joined.to_host().with_loops(), &device);
        let before = |node: u32| heads.partition_point(|&head| head < node);
        let graphs =
            runs(batch.graphs.offsets().windows(2).map(|ends| before(ends[1]) - before(ends[0])));
        let coarse = GraphBatch { features, edges, graphs };
        pass.trace_level(|| {
            let ids = local_numbers(&heads, &batch.graphs);
            LevelTrace::strongest(batch, &coarse, &members, &values(&strengths), ids)
        });
        EgoPooled { coarse, members, strengths }
    }

    fn fits(&self, neighbours: &Pattern, h: &Tensor<2>) -> Tensor<2> {
        let u = unit_rows(h);
        let product = attend(neighbours, &u, &u) * self.fitness.forward(neighbours, &u, &u);
        segment_softmax(neighbours, &product)
    }

    /// The nodes that become coarse nodes, ascending, and whether each is an ego.
    fn heads(by_ego: &Pattern, order: &[u32], fits: &[f32]) -> Vec<(u32, bool)> {
        let nodes = 0..by_ego.rows();
        let others = |node| by_ego.row(node).iter().map(|&other| other as usize);
        let mean_fit = |node| {
            let entries = &order[by_ego.span(node)];
            entries.iter().map(|&entry| fits[entry as usize]).sum::<f32>() / entries.len() as f32
        };
        let fitness: Vec<f32> = nodes.clone().map(mean_fit).collect();
        let is_ego = |i| {
            others(i).len() > 0 && others(i).all(|j| fitness[i] + Self::TOLERANCE >= fitness[j])
        };
        let ego: Vec<bool> = nodes.clone().map(is_ego).collect();
        nodes
            .filter(|&i| ego[i] || !others(i).any(|j| ego[j]))
            .map(|i| (i as u32, ego[i]))
            .collect()
    }
}

impl Pool for EgoPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let EgoPooled { coarse, members, strengths } = self.forward(graphs, pass);
        Pooled::new(coarse, Membership::overlapping(members, strengths))
    }
}
