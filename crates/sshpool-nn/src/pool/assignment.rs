use burn::tensor::{Device, Tensor};
use sshpool_ops::Pattern;

use super::{Membership, Pooled};
use crate::graph::{quotient, runs};
use crate::pass::local_numbers;
use crate::{Edges, GraphBatch, LevelTrace, Pass};

/// A hard assignment S of nodes to clusters. An empty cluster is no coarse node at all.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assignment {
    /// The coarse node of each node.
    pub coarse_of: Vec<u32>,
    /// Sᵀ: row j lists the members of coarse node j.
    pub members: Pattern,
    /// The cluster number of each coarse node.
    pub cluster_ids: Vec<u32>,
    /// Row g lists the coarse nodes of graph g.
    pub graphs: Pattern,
    /// A factor of value 1 for each node, through which a gradient reaches the choice: [n, 1].
    pub gate: Option<Tensor<2>>,
}

impl Assignment {
    /// A coarse node for each cluster that a graph uses, ordered by graph and then by cluster.
    ///
    /// # Panics
    /// Unless `cluster` has a number for each node of `graphs`.
    pub fn new(cluster: &[u32], graphs: &Pattern) -> Self {
        let (mut coarse_of, mut cluster_ids) = (Vec::with_capacity(cluster.len()), Vec::new());
        let mut coarse_of_cluster = Vec::new();
        let sizes = runs((0..graphs.rows()).map(|graph| {
            let (cluster, before) = (&cluster[graphs.span(graph)], cluster_ids.len());
            coarse_of_cluster.clear();
            coarse_of_cluster.resize(cluster.iter().max().map_or(0, |&top| top as usize + 1), 0);
            cluster.iter().for_each(|&id| coarse_of_cluster[id as usize] = 1);
            for (id, coarse) in (0..).zip(&mut coarse_of_cluster).filter(|(_, used)| **used == 1) {
                *coarse = cluster_ids.len() as u32;
                cluster_ids.push(id);
            }
            coarse_of.extend(cluster.iter().map(|&id| coarse_of_cluster[id as usize]));
            cluster_ids.len() - before
        }));
        Self::from_parts(coarse_of, cluster_ids, sizes)
    }

    /// A coarse node for each leader: `leaders` has, for each node, the node that it joins.
    ///
    /// # Panics
    /// Unless each node has a leader in its own graph.
    pub fn by_leaders(leaders: &[u32], graphs: &Pattern) -> Self {
        Self::new(&local_numbers(leaders, graphs), graphs)
    }

    /// A coarse node for each connected part of each cluster.
    ///
    /// A graph that would have more than `most_parts` keeps its clusters whole.
    pub fn connected(cluster: &[u32], batch: &GraphBatch, most_parts: usize) -> Self {
        const UNSEEN: u32 = u32::MAX;
        let (mut coarse_of, mut cluster_ids) = (vec![UNSEEN; cluster.len()], Vec::new());
        let (edges, mut waiting) = (batch.edges.pattern(), Vec::new());
        let sizes = runs((0..batch.graphs.rows()).map(|graph| {
            let before = cluster_ids.len();
            for seed in batch.graphs.span(graph) {
                if coarse_of[seed] != UNSEEN {
                    continue;
                }
                coarse_of[seed] = cluster_ids.len() as u32;
                cluster_ids.push(cluster[seed]);
                waiting.push(seed);
                while let Some(node) = waiting.pop() {
                    for other in edges.row(node).iter().map(|&other| other as usize) {
                        if (coarse_of[other] == UNSEEN) & (cluster[other] == cluster[seed]) {
                            coarse_of[other] = coarse_of[seed];
                            waiting.push(other);
                        }
                    }
                }
            }
            if cluster_ids.len() - before > most_parts {
                let nodes = batch.graphs.span(graph);
                let whole = Self::new(&cluster[nodes.clone()], &runs([nodes.len()]));
                cluster_ids.splice(before.., whole.cluster_ids);
                nodes
                    .zip(whole.coarse_of)
                    .for_each(|(node, own)| coarse_of[node] = before as u32 + own);
            }
            cluster_ids.len() - before
        }));
        Self::from_parts(coarse_of, cluster_ids, sizes)
    }

    fn from_parts(coarse_of: Vec<u32>, cluster_ids: Vec<u32>, graphs: Pattern) -> Self {
        let members = Pattern::groups(&coarse_of, cluster_ids.len());
        Self { coarse_of, members, cluster_ids, graphs, gate: None }
    }

    /// The separated subgraphs: only the edges inside a cluster.
    pub fn separate(&self, edges: &Edges) -> Edges {
        edges.filtered(|from, to| self.coarse_of[from] == self.coarse_of[to])
    }

    /// This assignment as the matrix S.
    pub fn membership(&self) -> Membership {
        Membership::partition(self.members.clone())
    }

    /// Sᵀ A S, with its diagonal.
    pub fn coarsen(&self, edges: &Edges, device: &Device) -> Edges {
        self.membership().connect(edges, device)
    }

    /// An edge of weight 1 between two coarse nodes wherever their members have any, and no loops.
    pub fn joined(&self, edges: &Edges) -> Edges {
        Edges::new(quotient(edges.pattern(), &self.coarse_of, &self.members), None)
    }

    /// Each coarse node's sum of its members' counts.
    pub(crate) fn totals(&self, counts: &[u32]) -> Vec<u32> {
        let mut totals = vec![0; self.members.rows()];
        self.coarse_of
            .iter()
            .zip(counts)
            .for_each(|(&coarse, count)| totals[coarse as usize] += count);
        totals
    }

    /// The coarse graphs with these `features` and Sᵀ A S. A trace gives members equal weights.
    pub fn pool(&self, fine: &GraphBatch, features: Tensor<2>, pass: &mut Pass) -> GraphBatch {
        self.pooled(fine, features, self.coarsen(&fine.edges, &fine.device()), pass).coarse
    }

    /// Like [`Self::pool`], with any coarse `edges`, and as a [`super::Pool`] returns it.
    pub fn pooled(
        &self,
        fine: &GraphBatch,
        features: Tensor<2>,
        edges: Edges,
        pass: &mut Pass,
    ) -> Pooled {
        let coarse = GraphBatch { features, edges, graphs: self.graphs.clone() };
        pass.trace_level(|| {
            let share = |&row: &u32| 1.0 / self.members.span(row as usize).len() as f32;
            self.traced(fine, &coarse, &Vec::from_iter(self.members.entry_rows().iter().map(share)))
        });
        Pooled::new(coarse, self.membership())
    }

    /// This assignment as a trace; `weights` has one number per entry of `members`.
    pub fn traced(&self, fine: &GraphBatch, coarse: &GraphBatch, weights: &[f32]) -> LevelTrace {
        LevelTrace::strongest(fine, coarse, &self.members, weights, self.cluster_ids.clone())
    }
}
