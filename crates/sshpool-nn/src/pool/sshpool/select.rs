use burn::module::{Flag, Module, Param};
use burn::tensor::Tensor;
use sshpool_ops::{propagate_back, select};

use crate::layer::is_frozen;
use crate::pool::random::draw_clusters;
use crate::pool::{Assignment, SshPoolConfig};
use crate::{GraphBatch, Init, Pass};

/// c(i) = argmax softmax(x_i W_s) (Eq. 4-5), with W_s: [d, clusters].
#[derive(Module, Debug)]
pub struct Select {
    /// `None` draws the clusters at random.
    weight: Option<Param<Tensor<2>>>,
    /// Only where they are drawn. Freezing turns it off, and training then draws as evaluation does.
    draws_afresh: Option<Param<Flag>>,
    clusters: usize,
    smoothing: usize,
    centre: bool,
    straight_through: bool,
    connected: bool,
    most_parts: usize,
}

impl Select {
    /// With all of the mean taken away, rounding errors would choose for a graph of equal nodes.
    const CENTRING: f32 = 0.99;

    pub fn new(config: &SshPoolConfig, init: &mut Init) -> Self {
        let SshPoolConfig {
            width, clusters, smoothing, centre, straight_through, connected, ..
        } = *config;
        let weight = Some(init.glorot([width, clusters], [width, clusters]));
        Self {
            weight,
            draws_afresh: None,
            clusters,
            smoothing,
            most_parts: usize::MAX,
            centre,
            straight_through,
            connected,
        }
    }

    pub fn with_most_parts(self, most_parts: usize) -> Self {
        Self { most_parts, ..self }
    }

    pub fn at_random(self) -> Self {
        Self { weight: None, draws_afresh: Some(Param::from_bool(true)), ..self }
    }

    pub fn forward(&self, graphs: &GraphBatch, pass: &mut Pass) -> Assignment {
        let (cluster, gate) = match &self.weight {
            Some(weight) => {
                let selection = select(&self.input(graphs), &weight.val());
                (selection.cluster, Some(selection.gate))
            }
            None => (self.draw(graphs, pass), None),
        };
        let mut assignment = match self.connected {
            true => Assignment::connected(&cluster, graphs, self.most_parts),
            false => Assignment::new(&cluster, &graphs.graphs),
        };
        assignment.gate = gate.filter(|gate| self.straight_through && gate.is_autodiff());
        assignment
    }

    fn input(&self, graphs: &GraphBatch) -> Tensor<2> {
        let graphs = graphs.with_features(graphs.edges.smoothed(&graphs.features, self.smoothing));
        if !self.centre {
            return graphs.features;
        }
        let offsets = graphs.scaled_sum(|nodes| -Self::CENTRING / nodes);
        propagate_back(&graphs.graphs, None, &offsets) + graphs.features
    }

    /// Training draws afresh at each step. Evaluation draws the same for a graph every time.
    fn draw(&self, graphs: &GraphBatch, pass: &mut Pass) -> Vec<u32> {
        let afresh = self.draws_afresh.as_ref().is_some_and(|flag| !is_frozen(flag));
        draw_clusters(graphs, |_| self.clusters, pass.random().filter(|_| afresh))
    }
}
