//! An SSHPool level whose clusters come from contracting edges.

mod colours;
mod pairs;
mod plan;
mod rule;
mod sketch;

use burn::module::Module;
use colours::colours;
use pairs::Pairs;
pub(crate) use plan::{Plan, Planner, TOP_NODES};
use rule::Contraction;
use sketch::sketch;
use sshpool_ops::{blend, column, neighbourhood_max, propagate, upload, values};

use super::{Assignment, Pool, Pooled};
use crate::layer::Linear;
use crate::{GraphBatch, Init, Pass};

/// The level of the `default` SSHPool: [n, d] → [about ratio · n, d].
///
/// Select contracts edges between like nodes, so clusters are connected and of even size. Then, for
/// the separated subgraph A_j, X_j of a cluster with n_j nodes:
/// - h_j = 1ᵀ (A_j + I) X_j / 1ᵀ (A_j + I) 1, a convolution inside it and the mean of that;
/// - x'_j = h_j + h_j W_h + max(X_j) W_m + ln(n_j) w;
/// - two coarse nodes are joined if any of their members are. The weights of edges are not used.
///
/// ```
/// use sshpool_nn::data::Adjacency;
/// use sshpool_nn::ops::{column, values};
/// use sshpool_nn::pool::{ContractionPool, Pool};
/// use sshpool_nn::{GraphBatch, Init, Pass};
///
/// # let device = sshpool_nn::ops::testing::devices()[0].1.clone();
/// let path = Adjacency::from_edges(4, &[(0, 1), (1, 2), (2, 3)])?;
/// let graphs = GraphBatch::new([&path], column(vec![0.0, 0.0, 5.0, 5.0], &device));
/// let level = ContractionPool::new(1, 0.5, &mut Init::new(0, &device));
/// // No cluster crosses the border between the two values.
/// assert_eq!(level.select(&graphs).coarse_of, [0, 0, 1, 1]);
/// assert_eq!(level.coarsen(&graphs, &mut Pass::evaluation()).coarse.node_count(), 2);
/// # Ok::<(), sshpool_nn::Error>(())
/// ```
#[derive(Module, Debug)]
pub struct ContractionPool {
    mean: Linear,
    max: Linear,
    size: Linear,
    ratio: f64,
}

impl ContractionPool {
    /// For features of this width.
    pub fn new(width: usize, ratio: f64, init: &mut Init) -> Self {
        let [mean, max, size] =
            [width, width, 1].map(|inputs| Linear::unbiased(inputs, width, init));
        Self { mean, max, size, ratio }
    }

    /// Clusters by the features at hand, which count in steps of 1/256.
    ///
    /// The built-in networks select by their input features instead, once for each graph.
    pub fn select(&self, graphs: &GraphBatch) -> Assignment {
        let (features, [_, width]) = (values(&graphs.features), graphs.features.dims());
        let of_row = |row: &[f32]| sketch((0..).zip(row.iter().copied()));
        let sketches: Vec<_> = features.chunks(width).map(of_row).collect();
        let all_edges = graphs.edges.pattern();
        let mut cluster = Vec::new();
        for nodes in (0..graphs.graphs.rows()).map(|graph| graphs.graphs.span(graph)) {
            let first = nodes.start as u32;
            let arcs_of = |node: usize| {
                all_edges.row(node).iter().map(move |other| (node as u32 - first, other - first))
            };
            let (edges, own) = (Pairs::new(nodes.clone().flat_map(arcs_of)), &sketches[nodes]);
            cluster
                .extend(Contraction::new(&edges, own, &colours(own, &edges), 0).shrink(self.ratio));
        }
        Assignment::new(&cluster, &graphs.graphs)
    }

    /// Reduce and Connect. `sizes` has n_j, which may count the nodes of an earlier level.
    ///
    /// # Panics
    /// Unless `clusters` is of these graphs, and `sizes` has a number for each cluster.
    pub fn pool(
        &self,
        graphs: &GraphBatch,
        clusters: &Assignment,
        sizes: &[u32],
        pass: &mut Pass,
    ) -> Pooled {
        let (x, members) = (&graphs.features, &clusters.members);
        let (shares, edges) = (shares_inside(graphs, clusters), clusters.joined(&graphs.edges));
        let log_sizes = sizes.iter().map(|&size| (size as f32).ln()).collect();
        let [weights] =
            upload(&[members, &clusters.graphs, edges.pattern()], [shares.clone()], &x.device());

        let h = propagate(members, Some(&weights), x);
        let terms = [
            self.mean.forward(&h),
            self.max.forward(&neighbourhood_max(members, x)),
            self.size.forward(&column(log_sizes, &x.device())),
        ];
        let features = terms.iter().fold(h, |sum, term| blend([1.0; 2], &sum, term));

        let coarse = GraphBatch { features, edges, graphs: clusters.graphs.clone() };
        pass.trace_level(|| clusters.traced(graphs, &coarse, &shares));
        Pooled::new(coarse, clusters.membership())
    }
}

impl Pool for ContractionPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let clusters = self.select(graphs);
        self.pool(graphs, &clusters, &clusters.totals(&vec![1; graphs.node_count()]), pass)
    }
}

/// 1ᵀ (A_j + I) / 1ᵀ (A_j + I) 1 for each cluster j, in the order of its members.
fn shares_inside(graphs: &GraphBatch, clusters: &Assignment) -> Vec<f32> {
    let (edges, cluster_of) = (graphs.edges.pattern(), &clusters.coarse_of);
    let mut degrees = vec![1; graphs.node_count()];
    for (&from, &to) in edges.entry_rows().iter().zip(edges.columns()) {
        degrees[from as usize] += u32::from(cluster_of[from as usize] == cluster_of[to as usize]);
    }
    let totals = clusters.totals(&degrees);
    let share = |&node: &u32| {
        degrees[node as usize] as f32 / totals[cluster_of[node as usize] as usize] as f32
    };
    clusters.members.columns().iter().map(share).collect()
}
