//! The memory of each method, fitted to its peak on paths, bands and scattered nodes at two widths.
//!
//! Memory is counted in rows of `width` floats. Training keeps some for each layer, and prediction
//! only those of the layer at work. `cargo xtask bench memory` holds them against the truth.

use sshpool_data::Adjacency;

use super::products::{self, Products};
use super::{Footprint, Needs};
use crate::model::stack::StackSettings;
use crate::{ConvKind, DataShape, ModelConfig, SelectKind};

/// Layers of message passing, and little else.
pub const GENERAL: Footprint = |config, shape, graph| {
    let size = Size::of(config, graph);
    size.rows(2.0 + 5.0 * size.layers, 6.0).and(size.messages(shape))
};

/// SSHPool, with or without its attention.
pub const SSHPOOL: Footprint = |config, shape, graph| {
    if config.select == SelectKind::Contraction {
        return MATCHING_STACK(config, shape, graph);
    }
    let size = Size::of(config, graph);
    let encoder = size.layers * if config.conv == ConvKind::Gin { 5.0 } else { 3.0 };
    let mut needs = size.rows(encoder + 9.0, 8.0).and(size.messages(shape));
    if config.connected {
        // Nodes that no edge joins are never merged, and go through every level.
        let scattered = (1.0 - size.arcs / 2.0 / size.nodes).max(0.0);
        let levels = size.rows(8.0 * config.clusters.len() as f64 * scattered, 2.0 * scattered);
        // Up to 512 coarse nodes attend to each node.
        needs = needs.and(levels).and(Needs::always(size.nodes * (8.0 * size.nodes).min(2000.0)));
    }
    needs
};

/// Its coarse convolutions run on the input graph.
pub const NO_POOL: Footprint = |config, shape, graph| {
    if config.select == SelectKind::Contraction {
        return FLAT_STACK(config, shape, graph);
    }
    let convs = if config.coarse_conv { config.clusters.len() as f64 } else { 0.0 };
    GENERAL(config, shape, graph).and(Size::of(config, graph).rows(7.0 * convs, 2.0))
};

/// To `blind` every node is scattered, and random clusters merge as little.
pub const BLIND: Footprint = |config, shape, graph| {
    NO_POOL(config, shape, graph).and(Size::of(config, graph).rows(10.0, 2.0))
};

/// Contraction shrinks a graph as fast when it is at random.
pub const RANDOM_POOL: Footprint = |config, shape, graph| match config.select {
    SelectKind::Contraction => SSHPOOL(config, shape, graph),
    SelectKind::Projection => BLIND(config, shape, graph),
};

/// The common backbone, where each level keeps its share of the nodes.
pub const STACK: Footprint = |config, shape, graph| stack(config, shape, graph, config.ratio);

pub const FLAT_STACK: Footprint = |config, shape, graph| stack(config, shape, graph, 1.0);

/// Nodes that no edge joins are never merged, and go through every level.
pub const MATCHING_STACK: Footprint = |config, shape, graph| {
    let scattered = 1.0 - graph.edge_count() as f64 / graph.node_count() as f64;
    stack(config, shape, graph, scattered.max(config.ratio).max(0.55))
};

/// Its scores come from a network of its own.
pub const MAXCUT_STACK: Footprint = |config, shape, graph| {
    STACK(config, shape, graph).and(Size { width: 32.0, ..Size::of(config, graph) }.rows(30.0, 2.0))
};

/// Only the first level has a row for each node, with a share in each cluster.
pub const DENSE_STACK: Footprint = |config, shape, graph| {
    let first = StackSettings::of(config).levels(shape)[0];
    let size = |width| Size { width: width as f64, ..Size::of(config, graph) };
    stack(config, shape, graph, 0.0)
        .and(size(first.width).rows(14.0, 4.0))
        .and(size(first.clusters).rows(9.0, 4.0))
};

pub const ASAP_STACK: Footprint = |config, shape, graph| {
    let levels = StackSettings::of(config).levels(shape).len();
    STACK(config, shape, graph).and(asap(config, graph, levels))
};

/// The encoder, and levels that each keep this share of the nodes.
fn stack(config: &ModelConfig, shape: &DataShape, graph: &Adjacency, kept: f64) -> Needs {
    let (size, levels) = (Size::of(config, graph), StackSettings::of(config).levels(shape));
    let coarse: f64 = (1..=levels.len()).map(|level| kept.powi(level as i32)).sum();
    let narrow = Size { width: levels[0].width as f64, ..size };
    GENERAL(config, shape, graph).and(narrow.rows(2.0 + 16.0 * coarse, 1.0 + 4.0 * kept))
}

