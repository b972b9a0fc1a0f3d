use burn::module::Module;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use sshpool_ops::Activation::{Identity, Relu, Tanh};
use sshpool_ops::{activate, column, gather, scale_rows, segment_max};

use crate::graph::runs;
use crate::layer::{Head, Linear, Rows};
use crate::pool::sort_pool;
use crate::{AnyNetwork, Architecture, Batch, DataShape, Edges, Init, Network, Output, Pass};

const CHANNELS: [usize; 2] = [16, 32];
const WINDOW: usize = 5;
const HIDDEN: usize = 128;

/// DGCNN (Zhang et al. 2018): convolutions, [`sort_pool`], and a small 1-D network over the rows.
#[derive(Module, Debug)]
struct Dgcnn {
    layers: Vec<Linear>,
    each_row: Linear,
    each_window: Linear,
    head: Head,
    /// ⌊k / 2⌋: rows are merged in pairs, so an odd last one is never read.
    pairs: usize,
}

/// The settings of `dgcnn`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DgcnnSettings {
    /// The width d of node features.
    pub width: usize,
    /// The dropout rate of the head.
    pub dropout: f64,
    /// The convolutions before the one that gives the order.
    pub layers: usize,
    /// It keeps as many nodes as this percentile of the training graphs has.
    pub size_percentile: usize,
}

impl Default for DgcnnSettings {
    fn default() -> Self {
        Self { width: 20, dropout: 0.5, layers: 3, size_percentile: 60 }
    }
}

impl Architecture for DgcnnSettings {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let pairs = shape.size_at(self.size_percentile).max(2 * WINDOW) / 2;
        let widths = [&[shape.node_width][..], &vec![self.width; self.layers], &[1]].concat();
        AnyNetwork::new(Dgcnn {
            layers: widths.windows(2).map(|sizes| Linear::new(sizes[0], sizes[1], init)).collect(),
            each_row: Linear::new(widths[1..].iter().sum(), CHANNELS[0], init),
            each_window: Linear::new(WINDOW * CHANNELS[0], CHANNELS[1], init),
            head: Head::new(
                [(pairs + 1 - WINDOW) * CHANNELS[1], HIDDEN, shape.classes],
                self.dropout,
                init,
            ),
            pairs,
        })
    }
}

/// tanh(D̃⁻¹ ((A + I) Z W + b)): [n, in] → [n, out].
fn convolve(layer: &Linear, z: &dyn Rows, edges: &Edges) -> Tensor<2> {
    let sums = layer.around(z, |z| edges.with_self_times(z), Identity);
    let scale = edges.degrees().into_iter().map(|degree| 1.0 / (1.0 + degree));
    activate(&scale_rows(&sums, &column(scale.collect(), &sums.device())), None, Tanh)
}

impl Network for Dgcnn {
    fn forward(&self, batch: &Batch, pass: &mut Pass) -> Output {
        let mut layers: Vec<Tensor<2>> = Vec::new();
        for layer in &self.layers {
            let input = layers.last().map_or(&batch.nodes as &dyn Rows, |z| z);
            layers.push(convolve(layer, input, &batch.edges));
        }
        let (graphs, pairs) = (batch.graphs.rows(), self.pairs);
        let sorted = sort_pool(&batch.with_features(Tensor::cat(layers, 1)), 2 * pairs);
        let merged =
            segment_max(&runs(vec![2; graphs * pairs]), &self.each_row.then(&sorted, Relu));

        let starts = (0..graphs).flat_map(|graph| graph * pairs..=(graph + 1) * pairs - WINDOW);
        let rows: Vec<u32> =
            starts.flat_map(|start| start as u32..(start + WINDOW) as u32).collect();
        let windows = gather(&merged, &rows).reshape([rows.len() / WINDOW, WINDOW * CHANNELS[0]]);
        self.head.forward(self.each_window.then(&windows, Relu).reshape([graphs as i64, -1]), pass)
    }
}

#[cfg(test)]
mod tests {
    use sshpool_data::Adjacency;
    use sshpool_ops::testing::{assert_close, devices};

    use super::*;
    use crate::GraphBatch;

    #[test]
    fn a_path_is_sorted_by_its_convolved_values() {
        let device = &devices()[0].1;
        let path = Adjacency::from_edges(3, &[(0, 1), (1, 2)]).unwrap();
        let batch = GraphBatch::new([&path], column(vec![1.0, 2.0, 3.0], device));
        let layer = Linear { weight: Init::new(0, device).filled([1, 1], 1.0), bias: None };
        let sorted =
            sort_pool(&batch.with_features(convolve(&layer, &batch.features, &batch.edges)), 4);
        assert_close(
            "rows",
            &sshpool_ops::values(&sorted),
            &[2.5, 2.0, 1.5, 0.0].map(f32::tanh),
            1e-6,
        );
    }
}
