use burn::tensor::{Device, Tensor};
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use sshpool_data::{Adjacency, EncodedGraph, FeatureRows};
use sshpool_nn::{AnyNetwork, Batch, Edges, GraphBatch, Random};
use sshpool_ops::testing::devices;

pub fn cpu() -> &'static Device {
    &devices()[0].1
}

/// The numbers of a JSON value, however deeply they are nested.
pub fn numbers(value: &Value) -> Vec<f32> {
    match value.as_array() {
        Some(items) => items.iter().flat_map(numbers).collect(),
        None => vec![value.as_f64().expect("a number") as f32],
    }
}

/// A fixture's `{"shape", "values"}`.
pub fn shaped(tensor: &Value) -> (Vec<usize>, Vec<f32>) {
    (serde_json::from_value(tensor["shape"].clone()).unwrap(), numbers(&tensor["values"]))
}

pub fn edge_list(graph: &Value) -> Vec<(u32, u32)> {
    serde_json::from_value(graph["edges"].clone()).unwrap()
}

pub fn path(nodes: u32) -> Adjacency {
    let edges: Vec<_> = (1..nodes).map(|node| (node - 1, node)).collect();
    Adjacency::from_edges(nodes as usize, &edges).unwrap()
}

pub fn noise(count: usize, seed: u64) -> Vec<f32> {
    let mut random = Random::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

pub fn encoded(nodes: usize, edges: &[(u32, u32)], features: Vec<f32>) -> EncodedGraph {
    let adjacency = Adjacency::from_edges(nodes, edges).unwrap().into();
    EncodedGraph {
        adjacency,
        nodes: FeatureRows::dense(features.len() / nodes, features),
        arcs: None,
    }
}

pub fn batch(network: &AnyNetwork, graphs: &[EncodedGraph], device: &Device) -> Batch {
    let samples: Vec<_> =
        graphs.iter().map(|graph| network.sample(graph.clone()).unwrap()).collect();
    Batch::new(&samples.iter().collect::<Vec<_>>(), device)
}

/// The mean cross-entropy.
pub fn loss(logits: &Tensor<2>, label: impl Fn(usize) -> usize) -> Tensor<1> {
    let [graphs, classes] = logits.dims();
    let share = |cell: usize| f32::from(label(cell / classes) == cell % classes) / graphs as f32;
    sshpool_ops::cross_entropy(logits, &(0..graphs * classes).map(share).collect::<Vec<_>>())
}

/// The same graphs with a weight for each direction of each edge.
pub fn weighted(graphs: &GraphBatch, weights: Tensor<2>) -> GraphBatch {
    GraphBatch {
        edges: Edges::new(graphs.edges.pattern().clone(), Some(weights)),
        ..graphs.clone()
    }
}