/// Each node has a share in each cluster.
pub const DIFFPOOL: Footprint = |config, shape, graph| {
    let size = Size::of(config, graph);
    let clusters = config.clusters.first().copied().unwrap_or(shape.size_at(100).min(1000) / 10);
    size.rows(34.0, 9.0).and(Size { width: clusters as f64, ..size }.rows(6.0, 2.0))
};

/// Attention inside a cluster, which may hold most nodes.
pub const ABDPOOL: Footprint = |config, shape, graph| {
    let attending = graph.node_count().min(crate::model::diffpool::MOST_ATTENDING_NODES) as f64;
    DIFFPOOL(config, shape, graph).and(Needs::always(8.0 * attending * attending))
};

/// The last level makes no edges.
pub const ASAPOOL: Footprint =
    |config, _, graph| asap(config, graph, config.layers.saturating_sub(1));

fn asap(config: &ModelConfig, graph: &Adjacency, levels: usize) -> Needs {
    let products = products::of_levels(graph, levels, config.ratio);
    let reason = "its time grows with the cube of a hub's degree, and of a dense graph's size";
    let size = Size::of(config, graph);
    let needs = size.rows(22.0, 10.0).and(Needs::always(80.0 * size.arcs));
    needs.and(overlapping(products, graph, reason))
}

pub const ADAMGNN: Footprint = |config, _, graph| {
    let products = products::of_egos(graph, config.layers);
    let reason = "its time grows with the cube of a dense graph's size";
    let size = Size::of(config, graph);
    let needs =
        size.rows(15.0 * size.layers, 5.0 * size.layers).and(Needs::always(300.0 * size.arcs));
    needs.and(overlapping(products, graph, reason))
};

/// Most of it is the coding tree.
pub const SEPOOL: Footprint = |config, _, graph| {
    let size = Size::of(config, graph);
    size.rows(6.0, 4.0).and(Needs::always(500.0 * size.nodes + 40.0 * size.arcs))
};

/// All but its first layer works on a bounded sample.
pub const SUGAR: Footprint = |config, _, graph| {
    let size = Size::of(config, graph);
    let sampled = size.nodes.min(config.sugar.subgraphs as f64) * config.sugar.subgraph_size as f64;
    size.rows(3.0, 3.0).and(Size { nodes: sampled, arcs: 0.0, ..size }.rows(12.0, 6.0))
};

/// Each node's colours. The kernel's matrix and the forest's table are checked where they are made.
pub const WLSK: Footprint = |config, _, graph| {
    let size = Size::of(config, graph);
    size.rows(0.0, 0.0).and(Needs::always(300.0 * size.nodes))
};

fn overlapping(products: Products, graph: &Adjacency, reason: &'static str) -> Needs {
    let too_slow = products.are_too_slow_for(graph).then_some(reason);
    Needs { too_slow, ..Needs::always(60.0 * products.entries) }
}

#[derive(Clone, Copy)]
struct Size {
    nodes: f64,
    /// Two for each edge.
    arcs: f64,
    width: f64,
    layers: f64,
}

impl Size {
    fn of(config: &ModelConfig, graph: &Adjacency) -> Self {
        let counts = [graph.node_count(), 2 * graph.kept_edge_count(), config.width, config.layers];
        let [nodes, arcs, width, layers] = counts.map(|count| count as f64);
        Self { nodes, arcs, width, layers }
    }

    /// So many rows for each node in training and in prediction, and the lists that index them.
    fn rows(self, training: f64, predicting: f64) -> Needs {
        let (row, lists) = (4.0 * self.width * self.nodes, 100.0 * self.nodes + 20.0 * self.arcs);
        Needs {
            training: training * row + lists,
            predicting: predicting * row + lists,
            too_slow: None,
        }
    }

    /// With edge features, each message is a row of its own.
    fn messages(self, shape: &DataShape) -> Needs {
        match shape.edge_width {
            0 => Needs::default(),
            _ => Self { nodes: self.arcs, arcs: 0.0, ..self }.rows(1.0 + 2.5 * self.layers, 4.5),
        }
    }
}
